//! Writing and ending approvals, rejections and waivers. Each step is committed together with its
//! audit entry.

use std::collections::HashSet;

use sqlx::PgConnection;

use super::approvals::encode;
use super::audit::{self, AuditAction, Entry};
use super::commands::{self, CommandComment};
use super::locks::Lock;
use super::{Author, NewJob, Result, Store, jobs};
use crate::ids::{DecisionId, PullNumber, RepositoryId, WaiverId};
use crate::review::Damage;
use crate::verdict::{Decider, DecisionKind};

/// Who decides, on which commit, and why.
#[derive(Debug, Clone, Copy)]
pub struct DecisionContext<'a> {
    pub repository_id: RepositoryId,
    pub pull_request: Option<PullNumber>,
    pub sha: &'a str,
    pub by: &'a Decider,
    pub reason: &'a str,
}

/// What happens to one item or one waiver.
#[derive(Debug, Clone)]
pub struct DecisionStep {
    /// The item's id, or the waived workspace.
    pub subject: String,
    pub workspaces: Vec<String>,
    /// For the audit log.
    pub detail: String,
    pub effect: Effect,
}

#[derive(Debug, Clone)]
pub enum Effect {
    /// With the damage that each workspace showed.
    Decide(DecisionKind, Vec<(String, Vec<Damage>)>),
    Waive,
    End(Vec<DecisionId>, Vec<WaiverId>),
}

impl Store {
    /// Commits the steps with the jobs that follow. Does nothing for a comment that was carried
    /// out before, and leaves out a step that has just been taken, as by a double click.
    pub async fn take_steps(
        &self,
        context: DecisionContext<'_>,
        steps: &[DecisionStep],
        comment: Option<&CommandComment>,
        jobs: &[NewJob],
    ) -> Result<()> {
        let DecisionContext { repository_id, pull_request, sha, by, reason } = context;
        let mut transaction = self.pool.begin().await?;
        Lock::Decisions(repository_id).take(&mut transaction).await?;
        if let Some((comment, number)) = comment.zip(pull_request)
            && !commands::insert(&mut transaction, repository_id, number, comment).await?
        {
            return Ok(());
        }
        let decided = insert_decisions(&mut transaction, context, steps).await?;
        let mut entries = Vec::new();
        for DecisionStep { subject, workspaces, detail, effect } in steps {
            let (action, is_new) = match effect {
                Effect::Decide(DecisionKind::Approval, _) => {
                    (AuditAction::Approve, decided.contains(subject))
                }
                Effect::Decide(DecisionKind::Rejection, _) => {
                    (AuditAction::Reject, decided.contains(subject))
                }
                Effect::Waive => {
                    (AuditAction::Waive, insert_waiver(&mut transaction, context, subject).await?)
                }
                Effect::End(decisions, waivers) => {
                    (AuditAction::Revoke, end(&mut transaction, decisions, waivers).await?)
                }
            };
            entries.extend(is_new.then_some(Entry {
                pull_request,
                sha: Some(sha),
                workspaces,
                reason,
                detail,
                ..Author::from(by).did(action, subject, Some(repository_id))
            }));
        }
        audit::append_all(&mut transaction, &entries).await?;
        jobs::insert(&mut transaction, jobs).await?;
        transaction.commit().await
    }
}

/// Inserts the approvals and rejections, and gives the ids of the items that got a new row.
async fn insert_decisions(
    connection: &mut PgConnection,
    DecisionContext { repository_id, pull_request, sha, by, reason }: DecisionContext<'_>,
    steps: &[DecisionStep],
) -> Result<HashSet<String>> {
    let (mut items, mut rejected, mut workspaces, mut damage) = (vec![], vec![], vec![], vec![]);
    for step in steps {
        let Effect::Decide(kind, shown) = &step.effect else { continue };
        for (workspace, shown) in shown {
            items.push(step.subject.clone());
            rejected.push(*kind == DecisionKind::Rejection);
            workspaces.push(workspace.clone());
            damage.push(encode(shown));
        }
    }
    sqlx::query_scalar!(
        "INSERT INTO approvals (repository_id, pull_request, sha, actor, github_user_id, by_admin, reason,
                                item_id, rejected, workspace, damage)
         SELECT $1, $2, $3, $4, $5, $6, $7, item_id, rejected, workspace, damage
         FROM unnest($8::text[], $9::boolean[], $10::text[], $11::bytea[])
              WITH ORDINALITY AS new (item_id, rejected, workspace, damage, place)
         WHERE NOT EXISTS (
             SELECT FROM approvals old WHERE (repository_id, sha, actor, reason) = ($1, $3, $4, $7)
             AND (old.item_id, old.rejected, old.workspace, old.damage)
                 = (new.item_id, new.rejected, new.workspace, new.damage)
             AND (pull_request, github_user_id) IS NOT DISTINCT FROM ($2, $5)
             AND revoked_at IS NULL AND used_at IS NULL AND created_at > now() - interval '1 minute'
             AND NOT EXISTS (SELECT FROM used_up WHERE approval_id = old.id))
         ORDER BY place RETURNING item_id",
        repository_id.0,
        pull_request as _,
        sha,
        by.name,
        by.github_user_id as _,
        by.is_admin,
        reason,
        &items,
        &rejected,
        &workspaces,
        &damage,
    )
    .fetch_all(connection)
    .await
    .map(HashSet::from_iter)
}

async fn insert_waiver(
    connection: &mut PgConnection,
    DecisionContext { repository_id, pull_request, sha, by, reason }: DecisionContext<'_>,
    workspace: &str,
) -> Result<bool> {
    let inserted = sqlx::query!(
        "INSERT INTO waivers (repository_id, pull_request, sha, actor, github_user_id, by_admin, reason, workspace)
         SELECT $1, $2, $3, $4, $5, $6, $7, $8 WHERE NOT EXISTS (
             SELECT FROM waivers WHERE (repository_id, pull_request, sha, actor, reason, workspace)
                                       = ($1, $2, $3, $4, $7, $8)
             AND github_user_id IS NOT DISTINCT FROM $5 AND revoked_at IS NULL)",
        repository_id.0,
        pull_request as _,
        sha,
        by.name,
        by.github_user_id as _,
        by.is_admin,
        reason,
        workspace,
    );
    Ok(inserted.execute(connection).await?.rows_affected() > 0)
}

async fn end(
    connection: &mut PgConnection,
    decisions: &[DecisionId],
    waivers: &[WaiverId],
) -> Result<bool> {
    sqlx::query_scalar!(
        r#"WITH decision AS (UPDATE approvals SET revoked_at = now()
                             WHERE id = ANY($1) AND revoked_at IS NULL RETURNING id),
           waiver AS (UPDATE waivers SET revoked_at = now()
                      WHERE id = ANY($2) AND revoked_at IS NULL RETURNING id)
           SELECT EXISTS (TABLE decision UNION ALL TABLE waiver) AS "ended!""#,
        decisions as _,
        waivers as _,
    )
    .fetch_one(connection)
    .await
}
