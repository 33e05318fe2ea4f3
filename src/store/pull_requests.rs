//! Pull requests, their pushes and their pushers.

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

use super::columns::storable;
use super::{NewJob, PlanContext, Result, Store, jobs};
use crate::ids::{GitHubUserId, PullNumber, RepositoryId};
use crate::verdict::{PullRequest, PullRequestFacts};

/// Records an upload's commit as a push, unless the pull request has been read from GitHub.
pub(super) async fn note_upload(
    connection: &mut PgConnection,
    context: &PlanContext,
    number: PullNumber,
) -> Result<()> {
    sqlx::query!(
        "WITH push AS (
             INSERT INTO pushes (repository_id, number, sha) SELECT $1, $2, $3
             WHERE NOT EXISTS (SELECT FROM pull_requests
                               WHERE repository_id = $1 AND number = $2 AND synced_at IS NOT NULL)
             ON CONFLICT DO NOTHING RETURNING sha)
         INSERT INTO pull_requests (repository_id, number, head_sha) SELECT $1, $2, sha FROM push
         ON CONFLICT (repository_id, number) DO UPDATE SET head_sha = $3, updated_at = now()
         WHERE pull_requests.synced_at IS NULL",
        context.repository_id.0,
        number.0,
        context.sha,
    )
    .execute(connection)
    .await
    .map(drop)
}

impl Store {
    pub async fn pull_request(
        &self,
        repository_id: RepositoryId,
        number: PullNumber,
    ) -> Result<Option<PullRequest>> {
        Ok(self.pull_requests(repository_id, &[number]).await?.pop())
    }

    pub(super) async fn pull_requests(
        &self,
        repository_id: RepositoryId,
        numbers: &[PullNumber],
    ) -> Result<Vec<PullRequest>> {
        sqlx::query!(
            "SELECT number, head_sha, title, author, state, base_ref, base_sha, fork, merged_at, files,
                    files_complete, proposed_policy, retargeted_at, synced_at, updated_at, dismissed_at
             FROM pull_requests WHERE repository_id = $1 AND number = ANY($2)",
            repository_id.0,
            numbers as _,
        )
        .map(|row| PullRequest {
            repository_id,
            number: row.number,
            facts: PullRequestFacts {
                head_sha: row.head_sha,
                title: row.title,
                author: row.author,
                state: row.state,
                base_ref: row.base_ref,
                base_sha: row.base_sha,
                fork: row.fork,
                merged_at: row.merged_at,
                files: row.files,
                files_complete: row.files_complete,
                proposed_policy: row.proposed_policy,
            },
            retargeted_at: row.retargeted_at,
            synced_at: row.synced_at,
            updated_at: row.updated_at,
            dismissed_at: row.dismissed_at,
        })
        .fetch_all(&self.pool)
        .await
    }

    /// The open ones that have this head, this base, or with neither given, all of them.
    pub async fn open_pull_requests(
        &self,
        repository_id: RepositoryId,
        head_sha: Option<&str>,
        base_ref: Option<&str>,
    ) -> Result<Vec<PullNumber>> {
        sqlx::query_scalar!(
            "SELECT number FROM pull_requests WHERE repository_id = $1 AND state = 'open'
             AND coalesce(head_sha = $2, true) AND coalesce(base_ref = $3, true) ORDER BY number",
            repository_id.0,
            head_sha,
            base_ref,
        )
        .fetch_all(&self.pool)
        .await
    }

