//! The facts that a [`super::History`] is made of.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ids::{DecisionId, GitHubUserId, PlanId, PullNumber, RepositoryId, WaiverId};
use crate::review::{Damage, Review, Risk, Status};

#[derive(Debug, Clone, Default)]
pub struct PullRequest {
    pub repository_id: RepositoryId,
    pub number: PullNumber,
    pub facts: PullRequestFacts,
    /// Plans from before this were made against another base branch.
    pub retargeted_at: Option<DateTime<Utc>>,
    /// When it was last read from GitHub. `None` while it is known only from uploads.
    pub synced_at: Option<DateTime<Utc>>,
    /// When its head or its state last changed.
    pub updated_at: DateTime<Utc>,
    /// When somebody took it out of the inbox.
    pub dismissed_at: Option<DateTime<Utc>>,
}

/// What GitHub says of a pull request.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PullRequestFacts {
    /// Until it has been read from GitHub, this is only the commit that was seen last.
    pub head_sha: String,
    pub title: String,
    pub author: String,
    pub state: PullRequestState,
    pub base_ref: String,
    pub base_sha: String,
    pub fork: bool,
    pub merged_at: Option<DateTime<Utc>>,
    /// From the repository's root. A renamed file is here under both names.
    pub files: Vec<String>,
    /// False when GitHub cut the list short, so that any file may have changed.
    pub files_complete: bool,
    /// The policy file at the head, if the pull request edits it. Empty when it is deleted.
    pub proposed_policy: Option<Vec<u8>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PullRequestState {
    #[default]
    Open,
    Closed,
    Merged,
}

/// A pull request with its past.
#[derive(Debug, Clone, Default)]
pub struct PullHistory {
    pub pull: PullRequest,
    /// Each commit that has been its head, in the order in which they were first seen.
    pub pushes: Vec<Push>,
    /// Its author, and whoever is known to have pushed.
    pub pushers: Vec<GitHubUserId>,
    /// Every workspace that has had a plan in any push.
    pub planned: Vec<String>,
    /// What tells the head without the App. Empty once it has been read from GitHub.
    pub uploads: Vec<Uploads>,
    pub waivers: Vec<Waiver>,
}

#[derive(Debug, Clone)]
pub struct Push {
    pub sha: String,
    pub seen_at: DateTime<Utc>,
}

/// What one workflow has sent for one commit of a pull request.
#[derive(Debug, Clone)]
pub struct Uploads {
    pub sha: String,
    pub workflow: Option<String>,
    pub last_run: Option<i64>,
    pub first_at: DateTime<Utc>,
    pub last_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Default)]
pub struct Commit {
    pub plans: Vec<PlanRecord>,
    /// The workspaces that a pipeline said it would plan.
    pub declared: Vec<String>,
    pub runs: Runs,
    /// When GitHub was first asked about its runs.
    pub runs_since: Option<DateTime<Utc>>,
    /// The pull requests whose head it is or was.
    pub pushed_to: Vec<PullNumber>,
    /// Those that GitHub named for it when it came to the gate.
    pub attributed_to: Vec<PullNumber>,
    pub merge_group: Option<MergeGroup>,
}

/// How far a commit's workflow runs have come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Runs {
    /// Some have yet to end, or may be about to start.
    #[default]
    #[serde(rename = "going")]
    InProgress,
    /// None has started, and by now none is likely to.
    Absent,
    Ended,
    /// All have ended, but one failed or was cancelled, and may have owed a plan.
    Broken,
}

/// A merge queue made this commit for one pull request, on top of those ahead of it.
#[derive(Debug, Clone)]
pub struct MergeGroup {
    pub parent_sha: String,
    pub number: PullNumber,
    pub created_at: DateTime<Utc>,
}

