//! What the comment says about the last push.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{aside, fold, short_sha};
use crate::render::markdown;
use crate::render::report::Report;
use crate::review::prose::{code, names};
use crate::verdict::{PlanState, Planned, UNMAPPED};

pub fn gone(report: &Report) -> String {
    let gone = report.gone();
    if gone.is_empty() {
        return String::new();
    }
    let sentences =
        gone.iter().map(|cause| format!("{} ({})", cause.title, names(&cause.members, 1)));
    format!("\n**Gone since the last push**\n\n{}", aside(sentences))
}

pub fn outdated_notice(report: &Report) -> Option<String> {
    let push = report.previous.filter(|_| !outdated_plans(report).is_empty())?;
    let (old, new) = (short_sha(push.sha), short_sha(report.sha));
    Some(format!("**Out of date:** what was planned for {old} has no plan for {new}."))
}

pub fn outdated(report: &Report) -> String {
    let mut plans = outdated_plans(report);
    if plans.is_empty() {
        return String::new();
    }
    plans.sort_by_key(|plan| (Reverse(plan.review.risk), plan.workspace));
    let line =
        |plan: &Planned| format!("{}: {}", code(plan.workspace), markdown::headline(plan.review));
    fold("What the last push planned (out of date)", &aside(plans.iter().map(line)))
}

/// The last push's plans of the workspaces that still owe one for this commit.
fn outdated_plans<'a>(report: &Report<'a>) -> Vec<Planned<'a>> {
    let owing = report.verdict.workspaces.iter();
    let owing = owing.filter(|one| matches!(one.state, PlanState::Awaited | PlanState::Missing));
    let owing: HashSet<&str> = owing.map(|one| one.name.as_str()).collect();
    let planned = report.planned_workspaces();
    let owes = |name| owing.contains(name) || (owing.contains(UNMAPPED) && !planned.contains(name));
    let earlier = report.previous.iter().flat_map(|push| push.plans);
    earlier.filter(|plan| owes(plan.workspace)).copied().collect()
}
