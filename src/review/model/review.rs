//! The review as a whole.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;

use super::{Cause, Failure, Finding, Move, Risk};

/// What one plan destroys, why, and what else it breaks. It holds no policy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Review {
    pub status: Status,
    pub risk: Risk,
    pub counts: Counts,
    /// Riskiest first. Every delete and replace is a member of exactly one.
    pub causes: Vec<Cause>,
    /// Destroyed addresses whose data or key material goes with them.
    pub data_loss: Vec<String>,
    /// Objects that reappear under another address and have no `moved` block.
    pub moved: Vec<Move>,
    pub findings: Vec<Finding>,
    pub failure: Option<Failure>,
    /// Present when `status` is `partial`.
    pub partial: Option<Partial>,
    /// What the input could not tell. These never block.
    pub notes: Vec<String>,
}

impl Review {
    /// Why the plan was not reviewed, if it would have passed the budget of work.
    pub fn refusal(&self) -> Option<&Failure> {
        self.failure.as_ref().filter(|failure| failure.is_over_budget())
    }

    /// A refusal has the status `failed` too, though its run was sound.
    pub fn has_run_failed(&self) -> bool {
        self.status == Status::Failed && self.refusal().is_none()
    }

    /// The findings that follow from no cause, so that each is told and decided by itself.
    pub fn separate_findings(&self) -> impl Iterator<Item = &Finding> + Clone {
        self.findings.iter().filter(|finding| finding.cause.is_none())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Complete,
    Partial,
    Failed,
}

/// Entries of `resource_changes`, by action.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub create: usize,
    pub update: usize,
    pub delete: usize,
    pub replace: usize,
    pub read: usize,
    pub forget: usize,
    pub noop: usize,
    /// Actions that this release does not know. Each is also a finding.
    pub unknown: usize,
    /// Imports and moves come on top of another action.
    pub import: usize,
    pub moved: usize,
    /// Root outputs that change.
    pub outputs: usize,
}

/// The plan leaves changes out, so it needs approval of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Partial {
    pub id: String,
    pub summary: String,
}
