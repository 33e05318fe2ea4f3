//! The verdict as its readers see it. Sentences in it are [`crate::review::prose`].

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Waiver;
use crate::review::Risk;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    pub outcome: Outcome,
    /// The highest risk once the policy is applied. Approval does not lower it.
    pub risk: Risk,
    /// The outcome in a few plain words, none of them from a plan.
    pub headline: String,
    /// Why it does not pass, a sentence each. Empty when it does.
    pub reasons: Vec<String>,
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

    /// The reasons and the warnings, to show beside the items. A want of approval is left out when
    /// it is the only reason, since the headline and the items say it.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        let needs_approval = self.items.iter().any(|item| item.standing == Standing::NeedsApproval);
        let said = usize::from(needs_approval && self.reasons.len() == 1);
        self.reasons.iter().skip(said).chain(&self.warnings).cloned()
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
    pub standing: Standing,
    /// Who or what gave it that standing, and why.
    pub detail: Option<String>,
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
pub enum Standing {
    /// Less risky than what the policy wants approved.
    BelowThreshold,
    Muted,
    Accepted,
    Approved,
    NeedsApproval,
    Rejected,
    /// It destroys an address that the policy protects. No approval helps.
    Protected,
}

impl Standing {
    pub fn blocks(self) -> bool {
        self >= Self::NeedsApproval
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::BelowThreshold => "No approval needed",
            Self::Muted => "Muted by policy",
            Self::Accepted => "Accepted by policy",
            Self::Approved => "Approved",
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
    pub waiver: Option<Waiver>,
}

impl Workspace {
    /// Whether it is in that state with no excuse.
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
    pub fn label(self) -> &'static str {
        match self {
            Self::Complete => "Complete",
            Self::Partial => "Partial",
            Self::Awaited => "Awaited",
            Self::Missing => "Missing",
            Self::Failed => "Failed",
        }
    }
}
