//! Which workspaces owe a plan, and what each has sent.

use std::collections::{BTreeMap, BTreeSet};

use super::{Case, Item, PlanState, Policy, PullRequest, Runs, Workspace};
use crate::review::{Risk, Status};

/// Stands for the workspaces of Terraform files that nothing accounts for, so that it can be waived.
pub const UNMAPPED: &str = "unmapped";

/// `occurrences` are the items before those of several workspaces are merged.
pub fn survey(case: &Case, policy: &Policy, occurrences: &[Item]) -> Vec<Workspace> {
    let mut found: BTreeMap<String, (PlanState, Risk)> = BTreeMap::new();
    for plan in case.plans {
        let (state, risk) = match plan.review.status {
            Status::Complete => (PlanState::Complete, Risk::None),
            Status::Partial => (PlanState::Partial, Risk::None),
            Status::Failed => (PlanState::Failed, Risk::High),
        };
        let worst = found.entry(plan.workspace.into()).or_insert((state, risk));
        *worst = (worst.0.max(state), worst.1.max(risk));
    }
    for item in occurrences {
        if let Some((_, risk)) = item.workspaces.first().and_then(|name| found.get_mut(name)) {
            *risk = item.risk.max(*risk);
        }
    }
    if let Some(pull_request) = case.pull_request {
        let going = pull_request.runs == Runs::Going;
        let absent = if going { PlanState::Awaited } else { PlanState::Missing };
        for name in expected(pull_request, policy) {
            found.entry(name).or_insert((absent, Risk::None));
        }
        if may_lack_plans(pull_request, policy, case) {
            // A plan that is sent under this name must not pass for the ones that it stands for.
            let (state, _) = found.entry(UNMAPPED.into()).or_insert((absent, Risk::None));
            *state = absent.max(*state);
        }
    }
    let waivers = case.pull_request.map_or(&[][..], |pull_request| &pull_request.waivers);
    let workspace = |(name, (state, risk)): (String, (PlanState, Risk))| {
        let waiver = waivers.iter().find(|waiver| waiver.workspace == name);
        Workspace {
            waiver: waiver.filter(|_| state > PlanState::Partial).cloned(),
            name,
            state,
            risk,
        }
    };
    found.into_iter().map(workspace).collect()
}

/// What the path map calls for, and whatever the pipeline adds to that.
fn expected(pull_request: &PullRequest, policy: &Policy) -> BTreeSet<String> {
    let mut names = if pull_request.files_complete {
        policy.workspaces_of(&pull_request.changed_files)
    } else {
        policy.mapped_workspaces().cloned().collect()
    };
    names.extend(pull_request.declared.iter().flatten().cloned());
    names
}

/// Whether plans may be owed that neither the path map nor the pipeline has named.
fn may_lack_plans(pull_request: &PullRequest, policy: &Policy, case: &Case) -> bool {
    if pull_request.declared.as_ref().is_some_and(|names| !names.is_empty()) {
        return false;
    }
    let has_plans = !case.plans.is_empty();
    // A plan shows that some changed file matters, whatever its name, and goes on showing it
    // once it is stale.
    let has_unnamed_plans = match policy.mapped_workspaces().next() {
        None => has_plans || pull_request.ever_planned,
        Some(_) => {
            pull_request.ever_planned && !has_plans && expected(pull_request, policy).is_empty()
        }
    };
    let is_open_ended = !pull_request.files_complete
        || unmapped_files(pull_request, policy).next().is_some()
        || has_unnamed_plans;
    is_open_ended && (pull_request.runs != Runs::Ended || !has_plans)
}

pub fn unmapped_files<'a>(
    pull_request: &'a PullRequest,
    policy: &'a Policy,
) -> impl Iterator<Item = &'a String> {
    pull_request.changed_files.iter().filter(|file| policy.is_unmapped_terraform(file))
}
