//! Judges plans by the policy and the decisions: pass, pending or block.

use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::counted::{self, Counted};
use super::evaluation::Evaluation;
use super::history::Unread;
use super::input::VerdictInput;
use super::items::{self, Occurrence, Rater};
use super::model::{Item, ItemStatus, MAX_NAMES, Outcome, PlanState, Verdict, Workspace};
use super::obstacles::{self, Obstacle};
use super::policy::Policy;
use super::records::PullRequest;
use super::{approvals, grouping, together, workspaces};
use crate::review::prose::{code, names};
use crate::review::{Review, Risk};

pub fn judge(input: &VerdictInput) -> Result<Evaluation, Unread> {
    let history = input.history;
    let (policy, now) = (&*history.policy_in_force(), history.now);
    let plans = counted::reviewed(history, &input.plans)?;
    let mut occurrences = Vec::new();
    for (place, Counted { plan, reviewed }) in plans.iter().enumerate() {
        let rater = Rater { policy, workspace: &plan.workspace, now };
        let items = rater.items(&reviewed.review, &reviewed.damage).into_iter();
        occurrences.extend(items.map(|item| Occurrence { plan: Some(place), ..item }));
    }
    let whole = input.whole_pull().map(|it| &it.pull);
    if let Some(pull) = whole {
        occurrences.extend(items::of_pull_request(pull, !plans.is_empty()));
    }
    let workspaces = workspaces::states(input, policy, &plans, &occurrences)?;
    approvals::apply(input, &plans, &mut occurrences)?;
    let items = grouping::items(&occurrences, input.pull.map(|it| it.pull.number));
    let proposed = whole.and_then(|pull| pull.facts.proposed_policy.as_deref());
    let mut found = obstacles::invalid_policy(history.policy.as_ref().err(), proposed, &workspaces);
    found.extend(together::is_behind(input)?.then(obstacles::not_cross_checked));
    let verdict = Verdict {
        sha: Some(input.sha.into()),
        warnings: shared_names(&plans).chain(unmapped_files(whole, policy)).collect(),
        ..conclude(found, items, workspaces)
    };
    let passed = history.commit(input.sha)?.plans.iter().filter(|plan| plan.passed_at.is_some());
    let recorded = history.decisions.values().filter(|decision| {
        decision.pull_request == input.pull.map(|it| it.pull.number)
            && (decision.pull_request.is_some() || decision.sha == input.sha)
            && (whole.is_some() || plans.iter().any(|it| it.plan.workspace == decision.workspace))
    });
    Ok(Evaluation {
        recorded: recorded.cloned().collect(),
        verdict,
        sha: input.sha.into(),
        policy: history.policy.clone(),
        pull: input.pull.cloned(),
        own: input.own.iter().copied().cloned().collect(),
        plans,
        occurrences,
        waivers: input.waivers.iter().copied().cloned().collect(),
        passed: passed.cloned().collect(),
    })
}

/// One plan under a policy, with no server and so with no approvals.
pub fn offline(policy: &Policy, workspace: &str, review: &Review, now: DateTime<Utc>) -> Verdict {
    let occurrences = Rater { policy, workspace, now }.items(review, &Arc::default());
    let (state, least) = PlanState::of(review.status);
    let risk = occurrences.iter().map(|item| item.risk).fold(least, Risk::max);
    let is_unreviewed = review.refusal().is_some();
    let workspace = Workspace { name: workspace.into(), state, risk, waiver: None, is_unreviewed };
    conclude(Vec::new(), grouping::items(&occurrences, None), vec![workspace])
}

/// Adds the obstacles that the items and the workspaces show to those `found`. The worst decides.
fn conclude(mut found: Vec<Obstacle>, items: Vec<Item>, workspaces: Vec<Workspace>) -> Verdict {
    found.extend(obstacles::failed_plans(&workspaces));
    found.extend(obstacles::blocking_items(&items));
    found.extend(obstacles::absent_plans(&workspaces));
    let outcome = found.iter().map(|obstacle| obstacle.outcome).max().unwrap_or(Outcome::Pass);
    let leading = found.iter().position(|obstacle| obstacle.outcome == outcome);
    let headline = match leading {
        Some(place) => found[place].headline.clone(),
        None => passing_headline(&items, &workspaces).into(),
    };
    let details = found.iter().enumerate().filter_map(|(place, obstacle)| match leading {
        Some(leading) if leading == place => obstacle.beside_headline.clone(),
        _ => Some(obstacle.reason.clone()),
    });
    let risks = items.iter().map(|item| item.risk).chain(workspaces.iter().map(|one| one.risk));
    Verdict {
        sha: None,
        outcome,
        risk: risks.max().unwrap_or_default(),
        headline,
        details: details.collect(),
        reasons: found.into_iter().map(|obstacle| obstacle.reason).collect(),
        warnings: Vec::new(),
        items,
        workspaces,
    }
}

fn passing_headline(items: &[Item], workspaces: &[Workspace]) -> &'static str {
    if workspaces.iter().any(|workspace| workspace.waiver.is_some()) {
        "Passed with a waiver"
    } else if items.iter().any(|item| item.standing == ItemStatus::Approved) {
        "Approved"
    } else if workspaces.is_empty() {
        "No Terraform changes"
    } else {
        "Nothing needs approval"
    }
}

fn shared_names(plans: &[Counted]) -> impl Iterator<Item = String> {
    let differ = |plans: &&[Counted]| {
        let outline = |it: &Counted| (it.reviewed.review.counts, it.reviewed.damage.clone());
        plans[1..].iter().any(|other| outline(other) != outline(&plans[0]))
    };
    let workspaces = plans.chunk_by(|a, b| a.plan.workspace == b.plan.workspace).filter(differ);
    let shared = names(workspaces.map(|plans| &plans[0].plan.workspace), MAX_NAMES);
    let warning = format!(
        "Different plans share the name {shared}, and all of them count. If they are of different states, give each its own {}.",
        code("--workspace")
    );
    (!shared.is_empty()).then_some(warning).into_iter()
}

fn unmapped_files(pull: Option<&PullRequest>, policy: &Policy) -> Option<String> {
    let files = pull.filter(|_| policy.mapped_workspaces().next().is_some())?.facts.files.iter();
    let files = names(files.filter(|file| policy.is_unmapped_terraform(file)), MAX_NAMES);
    (!files.is_empty()).then(|| format!("The policy's path map gives no workspace for {files}."))
}
