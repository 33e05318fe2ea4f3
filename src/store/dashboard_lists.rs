//! The dashboard's lists. They span repositories, and each is held to those that the reader may see.

use chrono::{DateTime, Utc};
use sqlx::types::Json;

use super::{Result, Store, VisibleRepos};
use crate::ids::{PlanId, PullNumber};
use crate::review::{Counts, Risk, Status};

#[derive(Debug, Default)]
pub struct Criteria<'a> {
    pub workspaces: Option<Vec<String>>,
    pub risk: Option<Risk>,
    pub kind: Option<&'a str>,
    pub sha: Option<&'a str>,
    /// Any part of an address, in either case.
    pub address: Option<&'a str>,
}

/// A part of a list that has its newest row first.
#[derive(Debug, Clone, Copy)]
pub struct Stretch<Id> {
    /// Leaves out what came after this row, so that new rows do not shift the pages.
    pub newest: Option<Id>,
    pub offset: usize,
    pub limit: usize,
}

impl<Id> Stretch<Id> {
    pub fn first(limit: usize) -> Self {
        Self { newest: None, offset: 0, limit }
    }
}

#[derive(Debug)]
pub struct ListedPlan {
    pub id: PlanId,
    pub repository: String,
    pub sha: String,
    pub pull_request: Option<PullNumber>,
    pub workspace: String,
    pub gate: bool,
    pub status: Status,
    pub risk: Risk,
    pub counts: Json<Counts>,
    pub created_at: DateTime<Utc>,
    /// The title of its first cause or finding.
    pub gist: Option<String>,
}

#[derive(Debug)]
pub struct ListedRepository {
    pub name: String,
    pub waiting: i64,
    pub latest: Option<DateTime<Utc>>,
}

impl Store {
    /// Newest first.
    pub async fn recent_plans(
        &self,
        visible: &VisibleRepos,
        criteria: &Criteria<'_>,
        stretch: Stretch<PlanId>,
    ) -> Result<Vec<ListedPlan>> {
        sqlx::query_as!(
            ListedPlan,
            r#"SELECT p.id, r.name AS repository, sha, pull_request, workspace, gate, status, risk AS "risk!",
                      counts AS "counts: Json<Counts>", p.created_at,
                      (SELECT title FROM items WHERE plan_id = p.id AND position = 0) AS gist
               FROM (SELECT id, repository_id, sha, pull_request, workspace, gate, status,
                            coalesce(policy_risk, risk) AS risk, counts, created_at
                     FROM plans WHERE ($1::bigint[] IS NULL OR repository_id = ANY($1))
                     AND ($2::text[] IS NULL OR workspace = ANY($2))
                     AND ($3::risk IS NULL OR coalesce(policy_risk, risk) = $3)
                     AND ($4::text IS NULL OR sha = $4) AND ($5::uuid IS NULL OR id <= $5)
                     ORDER BY id DESC OFFSET $7 LIMIT $6) p
               JOIN repositories r ON r.id = p.repository_id ORDER BY p.id DESC"#,
            visible.ids() as _,
            criteria.workspaces.as_deref(),
            criteria.risk,
            criteria.sha,
            stretch.newest,
            stretch.limit as i64,
            stretch.offset as i64,
        )
        .fetch_all(&mut *self.planning_afresh().await?)
        .await
    }

    pub async fn repository_names(
        &self,
        visible: &VisibleRepos,
        limit: usize,
    ) -> Result<Vec<String>> {
        sqlx::query_scalar!(
            "SELECT name FROM repositories WHERE $1::bigint[] IS NULL OR id = ANY($1)
             ORDER BY lower(name) LIMIT $2",
            visible.ids() as _,
            limit as i64,
        )
        .fetch_all(&self.pool)
        .await
    }

    /// The names that have `part` in them, in either case. One that is exactly `part` comes first.
    pub async fn find_workspaces(
        &self,
        visible: &VisibleRepos,
        part: &str,
        limit: usize,
    ) -> Result<Vec<String>> {
        sqlx::query_scalar!(
            r#"SELECT name FROM workspaces WHERE ($1::bigint[] IS NULL OR repository_id = ANY($1))
               AND strpos(lower(name), lower($2)) > 0 GROUP BY name ORDER BY name <> $2, name COLLATE "C" LIMIT $3"#,
            visible.ids() as _,
            part,
            limit as i64,
        )
        .fetch_all(&mut *self.planning_afresh().await?)
        .await
    }

    pub async fn list_repositories(
        &self,
        visible: &VisibleRepos,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<ListedRepository>> {
        sqlx::query_as!(
            ListedRepository,
            r#"SELECT name, (SELECT count(*) FROM inbox WHERE repository_id = r.id
                       AND coalesce(until > now(), true)) AS "waiting!",
                      (SELECT max(created_at) FROM plans WHERE repository_id = r.id) AS latest
               FROM (SELECT id, name FROM repositories WHERE $1::bigint[] IS NULL OR id = ANY($1)
                     ORDER BY lower(name) OFFSET $2 LIMIT $3) r"#,
            visible.ids() as _,
            offset as i64,
            limit as i64,
        )
        .fetch_all(&self.pool)
        .await
    }

    /// Repository names and addresses. Which of the matches come back is left to Postgres.
    pub async fn find_resources(
        &self,
        visible: &VisibleRepos,
        part: &str,
        limit: usize,
    ) -> Result<Vec<(String, String)>> {
        let rows = sqlx::query!(
            r#"SELECT name, address FROM (
                   SELECT repository_id, address FROM resources
                   WHERE ($1::bigint[] IS NULL OR repository_id = ANY($1))
                   AND strpos(lowered, lower($2 COLLATE "C")) > 0 LIMIT $3) found
               JOIN repositories r ON r.id = repository_id ORDER BY address, name"#,
            visible.ids() as _,
            part,
            limit as i64,
        )
        .fetch_all(&mut *self.planning_afresh().await?)
        .await?;
        Ok(rows.into_iter().map(|row| (row.name, row.address)).collect())
    }
}
