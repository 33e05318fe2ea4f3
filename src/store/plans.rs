//! Stored plans, without their contents.

use chrono::{DateTime, Utc};

use super::{Result, Store};
use crate::ids::{PlanId, PullNumber, RepositoryId};
use crate::verdict::PlanRecord;

/// Selects whole records. The macros take a query only as literals.
macro_rules! records {
    ($rest:literal, $($parameter:expr),*) => {
        sqlx::query_as!(
            PlanRecord,
            r#"SELECT id, repository_id, sha, pull_request, workspace, directory, origin, gate, workflow,
                      run_id, run_attempt, run_url, run_base, run_created_at, status, risk, revision,
                      reviewed_among, created_at, coalesce(damage_changed_at, created_at) AS "damage_since!",
                      received_at, passed_at, false AS "is_removed!" FROM plans p "# + $rest,
            $($parameter),*
        )
    };
}

impl Store {
    pub async fn plan(&self, id: PlanId) -> Result<Option<PlanRecord>> {
        records!("WHERE id = $1", id).fetch_optional(&self.pool).await
    }

    pub(super) async fn plans_of_commits(
        &self,
        repository: RepositoryId,
        shas: &[String],
    ) -> Result<Vec<PlanRecord>> {
        records!("WHERE repository_id = $1 AND sha = ANY($2) ORDER BY id", repository.0, shas)
            .fetch_all(&self.pool)
            .await
    }

    pub(super) async fn removed_plans(
        &self,
        repository: RepositoryId,
        sha: &str,
    ) -> Result<Vec<PlanRecord>> {
        sqlx::query_as!(
            PlanRecord,
            r#"SELECT id, repository_id, sha, pull_request, workspace, directory, origin, false AS "gate!",
                      workflow, run_id, run_attempt, NULL::text AS run_url, NULL::text AS run_base,
                      NULL::timestamptz AS run_created_at, status, risk, 0 AS "revision!", created_at,
                      created_at AS damage_since,
                      NULL::integer AS reviewed_among, received_at, NULL::timestamptz AS passed_at, true AS "is_removed!"
               FROM removed_plans WHERE repository_id = $1 AND sha = $2 ORDER BY id"#,
            repository.0,
            sha,
        )
        .fetch_all(&self.pool)
        .await
    }

    /// The workspace's gates at which a pipeline waits, and its latest plan outside any pull
    /// request or merge queue, unless that one went to the gate or was dismissed.
    pub async fn plans_outside_pull_requests(
        &self,
        repository: RepositoryId,
        workspace: &str,
    ) -> Result<Vec<PlanRecord>> {
        records!(
            "WHERE id IN (
                 SELECT id FROM plans WHERE (repository_id, workspace) = ($1, $2) AND waits_until > now()
                 UNION SELECT id FROM (
                     SELECT id, gate, received_at, dismissed_at FROM plans l
                     WHERE (repository_id, workspace) = ($1, $2) AND pull_request IS NULL
                     AND NOT EXISTS (SELECT FROM pushes WHERE (repository_id, sha) = ($1, l.sha) AND NOT gate)
                     AND NOT EXISTS (SELECT FROM merge_groups WHERE (repository_id, sha) = ($1, l.sha) AND NOT gate)
                     ORDER BY received_at DESC LIMIT 1) latest
                 WHERE NOT gate AND coalesce(dismissed_at < received_at, true))",
            repository.0,
            workspace
        )
        .fetch_all(&self.pool)
        .await
    }

    /// The latest plan of the pull request that had this item in the workspace by then, and whose
    /// damage has not changed since.
    pub async fn plan_with_item(
        &self,
        repository: RepositoryId,
        number: PullNumber,
        (item, workspace): (&str, &str),
        by: DateTime<Utc>,
    ) -> Result<Option<PlanRecord>> {
        records!(
            "WHERE repository_id = $1 AND workspace = $4 AND coalesce(damage_changed_at, created_at) <= $5
             AND sha IN (SELECT sha FROM pushes WHERE repository_id = $1 AND number = $2)
             AND EXISTS (SELECT FROM items WHERE plan_id = p.id AND items.id = $3)
             ORDER BY id DESC LIMIT 1",
            repository.0,
            number.0,
            item,
            workspace,
            by
        )
        .fetch_optional(&self.pool)
        .await
    }

    /// Plans that an open pull request needs and that another engine has reviewed. Without the
    /// App a pull request stays open for ever, so there only the recent ones.
    pub async fn plans_to_review_again(&self, engine: &str, limit: i64) -> Result<Vec<PlanRecord>> {
        records!(
            "WHERE engine <> $1 AND NOT gate AND (repository_id, sha) IN (
                 SELECT repository_id, head_sha FROM pull_requests WHERE state = 'open'
                 AND (synced_at IS NOT NULL OR updated_at > now() - interval '30 days'))
             ORDER BY id DESC LIMIT $2",
            engine,
            limit
        )
        .fetch_all(&self.pool)
        .await
    }

    /// Plans that are not yet searchable, or whose risk under the policy is not known.
    pub async fn plans_to_index(
        &self,
        repository: RepositoryId,
        limit: i64,
    ) -> Result<Vec<PlanRecord>> {
        records!("WHERE repository_id = $1 AND NOT is_indexed LIMIT $2", repository.0, limit)
            .fetch_all(&self.pool)
            .await
    }
}
