//! What happens at the gate: who waits there, and when it opens.

use std::time::Duration;

use super::audit::{AuditAction, Entry};
use super::{Author, NewJob, Result, Store, approvals, jobs, states};
use crate::ids::{DecisionId, PlanId, PullNumber, RepositoryId};
use crate::verdict::PlanRecord;

impl Store {
    /// Keeps exactly these as the pull requests that the commit belongs to.
    pub async fn record_gate_commit(
        &self,
        repository_id: RepositoryId,
        sha: &str,
        numbers: &[PullNumber],
    ) -> Result<()> {
        sqlx::query!(
            "WITH stale AS (DELETE FROM gate_commits WHERE repository_id = $1 AND sha = $2 AND number <> ALL($3))
             INSERT INTO gate_commits (repository_id, sha, number) SELECT $1, $2, unnest($3::bigint[])
             ON CONFLICT DO NOTHING",
            repository_id.0,
            sha,
            numbers as _,
        )
        .execute(&self.pool)
        .await
        .map(drop)
    }

    /// The latest few open pull requests that have a decision in the workspace.
    pub async fn open_with_decisions(
        &self,
        repository_id: RepositoryId,
        workspace: &str,
    ) -> Result<Vec<PullNumber>> {
        sqlx::query_scalar!(
            "SELECT number FROM pull_requests q WHERE repository_id = $1 AND state = 'open' AND EXISTS (
                 SELECT FROM approvals a WHERE (a.repository_id, a.pull_request) = ($1, q.number)
                 AND workspace = $2 AND applied_at IS NULL AND revoked_at IS NULL)
             ORDER BY number DESC LIMIT 10",
            repository_id.0,
            workspace,
        )
        .fetch_all(&self.pool)
        .await
    }

    /// The workspaces at whose gate a pipeline waits.
    pub async fn waiting_workspaces(&self, repository_id: RepositoryId) -> Result<Vec<String>> {
        sqlx::query_scalar!(
            "SELECT DISTINCT workspace FROM plans WHERE repository_id = $1 AND waits_until > now()",
            repository_id.0,
        )
        .fetch_all(&self.pool)
        .await
    }

    /// Notes that a pipeline waits for these plans for that long, or with `None`, no longer.
    /// The jobs are added only if that is news.
    pub async fn record_wait(
        &self,
        plans: &[PlanId],
        wait: Option<Duration>,
        jobs: &[NewJob],
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let was_waiting = sqlx::query_scalar!(
            r#"WITH old AS (SELECT id, waits_until FROM plans WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE),
               plan AS (UPDATE plans SET waits_until = now() + make_interval(secs => $2)
                        WHERE id IN (SELECT id FROM old)),
               entry AS (UPDATE inbox SET until = now() + make_interval(secs => coalesce($2, 0))
                         WHERE plan_id IN (SELECT id FROM old))
               SELECT coalesce(bool_and(coalesce(waits_until > now(), false)), false) AS "all!" FROM old"#,
            plans as _,
            wait.map(|wait| wait.as_secs_f64()),
        );
        if !was_waiting.fetch_one(&mut *transaction).await? && wait.is_some() {
            jobs::insert(&mut transaction, jobs).await?;
        }
        transaction.commit().await
    }

    /// Notes that the gate has opened for each plan with its approvals, and logs those that took any.
    /// `if_uses_end` is added too if that changes what any workspace is known to use.
    pub async fn record_passing(
        &self,
        passed: &[(&PlanRecord, Vec<DecisionId>)],
        jobs: &[NewJob],
        if_uses_end: NewJob,
    ) -> Result<()> {
        let (mut transaction, mut ends_uses) = (self.pool.begin().await?, false);
        for (plan, used) in passed {
            let updated = sqlx::query!(
                "UPDATE plans SET passed_at = now(), waits_until = NULL
                 WHERE id = $1 AND coalesce(passed_at < received_at, true)",
                plan.id,
            );
            let is_first_pass = updated.execute(&mut *transaction).await?.rows_affected() > 0;
            approvals::record_opening(&mut transaction, &plan.sha, used).await?;
            ends_uses |= states::note_applied(&mut transaction, plan.id).await?;
            if is_first_pass && !used.is_empty() {
                let id = plan.id.to_string();
                let entry = Entry {
                    sha: Some(&plan.sha),
                    workspaces: std::slice::from_ref(&plan.workspace),
                    ..Author::PIPELINE.did(AuditAction::PassGate, &id, Some(plan.repository_id))
                };
                entry.append(&mut transaction).await?;
            }
        }
        jobs::insert(&mut transaction, jobs).await?;
        jobs::insert(&mut transaction, ends_uses.then_some(if_uses_end).as_slice()).await?;
        transaction.commit().await
    }
}
