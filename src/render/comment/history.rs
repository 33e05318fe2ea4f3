//! What the comment says about the last push.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::pieces::{fold, short_list, short_sha};
use crate::render::report::{Planned, Report};
use crate::render::wording;
use crate::review::prose::code;
use crate::verdict::{Change, PlanState};

pub fn gone(report: &Report) -> String {
    let differences = report.comparison.iter().flat_map(|it| &it.differences);
    let gone: Vec<_> = differences.filter(|it| it.change == Change::Gone).collect();
    if gone.is_empty() {
        return String::new();
    }
    format!(
        "\n**Gone since the last push**\n\n{}",
        short_list(gone.into_iter().map(wording::difference))
    )
}

pub fn outdated_notice(report: &Report) -> Option<String> {
    let previous = report.comparison.filter(|_| !outdated_plans(report).is_empty())?;
    let (old, new) = (short_sha(previous.previous_sha.as_ref()?), short_sha(report.sha));
    Some(format!("**Out of date:** what was planned for {old} has no plan for {new}."))
}

pub fn outdated(report: &Report) -> String {
    let mut plans = outdated_plans(report);
    if plans.is_empty() {
        return String::new();
    }
    plans.sort_by_key(|plan| (Reverse(plan.review.risk), plan.workspace));
    let line =
        |plan: &Planned| format!("{}: {}", code(plan.workspace), wording::headline(plan.review));
    fold("What the last push planned (out of date)", &short_list(plans.iter().map(line)))
}

/// The last push's plans of the workspaces that still owe one for this commit.
fn outdated_plans<'a>(report: &Report<'a>) -> Vec<Planned<'a>> {
    let owing = report.verdict.workspaces.iter();
    let owing = owing.filter(|one| matches!(one.state, PlanState::Awaited | PlanState::Missing));
    let owing: HashSet<&str> = owing.map(|one| one.name.as_str()).collect();
    let mut earlier = Planned::all(report.comparison.map_or(&[][..], |it| &it.baseline));
    earlier.retain(|plan| owing.contains(plan.workspace));
    earlier
}
