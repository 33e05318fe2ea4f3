//! Pull requests, their files and their commits.

use chrono::{DateTime, Utc};
use http::StatusCode;
use serde::Deserialize;

use super::{Repo, Result, User, escape};
use crate::ids::{GitHubRepositoryId, GitHubUserId, PullNumber};
use crate::render::line_comments::ChangedFile;

/// GitHub lists no more in a comparison.
const MAX_COMPARED_FILES: usize = 300;

#[derive(Debug, Deserialize)]
pub struct Pull {
    pub number: PullNumber,
    #[serde(default)]
    pub title: String,
    pub state: String,
    pub user: Option<User>,
    pub head: Branch,
    pub base: Branch,
    pub merged_at: Option<DateTime<Utc>>,
    /// Lists leave it out.
    #[serde(default)]
    pub changed_files: usize,
}

#[derive(Debug, Deserialize)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: String,
    /// Absent once a fork is deleted.
    pub repo: Option<RepositoryRef>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct RepositoryRef {
    pub id: GitHubRepositoryId,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn is_from_fork(&self) -> bool {
        self.head.repo.is_none() || self.head.repo != self.base.repo
    }
}

impl Repo {
    pub async fn pull(&self, number: PullNumber) -> Result<Option<Pull>> {
        self.client.find(&self.route(format!("pulls/{number}"))).await
    }

    /// The files that a pull request changes, of which GitHub lists 3,000 at most.
    pub async fn pull_files(&self, number: PullNumber) -> Result<Vec<ChangedFile>> {
        self.client.list(&self.route(format!("pulls/{number}/files")), None).await
    }

    /// What a branch has changed since it parted from a commit, and whether that is all of it.
    pub async fn changes_on_branch(
        &self,
        branch: &str,
        sha: &str,
    ) -> Result<(Vec<ChangedFile>, bool)> {
        #[derive(Deserialize)]
        struct Comparison {
            files: Option<Vec<ChangedFile>>,
        }
        // The pages are of commits, and the first has all the files.
        let route = self.route(format!("compare/{sha}...{}?per_page=1", escape(branch)));
        let is_too_large = |status| status == StatusCode::UNPROCESSABLE_ENTITY;
        let files = match self.client.get::<Comparison>(&route).await {
            Err(it) if it.is_out_of_reach() || it.status().is_some_and(is_too_large) => None,
            comparison => comparison?.files,
        };
        let is_whole = files.as_ref().is_some_and(|files| files.len() < MAX_COMPARED_FILES);
        Ok((files.unwrap_or_default(), is_whole))
    }

    /// The ids of those who wrote or committed its commits. Commits say that themselves, so this
    /// may only ever add to the people who cannot approve.
    pub async fn pull_committers(&self, number: PullNumber) -> Result<Vec<GitHubUserId>> {
        let route = self.route(format!("pulls/{number}/commits"));
        let commits: Vec<serde_json::Value> = match self.client.list(&route, None).await {
            Err(error) if error.is_out_of_reach() => Vec::new(),
            commits => commits?,
        };
        let people = commits.iter().flat_map(|commit| [&commit["author"], &commit["committer"]]);
        Ok(people.filter_map(|person| person["id"].as_i64()).map(GitHubUserId).collect())
    }

    /// The pull requests that hold a commit, or whose merge made it. Forks' may be missing.
    pub async fn pulls_with_commit(&self, sha: &str) -> Result<Vec<Pull>> {
        let no_such_commit = [StatusCode::NOT_FOUND, StatusCode::UNPROCESSABLE_ENTITY].map(Some);
        match self.client.list(&self.route(format!("commits/{sha}/pulls")), None).await {
            Err(error) if no_such_commit.contains(&error.status()) => Ok(Vec::new()),
            pulls => pulls,
        }
    }

    pub async fn open_pulls_from(&self, owner: &str, branch: &str) -> Result<Vec<Pull>> {
        let head = escape(&format!("{owner}:{branch}"));
        self.client.list(&self.route(format!("pulls?state=open&head={head}")), None).await
    }
}
