//! Which decisions count for a verdict, by where they were made.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::counted::{Counted, counted, reviewed};
use super::history::{History, Unread};
use super::input::VerdictInput;
use super::items::Occurrence;
use super::policy::Policy;
use super::records::{Decision, DecisionKind, PullHistory, PullRequestState};
use crate::ids::PullNumber;
use crate::review::Status;

/// How a decision comes to bear on a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// It was made on this very pull request or commit.
    Direct,
    /// It was made on a pull request that the commit contains.
    Contained,
    /// It was made on another change, which is on the default branch by now.
    Carried,
}

/// What a decision showed of one subject.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub decision: &'a Arc<Decision>,
    pub position: usize,
    pub reach: Reach,
}

/// A workspace and a subject.
pub type Key<'a> = (&'a str, &'a str);

/// A decision that bears on the verdict, with the pull request that it was made on.
struct Reached<'a> {
    decision: &'a Arc<Decision>,
    pull: Option<&'a PullHistory>,
    reach: Reach,
}

/// The decisions that are about the items' subjects and count for this verdict, by workspace and
/// subject.
pub fn reaching<'a>(
    input: &VerdictInput<'a>,
    policy: &Policy,
    plans: &[Counted],
    items: &[Occurrence],
) -> Result<HashMap<Key<'a>, Vec<Shown<'a>>>, Unread> {
    let history = input.history;
    history.need_workspaces(items.iter().map(|it| &*it.workspace).filter(|it| !it.is_empty()))?;
    let mut index: HashMap<Key, Vec<Shown>> = HashMap::new();
    if history.decisions.is_empty() {
        return Ok(index);
    }
    let reached = reached(input, policy, items)?;

    let distant = reached.iter().filter(|it| it.reach != Reach::Direct);
    let heads = HeadPlans::of(history, distant.filter_map(|it| Some((it.pull?, &**it.decision))))?;
    let (kept, complete) = (heads.subjects(), heads.complete());

    // A change that brings the damage by itself needs its own approval, whatever was merged before.
    // That takes a base commit, which a plan at the gate seldom has, so the pull request's plans tell.
    let carried = reached.iter().filter(|it| it.reach == Reach::Carried);
    let of_own = carried.flat_map(|it| input.own.iter().map(|own| (*own, &**it.decision)));
    let own_heads = HeadPlans::of(history, of_own)?;
    let here = plans.iter().filter(|_| input.own.iter().any(|own| own.is_open()));
    let own_plans = own_heads.0.iter().flat_map(|(_, plans)| plans).chain(here);
    let introduced: HashSet<Key> = own_plans.flat_map(introduced).collect();

    for Reached { decision, pull, reach } in reached {
        let is_approval = decision.kind == DecisionKind::Approval;
        for (position, damage) in decision.damage.iter().enumerate() {
            let key = (&*decision.workspace, &*damage.subject);
            // What a later push took out of a pull request was never merged. Where its head has
            // no plan to say so, the rejection holds and the approval does not.
            let was_dropped = reach != Reach::Direct
                && !decision.workspace.is_empty()
                && pull.is_some_and(|PullHistory { pull, .. }| {
                    !kept.contains(&(pull.number, key))
                        && (is_approval || complete.contains(&(pull.number, key.0)))
                });
            let is_brought_again =
                reach == Reach::Carried && is_approval && introduced.contains(&key);
            if !was_dropped && !is_brought_again {
                index.entry(key).or_default().push(Shown { decision, position, reach });
            }
        }
    }
    Ok(index)
}

/// The decisions about any of the items' subjects that bear on the verdict by where they were made.
fn reached<'a>(
    input: &VerdictInput<'a>,
    policy: &Policy,
    items: &[Occurrence],
) -> Result<Vec<Reached<'a>>, Unread> {
    let history = input.history;
    let subjects: HashSet<Key> = (items.iter())
        .flat_map(|item| item.damage().map(|damage| (&*item.workspace, &*damage.subject)))
        .collect();
    let is_relevant = |decision: &&Arc<Decision>| {
        decision.damage.iter().any(|it| subjects.contains(&(&decision.workspace, &it.subject)))
    };
    let decisions: Vec<&Arc<Decision>> = history.decisions.values().filter(is_relevant).collect();
    let numbers: Vec<PullNumber> = decisions.iter().filter_map(|it| it.pull_request).collect();
    let pulls: HashMap<PullNumber, &PullHistory> =
        history.pull_requests(&numbers)?.into_iter().map(|it| (it.pull.number, it)).collect();
    let with_reach = |decision: &'a Arc<Decision>| {
        let (pull, reach) = match decision.pull_request {
            Some(number) => {
                let pull = *pulls.get(&number)?;
                (Some(pull), reach_from_pull_request(input, policy, decision, pull)?)
            }
            None => (None, reach_from_commit(input, policy, decision)?),
        };
        Some(Reached { decision, pull, reach })
    };
    Ok(decisions.into_iter().filter_map(with_reach).collect())
}

