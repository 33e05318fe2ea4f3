//! Small plans of several workspaces, reviewed together.

mod addresses;
mod estates;
mod known;
mod outputs;
mod relocations;
mod uses;

use plancause::plan::Plan;
use plancause::review::across::{Commit, Known, Outline, Summary, Surroundings};
use plancause::review::rules::USED_ELSEWHERE;
use plancause::review::{Finding, Review, review_among};
use serde_json::Value;

use crate::support::{plan, read};

fn of(changes: impl IntoIterator<Item = Value>) -> Plan {
    read(&plan(changes).to_string(), "")
}

fn serial_form(plan: &Plan) -> String {
    let mut written = Vec::new();
    plan.write(&mut written).unwrap();
    String::from_utf8(written).unwrap()
}

/// The first plan's review, given the others and what is known.
fn among(plans: &[(&str, &Plan)], known: &[Known]) -> Review {
    let outlines = Vec::from_iter(plans.iter().map(|(_, plan)| Outline::of(plan)));
    let commit =
        Commit::new(plans.iter().zip(&outlines).map(|(it, outline)| (it.0, &outline.summary)));
    let surroundings = Surroundings { workspace: plans[0].0, commit: &commit, known };
    review_among(plans[0].1, &outlines[0], surroundings)
}

/// The first plan's review. It must be the same from redacted plans and stored summaries, with only
/// the uses that the plan's lookups find.
fn together(plans: &[(&str, &Plan)]) -> Review {
    let (review, (workspace, first)) = (among(plans, &[]), plans[0]);
    let first = read(&serial_form(first), "");
    let outline = Outline::of(&first);
    let keys = outline.lookups(workspace).unwrap_or_default();
    let stored = |(_, plan): &(&str, &Plan)| {
        let whole = Outline::of(&read(&serial_form(plan), "")).summary;
        let summary = serde_json::to_string(&whole).unwrap();
        assert!(!format!("{whole:?}").contains("(sensitive"), "{whole:?}");
        let mut summary: Summary = serde_json::from_str(&summary).unwrap();
        summary.uses.retain(|it| keys.contains(&it.key));
        summary.managed.extend(whole.managed.into_iter().filter(|it| keys.contains(&it.key)));
        summary
    };
    let summaries = Vec::from_iter(plans.iter().map(stored));
    let commit = Commit::new(plans.iter().map(|it| it.0).zip(&summaries).rev());
    let surroundings = Surroundings { workspace, commit: &commit, known: &[] };
    assert_eq!(review, review_among(&first, &outline, surroundings));
    review
}

fn used(review: &Review) -> Vec<&Finding> {
    review.findings.iter().filter(|finding| finding.rule == USED_ELSEWHERE).collect()
}

/// Each as `ADDRESS <- WORKSPACE USER RISK`.
fn users(review: &Review) -> Vec<String> {
    let each = used(review).into_iter().flat_map(|finding| {
        let users = finding.users.iter();
        users
            .map(|it| format!("{} <- {} {} {}", finding.address, it.workspace, it.address, it.risk))
    });
    each.collect()
}
