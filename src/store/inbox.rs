//! What waits for a person. Jobs derive it from the verdicts.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::types::Json;

use super::audit::{AuditAction, Entry};
use super::columns::storable;
use super::{Author, Criteria, NewJob, Result, Store, VisibleRepos, jobs};
use crate::ids::{PlanId, PullNumber, RepositoryId};
use crate::review::Risk;
use crate::verdict::Decider;

#[derive(Debug)]
pub struct NewEntry {
    /// For what is outside any pull request.
    pub plan_id: Option<PlanId>,
    pub sha: String,
    pub risk: Risk,
    /// How many items wait. It is 0 where only a plan that was not reviewed does.
    pub items: i32,
    pub titles: Vec<String>,
    /// How many titles are left out of `titles`.
    pub unlisted: i32,
    pub workspaces: Vec<String>,
    pub since: DateTime<Utc>,
    pub keys: Vec<SearchKey>,
}

/// What the filters find an entry by.
#[derive(Debug, Serialize)]
pub struct SearchKey {
    pub workspace: String,
    pub kind: String,
    pub risk: Risk,
    /// A line each.
    pub addresses: String,
}

#[derive(Debug)]
pub struct InboxEntry {
    pub repository_id: RepositoryId,
    pub repository: String,
    pub pull_request: Option<PullNumber>,
    pub title: String,
    pub plan_id: Option<PlanId>,
    pub gate: bool,
    /// Whether a person may take it out, because nothing else ever would.
    pub is_dismissible: bool,
    pub sha: String,
    pub risk: Risk,
    pub items: i32,
    pub titles: Vec<String>,
    pub unlisted: i32,
    pub workspaces: Vec<String>,
    pub since: DateTime<Utc>,
}

impl Store {
    /// Riskiest first, then newest.
    pub async fn inbox(
        &self,
        visible: &VisibleRepos,
        criteria: &Criteria<'_>,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<InboxEntry>> {
        sqlx::query_as!(
            InboxEntry,
            r#"SELECT i.repository_id AS "repository_id!: RepositoryId", r.name AS repository,
                      i.pull_request AS "pull_request: PullNumber", coalesce(q.title, '') AS "title!", plan_id,
                      until IS NOT NULL AS "gate!",
                      until IS NULL AND (q.synced_at IS NULL OR installation_id IS NULL) AS "is_dismissible!",
                      sha AS "sha!", risk AS "risk!", items AS "items!", titles AS "titles!",
                      unlisted AS "unlisted!", workspaces AS "workspaces!", since AS "since!"
               FROM (SELECT repository_id, pull_request, plan_id, until, sha, risk, items, titles, unlisted,
                            workspaces, since
                     FROM inbox WHERE ($1::bigint[] IS NULL OR repository_id = ANY($1))
                     AND coalesce(until > now(), true)
                     AND (num_nonnulls($2::text[], $3::risk, $4::text, $5::text) = 0 OR EXISTS (
                         SELECT FROM inbox_items k WHERE entry_id = id
                         AND coalesce(k.workspace = ANY($2), true) AND coalesce(k.risk = $3, true)
                         AND coalesce(kind = $4, true)
                         AND coalesce(strpos(addresses, lower($5 COLLATE "C")) > 0, true)))
                     ORDER BY risk DESC, since DESC OFFSET $6 LIMIT $7) i
               JOIN repositories r ON r.id = i.repository_id
               LEFT JOIN pull_requests q ON (q.repository_id, q.number) = (i.repository_id, i.pull_request)
               ORDER BY risk DESC, since DESC"#,
            visible.ids() as _,
            criteria.workspaces.as_deref(),
            criteria.risk as _,
            criteria.kind,
            criteria.address,
            offset as i64,
            limit as i64,
        )
        .fetch_all(&mut *self.planning_afresh().await?)
        .await
    }

    /// Makes these the entries of the pull request, or of the workspace outside any. `absorbed`
    /// are plans that have turned out to belong to the pull request.
    pub async fn replace_entries(
        &self,
        repository_id: RepositoryId,
        (pull_request, workspace): (Option<PullNumber>, Option<&str>),
        absorbed: &[PlanId],
        entries: Vec<NewEntry>,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query!(
            "DELETE FROM inbox WHERE repository_id = $1 AND (pull_request = $2 OR workspace = $3)
                                  OR plan_id = ANY($4)",
            repository_id.0,
            pull_request as _,
            workspace,
            absorbed as _,
        )
        .execute(&mut *transaction)
        .await?;
        for mut entry in entries {
            entry.keys.iter_mut().for_each(|key| key.addresses = storable(&key.addresses));
            sqlx::query!(
                r#"WITH entry AS (
                       INSERT INTO inbox (repository_id, pull_request, workspace, plan_id, until, sha, risk,
                                          items, titles, unlisted, workspaces, since)
                       VALUES ($1, $2, $3, $4,
                               (SELECT coalesce(waits_until, now()) FROM plans WHERE id = $4 AND gate),
                               $5, $6, $7, $8, $9, $10, $11) RETURNING id)
                   INSERT INTO inbox_items (entry_id, workspace, kind, risk, addresses)
                   SELECT id, workspace, kind, risk, lower(addresses COLLATE "C")
                   FROM entry, jsonb_to_recordset($12) new (workspace text, kind text, risk risk, addresses text)"#,
                repository_id.0,
                pull_request as _,
                workspace,
                entry.plan_id as _,
                entry.sha,
                entry.risk,
                entry.items,
                &entry.titles.iter().map(|title| storable(title)).collect::<Vec<_>>(),
                entry.unlisted,
                &entry.workspaces,
                entry.since,
                Json(&entry.keys) as _,
            )
            .execute(&mut *transaction)
            .await?;
        }
        transaction.commit().await
    }

    /// Takes a pull request or a plan out of the inbox, until it is planned again.
    pub async fn dismiss(
        &self,
        repository_id: RepositoryId,
        (pull_request, plan_id): (Option<PullNumber>, Option<PlanId>),
        by: &Decider,
        jobs: &[NewJob],
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let listed = sqlx::query_scalar!(
            "WITH pull AS (UPDATE pull_requests SET dismissed_at = now() WHERE repository_id = $1 AND number = $2),
             plan AS (UPDATE plans SET dismissed_at = now() WHERE repository_id = $1 AND id = $3)
             DELETE FROM inbox WHERE repository_id = $1 AND (pull_request = $2 OR plan_id = $3) RETURNING sha",
            repository_id.0,
            pull_request as _,
            plan_id as _,
        );
        if let Some(sha) = listed.fetch_optional(&mut *transaction).await? {
            let subject = plan_id.map(|id| id.to_string()).unwrap_or_default();
            let entry = Entry {
                pull_request,
                sha: Some(&sha),
                detail: "Taken out of the inbox. That approves nothing.",
                ..Author::from(by).did(AuditAction::Dismiss, &subject, Some(repository_id))
            };
            entry.append(&mut transaction).await?;
        }
        jobs::insert(&mut transaction, jobs).await?;
        transaction.commit().await
    }

    /// Whether a job of one of these kinds is still to run, and has not failed.
    pub async fn has_waiting_job(&self, kinds: &[&str]) -> Result<bool> {
        // Postgres reads no field of a JSON text that has a NUL anywhere, as a comment may.
        sqlx::query_scalar!(
            r#"SELECT EXISTS (SELECT FROM jobs WHERE last_error IS NULL
                   AND replace(job, '\u0000', '\u0020')::json ->> 'kind' = ANY($1)) AS "waits!""#,
            kinds as _,
        )
        .fetch_one(&self.pool)
        .await
    }
}
