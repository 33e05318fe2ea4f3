//! Reading approvals and rejections, and noting when an approval is used.

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

use super::{Result, Store};
use crate::ids::{DecisionId, PullNumber, RepositoryId};
use crate::review::Damage;
use crate::verdict::{Decider, Decision, DecisionKind, UsedUp};

pub(super) fn encode(damage: &[Damage]) -> Vec<u8> {
    serde_json::to_vec(damage).expect("damage is plain data")
}

impl Store {
    /// Those of the pull requests, those of the commits outside any, and those of the workspaces
    /// that were made after `since`. It leaves out what was revoked or withdrawn.
    pub(super) async fn decisions(
        &self,
        repository: RepositoryId,
        numbers: &[PullNumber],
        shas: &[String],
        workspaces: &[String],
        since: DateTime<Utc>,
    ) -> Result<Vec<Decision>> {
        sqlx::query!(
            r#"SELECT id, rejected, pull_request, sha, workspace, item_id, damage, actor, github_user_id,
                      by_admin, reason, created_at, used_sha, used_at, applied_at,
                      ARRAY(SELECT position FROM used_up WHERE approval_id = id ORDER BY position) AS "positions!",
                      ARRAY(SELECT at FROM used_up WHERE approval_id = id ORDER BY position) AS "times!"
               FROM approvals WHERE revoked_at IS NULL AND id = ANY(ARRAY(
                   SELECT id FROM approvals WHERE repository_id = $1 AND pull_request = ANY($2)
                   UNION ALL SELECT id FROM approvals
                   WHERE repository_id = $1 AND pull_request IS NULL AND sha = ANY($3)
                   UNION ALL SELECT id FROM approvals
                   WHERE repository_id = $1 AND workspace = ANY($4) AND created_at > $5 AND revoked_at IS NULL))"#,
            repository.0,
            numbers as _,
            shas,
            workspaces,
            since,
        )
        .try_map(|row| {
            let damage = serde_json::from_slice::<Vec<Damage>>(row.damage.as_deref().unwrap_or(b"[]"));
            let damage = damage.map_err(|error| sqlx::Error::Decode(error.into()))?;
            let whole = row.applied_at.into_iter().flat_map(|at| (0..damage.len()).map(move |it| (it, at)));
            let parts = row.positions.into_iter().map(|it| it as usize).zip(row.times);
            Ok(Decision {
                id: row.id,
                kind: if row.rejected { DecisionKind::Rejection } else { DecisionKind::Approval },
                pull_request: row.pull_request,
                sha: row.sha,
                workspace: row.workspace,
                item_id: row.item_id,
                used_up: whole.chain(parts).collect(),
                damage,
                by: Decider { name: row.actor, github_user_id: row.github_user_id, is_admin: row.by_admin },
                reason: row.reason,
                at: row.created_at,
                opened: row.used_sha.zip(row.used_at),
            })
        })
        .fetch_all(&self.pool)
        .await
    }

    /// Whether all of these are the repository's, and have been revoked or withdrawn.
    pub async fn have_ended(&self, repository: RepositoryId, ids: &[DecisionId]) -> Result<bool> {
        sqlx::query_scalar!(
            r#"SELECT $2 <@ ARRAY(SELECT id FROM approvals WHERE repository_id = $1 AND id = ANY($2)
                                  AND revoked_at IS NOT NULL) AS "ended!""#,
            repository.0,
            ids as _,
        )
        .fetch_one(&self.pool)
        .await
    }

    /// Notes that these approvals have opened the gate for the commit, if they had not for any.
    pub async fn record_opening(&self, sha: &str, approvals: &[DecisionId]) -> Result<()> {
        record_opening(&mut *self.pool.acquire().await?, sha, approvals).await
    }
}

pub(super) async fn record_opening(
    connection: &mut PgConnection,
    sha: &str,
    ids: &[DecisionId],
) -> Result<()> {
    sqlx::query!(
        "UPDATE approvals SET used_at = now(), used_sha = $1 WHERE id IN (
             SELECT id FROM approvals WHERE id = ANY($2) AND used_at IS NULL ORDER BY id FOR NO KEY UPDATE)",
        sha,
        ids as _,
    )
    .execute(connection)
    .await
    .map(drop)
}

pub(super) async fn record_used_up(
    connection: &mut PgConnection,
    used_up: &[UsedUp],
) -> Result<()> {
    if used_up.is_empty() {
        return Ok(());
    }
    let rows =
        used_up.iter().flat_map(|it| it.positions.iter().map(|at| (it.approval.0, *at as i32)));
    let (approvals, positions): (Vec<i64>, Vec<i32>) = rows.unzip();
    let whole: Vec<i64> = used_up.iter().filter(|it| it.is_all).map(|it| it.approval.0).collect();
    sqlx::query!(
        "WITH whole AS (UPDATE approvals SET applied_at = now() WHERE id IN (
                            SELECT id FROM approvals WHERE id = ANY($3) AND applied_at IS NULL
                            ORDER BY id FOR NO KEY UPDATE))
         INSERT INTO used_up (approval_id, position)
         SELECT approval_id, position FROM unnest($1::bigint[], $2::integer[]) new (approval_id, position)
         ON CONFLICT DO NOTHING",
        &approvals,
        &positions,
        &whole,
    )
    .execute(connection)
    .await
    .map(drop)
}
