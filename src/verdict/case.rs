//! Everything that a verdict depends on.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Policy, PolicyError};
use crate::review::Review;

#[derive(Debug, Clone, Copy)]
pub struct Case<'a> {
    /// As the default branch has it.
    pub policy: Result<&'a Policy, &'a PolicyError>,
    /// The plans of one commit. Several may share a workspace, and all of them count.
    pub plans: &'a [Planned<'a>],
    /// Those that nobody has revoked or withdrawn. Expiry is judged here.
    pub decisions: &'a [Decision],
    /// `None` judges the plans alone, as the gate does.
    pub pull_request: Option<&'a PullRequest>,
    pub now: DateTime<Utc>,
}

#[derive(Debug, Clone, Copy)]
pub struct Planned<'a> {
    pub workspace: &'a str,
    pub review: &'a Review,
}

/// Somebody's answer to one item.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    pub id: String,
    pub ruling: Ruling,
    /// Where the item was when they saw it. An approval covers no other workspace.
    pub workspaces: Vec<String>,
    pub by: String,
    pub reason: Option<String>,
    pub at: DateTime<Utc>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ruling {
    Approve,
    Reject,
}

/// Excuses one workspace's missing or failed plan, for one commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Waiver {
    pub workspace: String,
    pub by: String,
    pub reason: String,
}

/// What is known of a pull request at its head commit.
#[derive(Debug, Clone)]
pub struct PullRequest {
    pub head_sha: String,
    /// From the repository's root. A renamed file is here under both names.
    pub changed_files: Vec<String>,
    /// False when GitHub cut the list short, so that any file may have changed.
    pub files_complete: bool,
    pub fork: bool,
    pub policy_edit: Option<PolicyEdit>,
    /// The workspaces that the pipeline says it plans, if it has said.
    pub declared: Option<Vec<String>>,
    /// Whether any of its commits has had a plan, stale ones included.
    pub ever_planned: bool,
    pub runs: Runs,
    pub waivers: Vec<Waiver>,
}

/// The policy file as the pull request would leave it.
#[derive(Debug, Clone)]
pub struct PolicyEdit {
    /// Anything that changes with the file's content, such as its blob id.
    pub version: String,
    pub error: Option<PolicyError>,
}

/// The commit's workflow runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runs {
    /// Some have yet to end, or none has been seen.
    Going,
    Ended,
    /// All have ended, but one that sent plans failed or was cancelled, and may have owed more.
    Broken,
}
