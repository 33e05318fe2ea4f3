//! Which of a commit's plans are reviewed together.

use std::collections::BTreeMap;

use super::counted::counted;
use super::history::{History, Unread};
use super::input::VerdictInput;
use super::records::{PlanRecord, PullRequest};
use crate::ids::PullNumber;

/// The plans of a commit that were sent for one purpose: the gate, one pull request, or neither.
pub struct Batch {
    pub own: Vec<PlanRecord>,
    /// The plans that show the other workspaces when those of `own` are reviewed.
    pub beside: Vec<PlanRecord>,
    /// What [`PlanRecord::reviewed_among`] is once the reviews are up to date.
    pub size: i32,
    /// The pull request that they were sent for, or else all that have had the commit.
    pub pull_requests: Vec<PullRequest>,
}

pub fn batches(history: &History, sha: &str) -> Result<Vec<Batch>, Unread> {
    let commit = history.commit(sha)?;
    let mut by_purpose: BTreeMap<(bool, Option<PullNumber>), Vec<PlanRecord>> = BTreeMap::new();
    for plan in commit.plans.iter().filter(|plan| !plan.is_removed) {
        by_purpose.entry((plan.gate, plan.pull_request)).or_default().push(plan.clone());
    }
    let mut batches = Vec::new();
    for ((gate, number), own) in by_purpose {
        let numbers = match number {
            Some(number) => vec![number],
            None => [&commit.pushed_to[..], &commit.attributed_to].concat(),
        };
        let pull_requests = history.pull_requests(&numbers)?.into_iter().map(|it| it.pull.clone());
        let pull_requests: Vec<PullRequest> = pull_requests.collect();
        let mut beside = match gate {
            true => latest(&own),
            false => counted(history, sha, pull_requests.first().filter(|_| number.is_some()))?,
        };
        // A fork can copy any commit, so a pull request's plans stay out of other batches.
        beside.retain(|it| !it.is_removed && it.pull_request.is_none_or(|it| Some(it) == number));
        let beside = beside.into_iter().cloned().collect();
        let size = size(&commit.plans, gate);
        batches.push(Batch { own, beside, size, pull_requests });
    }
    Ok(batches)
}

/// The plan that was sent last for each workspace.
fn latest(plans: &[PlanRecord]) -> Vec<&PlanRecord> {
    let mut sorted = Vec::from_iter(plans);
    sorted.sort_by_key(|plan| (plan.received_at, plan.id));
    BTreeMap::from_iter(sorted.into_iter().map(|it| (&it.workspace, it))).into_values().collect()
}

fn size(plans: &[PlanRecord], gate: bool) -> i32 {
    plans.iter().filter(|plan| plan.gate == gate && !plan.is_removed).count() as i32
}

/// Whether a plan has yet to be cross-checked with the other workspaces. One that is judged by
/// itself need not wait for those that came after it.
pub(super) fn is_behind(input: &VerdictInput) -> Result<bool, Unread> {
    let all = &input.history.commit(input.sha)?.plans;
    let least = input.whole_pull().map_or(1, |_| size(all, false));
    Ok(input.plans.iter().any(|plan| plan.reviewed_among.is_some_and(|among| among < least)))
}
