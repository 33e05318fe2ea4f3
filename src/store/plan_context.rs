//! The facts that come with a plan: its commit, its workspace and the run that made it.

use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::ids::{PullNumber, RepositoryId};
use crate::verdict::PlanOrigin;

/// What a plan was made for, and by whom.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct PlanContext {
    pub repository_id: RepositoryId,
    pub sha: String,
    pub pull_request: Option<PullNumber>,
    pub workspace: String,
    /// The root module's folder in the repository.
    pub directory: Option<String>,
    pub origin: PlanOrigin,
    /// Sent to the gate, so it never counts for a check.
    pub gate: bool,
    pub workflow: Option<String>,
    pub run_id: Option<i64>,
    pub run_attempt: Option<i64>,
    pub run_url: Option<String>,
    /// The base branch of a pull request's run, where GitHub names it.
    pub run_base: Option<String>,
    /// When the first attempt of a pull request's run began, where GitHub says that.
    pub run_created_at: Option<DateTime<Utc>>,
    /// Whether the commit is on the default branch, where the pipeline or GitHub says.
    #[serde(skip)]
    pub on_default_branch: Option<bool>,
}
