//! [`decide`]: finds the plans, pull requests and waivers of a target, and has them judged.

use super::counted::counted;
use super::evaluation::Evaluation;
use super::history::{History, Unread};
use super::input::{Extent, VerdictInput, merge_queue, pull_requests_of};
use super::model::{Outcome, PlanState};
use super::outcome::judge;
use super::policy::QueuePlans;
use super::records::{PlanRecord, PullHistory, PullRequestState, Runs, Waiver};
use crate::ids::{PlanId, PullNumber};
use crate::review::prose::{code, names};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// At its head.
    PullRequest(PullNumber),
    /// One plan by itself. For a plan that was sent to the gate, this is the gate's answer.
    Plan { id: PlanId, sha: String },
    /// The check of a commit: a merge queue's, or the head of open pull requests.
    Commit(String),
}

impl From<&PlanRecord> for Target {
    fn from(plan: &PlanRecord) -> Self {
        Self::Plan { id: plan.id, sha: plan.sha.clone() }
    }
}

/// The target's verdict, or `None` if there is no such target.
pub fn decide(history: &History, target: &Target) -> Result<Option<Evaluation>, Unread> {
    match target {
        Target::PullRequest(number) => {
            history.pull_request(*number)?.map(|pull| pull_request(history, pull)).transpose()
        }
        Target::Plan { id, sha } => plan(history, *id, sha),
        Target::Commit(sha) => commit(history, sha),
    }
}

/// The evaluation with the worst outcome and risk. Of equally bad ones it is the last.
fn worst(evaluations: Vec<Evaluation>) -> Option<Evaluation> {
    evaluations.into_iter().max_by_key(|it| {
        let is_undecided = it.verdict.outcome != Outcome::Pass;
        (it.verdict.outcome, is_undecided.then_some(it.verdict.risk))
    })
}

fn pull_request(history: &History, pull: &PullHistory) -> Result<Evaluation, Unread> {
    let heads = pull.heads();
    history.need_commits(heads.iter().copied())?;
    let judged = heads.iter().map(|sha| at_head(history, pull, sha)).collect::<Result<_, _>>()?;
    let mut evaluation = worst(judged).expect("a pull request has a head");
    if heads.len() > 1 {
        evaluation.verdict.warnings.push(format!(
            "Plans of {} came out of order, so the worst of these commits counts. {} and {} tell which is the latest.",
            names(heads.iter().map(|sha| format!("{sha:.7}")), 3),
            code("--workflow"),
            code("--run"),
        ));
    }
    Ok(evaluation)
}

fn at_head(history: &History, pull: &PullHistory, sha: &str) -> Result<Evaluation, Unread> {
    judge(&VerdictInput {
        history,
        sha,
        plans: counted(history, sha, Some(&pull.pull))?,
        pull: Some(pull),
        own: vec![pull],
        extent: Extent::PullRequest,
        waivers: waivers(history, pull, sha),
    })
}

fn waivers<'a>(history: &History, pull: &'a PullHistory, sha: &str) -> Vec<&'a Waiver> {
    let policy = history.policy_in_force();
    pull.waivers.iter().filter(|it| it.sha == sha && !pull.is_barred(&it.by, &policy)).collect()
}

fn plan(history: &History, id: PlanId, sha: &str) -> Result<Option<Evaluation>, Unread> {
    let mut plans = history.commit(sha)?.plans.iter();
    let Some(plan) = plans.find(|plan| plan.id == id && !plan.is_removed) else { return Ok(None) };
    let mut own = pull_requests_of(history, sha)?;
    let pull = match plan.pull_request {
        _ if plan.gate => None,
        Some(number) => history.pull_request(number)?,
        None => own.iter().copied().find(|pull| pull.is_open_at(sha)),
    };
    if let Some(pull) = pull {
        own = vec![pull];
    }
    let (plans, waivers) = (vec![plan], Vec::new());
    judge(&VerdictInput { history, sha, plans, pull, own, extent: Extent::Plans, waivers })
        .map(Some)
}

