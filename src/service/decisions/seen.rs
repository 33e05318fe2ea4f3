//! Keeps a decision from covering what came after the person looked.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};

use super::request::{Command, Seen};
use crate::review::Damage;
use crate::review::prose::code;
use crate::service::error::{Error, Result};
use crate::store::{DecisionStep, Effect, Store};
use crate::verdict::{DecisionKind, Evaluation};

/// Drops from the approvals each workspace whose damage no plan had shown by the time `at`, and
/// refuses a waiver from before the last push. A comment's delivery can be late.
pub(super) async fn limit_to_what_was_seen(
    store: &Store,
    evaluation: &Evaluation,
    at: DateTime<Utc>,
    steps: &mut [DecisionStep],
) -> Result<()> {
    let Some(pull) = evaluation.pull.as_ref().map(|it| &it.pull) else { return Ok(()) };
    let late = evaluation.plans.iter().filter(|it| it.plan.damage_since > at);
    let late: HashSet<&str> = late.map(|it| &*it.plan.workspace).collect();
    for step in steps {
        if matches!(step.effect, Effect::Waive) && pull.updated_at > at {
            return Err(Error::Conflict("That was written before the last push.".into()));
        }
        let Effect::Decide(DecisionKind::Approval, shown) = &mut step.effect else { continue };
        let mut seen = Vec::new();
        for (workspace, damage) in shown.drain(..) {
            let mut was_seen = !late.contains(&*workspace);
            let item = (&*step.subject, &*workspace);
            if !was_seen
                && let Some(plan) =
                    store.plan_with_item(pull.repository_id, pull.number, item, at).await?
            {
                let then = store.reviewed(&plan).await?.damage;
                let then: HashMap<&str, &Damage> =
                    then.iter().map(|it| (&*it.subject, it)).collect();
                was_seen = damage
                    .iter()
                    .all(|now| then.get(&*now.subject).is_some_and(|it| it.covers(now)));
            }
            seen.extend(was_seen.then_some((workspace, damage)));
        }
        if seen.is_empty() {
            let id = code(&step.subject);
            return Err(Error::Conflict(format!(
                "No plan had shown what {id} now stands for when that was written."
            )));
        }
        step.workspaces.retain(|name| seen.iter().any(|(workspace, _)| workspace == name));
        *shown = seen;
    }
    Ok(())
}

/// Refuses a decision that was made on an earlier commit or on an outdated page.
pub(super) fn check_seen(evaluation: &Evaluation, command: &Command, seen: &Seen) -> Result<()> {
    let refusal = match (seen, command) {
        (Seen::Commit(sha), _) if !sha.eq_ignore_ascii_case(&evaluation.sha) => {
            format!("The verdict is for commit {} by now. Look at it again.", code(&evaluation.sha))
        }
        (Seen::Page(seen), Command::Approve(ids) | Command::Reject(ids)) => {
            let [damage, rejections] =
                evaluation.digests(&ids.iter().map(String::as_str).collect());
            if seen[0] != damage {
                "The plans have changed since that page was drawn. Go back and reload it.".into()
            } else if seen[1] != rejections && matches!(command, Command::Approve(_)) {
                "It has been rejected since that page was drawn. Go back and reload it to see why."
                    .into()
            } else {
                return Ok(());
            }
        }
        _ => return Ok(()),
    };
    Err(Error::Conflict(refusal))
}
