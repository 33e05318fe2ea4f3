//! What the periodic job looks for: expired decisions and checks that are still pending.

use chrono::{DateTime, TimeDelta, Utc};

use super::{Result, Store};
use crate::ids::{DecisionId, RepositoryId};

/// A decision whose life has ended, of which no check has been told yet.
pub struct Expired {
    pub id: DecisionId,
    pub workspace: String,
}

impl Store {
    pub async fn last_sweep(&self) -> Result<Option<DateTime<Utc>>> {
        sqlx::query_scalar!("SELECT at FROM last_sweep").fetch_optional(&self.pool).await
    }

    pub async fn record_sweep(&self, at: DateTime<Utc>) -> Result<()> {
        sqlx::query!(
            "INSERT INTO last_sweep (at) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET at = $1",
            at,
        )
        .execute(&self.pool)
        .await
        .map(drop)
    }

    /// The repositories in which time alone can change a verdict.
    pub async fn repositories_with_deadlines(&self) -> Result<Vec<RepositoryId>> {
        sqlx::query_scalar!(
            "SELECT id FROM repositories r WHERE policy IS NOT NULL OR EXISTS (
                 SELECT FROM approvals WHERE repository_id = r.id AND revoked_at IS NULL AND expired_at IS NULL)"
        )
        .fetch_all(&self.pool)
        .await
    }

    pub async fn expired(
        &self,
        repository_id: RepositoryId,
        lifetime: TimeDelta,
    ) -> Result<Vec<Expired>> {
        sqlx::query_as!(
            Expired,
            "SELECT id, workspace FROM approvals
             WHERE repository_id = $1 AND revoked_at IS NULL AND created_at + make_interval(days => $2) <= now()
             AND coalesce(expired_at < created_at + make_interval(days => $2), true)",
            repository_id.0,
            lifetime.num_days() as i32,
        )
        .fetch_all(&self.pool)
        .await
    }

    pub async fn record_expiry(&self, ids: &[DecisionId]) -> Result<()> {
        sqlx::query!("UPDATE approvals SET expired_at = now() WHERE id = ANY($1)", ids as _)
            .execute(&self.pool)
            .await
            .map(drop)
    }

    /// The commits whose pending check is due for another look. The next look comes after half the
    /// time that it has been pending, or never once the commit is no open pull request's.
    pub async fn take_pending_checks(&self) -> Result<Vec<(RepositoryId, String)>> {
        let rows = sqlx::query!(
            r#"UPDATE commit_runs c SET look_again_at = CASE WHEN EXISTS (
                   SELECT FROM pull_requests q WHERE q.repository_id = c.repository_id AND q.state = 'open'
                   AND (head_sha = c.sha OR pending_since > now() - interval '1 day' AND number IN (
                       SELECT number FROM merge_groups g WHERE (g.repository_id, g.sha) = (c.repository_id, c.sha))))
                   THEN now() + (now() - pending_since) / 2 END
               WHERE look_again_at <= now() AND repository_id IN (
                   SELECT id FROM repositories WHERE installation_id IS NOT NULL)
               RETURNING repository_id, sha, look_again_at IS NOT NULL AS "matters!""#
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        Ok(rows.filter(|row| row.matters).map(|row| (row.repository_id, row.sha)).collect())
    }
}
