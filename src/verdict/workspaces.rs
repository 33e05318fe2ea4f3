//! Which workspaces owe a plan, and what each has sent.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;

use super::counted::Counted;
use super::history::Unread;
use super::input::VerdictInput;
use super::items::Occurrence;
use super::model::{PlanState, Workspace, WorkspaceWaiver};
use super::policy::Policy;
use super::records::{Commit, PlanRecord, PullHistory, Runs, Sender};
use crate::review::{Review, Risk};

/// Stands for the workspaces of Terraform files that nothing accounts for, so that it can be waived.
pub const UNMAPPED: &str = "unmapped";

/// How long a pipeline outside GitHub Actions gets to show that it cares about a changed file.
const WAIT_FOR_OTHER_PIPELINES: TimeDelta = TimeDelta::minutes(15);

/// The state of each workspace that has a plan or owes one, by name.
pub fn states(
    input: &VerdictInput,
    policy: &Policy,
    plans: &[Counted],
    items: &[Occurrence],
) -> Result<Vec<Workspace>, Unread> {
    let mut found: BTreeMap<&str, (PlanState, Risk)> = BTreeMap::new();
    // A risky plan that retention has removed counts as missing, or its removal would pass the check.
    for plan in input.plans.iter().filter(|plan| !plan.is_removed || plan.risk > Risk::None) {
        let (state, risk) = match plan.is_removed {
            true => (PlanState::Missing, plan.risk),
            false => PlanState::of(plan.status),
        };
        let worst = found.entry(&plan.workspace).or_insert((state, risk));
        *worst = (worst.0.max(state), worst.1.max(risk));
    }
    for item in items {
        if let Some((_, risk)) = found.get_mut(&*item.workspace) {
            *risk = item.risk.max(*risk);
        }
    }
    let (mut named, mut only_earlier) = (BTreeSet::new(), BTreeSet::new());
    if let Some(pull) = input.whole_pull() {
        let owed = OwedPlans { input, policy, pull, commit: input.history.commit(input.sha)? };
        named.extend(owed.named());
        only_earlier.extend(pull.planned.iter().filter(|it| !named.contains(*it)).map(|it| &**it));
        for name in named.iter().map(|name| &**name).chain(only_earlier.iter().copied()) {
            if !found.contains_key(name) {
                found.insert(name, (owed.absence_of(name)?, Risk::None));
            }
        }
        if let Some(absent) = owed.unnamed(named.is_empty())? {
            // A plan that is sent under this name must not pass for the ones that it stands for.
            let (state, _) = found.entry(UNMAPPED).or_insert((absent, Risk::None));
            *state = absent.max(*state);
        }
    }
    let having = |test: fn(&Review) -> bool| {
        let plans = plans.iter().filter(|it| test(&it.reviewed.review));
        BTreeSet::from_iter(plans.map(|it| &*it.plan.workspace))
    };
    let unreviewed = &having(|it| it.refusal().is_some()) - &having(Review::has_run_failed);
    let workspace = |(name, (state, risk)): (&str, (PlanState, Risk))| {
        // With no plan at all, one waiver says that the pull request needs none any more.
        let is_unnamed = input.plans.is_empty() && only_earlier.contains(name);
        let mut waivers = input.waivers.iter().filter(|_| state.lacks_plan());
        let waiver =
            waivers.find(|it| it.workspace == name || is_unnamed && it.workspace == UNMAPPED);
        let waiver = waiver.map(|it| WorkspaceWaiver {
            workspace: name.into(),
            by: it.by.name.clone(),
            reason: it.reason.clone(),
        });
        Workspace {
            name: name.into(),
            state,
            risk,
            waiver,
            is_unreviewed: unreviewed.contains(name),
        }
    };
    Ok(found.into_iter().map(workspace).collect())
}

/// The plans that a pull request owes for one commit.
struct OwedPlans<'a> {
    input: &'a VerdictInput<'a>,
    policy: &'a Policy,
    pull: &'a PullHistory,
    commit: &'a Commit,
}

