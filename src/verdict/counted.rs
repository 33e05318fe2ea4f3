//! Which of a commit's plans count.

use std::collections::HashMap;

use super::history::{History, Unread};
use super::records::{PlanOrigin, PlanRecord, PullRequest, Reviewed};

/// A plan that counts, with its review.
#[derive(Debug, Clone)]
pub struct Counted {
    pub plan: PlanRecord,
    pub reviewed: Reviewed,
}

/// The commit's plans by workspace, less the gate's and those that are replaced. For a pull
/// request, also less those made for another one, or at its head against another base branch.
pub fn counted<'a>(
    history: &'a History,
    sha: &str,
    pull: Option<&PullRequest>,
) -> Result<Vec<&'a PlanRecord>, Unread> {
    let is_for = |pull: &PullRequest, plan: &PlanRecord| {
        plan.pull_request.is_none_or(|number| number == pull.number)
            && (pull.facts.head_sha != sha || is_for_base_of(pull, plan))
    };
    let mut plans: Vec<&PlanRecord> = (history.commit(sha)?.plans.iter())
        .filter(|plan| !plan.gate && pull.is_none_or(|pull| is_for(pull, plan)))
        .collect();
    plans.sort_by_key(|plan| (&plan.workspace, plan.id));
    Ok(plans.chunk_by(|a, b| a.workspace == b.workspace).flat_map(unreplaced).collect())
}

/// The plans with their reviews, less those that retention has removed.
pub fn reviewed(history: &History, plans: &[&PlanRecord]) -> Result<Vec<Counted>, Unread> {
    let kept = plans.iter().filter(|plan| !plan.is_removed);
    history.need_reviews(plans.iter().copied())?;
    let with_review = |&plan: &&PlanRecord| Counted {
        plan: plan.clone(),
        reviewed: history.reviews[&plan.id].clone(),
    };
    Ok(kept.map(with_review).collect())
}

/// Whether the plan was made against the pull request's present base branch. A run keeps the base
/// that it began with, however late it ends and in every attempt.
fn is_for_base_of(pull: &PullRequest, plan: &PlanRecord) -> bool {
    match &plan.run_base {
        Some(base) => pull.synced_at.is_none() || *base == pull.facts.base_ref,
        None => {
            let begun = plan.run_created_at.unwrap_or(plan.received_at);
            pull.retargeted_at.is_none_or(|retargeted| begun >= retargeted)
        }
    }
}

/// The plans of one workspace that no later attempt of the same job has replaced. If an attempt
/// sent several plans under one name, nothing says which of them a single later plan stands for. So
/// only an attempt that sends as many replaces any.
fn unreplaced<'a>(plans: &[&'a PlanRecord]) -> Vec<&'a PlanRecord> {
    let job = |plan: &'a PlanRecord| (&plan.workflow, plan.pull_request, &plan.directory);
    let attempt = |plan: &'a PlanRecord| (job(plan), plan.run_id, plan.run_attempt);
    let (mut sent, mut most) = (HashMap::new(), HashMap::new());
    for plan in plans {
        let number = *sent.entry(attempt(plan)).and_modify(|number| *number += 1).or_insert(1);
        most.entry(job(plan)).and_modify(|most| *most = number.max(*most)).or_insert(number);
    }
    let whole: Vec<_> = plans.iter().filter(|it| sent[&attempt(it)] == most[&job(it)]).collect();
    let is_replaced = |plan: &'a PlanRecord| {
        whole.iter().rev().any(|other| job(other) == job(plan) && is_later(other, plan))
    };
    plans.iter().copied().filter(|plan| !is_replaced(plan)).collect()
}

/// Whether `newer` is from a later run or attempt than `older`. Anybody with a token can claim any
/// run, so such a plan never replaces one that GitHub vouches for. An old run can be tried again at
/// any time, so a later run's plan must also have arrived later.
fn is_later(newer: &PlanRecord, older: &PlanRecord) -> bool {
    newer.workflow.is_some()
        && (newer.origin != PlanOrigin::Token || older.origin == PlanOrigin::Token)
        && older.run_id.is_some()
        && (newer.run_id, newer.run_attempt) > (older.run_id, older.run_attempt)
        && (newer.run_id == older.run_id || newer.created_at > older.created_at)
}
