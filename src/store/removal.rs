//! Removing a repository with everything that is kept about it, but for the audit log.

use super::audit::AuditAction;
use super::{Author, Repository, Result, Store};

impl Store {
    /// Removes it in one transaction, together with the reviewers who have no other repository.
    pub async fn remove_repository(&self, repository: &Repository) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        // In one statement, the order of the tables does not matter to their foreign keys.
        let removed = sqlx::query!(
            "WITH plan AS (DELETE FROM plans WHERE repository_id = $1 RETURNING id),
             document AS (DELETE FROM plan_documents WHERE plan_id IN (SELECT id FROM plan)),
             batch AS (DELETE FROM change_batches WHERE plan_id IN (SELECT id FROM plan)),
             task AS (DELETE FROM run_tasks WHERE plan_id IN (SELECT id FROM plan)),
             item AS (DELETE FROM items WHERE repository_id = $1),
             change AS (DELETE FROM changes WHERE repository_id = $1),
             resource AS (DELETE FROM resources WHERE repository_id = $1),
             waiting AS (DELETE FROM inbox WHERE repository_id = $1),
             trace AS (DELETE FROM removed_plans WHERE repository_id = $1),
             workspace AS (DELETE FROM workspaces WHERE repository_id = $1),
             state AS (DELETE FROM states WHERE repository_id = $1 RETURNING id),
             used AS (DELETE FROM uses WHERE state_id IN (SELECT id FROM state)),
             own AS (DELETE FROM managed WHERE state_id IN (SELECT id FROM state)),
             approval AS (DELETE FROM approvals WHERE repository_id = $1),
             waiver AS (DELETE FROM waivers WHERE repository_id = $1),
             command AS (DELETE FROM commands WHERE repository_id = $1),
             pull AS (DELETE FROM pull_requests WHERE repository_id = $1),
             push AS (DELETE FROM pushes WHERE repository_id = $1),
             pusher AS (DELETE FROM pushers WHERE repository_id = $1),
             branch AS (DELETE FROM branch_changes WHERE repository_id = $1),
             queued AS (DELETE FROM merge_groups WHERE repository_id = $1),
             run AS (DELETE FROM commit_runs WHERE repository_id = $1),
             fetched AS (DELETE FROM fetched_runs WHERE repository_id = $1),
             declared AS (DELETE FROM declared_workspaces WHERE repository_id = $1),
             gate AS (DELETE FROM gate_commits WHERE repository_id = $1),
             job AS (DELETE FROM jobs WHERE repository_id = $1),
             token AS (DELETE FROM tokens WHERE repository_id = $1),
             reviewer AS (DELETE FROM reviewers WHERE repository_id = $1 RETURNING name),
             unneeded AS (SELECT name FROM reviewer EXCEPT
                          SELECT name FROM reviewers WHERE repository_id IS DISTINCT FROM $1),
             link AS (UPDATE sign_in_links SET ended = true
                      WHERE reviewer IN (SELECT name FROM unneeded)),
             session AS (DELETE FROM sessions
                         WHERE kind = 'reviewer' AND name IN (SELECT name FROM unneeded)),
             repository AS (DELETE FROM repositories WHERE id = $1 RETURNING id, name)
             INSERT INTO removed_repositories (id, name) SELECT id, name FROM repository",
            repository.id.0,
        )
        .execute(&mut *transaction)
        .await?;
        if removed.rows_affected() > 0 {
            Author::OPERATOR
                .did(AuditAction::RemoveRepository, &repository.name, Some(repository.id))
                .append(&mut transaction)
                .await?;
        }
        transaction.commit().await
    }
}