impl OwedPlans<'_> {
    /// The workspaces that the path map calls for, and those that the pipeline has declared.
    fn named(&self) -> BTreeSet<String> {
        let facts = &self.pull.pull.facts;
        let mut names = if facts.files_complete {
            self.policy.workspaces_of(&facts.files)
        } else {
            self.policy.mapped_workspaces().cloned().collect()
        };
        names.extend(self.commit.declared.iter().cloned());
        names
    }

    fn runs(&self) -> Runs {
        let is_off_github = !self.input.history.is_installed && self.pull.pull.synced_at.is_none();
        // Without the App no run is seen to end, so only declared workspaces are waited for.
        if is_off_github && self.commit.declared.is_empty() {
            Runs::Ended
        } else {
            self.commit.runs
        }
    }

    /// Whether a plan that has not come is awaited or missing. The end of the workflow runs says
    /// nothing of a pipeline that runs somewhere else.
    fn absence(
        &self,
        is_sent_elsewhere: impl FnOnce(&BTreeMap<String, Sender>) -> bool,
    ) -> Result<PlanState, Unread> {
        let history = self.input.history;
        let may_come = matches!(self.runs(), Runs::InProgress | Runs::Absent)
            || history.is_installed && is_sent_elsewhere(history.senders()?);
        Ok(if may_come { PlanState::Awaited } else { PlanState::Missing })
    }

    fn absence_of(&self, workspace: &str) -> Result<PlanState, Unread> {
        self.absence(|senders| match senders.get(workspace) {
            Some(sender) => *sender != Sender::Actions,
            None => !senders.is_empty() && senders.values().all(|it| *it == Sender::Elsewhere),
        })
    }

    /// The state of the plans that may be owed though nothing has named them, if any may be.
    fn unnamed(&self, is_none_named: bool) -> Result<Option<PlanState>, Unread> {
        let (facts, plans) = (&self.pull.pull.facts, &self.input.plans);
        if !self.commit.declared.is_empty() {
            return Ok(None);
        }
        let has_map = self.policy.mapped_workspaces().next().is_some();
        // A plan shows that some changed file matters, whatever its name, and goes on showing it
        // once it is stale.
        let was_planned = !plans.is_empty() || !self.pull.planned.is_empty();
        let is_open_ended = !facts.files_complete
            || facts.files.iter().any(|file| self.policy.is_unmapped_terraform(file))
            || was_planned && (!has_map || plans.is_empty() && is_none_named);
        if !is_open_ended {
            return if has_map { Ok(None) } else { self.of_other_files() };
        }
        if plans.is_empty() {
            return self.absence(is_all_outside_actions).map(Some);
        }
        let sender = |plan: &&PlanRecord| {
            Sender::of(plan.origin, plan.workflow.as_deref(), plan.run_url.as_deref())
        };
        match self.runs() {
            Runs::Ended => Ok(None),
            _ => self.absence(|_| plans.iter().all(|it| sender(it) == Sender::Elsewhere)).map(Some),
        }
    }

    /// The state of the plans that may be owed for files which are not Terraform's. It can read any
    /// file, so without a path map the check waits for the pipeline.
    fn of_other_files(&self) -> Result<Option<PlanState>, Unread> {
        let history = self.input.history;
        if !self.pull.pull.facts.files.iter().any(|file| self.policy.may_be_read(file)) {
            return Ok(None);
        }
        let senders = history.senders()?;
        let is_early =
            self.commit.runs_since.is_none_or(|at| history.now < at + WAIT_FOR_OTHER_PIPELINES);
        let has = |kind: Sender| senders.values().any(|sender| *sender == kind);
        Ok(match self.runs() {
            _ if senders.is_empty() => None,
            Runs::InProgress => Some(PlanState::Awaited),
            _ if is_early && has(Sender::Elsewhere) => Some(PlanState::Awaited),
            Runs::Broken if has(Sender::Actions) || has(Sender::Unknown) => {
                Some(PlanState::Missing)
            }
            _ => None,
        })
    }
}

fn is_all_outside_actions(senders: &BTreeMap<String, Sender>) -> bool {
    !senders.is_empty() && senders.values().all(|sender| *sender != Sender::Actions)
}
