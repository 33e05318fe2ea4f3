//! Whether approvals cover the damage of each item, and whether a rejection blocks it.

use std::collections::HashMap;

use super::counted::Counted;
use super::history::Unread;
use super::input::VerdictInput;
use super::items::Occurrence;
use super::model::ItemStatus;
use super::policy::Policy;
use super::reach::{Key, Reach, Shown, is_recent, reaching};
use super::records::{Decision, DecisionKind, PlanRecord, PullHistory};
use crate::review::Damage;
use crate::review::prose::{code, listed};

/// What one approval is worth for one damage. Best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cover {
    Holds,
    /// It covered this plan at the gate, but a later plan shows that the damage has been done.
    Applied,
    Expired,
    /// The approved damage has been done, or may have been, so this is a further one.
    UsedUp,
    /// The plans do not show whether it is the same object.
    Hidden,
    Differs,
}

/// Marks each occurrence as approved or rejected, or notes why an approval falls short.
pub fn apply(
    input: &VerdictInput,
    plans: &[Counted],
    items: &mut [Occurrence],
) -> Result<(), Unread> {
    let policy = input.history.policy_in_force();
    let index = reaching(input, &policy, plans, items)?;
    if index.is_empty() {
        return Ok(());
    }
    for item in items.iter_mut().filter(|item| item.status != ItemStatus::Protected) {
        let plan = item.plan.map(|place| &plans[place].plan);
        Coverage { input, policy: &policy, plan }.apply(&index, item);
    }
    Ok(())
}

/// Compares the decisions with the occurrences of one plan.
struct Coverage<'a> {
    input: &'a VerdictInput<'a>,
    policy: &'a Policy,
    plan: Option<&'a PlanRecord>,
}

impl Coverage<'_> {
    /// An occurrence is approved if each damage that needs approval is covered by some approval. A
    /// rejection of any of its subjects overrides that.
    fn apply(&self, index: &HashMap<Key, Vec<Shown>>, item: &mut Occurrence) {
        let (mut decisions, mut is_rejected) = (Vec::new(), false);
        let (mut worst, mut uncovered) = (Cover::Holds, Vec::new());
        let mut fell_short: Option<(Cover, &Decision, &Damage)> = None;
        for &(position, needs_approval) in &item.positions {
            let Some(damage) = item.source.get(position) else { return };
            let mut best: Option<(Cover, &Decision)> = None;
            for shown in index.get(&(&item.workspace, &damage.subject)).into_iter().flatten() {
                if shown.decision.kind == DecisionKind::Rejection {
                    is_rejected = true;
                    decisions.push(shown.decision.clone());
                } else {
                    let cover = self.cover(shown, damage);
                    decisions.extend((cover <= Cover::Applied).then(|| shown.decision.clone()));
                    if best.is_none_or(|(best, _)| cover <= best) {
                        best = Some((cover, shown.decision));
                    }
                }
            }
            if needs_approval {
                worst = worst.max(best.map_or(Cover::Differs, |(cover, _)| cover));
                match best {
                    Some((cover, _)) if cover <= Cover::Applied => {}
                    Some((cover, decision)) => {
                        fell_short = fell_short.or(Some((cover, decision, damage)))
                    }
                    None => uncovered.push(damage),
                }
            }
        }
        decisions.sort_by_key(|decision| decision.id);
        decisions.dedup_by_key(|decision| decision.id);
        if is_rejected {
            (item.status, item.note) = (ItemStatus::Rejected, None);
        } else if item.status == ItemStatus::NeedsApproval && !item.positions.is_empty() {
            match (worst, fell_short) {
                (Cover::Holds, _) => (item.status, item.note) = (ItemStatus::Approved, None),
                (Cover::Applied, _) => (item.status, item.note) = (ItemStatus::Applied, None),
                (_, Some((cover, decision, damage))) => {
                    item.note = Some(why_not_covered(cover, decision, damage))
                }
                _ if decisions.is_empty() => {}
                _ => {
                    item.note = Some(format!(
                        "Nobody has approved {}.",
                        listed(uncovered, 3, Damage::label)
                    ))
                }
            }
        }
        item.decisions = decisions;
    }

    /// How far one approved damage covers the one that is planned now.
    fn cover(&self, shown: &Shown, damage: &Damage) -> Cover {
        let (decision, approved) = (shown.decision, &shown.decision.damage[shown.position]);
        if !approved.covers(damage) {
            return Cover::Differs;
        }
        if approved.is_hidden && !self.is_of_same_push(decision) {
            return Cover::Hidden;
        }
        let is_gate = self.plan.is_some_and(|plan| plan.gate);
        let came_before = |at| self.plan.is_some_and(|plan| plan.received_at < at);
        // A plan that came before the apply is still a record of what was approved.
        match decision.used_up.get(&shown.position) {
            Some(&at) if !came_before(at) => return Cover::UsedUp,
            Some(&at) if at < decision.at + self.policy.approval.lifetime() => {
                return if is_gate { Cover::Applied } else { Cover::Holds };
            }
            _ => {}
        }
        // A replacement can look the same before and after its apply. If that apply may have
        // happened, this plan may destroy the new object, which nobody has approved.
        let may_be_applied = match &decision.opened {
            // The commit that passed may try its apply again.
            Some((sha, _)) if is_gate => sha != self.input.sha,
            Some((sha, at)) if sha != self.input.sha && !came_before(*at) => true,
            _ => {
                let is_deploying_merged_work =
                    is_gate && !self.input.own.iter().any(|it| it.is_open());
                approved.may_precede(damage)
                    || shown.reach == Reach::Carried
                        && !is_deploying_merged_work
                        && approved.is_untraceable()
            }
        };
        if damage.can_recur && may_be_applied {
            Cover::UsedUp
        } else if is_recent(self.input.history, self.policy, decision.at) {
            Cover::Holds
        } else {
            Cover::Expired
        }
    }

    /// Whether the decision was made on this commit, or on the head that this commit merges.
    fn is_of_same_push(&self, decision: &Decision) -> bool {
        let is_its_head = |pull: &&PullHistory| {
            decision.pull_request == Some(pull.pull.number) && pull.heads() == [&decision.sha]
        };
        decision.sha == self.input.sha || self.input.own.iter().any(is_its_head)
    }
}

fn why_not_covered(cover: Cover, decision: &Decision, damage: &Damage) -> String {
    let (by, subject) = (code(&decision.by.name), damage.label());
    match cover {
        Cover::Expired => format!("The approval by {by} has expired."),
        Cover::UsedUp => format!(
            "What {by} approved for {subject} may have been applied, so this may be the next time."
        ),
        Cover::Hidden => format!(
            "{by} approved {subject} at another commit. Its name is sensitive, so this may be another object."
        ),
        _ => format!(
            "{by} approved {subject}, but its object, action, guards or forcing values have changed since."
        ),
    }
}
