//! The classes of the style sheet that colour a status.

use crate::verdict::{Change, ItemStatus, Outcome, PlanState, Verdict};

pub fn status_tone(status: ItemStatus) -> &'static str {
    match status {
        ItemStatus::BelowThreshold | ItemStatus::Muted | ItemStatus::Accepted => "plain",
        ItemStatus::Approved | ItemStatus::Applied => "approved",
        ItemStatus::NeedsApproval => "waiting",
        ItemStatus::Rejected | ItemStatus::Protected => "rejected",
    }
}

pub fn outcome_tone(verdict: &Verdict) -> &'static str {
    let worst = verdict.items.iter().map(|item| item.standing).max();
    match verdict.outcome {
        Outcome::Pass => "approved",
        Outcome::Pending => "waiting",
        Outcome::Block if worst == Some(ItemStatus::NeedsApproval) => "waiting",
        Outcome::Block if worst == Some(ItemStatus::Applied) => "approved",
        Outcome::Block => "rejected",
    }
}

/// The colour of the action that it is most like.
pub fn change_tone(change: Change) -> &'static str {
    match change {
        Change::New | Change::Grown => "delete",
        Change::Changed | Change::PartlyGone => "update",
        Change::Gone => "create",
    }
}

/// `None` for a complete plan, where the risk says more.
pub fn state_tone(state: PlanState) -> Option<&'static str> {
    match state {
        PlanState::Complete => None,
        PlanState::Partial | PlanState::Awaited => Some("waiting"),
        PlanState::Missing | PlanState::Failed => Some("failed"),
    }
}
