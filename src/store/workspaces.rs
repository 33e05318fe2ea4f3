//! What is remembered of each workspace, also after retention has taken its plans.

use sqlx::PgConnection;

use super::{PlanContext, Result, Store};
use crate::ids::RepositoryId;
use crate::verdict::Sender;

/// What is on record about a new plan's workspace and commit.
#[derive(Clone, Copy)]
pub struct KnownWorkspace {
    pub had_objects: bool,
    /// Whether it has an approval that a plan could use up.
    pub has_approvals: bool,
    /// Whether GitHub has the commit only in pull requests or merge queues that are not merged.
    pub is_proposed: bool,
    /// Whether all of those are from forks.
    pub is_of_fork: bool,
    /// Whether the index knows a state of it.
    pub has_state: bool,
    /// Whether the commit has a plan already.
    pub has_plans: bool,
    /// Whether the upload's own pull request is from a fork. None until GitHub has said.
    pub pull_is_fork: Option<bool>,
    pub is_on_github: bool,
}

impl Store {
    /// The workspaces that have had a plan.
    pub async fn workspace_names(&self, repository_id: RepositoryId) -> Result<Vec<String>> {
        sqlx::query_scalar!("SELECT name FROM workspaces WHERE repository_id = $1", repository_id.0)
            .fetch_all(&self.pool)
            .await
    }

    pub async fn known_workspace(&self, context: &PlanContext) -> Result<KnownWorkspace> {
        sqlx::query_as!(
            KnownWorkspace,
            r#"WITH pull AS (
                   SELECT fork, state = 'merged' AS merged FROM pull_requests
                   WHERE repository_id = $1 AND synced_at IS NOT NULL AND number = ANY(ARRAY(
                       SELECT number FROM pushes WHERE (repository_id, sha) = ($1, $3)
                       UNION ALL SELECT number FROM gate_commits WHERE (repository_id, sha) = ($1, $3)
                       UNION ALL SELECT number FROM merge_groups WHERE (repository_id, sha) = ($1, $3))))
               SELECT coalesce((SELECT bool_and(NOT merged) FROM pull), false) AS "is_proposed!",
                      coalesce((SELECT bool_and(fork AND NOT merged) FROM pull), false) AS "is_of_fork!",
                      EXISTS (SELECT FROM workspaces WHERE (repository_id, name) = ($1, $2) AND had_objects)
                      AS "had_objects!",
                      EXISTS (SELECT FROM approvals WHERE (repository_id, workspace) = ($1, $2) AND NOT rejected
                              AND revoked_at IS NULL AND applied_at IS NULL) AS "has_approvals!",
                      EXISTS (SELECT FROM states WHERE (repository_id, workspace) = ($1, $2) AND plan_id IS NOT NULL)
                      AS "has_state!",
                      EXISTS (SELECT FROM plans WHERE (repository_id, sha) = ($1, $3)) AS "has_plans!",
                      (SELECT fork FROM pull_requests WHERE (repository_id, number) = ($1, (SELECT $4::bigint)) AND synced_at IS NOT NULL)
                      AS pull_is_fork,
                      EXISTS (SELECT FROM repositories WHERE id = $1 AND github_id IS NOT NULL) AS "is_on_github!""#,
            context.repository_id.0,
            context.workspace,
            context.sha,
            context.pull_request as _,
        )
        .fetch_one(&self.pool)
        .await
    }
}

/// Records the workspace, its sender and whether it has had objects. It writes only if one of these
/// has changed, so that uploads to one workspace do not wait for each other.
pub(super) async fn note_plan(
    connection: &mut PgConnection,
    context: &PlanContext,
    has_objects: bool,
) -> Result<()> {
    let sender =
        Sender::of(context.origin, context.workflow.as_deref(), context.run_url.as_deref());
    sqlx::query!(
        "INSERT INTO workspaces AS old (repository_id, name, sender, had_objects) SELECT $1, $2, $3, $4
         WHERE NOT EXISTS (SELECT FROM workspaces WHERE (repository_id, name) = ($1, $2)
                           AND ($3::text IS NULL OR sender = $3) AND had_objects >= $4)
         ON CONFLICT (repository_id, name)
         DO UPDATE SET sender = coalesce($3, old.sender), had_objects = old.had_objects OR $4",
        context.repository_id.0,
        context.workspace,
        (!context.gate).then_some(sender) as _,
        has_objects,
    )
    .execute(connection)
    .await
    .map(drop)
}
