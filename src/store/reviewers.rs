//! Named reviewers, and the repositories that each may read and approve in.

use std::time::Duration;

use sqlx::PgConnection;

use super::audit::{AuditAction, Entry};
use super::locks::Lock;
use super::{Author, Result, Store, VisibleRepos, sign_in_links};
use crate::ids::RepositoryId;

#[derive(Debug)]
pub struct Reviewer {
    pub name: String,
    /// The names of their repositories, or `None` for every one.
    pub repositories: Option<Vec<String>>,
}

/// A row of `reviewers`, where `None` stands for every repository.
type Grant = Option<RepositoryId>;

impl Store {
    /// Gives the reviewer these repositories and this link, in place of what they had. A session never
    /// gains a repository: if they get another, their sessions end. Repeating it changes nothing.
    pub async fn invite_reviewer(
        &self,
        name: &str,
        repositories: &VisibleRepos,
        link: &[u8],
        life: Duration,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        Lock::Reviewer(name).take(&mut transaction).await?;
        if !sign_in_links::insert(&mut transaction, link, Some(name), life).await? {
            return Ok(());
        }
        sign_in_links::end_others(&mut transaction, name, link).await?;
        let before = take_grants(&mut transaction, name).await?;
        let after: Vec<Grant> = match repositories {
            VisibleRepos::Everything => vec![None],
            VisibleRepos::Only(ids) => ids.iter().copied().map(Some).collect(),
        };
        let covers = |all: &[Grant], grant: &Grant| all.contains(&None) || all.contains(grant);
        if !after.iter().all(|grant| covers(&before, grant)) {
            end_sessions(&mut transaction, name).await?;
        }
        for grant in before.iter().filter(|grant| !covers(&after, grant)) {
            log_removal(&mut transaction, name, *grant).await?;
        }
        for grant in after {
            sqlx::query!(
                "INSERT INTO reviewers (name, repository_id) VALUES ($1, $2)",
                name,
                grant as _,
            )
            .execute(&mut *transaction)
            .await?;
            log(&mut transaction, name, grant, AuditAction::InviteReviewer, "May").await?;
        }
        transaction.commit().await
    }

    /// Ends their sessions and links too. What they approved stands.
    pub async fn remove_reviewer(&self, name: &str) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        Lock::Reviewer(name).take(&mut transaction).await?;
        sign_in_links::end_others(&mut transaction, name, &[]).await?;
        end_sessions(&mut transaction, name).await?;
        for grant in take_grants(&mut transaction, name).await? {
            log_removal(&mut transaction, name, grant).await?;
        }
        transaction.commit().await
    }

    /// `None` if there is no such reviewer.
    pub async fn repositories_of_reviewer(&self, name: &str) -> Result<Option<VisibleRepos>> {
        let grants =
            sqlx::query_scalar!("SELECT repository_id FROM reviewers WHERE name = $1", name)
                .fetch_all(&self.pool)
                .await?;
        Ok((!grants.is_empty()).then(|| {
            let ids: Option<Vec<RepositoryId>> = grants.into_iter().collect();
            ids.map_or(VisibleRepos::Everything, VisibleRepos::Only)
        }))
    }

    /// All of them by name, or the one with this name.
    pub async fn reviewers(&self, name: Option<&str>) -> Result<Vec<Reviewer>> {
        sqlx::query_as!(
            Reviewer,
            "SELECT v.name, CASE WHEN bool_and(r.id IS NOT NULL)
                                 THEN array_agg(r.name ORDER BY r.name) END AS repositories
             FROM reviewers v LEFT JOIN repositories r ON r.id = v.repository_id
             WHERE $1::text IS NULL OR v.name = $1 GROUP BY 1 ORDER BY 1",
            name,
        )
        .fetch_all(&self.pool)
        .await
    }
}

async fn take_grants(transaction: &mut PgConnection, name: &str) -> Result<Vec<Grant>> {
    sqlx::query_scalar!("DELETE FROM reviewers WHERE name = $1 RETURNING repository_id", name)
        .fetch_all(transaction)
        .await
}

async fn end_sessions(transaction: &mut PgConnection, name: &str) -> Result<()> {
    sqlx::query!("DELETE FROM sessions WHERE kind = 'reviewer' AND name = $1", name)
        .execute(transaction)
        .await
        .map(drop)
}

async fn log_removal(transaction: &mut PgConnection, name: &str, grant: Grant) -> Result<()> {
    log(transaction, name, grant, AuditAction::RemoveReviewer, "May no longer").await
}

async fn log(
    transaction: &mut PgConnection,
    name: &str,
    repository_id: Grant,
    action: AuditAction,
    may: &str,
) -> Result<()> {
    let which = if repository_id.is_some() { "this" } else { "every" };
    let detail = &format!("{may} read and approve in {which} repository.");
    Entry { detail, ..Author::OPERATOR.did(action, name, repository_id) }.append(transaction).await
}