    /// The open ones that have had a plan with anything to decide in one of these workspaces.
    pub async fn open_pull_requests_in(
        &self,
        repository_id: RepositoryId,
        workspaces: &[String],
    ) -> Result<Vec<PullNumber>> {
        sqlx::query_scalar!(
            "SELECT number FROM pull_requests q WHERE repository_id = $1 AND state = 'open' AND EXISTS (
                 SELECT FROM plans WHERE repository_id = $1 AND workspace = ANY($2) AND risk > 'none'
                 AND sha = ANY(ARRAY(
                     SELECT sha FROM pushes h WHERE (h.repository_id, h.number) = ($1, q.number)
                     UNION ALL SELECT sha FROM merge_groups g WHERE (g.repository_id, g.number) = ($1, q.number))))",
            repository_id.0,
            workspaces,
        )
        .fetch_all(&self.pool)
        .await
    }

    /// Whether comments on its lines may have been written.
    pub async fn has_had_line_comments(
        &self,
        repository_id: RepositoryId,
        number: PullNumber,
    ) -> Result<bool> {
        let found = sqlx::query_scalar!(
            "SELECT has_had_line_comments FROM pull_requests WHERE repository_id = $1 AND number = $2",
            repository_id.0,
            number.0,
        );
        Ok(found.fetch_optional(&self.pool).await?.unwrap_or_default())
    }

    /// Notes that comments on its lines may be written. Call it before adding the job that writes
    /// them, so that a push during that job brings another.
    pub async fn record_line_comments(
        &self,
        repository_id: RepositoryId,
        number: PullNumber,
    ) -> Result<()> {
        sqlx::query!(
            "UPDATE pull_requests SET has_had_line_comments = true
             WHERE repository_id = $1 AND number = $2 AND NOT has_had_line_comments",
            repository_id.0,
            number.0,
        )
        .execute(&self.pool)
        .await
        .map(drop)
    }

    /// Keeps what GitHub said at `read_at`, unless something later is already kept.
    pub async fn record_pull_request(
        &self,
        repository_id: RepositoryId,
        number: PullNumber,
        facts: &PullRequestFacts,
        read_at: DateTime<Utc>,
        jobs: &[NewJob],
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        // Before the pull request's row, as in `note_upload`, so that the two cannot deadlock.
        sqlx::query!(
            "INSERT INTO pushes (repository_id, number, sha) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
            repository_id.0,
            number.0,
            facts.head_sha,
        )
        .execute(&mut *transaction)
        .await?;
        sqlx::query!(
            "INSERT INTO pull_requests AS old (repository_id, number, head_sha, title, author, state,
                 base_ref, base_sha, fork, merged_at, files, files_complete, proposed_policy, synced_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
             ON CONFLICT (repository_id, number) DO UPDATE SET head_sha = $3, title = $4, author = $5,
                 state = $6, base_ref = $7, base_sha = $8, fork = $9, merged_at = $10, files = $11,
                 files_complete = $12, proposed_policy = $13, synced_at = $14, dismissed_at = NULL,
                 retargeted_at = CASE WHEN old.base_ref IN ('', $7) THEN old.retargeted_at ELSE $14 END,
                 updated_at = CASE WHEN (old.head_sha, old.state) = ($3, $6)
                                   THEN old.updated_at ELSE now() END
             WHERE old.synced_at IS NULL OR old.synced_at <= $14",
            repository_id.0,
            number.0,
            facts.head_sha,
            storable(&facts.title),
            facts.author,
            facts.state as _,
            facts.base_ref,
            facts.base_sha,
            facts.fork,
            facts.merged_at,
            &facts.files,
            facts.files_complete,
            facts.proposed_policy,
            read_at,
        )
        .execute(&mut *transaction)
        .await?;
        jobs::insert(&mut transaction, jobs).await?;
        transaction.commit().await
    }

    pub async fn record_pushers(
        &self,
        repository_id: RepositoryId,
        number: PullNumber,
        users: &[GitHubUserId],
    ) -> Result<()> {
        sqlx::query!(
            "INSERT INTO pushers (repository_id, number, github_user_id)
             SELECT $1, $2, id FROM unnest($3::bigint[]) id ORDER BY id ON CONFLICT DO NOTHING",
            repository_id.0,
            number.0,
            users as _,
        )
        .execute(&self.pool)
        .await
        .map(drop)
    }
}
