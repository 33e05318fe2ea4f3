//! Damage that is no destroy, and why a run failed.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Language, Risk};
use crate::config::Hunk;
use crate::plan::{Diagnostic, Location};

/// Damage that the plan does not show as a destroy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    /// Fingerprint of the rule, the address and the facts that raised it.
    pub id: String,
    pub rule: String,
    pub address: String,
    /// The id of the cause that it follows from. It is told and decided with that cause.
    #[serde(default)]
    pub cause: Option<String>,
    pub risk: Risk,
    pub summary: String,
    pub fix: String,
    /// The fix as code, where it has one.
    pub code: Option<String>,
    pub language: Option<Language>,
    #[schema(value_type = Option<String>)]
    pub location: Option<Location>,
    /// The fix as an edit of the user's files, where `plancause fix` makes it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patch: Vec<Hunk>,
    /// For `used-elsewhere`, the resources that use it, riskiest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub users: Vec<User>,
    /// How many more there are, which the review's readers may not see.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub hidden_users: usize,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// A resource of another workspace.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = ResourceUser)]
pub struct User {
    pub workspace: String,
    pub address: String,
    pub attribute: String,
    /// Of what follows for this one.
    pub risk: Risk,
    /// Absent in the repository under review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// When it was last seen. Absent if a plan of the same commit shows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub as_of: Option<DateTime<Utc>>,
}

/// Why a run failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    /// A rule, `unexplained`, or `over-budget` for a plan that is too much work to review.
    pub rule: String,
    /// Never quotes the log, so it is safe in a comment.
    pub summary: String,
    pub fix: String,
    pub code: Option<String>,
    pub language: Option<Language>,
    /// Free text in which nothing marks secrets: for the terminal and the page, never a comment.
    pub diagnostics: Vec<Diagnostic>,
}

impl Failure {
    pub(in crate::review) const OVER_BUDGET: &str = "over-budget";

    /// Whether the run was sound, and its plan was too much work to review.
    pub fn is_over_budget(&self) -> bool {
        self.rule == Self::OVER_BUDGET
    }
}
