//! What a plan that has just arrived shows about earlier approvals. The answer is stored, so that
//! it outlives the plan.

use std::collections::{HashMap, HashSet};

use super::history::{History, Unread};
use super::input::pull_requests_of;
use super::records::{Decision, DecisionKind, PullHistory, PullRequestState};
use crate::ids::{DecisionId, PullNumber};
use crate::review::Damage;

/// A plan that is about to be stored.
pub struct Arrival<'a> {
    pub sha: &'a str,
    pub pull_request: Option<PullNumber>,
    pub workspace: &'a str,
    pub gate: bool,
    pub is_complete: bool,
    pub damage: &'a [Damage],
    /// Whether it takes away anything that another workspace could use. It may not be
    /// cross-checked yet, and then `damage` lacks those users.
    pub takes_away: bool,
    /// The addresses at which it only creates.
    pub creates: &'a HashSet<String>,
}

/// The positions in an approval's damage that are no longer to come.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UsedUp {
    pub approval: DecisionId,
    pub positions: Vec<usize>,
    /// Whether nothing of it is left after these.
    pub is_all: bool,
}

/// The approved damage that this plan shows to be done or no longer planned.
pub fn used_up(history: &History, plan: &Arrival) -> Result<Vec<UsedUp>, Unread> {
    history.need_workspaces([plan.workspace])?;
    let approvals: Vec<&Decision> = (history.decisions.values().map(|it| &**it))
        .filter(|it| it.kind == DecisionKind::Approval && it.workspace == plan.workspace)
        .filter(|it| it.used_up.len() < it.damage.len())
        .collect();
    history.pull_requests(&Vec::from_iter(approvals.iter().filter_map(|it| it.pull_request)))?;
    let mut planned: HashMap<&str, Vec<&Damage>> = HashMap::new();
    plan.damage.iter().for_each(|damage| planned.entry(&damage.subject).or_default().push(damage));
    let mut all = Vec::new();
    for approval in approvals {
        let would_show = plan.is_complete && contains_change_of(history, plan, approval)?;
        let is_past = |(position, damage): &(usize, &Damage)| {
            let mut again = planned.get(&*damage.subject).into_iter().flatten();
            !approval.used_up.contains_key(position)
                && (would_show || plan.creates.contains(&damage.subject))
                && !(plan.takes_away && damage.is_elsewhere())
                && !again.any(|later| damage.has_object_of(later))
        };
        let past = approval.damage.iter().enumerate().filter(is_past);
        let positions: Vec<usize> = past.map(|(position, _)| position).collect();
        let is_all = positions.len() + approval.used_up.len() == approval.damage.len();
        all.extend((!positions.is_empty()).then_some(UsedUp {
            approval: approval.id,
            positions,
            is_all,
        }));
    }
    Ok(all)
}

/// Whether the plan is taken to contain the approved change. Any other may be of a branch that
/// left before it, and then says nothing by lacking its damage.
fn contains_change_of(
    history: &History,
    plan: &Arrival,
    approval: &Decision,
) -> Result<bool, Unread> {
    let has_opened = approval.opened.is_some();
    let Some(number) = approval.pull_request else {
        return Ok(
            plan.pull_request.is_none() && (has_opened || plan.gate && plan.sha == approval.sha)
        );
    };
    let Some(pull) = history.pull_request(number)? else { return Ok(false) };
    if pull.pull.facts.state != PullRequestState::Merged {
        let is_its_own = plan.pull_request == Some(number) || pull.heads().contains(&plan.sha);
        // Without the App it may have been merged unseen.
        let may_be_merged = pull.pull.synced_at.is_none() && plan.gate && has_opened;
        return Ok(is_its_own && (has_opened || plan.gate) || may_be_merged);
    }
    if !plan.gate && !has_opened {
        return Ok(false);
    }
    if let Some(other) = plan.pull_request.filter(|_| !plan.gate) {
        let first_push = history.pull_request(other)?.and_then(|other| other.pushes.first());
        return Ok(first_push.is_none_or(|push| Some(push.seen_at) > pull.pull.facts.merged_at));
    }
    let is_earlier = |other: &&PullHistory| {
        other.pull.facts.merged_at.is_none_or(|at| Some(at) < pull.pull.facts.merged_at)
    };
    let others = pull_requests_of(history, plan.sha)?;
    Ok(others.iter().any(|it| it.pull.number == number) || !others.iter().any(is_earlier))
}