/// The destroys that the plan's base commit would not bring.
fn introduced(Counted { plan, reviewed }: &Counted) -> impl Iterator<Item = Key<'_>> {
    let causes = reviewed.review.causes.iter();
    let by_member = causes.flat_map(|cause| cause.impacts.iter().map(|_| cause.introduced));
    let brought = reviewed.damage.iter().zip(by_member).filter(|(_, it)| *it == Some(true));
    brought.map(|(damage, _)| (&*plan.workspace, &*damage.subject))
}

/// How a decision that was made on `pull` bears on the input, if at all.
fn reach_from_pull_request(
    input: &VerdictInput,
    policy: &Policy,
    decision: &Decision,
    pull: &PullHistory,
) -> Option<Reach> {
    if decision.kind == DecisionKind::Approval && pull.is_barred(&decision.by, policy) {
        return None;
    }
    let (history, facts) = (input.history, &pull.pull.facts);
    let is_it = |other: &PullHistory| other.pull.number == pull.pull.number;
    if input.pull.is_some_and(is_it) && pull.pushes.iter().any(|push| push.sha == input.sha) {
        return Some(Reach::Direct);
    }
    if input.own.iter().any(|own| is_it(own)) {
        return Some(Reach::Contained);
    }
    let is_carried = facts.state == PullRequestState::Merged
        && history.default_branch.as_ref() == Some(&facts.base_ref)
        && !decision.workspace.is_empty()
        && is_recent(history, policy, decision.at);
    is_carried.then_some(Reach::Carried)
}

/// How a decision outside any pull request bears on the input. An approval holds for its commit
/// alone. A rejection also reaches later ones, or the next commit would get past it.
fn reach_from_commit(input: &VerdictInput, policy: &Policy, decision: &Decision) -> Option<Reach> {
    let is_barred = || input.own.iter().any(|pull| pull.is_barred(&decision.by, policy));
    match (decision.kind, decision.sha == input.sha) {
        (DecisionKind::Approval, true) if !is_barred() => Some(Reach::Direct),
        (DecisionKind::Approval, _) => None,
        (DecisionKind::Rejection, true) => Some(Reach::Direct),
        (DecisionKind::Rejection, false) => {
            is_recent(input.history, policy, decision.at).then_some(Reach::Carried)
        }
    }
}

/// Whether a decision that was made at this time is within the policy's lifetime of approvals.
pub fn is_recent(history: &History, policy: &Policy, at: DateTime<Utc>) -> bool {
    history.now < at + policy.approval.lifetime()
}

/// The plans at the heads of pull requests, in the workspaces of their decisions.
struct HeadPlans(Vec<(PullNumber, Vec<Counted>)>);

impl HeadPlans {
    fn of<'a>(
        history: &History,
        decided: impl Iterator<Item = (&'a PullHistory, &'a Decision)>,
    ) -> Result<Self, Unread> {
        let mut workspaces: HashMap<PullNumber, (&PullHistory, HashSet<&str>)> = HashMap::new();
        for (pull, decision) in decided {
            let (_, names) = workspaces.entry(pull.pull.number).or_insert((pull, HashSet::new()));
            names.insert(&decision.workspace);
        }
        history.need_commits(workspaces.values().flat_map(|(pull, _)| pull.heads()))?;
        let mut plans = Vec::new();
        for (number, (pull, names)) in workspaces {
            for sha in pull.heads() {
                let mut counted = counted(history, sha, Some(&pull.pull))?;
                counted.retain(|plan| names.contains(&*plan.workspace));
                plans.push((number, counted));
            }
        }
        history.need_reviews(plans.iter().flat_map(|(_, plans)| plans).copied())?;
        let with_reviews = plans.iter().map(|(number, it)| Ok((*number, reviewed(history, it)?)));
        with_reviews.collect::<Result<_, _>>().map(Self)
    }

    /// The workspaces that have a complete plan at each head.
    fn complete(&self) -> HashSet<(PullNumber, &str)> {
        let plans =
            self.0.iter().flat_map(|(number, plans)| plans.iter().map(|it| (*number, &it.plan)));
        plans
            .filter(|(_, plan)| plan.status == Status::Complete)
            .map(|(number, plan)| (number, &*plan.workspace))
            .collect()
    }

    fn subjects(&self) -> HashSet<(PullNumber, Key<'_>)> {
        let mut subjects = HashSet::new();
        for (number, plans) in &self.0 {
            for Counted { plan, reviewed } in plans {
                let damage = reviewed.damage.iter();
                subjects.extend(damage.map(|it| (*number, (&*plan.workspace, &*it.subject))));
            }
        }
        subjects
    }
}
