//! The verdict as its readers see it. Sentences in it are [`crate::review::prose`].

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::records::DecisionKind;
use crate::ids::{DecisionId, PullNumber};
use crate::review::{Risk, Status};

/// How many names a sentence lists before it counts the rest.
pub(super) const MAX_NAMES: usize = 5;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    /// The commit that it is for. Null for a plan that was judged without a server.
    pub sha: Option<String>,
    pub outcome: Outcome,
    /// The highest risk once the policy is applied. Approval does not lower it.
    pub risk: Risk,
    /// The outcome in a few plain words, none of them from a plan.
    pub headline: String,
    /// Why it does not pass, a sentence each. Empty when it does.
    pub reasons: Vec<String>,
    /// The reasons, less the list of ids that would only repeat the headline and the items.
    #[serde(default)]
    pub details: Vec<String>,
    /// Worth knowing, but not in the way.
    pub warnings: Vec<String>,
    /// Everything that can block: what does block first, then by risk.
    pub items: Vec<Item>,
    /// Every workspace that has a plan or should have one, by name.
    pub workspaces: Vec<Workspace>,
}

impl Verdict {
    pub fn item(&self, id: &str) -> Option<&Item> {
        self.items.iter().find(|item| item.id == id)
    }

    /// The sentences to show beside the headline and the items.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.details.iter().chain(&self.warnings).cloned()
    }
}

/// Best first, so the greatest of several is the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Pass,
    /// Nothing blocks so far, but plans may still come.
    Pending,
    Block,
}

/// One thing that can be approved or rejected by its id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Item {
    pub id: String,
    pub subject: Subject,
    pub title: String,
    /// Once the policy is applied.
    pub risk: Risk,
    /// Empty for what concerns the whole pull request.
    pub workspaces: Vec<String>,
    /// The worst among its workspaces.
    pub standing: ItemStatus,
    /// Who or what gave it that standing, and why.
    pub detail: Option<String>,
    /// The part of `detail` that is not about `decisions`.
    #[serde(skip)]
    pub note: Option<String>,
    /// The approvals and rejections that bear on it now.
    #[serde(default)]
    pub decisions: Vec<ItemDecision>,
}

/// What one person decided about an item in one go.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ItemDecision {
    /// One for each workspace. Revoking and withdrawing name these.
    pub ids: Vec<DecisionId>,
    pub kind: DecisionKind,
    pub by: String,
    /// Whether `by` is a name that the operator gave, and so no GitHub user's.
    pub by_named_reviewer: bool,
    pub reason: String,
    pub at: DateTime<Utc>,
    /// Where it was decided, which may be an earlier pull request that is merged by now.
    pub pull_request: Option<PullNumber>,
    pub sha: String,
    pub workspaces: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum GateState {
    Open,
    /// Approvals would open it.
    Waiting,
    /// By a person, or by the policy's protection.
    Rejected,
    /// The run failed, or the policy is invalid.
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Cause,
    Finding,
    Partial,
    Fork,
    PolicyEdit,
}

/// Best first, so the greatest of several is the worst.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[schema(as = Standing)]
pub enum ItemStatus {
    /// Less risky than what the policy wants approved.
    BelowThreshold,
    Muted,
    Accepted,
    Approved,
    /// Only at the gate: it was approved, and a later plan no longer has it.
    Applied,
    NeedsApproval,
    Rejected,
    /// It destroys an address that the policy protects. No approval helps.
    Protected,
}

impl ItemStatus {
    pub fn blocks(self) -> bool {
        self >= Self::Applied
    }

    /// Whether no approval would help.
    pub fn is_refusal(self) -> bool {
        self >= Self::Rejected
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::BelowThreshold => "No approval needed",
            Self::Muted => "Muted by policy",
            Self::Accepted => "Accepted by policy",
            Self::Approved => "Approved",
            Self::Applied => "Approved, no longer planned",
            Self::NeedsApproval => "Needs approval",
            Self::Rejected => "Rejected",
            Self::Protected => "Protected by policy",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = WorkspaceVerdict)]
pub struct Workspace {
    pub name: String,
    pub state: PlanState,
    /// Once the policy is applied.
    pub risk: Risk,
    /// Present when it excuses a missing or failed plan.
    pub waiver: Option<WorkspaceWaiver>,
    /// Whether it counts as failed only because a plan is past the budget of work.
    #[serde(skip)]
    pub is_unreviewed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = Waiver)]
pub struct WorkspaceWaiver {
    pub workspace: String,
    pub by: String,
    pub reason: String,
}

impl Workspace {
    /// Its state for people.
    pub fn label(&self) -> &'static str {
        if self.is_unreviewed { "Not reviewed" } else { self.state.label() }
    }

    /// Whether it is in that state and has no waiver.
    pub fn is_held_by(&self, state: PlanState) -> bool {
        self.state == state && self.waiver.is_none()
    }
}

/// Best first, so the greatest of several is the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlanState {
    Complete,
    Partial,
    /// No plan for this commit, while the pipeline may still send one.
    Awaited,
    /// No plan for this commit, and the pipeline has ended.
    Missing,
    Failed,
}

impl PlanState {
    /// The state for a review's status, and the least risk that this status has.
    pub(super) fn of(status: Status) -> (Self, Risk) {
        match status {
            Status::Complete => (Self::Complete, Risk::None),
            Status::Partial => (Self::Partial, Risk::None),
            Status::Failed => (Self::Failed, Risk::High),
        }
    }

    /// Whether there is no plan to judge, which is what a waiver excuses.
    pub fn lacks_plan(self) -> bool {
        matches!(self, Self::Awaited | Self::Missing | Self::Failed)
    }

    fn label(self) -> &'static str {
        match self {
            Self::Complete => "Complete",
            Self::Partial => "Partial",
            Self::Awaited => "Awaited",
            Self::Missing => "Missing",
            Self::Failed => "Failed",
        }
    }
}
