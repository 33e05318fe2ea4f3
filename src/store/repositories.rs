//! Repositories, which keep their row through renames and transfers.

use chrono::{DateTime, Utc};

use super::columns::storable;
use super::locks::Lock;
use super::{NewJob, Result, Store, jobs};
use crate::ids::{GitHubRepositoryId, InstallationId, RepositoryId};
use crate::verdict::{Policy, PolicyError};

#[derive(Debug, Clone)]
pub struct Repository {
    pub id: RepositoryId,
    /// `OWNER/NAME`.
    pub name: String,
    pub github_id: Option<GitHubRepositoryId>,
    /// Present while the App is installed on it.
    pub installation_id: Option<InstallationId>,
    pub private: bool,
    pub default_branch: Option<String>,
    /// The policy file on the default branch, if there is one.
    pub policy: Option<Vec<u8>>,
    /// Why that file could not be read.
    pub policy_error: Option<String>,
    /// `None` until it has been read through the present installation.
    pub policy_read_at: Option<DateTime<Utc>>,
}

impl Repository {
    pub fn owner(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    /// The policy, as last read from the default branch.
    pub fn parsed_policy(&self) -> std::result::Result<Policy, PolicyError> {
        match &self.policy_error {
            Some(message) => Err(PolicyError { line: 1, message: message.clone() }),
            None => Policy::parse(self.policy.as_deref().unwrap_or_default()),
        }
    }
}

/// The repositories that a list may draw on.
#[derive(Debug, Clone)]
pub enum VisibleRepos {
    Everything,
    Only(Vec<RepositoryId>),
}

impl VisibleRepos {
    pub(super) fn ids(&self) -> Option<&[RepositoryId]> {
        match self {
            Self::Everything => None,
            Self::Only(ids) => Some(ids),
        }
    }
}

/// A repository as GitHub has just described it to an installation.
#[derive(Debug)]
pub struct Installed<'a> {
    pub github_id: GitHubRepositoryId,
    pub installation_id: InstallationId,
    pub name: &'a str,
    pub private: bool,
    pub default_branch: &'a str,
}

/// A query that gives whole repositories, with their columns between `$before` and `$after`. The
/// macros take a query only as literals.
macro_rules! repositories {
    ($before:literal, $after:literal, $($parameter:expr),* $(,)?) => {
        sqlx::query_as!(
            Repository,
            $before + " id, name, github_id, installation_id, private, default_branch,
                        policy, policy_error, policy_read_at " + $after,
            $($parameter),*
        )
    };
}

impl Store {
    pub async fn repository(&self, id: RepositoryId) -> Result<Repository> {
        repositories!("SELECT", "FROM repositories WHERE id = $1", id.0).fetch_one(&self.pool).await
    }

    pub async fn repository_named(&self, name: &str) -> Result<Option<Repository>> {
        repositories!("SELECT", "FROM repositories WHERE lower(name) = lower($1)", storable(name))
            .fetch_optional(&self.pool)
            .await
    }

    pub async fn repository_on_github(
        &self,
        github_id: GitHubRepositoryId,
    ) -> Result<Option<Repository>> {
        repositories!("SELECT", "FROM repositories WHERE github_id = $1", github_id.0)
            .fetch_optional(&self.pool)
            .await
    }

    /// The repository of this name, which is added if it is not here.
    pub async fn ensure_repository(&self, name: &str) -> Result<Repository> {
        repositories!(
            "INSERT INTO repositories (name) VALUES ($1)
             ON CONFLICT (lower(name)) DO UPDATE SET name = repositories.name RETURNING",
            "",
            name,
        )
        .fetch_one(&self.pool)
        .await
    }

    /// Binds the name to GitHub's id. Another repository that had the name loses it, and its
    /// tokens, plans and approvals stay with it.
    pub async fn record_installed(&self, found: &Installed<'_>) -> Result<Repository> {
        let mut transaction = self.pool.begin().await?;
        Lock::RepositoryNames.take(&mut transaction).await?;
        sqlx::query!(
            "UPDATE repositories SET name = name || '~' || id, installation_id = NULL
             WHERE lower(name) = lower($2) AND github_id IS DISTINCT FROM $1
               AND (github_id IS NOT NULL OR EXISTS (SELECT FROM repositories WHERE github_id = $1))",
            found.github_id.0,
            found.name,
        )
        .execute(&mut *transaction)
        .await?;
        sqlx::query!(
            "UPDATE repositories SET name = $2 WHERE github_id = $1 AND name <> $2",
            found.github_id.0,
            found.name,
        )
        .execute(&mut *transaction)
        .await?;
        let repository = repositories!(
            "INSERT INTO repositories (github_id, name, installation_id, private, default_branch)
             VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (lower(name)) DO UPDATE
             SET github_id = $1, name = $2, installation_id = $3, private = $4, default_branch = $5,
                 policy_read_at = CASE WHEN repositories.installation_id = $3
                                       THEN repositories.policy_read_at END
             RETURNING",
            "",
            found.github_id.0,
            found.name,
            found.installation_id.0,
            found.private,
            found.default_branch,
        )
        .fetch_one(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(repository)
    }

    /// Takes the installation off every repository but those with these GitHub ids.
    pub async fn uninstall_except(
        &self,
        installation_id: InstallationId,
        kept: &[GitHubRepositoryId],
    ) -> Result<()> {
        sqlx::query!(
            "UPDATE repositories SET installation_id = NULL
             WHERE installation_id = $1 AND github_id <> ALL($2)",
            installation_id.0,
            kept as _,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Keeps the policy as it was at `read_at`, unless a later reading is already kept.
    pub async fn record_policy(
        &self,
        repository_id: RepositoryId,
        policy: std::result::Result<Option<&[u8]>, &str>,
        read_at: DateTime<Utc>,
        jobs: &[NewJob],
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query!(
            "UPDATE repositories SET policy = $2, policy_error = $3, policy_read_at = $4
             WHERE id = $1 AND (policy_read_at IS NULL OR policy_read_at <= $4)",
            repository_id.0,
            policy.ok().flatten(),
            policy.err(),
            read_at,
        )
        .execute(&mut *transaction)
        .await?;
        jobs::insert(&mut transaction, jobs).await?;
        transaction.commit().await
    }
}
