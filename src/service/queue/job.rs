//! The kinds of background work. Each may run twice, or late, without harm.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::github::{Event, RepositoryEvent};
use crate::ids::{PullNumber, RepositoryId};
use crate::store::NewJob;

#[derive(
    Debug, Clone, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::EnumDiscriminants,
)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum_discriminants(
    name(JobKind),
    derive(strum::IntoStaticStr),
    strum(serialize_all = "snake_case")
)]
pub enum Job {
    /// Reads the pull request from GitHub and makes its comment match.
    PullRequest { repository: RepositoryId, number: PullNumber },
    /// Makes the comments on its guilty lines match.
    LineComments { repository: RepositoryId, number: PullNumber },
    /// Makes the commit's check match.
    Check { repository: RepositoryId, sha: String },
    /// Finds what a commit is the head of.
    Commit { repository: RepositoryId, sha: String },
    /// Takes the plans from a workflow run's artifacts.
    Artifacts { repository: RepositoryId, run_id: i64 },
    /// Acts on a webhook delivery.
    Delivery { event: Event },
    /// Answers a run of HCP Terraform.
    RunTask { id: String },
    /// Makes the inbox match the verdicts on one topic.
    Inbox { repository: RepositoryId, topic: Topic },
    /// Follows a change of these workspaces' decisions, or with `None`, of the policy.
    Rejudge { repository: RepositoryId, workspaces: Option<Vec<String>> },
    /// Makes new plans searchable.
    Index { repository: RepositoryId },
    /// Follows a change of what the repository's workspaces are known to use.
    Uses { repository: RepositoryId },
    /// Holds the commit's reviews against the other workspaces.
    CrossCheck { repository: RepositoryId, sha: String },
    /// Fills the index of uses from the plans that an earlier release stored.
    ReadStates,
    /// Reviews the plans of open pull requests again that another release has reviewed.
    Review,
    /// Catches up on missed deliveries and removes what is old.
    Sweep,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    PullRequest(PullNumber),
    /// Its plans outside any pull request.
    Workspace(String),
    /// Its pull requests.
    Commit(String),
}

impl Job {
    /// All that shows a pull request's verdict.
    pub fn for_pull_request(repository: RepositoryId, number: PullNumber) -> [Self; 2] {
        [
            Self::PullRequest { repository, number },
            Self::Inbox { repository, topic: Topic::PullRequest(number) },
        ]
    }

    /// All that shows the verdict of a plan which is not at the gate.
    pub fn for_plan(
        repository: RepositoryId,
        number: Option<PullNumber>,
        sha: &str,
        workspace: &str,
    ) -> Vec<Self> {
        match number {
            Some(number) => Self::for_pull_request(repository, number).into(),
            None => vec![
                Self::Commit { repository, sha: sha.into() },
                Self::Inbox { repository, topic: Topic::Commit(sha.into()) },
                Self::Inbox { repository, topic: Topic::Workspace(workspace.into()) },
            ],
        }
    }

    /// The repository that it is about, if it names one.
    pub fn repository(&self) -> Option<RepositoryId> {
        match self {
            Self::PullRequest { repository, .. }
            | Self::LineComments { repository, .. }
            | Self::Check { repository, .. }
            | Self::Commit { repository, .. }
            | Self::Artifacts { repository, .. }
            | Self::Inbox { repository, .. }
            | Self::Rejudge { repository, .. }
            | Self::Index { repository }
            | Self::Uses { repository }
            | Self::CrossCheck { repository, .. } => Some(*repository),
            Self::Delivery { .. }
            | Self::RunTask { .. }
            | Self::ReadStates
            | Self::Review
            | Self::Sweep => None,
        }
    }

    /// Whether it has nothing to do unless the App is installed on its repository.
    pub fn needs_installation(&self) -> bool {
        self.publishes() || matches!(self, Self::Commit { .. } | Self::Artifacts { .. })
    }

    /// The repository whose rate limit holds it up, and under which its failure is listed.
    pub fn github_repository(&self) -> Option<RepositoryId> {
        self.repository().filter(|_| self.needs_installation())
    }

    /// Whether it writes a comment or the check.
    pub fn publishes(&self) -> bool {
        matches!(self, Self::PullRequest { .. } | Self::LineComments { .. } | Self::Check { .. })
    }

    /// What it does, for the operator.
    pub fn describe(&self) -> String {
        match self {
            Self::PullRequest { number, .. } => format!("Comment on pull request {number}"),
            Self::LineComments { number, .. } => {
                format!("Comment on the lines of pull request {number}")
            }
            Self::Check { sha, .. } => format!("Check on commit {sha:.7}"),
            Self::Commit { sha, .. } => format!("Find the pull requests of commit {sha:.7}"),
            Self::Artifacts { run_id, .. } => format!("Fetch the plans of run {run_id}"),
            Self::Delivery {
                event:
                    Event::Repository { what: RepositoryEvent::Command { number, author, .. }, .. },
            } => format!("Carry out the command by {} on pull request {number}", author.login),
            Self::Delivery { .. } => "Act on a webhook delivery".into(),
            Self::RunTask { id } => format!("Answer the run task {id}"),
            Self::Inbox { .. } | Self::Rejudge { .. } => "Bring the inbox up to date".into(),
            Self::Index { .. } => "Make new plans searchable".into(),
            Self::Uses { .. } => "Find the plans that a workspace's new state bears on".into(),
            Self::CrossCheck { sha, .. } => format!("Find who uses what commit {sha:.7} destroys"),
            Self::ReadStates => "Read what each workspace uses from its last plan".into(),
            Self::Review => "Review the plans of open pull requests again".into(),
            Self::Sweep => "Catch up on deliveries and remove old plans".into(),
        }
    }

    /// As [`Self::describe`], for a row's text. A newer release's job is shown as it is stored.
    pub fn describe_stored(stored: &str) -> String {
        serde_json::from_str(stored).map_or_else(|_| stored.into(), |job: Self| job.describe())
    }

    /// A pull request's commands take turns, so that each sees what the others have done.
    fn lane(&self) -> Option<String> {
        let Self::Delivery { event: Event::Repository { github_id, what, .. } } = self else {
            return None;
        };
        let RepositoryEvent::Command { number, .. } = what else { return None };
        Some(format!("commands {github_id} {number}"))
    }

    /// The row for the queue.
    pub fn row(&self) -> NewJob {
        let delay = match self {
            // A burst then makes one write.
            Self::PullRequest { .. } | Self::LineComments { .. } => 500,
            // The upload that it follows is usually doing the same.
            Self::CrossCheck { .. } => 250,
            _ => 0,
        };
        let job = serde_json::to_string(self).expect("a job is plain data");
        NewJob {
            job,
            lane: self.lane(),
            repository_id: self.github_repository(),
            delay: Duration::from_millis(delay),
        }
    }
}
