//! Reaching a repository through its installation, and following it when it moves.

use std::sync::Arc;

use super::Installations;
use crate::github::{self, GitHub, Repo, RepositoryInfo};
use crate::ids::{GitHubRepositoryId, InstallationId, RepositoryId};
use crate::service::error::{Error, Result};
use crate::service::queue::Job;
use crate::store::{Installed, Repository};

pub struct Connection {
    pub github: Arc<GitHub>,
    pub repository: Repository,
    pub repo: Repo,
}

impl Installations {
    pub async fn require_github(&self) -> Result<Arc<GitHub>> {
        self.github().await?.ok_or_else(|| Error::Conflict("this server has no GitHub App".into()))
    }

    /// Opens the repository on GitHub, and records an installation that was not known. It refuses
    /// with `Conflict` if there is no App, or it is not installed there.
    pub async fn connect(&self, repository_id: RepositoryId) -> Result<Connection> {
        let github = self.require_github().await?;
        let known = self.store.repository(repository_id).await?;
        if let Some(installation) = known.installation_id {
            match open(&github, installation, &known.name).await {
                Ok(repo) => return self.with_policy(github, known, repo).await,
                // It may have been installed afresh.
                Err(error) if error.is_out_of_reach() => {
                    self.store.uninstall_except(installation, &[]).await?;
                }
                Err(error) => return Err(error.into()),
            }
        }
        let found = self.discover(github, &known.name).await?;
        found.filter(|found| found.repository.id == repository_id).ok_or_else(|| {
            Error::Conflict(format!("the GitHub App is not installed on {}", known.name))
        })
    }

    /// The repository that GitHub has just called by this id and name, if the App is installed there.
    pub async fn installed_repository(
        &self,
        id: GitHubRepositoryId,
        name: &str,
    ) -> Result<Option<Repository>> {
        let is_installed = |repository: &Repository| repository.installation_id.is_some();
        let known = self.store.repository_on_github(id).await?.filter(is_installed);
        if known.as_ref().is_some_and(|known| known.name == name) {
            return Ok(known);
        }
        // A late delivery may carry a name that is gone, or is by now another repository's.
        self.discover(self.require_github().await?, name).await?;
        Ok(self.store.repository_on_github(id).await?.filter(is_installed))
    }

    async fn discover(&self, github: Arc<GitHub>, name: &str) -> Result<Option<Connection>> {
        let look_up = async {
            let Some(installation) = github.installation_of(name).await? else { return Ok(None) };
            let repo = open(&github, installation, name).await?;
            github::Result::Ok(Some((installation, repo.info().await?, repo)))
        };
        let is_moved = |error: &github::Error| error.status().is_some_and(|it| it.is_redirection());
        let (installation, info, repo) = match look_up.await {
            Ok(Some(found)) => found,
            Err(error) if !error.is_out_of_reach() && !is_moved(&error) => return Err(error.into()),
            _ => return Ok(None),
        };
        let repository = self.record(installation, &info).await?;
        self.with_policy(github, repository, repo).await.map(Some)
    }

    /// Reads the policy if that has not happened since the App was installed. Plans outside a pull
    /// request would otherwise be judged by the defaults.
    async fn with_policy(
        &self,
        github: Arc<GitHub>,
        repository: Repository,
        repo: Repo,
    ) -> Result<Connection> {
        let mut connection = Connection { github, repository, repo };
        if connection.repository.policy_read_at.is_none() {
            self.refresh_policy(&mut connection).await?;
        }
        Ok(connection)
    }

    async fn record(
        &self,
        installation_id: InstallationId,
        info: &RepositoryInfo,
    ) -> Result<Repository> {
        let RepositoryInfo { id, full_name: name, private, default_branch } = info;
        let found =
            Installed { github_id: *id, installation_id, name, private: *private, default_branch };
        Ok(self.store.record_installed(&found).await?)
    }

    pub async fn follow_rename(&self, repository_id: RepositoryId) -> Result<()> {
        match self.store.repository(repository_id).await?.installation_id {
            Some(installation) => self.sync_installation(installation).await,
            None => Ok(()),
        }
    }

    /// Makes our repositories of this installation match GitHub's.
    pub async fn sync_installation(&self, installation: InstallationId) -> Result<()> {
        let github = self.require_github().await?;
        github.forget_installation(installation);
        let listed = github.repositories_of(installation).await?;
        let mut unread = Vec::new();
        for info in &listed {
            let before = self.store.repository_on_github(info.id).await?;
            let recorded = self.record(installation, info).await?;
            let repository = recorded.id;
            unread.extend(recorded.policy_read_at.is_none().then_some(recorded));
            if before.is_none_or(|before| before.installation_id != Some(installation)) {
                // Their plans may have come while there was no way to publish them.
                let numbers = self.store.open_pull_requests(repository, None, None).await?;
                self.queue
                    .enqueue(
                        numbers.into_iter().map(|number| Job::PullRequest { repository, number }),
                    )
                    .await?;
            }
        }
        let kept: Vec<GitHubRepositoryId> = listed.iter().map(|info| info.id).collect();
        self.store.uninstall_except(installation, &kept).await?;
        for repository in unread {
            let repo = open(&github, installation, &repository.name).await?;
            match self.with_policy(github.clone(), repository, repo).await {
                // It has gone since it was listed, and must not hold up the rest.
                Err(Error::GitHub(error)) if error.is_out_of_reach() => {}
                outcome => drop(outcome?),
            }
        }
        Ok(())
    }

    /// As [`Self::connect`], but gives `None` for a repository that has never been on GitHub.
    pub async fn connect_if_on_github(
        &self,
        repository_id: RepositoryId,
    ) -> Result<Option<Connection>> {
        let was_there = self.store.repository(repository_id).await?.github_id.is_some();
        match self.connect(repository_id).await {
            Err(Error::Conflict(_)) if !was_there => Ok(None),
            connection => connection.map(Some),
        }
    }
}

async fn open(github: &GitHub, installation: InstallationId, name: &str) -> github::Result<Repo> {
    let client = github.installation(installation).await?;
    Ok(Repo { client, name: name.into(), app_id: github.credentials.id })
}
