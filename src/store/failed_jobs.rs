//! Jobs whose last attempt failed, as people see them. Without a repository, each function covers
//! those of the whole server.

use chrono::{DateTime, Utc};

use super::audit::AuditAction;
use super::{Author, Result, Store};
use crate::ids::{JobId, RepositoryId};

#[derive(Debug, Clone)]
pub struct FailedJob {
    pub id: JobId,
    pub job: String,
    pub repository: Option<String>,
    pub attempts: i32,
    pub last_error: String,
    /// When it was given up.
    pub failed_at: Option<DateTime<Utc>>,
    /// GitHub's rate limit holds it until then.
    pub paused_until: Option<DateTime<Utc>>,
    /// How many have failed, beyond the list's limit too.
    pub total: i64,
}

impl Store {
    /// Newest first.
    pub async fn failed_jobs(
        &self,
        repository_id: Option<RepositoryId>,
        limit: usize,
    ) -> Result<Vec<FailedJob>> {
        sqlx::query_as!(
            FailedJob,
            r#"SELECT j.id, job, r.name AS "repository?", attempts, last_error AS "last_error!",
                      failed_at, CASE WHEN paused_until > now() THEN paused_until END AS paused_until,
                      count(*) OVER () AS "total!"
               FROM jobs j LEFT JOIN repositories r ON r.id = j.repository_id
               WHERE last_error IS NOT NULL AND ($1::bigint IS NULL OR repository_id = $1)
               ORDER BY j.id DESC LIMIT $2"#,
            repository_id as _,
            limit as i64,
        )
        .fetch_all(&self.pool)
        .await
    }

    /// Makes a failed job due now. Does nothing for any other id.
    pub async fn retry_job(&self, repository_id: Option<RepositoryId>, id: JobId) -> Result<()> {
        sqlx::query!(
            "UPDATE jobs SET failed_at = NULL, run_at = now(), attempts = 1
             WHERE id = $2 AND last_error IS NOT NULL AND ($1::bigint IS NULL OR repository_id = $1)",
            repository_id as _,
            id.0,
        )
        .execute(&self.pool)
        .await
        .map(drop)
    }

    /// Drops a job that was given up, unless new work has come for it: its row then belongs to that
    /// run. `describe` words the stored job for the audit log.
    pub async fn dismiss_job(
        &self,
        repository_id: Option<RepositoryId>,
        id: JobId,
        author: Author<'_>,
        describe: fn(&str) -> String,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let dismissed = sqlx::query!(
            "DELETE FROM jobs j WHERE id = $2 AND ($1::bigint IS NULL OR repository_id = $1)
             AND failed_at IS NOT NULL
             AND NOT EXISTS (SELECT FROM jobs WHERE job = j.job AND failed_at IS NULL)
             RETURNING job, repository_id",
            repository_id as _,
            id.0,
        )
        .fetch_optional(&mut *transaction)
        .await?;
        if let Some(row) = dismissed {
            let subject = describe(&row.job);
            author
                .did(AuditAction::DismissJob, &subject, row.repository_id)
                .append(&mut transaction)
                .await?;
        }
        transaction.commit().await
    }
}
