//! Removing what is old. Approvals, waivers and the audit log are never removed.

use super::locks::Lock;
use super::{Result, Store};
use crate::ids::{PullNumber, RepositoryId};

impl Store {
    /// Removes up to 200 plans that were last sent over `days` ago, and gives the repository, pull
    /// request and workspace of each.
    ///
    /// Those at the head of a pull request that GitHub calls open stay, and a pull request's plans
    /// of one commit go together. They leave a row in `removed_plans`, so that no verdict forgets a
    /// dangerous one. Addresses that no other plan has leave the search.
    pub async fn remove_old_plans(
        &self,
        days: u32,
    ) -> Result<Vec<(RepositoryId, Option<PullNumber>, String)>> {
        let mut transaction = self.pool.begin().await?;
        Lock::Search.take(&mut transaction).await?;
        let removed = sqlx::query!(
            r#"WITH old AS (
                   DELETE FROM plans WHERE id IN (
                       SELECT id FROM plans p WHERE received_at < now() - make_interval(days => $1)
                       AND NOT EXISTS (
                           SELECT FROM pull_requests r WHERE r.repository_id = p.repository_id
                           AND r.head_sha = p.sha AND state = 'open' AND synced_at IS NOT NULL)
                       AND NOT EXISTS (
                           SELECT FROM plans o WHERE (o.repository_id, o.sha) = (p.repository_id, p.sha)
                           AND o.pull_request = p.pull_request AND o.received_at >= now() - make_interval(days => $1))
                       LIMIT 200 FOR UPDATE SKIP LOCKED)
                   RETURNING id, repository_id, sha, pull_request, workspace, directory, origin, gate, workflow,
                             run_id, run_attempt, status, risk, created_at, received_at),
               trace AS (
                   INSERT INTO removed_plans (id, repository_id, sha, pull_request, workspace, directory, origin,
                                              workflow, run_id, run_attempt, status, risk, created_at, received_at)
                   SELECT id, repository_id, sha, pull_request, workspace, directory, origin,
                          workflow, run_id, run_attempt, status, risk, created_at, received_at
                   FROM old WHERE NOT gate AND (pull_request IS NOT NULL OR risk > 'none' OR EXISTS (
                       SELECT FROM pushes h WHERE (h.repository_id, h.sha) = (old.repository_id, old.sha)))),
               document AS (DELETE FROM plan_documents WHERE plan_id IN (SELECT id FROM old)),
               item AS (DELETE FROM items WHERE plan_id IN (SELECT id FROM old)),
               change AS (DELETE FROM changes WHERE plan_id IN (SELECT id FROM old)
                          RETURNING repository_id, address, comes_from),
               resource AS (
                   DELETE FROM resources r USING (
                       SELECT DISTINCT repository_id, unnest(ARRAY[address, comes_from]) AS address FROM change) gone
                   WHERE (r.repository_id, md5(r.address)) = (gone.repository_id, md5(gone.address))
                   AND NOT EXISTS (
                       SELECT FROM changes kept WHERE kept.repository_id = gone.repository_id
                       AND left(kept.address, 400) = left(gone.address, 400)
                       AND kept.address = gone.address AND kept.plan_id NOT IN (SELECT id FROM old))
                   AND NOT EXISTS (
                       SELECT FROM changes kept WHERE kept.repository_id = gone.repository_id
                       AND kept.comes_from <> '' AND left(kept.comes_from, 400) = left(gone.address, 400)
                       AND kept.comes_from = gone.address AND kept.plan_id NOT IN (SELECT id FROM old))),
               batch AS (DELETE FROM change_batches WHERE plan_id IN (SELECT id FROM old))
               SELECT repository_id AS "repository_id: RepositoryId",
                      pull_request AS "pull_request: PullNumber", workspace FROM old"#,
            i32::try_from(days).unwrap_or(i32::MAX),
        );
        let removed = removed.fetch_all(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(removed
            .into_iter()
            .map(|row| (row.repository_id, row.pull_request, row.workspace))
            .collect())
    }

    /// Forgets deliveries that GitHub can no longer repeat, and other notes past their use.
    pub async fn remove_old_bookkeeping(&self) -> Result<()> {
        sqlx::query!(
            "WITH delivery AS (DELETE FROM deliveries WHERE received_at < now() - interval '30 days'),
             change AS (DELETE FROM branch_changes WHERE changed_at < now() - interval '180 days'),
             gate AS (UPDATE plans SET waits_until = NULL WHERE waits_until < now()),
             entry AS (DELETE FROM inbox WHERE until < now() - interval '1 hour')
             DELETE FROM jobs WHERE failed_at < now() - interval '30 days'"
        )
        .execute(&self.pool)
        .await
        .map(drop)
    }
}