/// A stored plan without its contents.
#[derive(Debug, Clone)]
pub struct PlanRecord {
    pub id: PlanId,
    pub repository_id: RepositoryId,
    pub sha: String,
    /// As the uploader named it.
    pub pull_request: Option<PullNumber>,
    pub workspace: String,
    pub directory: Option<String>,
    pub origin: PlanOrigin,
    pub gate: bool,
    pub workflow: Option<String>,
    pub run_id: Option<i64>,
    pub run_attempt: Option<i64>,
    pub run_url: Option<String>,
    /// The base branch of a pull request's run, where GitHub names it.
    pub run_base: Option<String>,
    /// When the first attempt of a pull request's run began, where GitHub says that.
    pub run_created_at: Option<DateTime<Utc>>,
    pub status: Status,
    pub risk: Risk,
    /// How often its review has been made anew.
    pub revision: i32,
    /// How many plans its commit had when it was last cross-checked with other workspaces. `None`
    /// if it takes away nothing that another workspace could use.
    pub reviewed_among: Option<i32>,
    pub created_at: DateTime<Utc>,
    /// Since when its review has shown the damage that it shows now.
    pub damage_since: DateTime<Utc>,
    /// When it was last sent.
    pub received_at: DateTime<Utc>,
    /// When the gate last opened for it.
    pub passed_at: Option<DateTime<Utc>>,
    /// Retention has taken its contents.
    pub is_removed: bool,
}

/// How a plan arrived.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanOrigin {
    /// With an upload token, so nothing proves which run sent it.
    #[default]
    Token,
    Oidc,
    Artifact,
    Hcp,
}

/// The kind of pipeline that sends a workspace's plans. Only for GitHub Actions does the end of a
/// commit's workflow runs mean that no plan will come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sender {
    Actions,
    /// Atlantis, HCP Terraform, Jenkins and the like.
    Elsewhere,
    Unknown,
}

impl Sender {
    pub fn of(origin: PlanOrigin, workflow: Option<&str>, run_url: Option<&str>) -> Self {
        match (origin, run_url) {
            (PlanOrigin::Oidc | PlanOrigin::Artifact, _) => Self::Actions,
            (PlanOrigin::Token, Some(url)) if url.contains("/actions/runs/") => Self::Actions,
            (PlanOrigin::Token, None) if workflow != Some("atlantis") => Self::Unknown,
            _ => Self::Elsewhere,
        }
    }
}

/// A plan's review, and the damage that it shows.
#[derive(Debug, Clone)]
pub struct Reviewed {
    pub review: Arc<Review>,
    /// In the order of [`crate::review::damage`].
    pub damage: Arc<[Damage]>,
}

/// The person who approves, rejects or waives.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Decider {
    pub name: String,
    pub github_user_id: Option<GitHubUserId>,
    pub is_admin: bool,
}

impl Decider {
    /// Whether both are one person. Names do not settle that: a login can change, and a named
    /// reviewer can have a GitHub user's.
    pub fn is(&self, other: &Self) -> bool {
        self.github_user_id == other.github_user_id
            && (self.github_user_id.is_some() || self.name == other.name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecisionKind {
    Approval,
    Rejection,
}

/// Somebody's answer to the damage that one item showed in one workspace.
#[derive(Debug, Clone)]
pub struct Decision {
    pub id: DecisionId,
    pub kind: DecisionKind,
    /// `None` for a decision on a plan outside any pull request.
    pub pull_request: Option<PullNumber>,
    pub sha: String,
    /// Empty for an item that concerns the whole pull request.
    pub workspace: String,
    /// What the item was called then.
    pub item_id: String,
    pub damage: Vec<Damage>,
    pub by: Decider,
    pub reason: String,
    pub at: DateTime<Utc>,
    /// The commit for which it first opened the gate, and when.
    pub opened: Option<(String, DateTime<Utc>)>,
    /// By position in `damage`: when a later plan showed that it is no longer to come.
    pub used_up: HashMap<usize, DateTime<Utc>>,
}

/// Excuses one workspace's missing or failed plan, for one commit.
#[derive(Debug, Clone)]
pub struct Waiver {
    pub id: WaiverId,
    pub sha: String,
    pub workspace: String,
    pub by: Decider,
    pub reason: String,
}