/// The check of a commit: the worst of its merge queue's verdicts and of each open pull request
/// that has it as its head.
fn commit(history: &History, sha: &str) -> Result<Option<Evaluation>, Unread> {
    let mut evaluations = match history.policy_in_force().merge_queue.plans {
        QueuePlans::Own => queued_commits(history, sha)?,
        QueuePlans::PullRequests => queued_heads(history, sha)?,
    };
    for pull in history.pull_requests(&history.commit(sha)?.pushed_to)? {
        if pull.pull.synced_at.is_some() && pull.is_open_at(sha) {
            evaluations.push(at_head(history, pull, sha)?);
        }
    }
    Ok(worst(evaluations))
}

/// Judges a merge queue's commit by its own plans. It also gives each unmerged commit ahead of it
/// that does not pass, since a queue may be set to merge them all on the last one's check.
fn queued_commits(history: &History, sha: &str) -> Result<Vec<Evaluation>, Unread> {
    let queue = merge_queue(history, sha)?;
    let mut evaluations = Vec::new();
    for (place, &(sha, pull)) in queue.iter().enumerate().rev() {
        if place > 0 && pull.pull.facts.state == PullRequestState::Merged {
            continue;
        }
        let evaluation = judge(&VerdictInput {
            history,
            sha,
            plans: counted(history, sha, None)?,
            pull: Some(pull),
            own: queue[place..].iter().map(|(_, pull)| *pull).collect(),
            extent: Extent::PullRequest,
            waivers: carried_waivers(history, pull, sha)?,
        })?;
        if place == 0 || evaluation.verdict.outcome != Outcome::Pass {
            evaluations.push(evaluation);
        }
    }
    Ok(evaluations)
}

/// The same by the pull requests' heads, for a pipeline that never plans the queue's commits.
///
/// Empty if one has been pushed to or closed since, because its verdict is then about another
/// commit. GitHub gives up such a group by itself.
fn queued_heads(history: &History, sha: &str) -> Result<Vec<Evaluation>, Unread> {
    let Some(group) = &history.commit(sha)?.merge_group else { return Ok(Vec::new()) };
    let own: Vec<&PullHistory> = merge_queue(history, sha)?.into_iter().map(|it| it.1).collect();
    let mut evaluations = Vec::new();
    for (place, pull) in own.iter().enumerate().rev() {
        let is_as_queued =
            pull.pull.synced_at.is_some() && pull.pull.updated_at <= group.created_at;
        match pull.pull.facts.state {
            PullRequestState::Merged if place > 0 => {}
            PullRequestState::Open if is_as_queued => {
                let evaluation = pull_request(history, pull)?;
                if place == 0 || evaluation.verdict.outcome != Outcome::Pass {
                    evaluations.push(evaluation);
                }
            }
            _ => return Ok(Vec::new()),
        }
    }
    // The queue's commit owes no plan, but one that came all the same is judged too.
    let plans = counted(history, sha, None)?;
    if !plans.is_empty() && !evaluations.is_empty() {
        let (pull, extent, waivers) = (own.first().copied(), Extent::Plans, Vec::new());
        evaluations.push(judge(&VerdictInput { history, sha, plans, pull, own, extent, waivers })?);
    }
    Ok(evaluations)
}

/// The waivers of the pull request's head that also hold for its commit in the merge queue. Nobody
/// could waive that commit itself, since the queue drops it when its check fails. A waiver does not
/// cut short the wait for a plan, unless that wait is what it excuses at the head.
fn carried_waivers<'a>(
    history: &'a History,
    pull: &'a PullHistory,
    sha: &str,
) -> Result<Vec<&'a Waiver>, Unread> {
    let head = &pull.pull.facts.head_sha;
    let mut waivers = waivers(history, pull, head);
    if waivers.is_empty() {
        return Ok(waivers);
    }
    let needed = at_head(history, pull, head)?.verdict.workspaces;
    let plans = counted(history, sha, None)?;
    let may_still_plan = matches!(history.commit(sha)?.runs, Runs::InProgress | Runs::Absent);
    waivers.retain(|Waiver { workspace, .. }| {
        let is_awaited = may_still_plan && !plans.iter().any(|plan| plan.workspace == *workspace);
        let excused = needed.iter().find(|it| it.name == *workspace && it.waiver.is_some());
        excused.is_some_and(|it| !is_awaited || it.state == PlanState::Awaited)
    });
    Ok(waivers)
}
