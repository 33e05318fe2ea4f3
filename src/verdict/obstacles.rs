//! What keeps a verdict from passing, and how each such thing is worded.

use super::model::{Item, ItemStatus, MAX_NAMES, Outcome, PlanState, Workspace};
use super::policy::{POLICY_FILE, Policy, PolicyError};
use super::workspaces::UNMAPPED;
use crate::review::prose::{code, count, names};

pub struct Obstacle {
    pub outcome: Outcome,
    /// The verdict's headline, if this is the first of its worst obstacles.
    pub headline: String,
    pub reason: String,
    /// What `reason` adds for a reader who sees this headline and the items.
    pub beside_headline: Option<String>,
}

impl Obstacle {
    fn new(outcome: Outcome, headline: impl Into<String>, reason: String) -> Self {
        Self { outcome, headline: headline.into(), beside_headline: Some(reason.clone()), reason }
    }
}

fn block(headline: impl Into<String>, reason: String) -> Obstacle {
    Obstacle::new(Outcome::Block, headline, reason)
}

fn pending(headline: impl Into<String>, reason: String) -> Obstacle {
    Obstacle::new(Outcome::Pending, headline, reason)
}

pub fn not_cross_checked() -> Obstacle {
    let reason = "The server has yet to find out who uses what these plans destroy.";
    pending("Looking at the other workspaces", reason.into())
}

/// Errors in the policy of the default branch, and in the one that the pull request proposes.
pub fn invalid_policy(
    current: Option<&PolicyError>,
    proposed: Option<&[u8]>,
    workspaces: &[Workspace],
) -> Vec<Obstacle> {
    let fault = |place: &str, error: &PolicyError| {
        let reason =
            format!("{} {place} is invalid: {}.", code(POLICY_FILE), code(&error.to_string()));
        block("The policy is invalid", reason)
    };
    let proposed = proposed.map(Policy::parse);
    // Otherwise a broken policy would block its own repair.
    let is_only_a_repair = matches!(proposed, Some(Ok(_))) && workspaces.is_empty();
    let current =
        current.filter(|_| !is_only_a_repair).map(|it| fault("on the default branch", it));
    let proposed = proposed.and_then(Result::err).map(|it| fault("in this pull request", &it));
    current.into_iter().chain(proposed).collect()
}

fn held_by(state: PlanState, workspaces: &[Workspace]) -> Vec<&str> {
    workspaces.iter().filter(|one| one.is_held_by(state)).map(|one| one.name.as_str()).collect()
}

pub fn failed_plans(workspaces: &[Workspace]) -> impl Iterator<Item = Obstacle> {
    let wordings = [
        (false, "run failed", "runs failed", "The run failed"),
        (true, "plan was not reviewed", "plans were not reviewed", "The plan was not reviewed"),
    ];
    wordings.into_iter().filter_map(|(is_unreviewed, one, many, sentence)| {
        let held = workspaces.iter().filter(|it| it.is_held_by(PlanState::Failed));
        let held = Vec::from_iter(held.filter(|it| it.is_unreviewed == is_unreviewed));
        let reason = format!("{sentence} in {}.", names(held.iter().map(|it| &it.name), MAX_NAMES));
        (!held.is_empty()).then(|| block(count(held.len(), one, many), reason))
    })
}

/// One obstacle for each status that blocks, which lists the ids of its items.
pub fn blocking_items(items: &[Item]) -> impl Iterator<Item = Obstacle> {
    let lifting = "Only a change of the policy on the default branch lifts that.";
    let overtaken = "A later plan shows that applied or dropped, so this one cannot pass the gate.";
    let wordings = [
        (
            ItemStatus::Protected,
            "destroys something protected",
            "destroy something protected",
            Some(lifting),
        ),
        (ItemStatus::Rejected, "is rejected", "are rejected", None),
        (ItemStatus::NeedsApproval, "needs approval", "need approval", None),
        (ItemStatus::Applied, "is no longer planned", "are no longer planned", Some(overtaken)),
    ];
    wordings.into_iter().filter_map(|(status, one, many, advice)| {
        let held = items.iter().filter(|item| item.standing == status);
        let ids: Vec<&str> = held.map(|item| item.id.as_str()).collect();
        let headline = count(ids.len(), &format!("change {one}"), &format!("changes {many}"));
        let mut reason = format!("{headline}: {}.", names(&ids, MAX_NAMES));
        reason.extend(advice.map(|advice| format!(" {advice}")));
        let beside_headline = advice.map(String::from);
        (!ids.is_empty()).then(|| Obstacle { beside_headline, ..block(headline, reason) })
    })
}

pub fn absent_plans(workspaces: &[Workspace]) -> Vec<Obstacle> {
    let mut obstacles = Vec::new();
    let (unmapped, missing) = split_unmapped(held_by(PlanState::Missing, workspaces));
    if !missing.is_empty() {
        let headline = count(missing.len(), "plan is missing", "plans are missing");
        let names = names(&missing, MAX_NAMES);
        obstacles.push(block(
            headline,
            format!("The pipeline sent no plan of this commit for {names}."),
        ));
    }
    if unmapped {
        let reason = format!(
            "The pipeline sent no plan or ended early, so changes may be unreviewed (workspace {}).",
            code(UNMAPPED)
        );
        obstacles.push(block("Plans are missing", reason));
    }
    let (unmapped, awaited) = split_unmapped(held_by(PlanState::Awaited, workspaces));
    if !awaited.is_empty() {
        let headline = format!("Waiting for {}", count(awaited.len(), "plan", "plans"));
        let reason = format!("This commit has no plan yet for {}.", names(&awaited, MAX_NAMES));
        obstacles.push(pending(headline, reason));
    }
    if unmapped {
        let reason = format!(
            "Plans may still come, until this commit's workflow runs end or {} names them all.",
            code("plancause upload --expect")
        );
        obstacles.push(pending("Waiting for the pipeline", reason));
    }
    obstacles
}

fn split_unmapped(mut names: Vec<&str>) -> (bool, Vec<&str>) {
    let has_unmapped = names.contains(&UNMAPPED);
    names.retain(|name| *name != UNMAPPED);
    (has_unmapped, names)
}
