//! Lists of the token's repository, newest first.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::errors::ErrorResponses;
use crate::ids::{DecisionId, PlanId, PullNumber};
use crate::review::{Counts, Risk, Status};
use crate::service::{Error, Links, Uploader};
use crate::store::{self, ApprovalFilter, ListedApproval, PlanFilter, PlanHeader};
use crate::web::{AppState, Problem};

const DEFAULT_LIMIT: u32 = 50;
const MAX_LIMIT: u32 = 200;

#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    items: Vec<T>,
    /// Send it as `after` for the next page. Null on the last.
    next: Option<String>,
}

impl<T> Page<T> {
    /// `fetch` is asked for one more than fits, which tells whether another page follows.
    async fn of(
        limit: Option<u32>,
        fetch: impl AsyncFnOnce(u32) -> store::Result<Vec<T>>,
        cursor: fn(&T) -> String,
    ) -> Result<Json<Self>, Problem> {
        let limit = limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(Error::BadRequest(format!("limit is from 1 to {MAX_LIMIT}")).into());
        }
        let mut items = fetch(limit + 1).await?;
        let has_more = items.len() > limit as usize;
        items.truncate(limit as usize);
        Ok(Json(Self { next: items.last().filter(|_| has_more).map(cursor), items }))
    }
}

#[derive(Debug, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PlanQuery {
    workspace: Option<String>,
    /// A commit's full id.
    sha: Option<String>,
    /// A pull request's number.
    #[param(value_type = Option<i64>)]
    pr: Option<PullNumber>,
    /// This risk or more, before the policy is applied.
    risk: Option<Risk>,
    status: Option<Status>,
    /// Plans that have a cause of this kind or a finding of this rule.
    kind: Option<String>,
    /// Plans that change the resource with exactly this address.
    address: Option<String>,
    /// The `next` of the page before.
    #[param(value_type = Option<Uuid>)]
    after: Option<PlanId>,
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<u32>,
}

impl PlanQuery {
    fn filter(&self) -> PlanFilter<'_> {
        PlanFilter {
            workspace: self.workspace.as_deref(),
            sha: self.sha.as_deref(),
            pull_request: self.pr,
            min_risk: self.risk,
            status: self.status,
            kind: self.kind.as_deref(),
            address: self.address.as_deref(),
            before: self.after,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct PlanSummary {
    #[schema(value_type = Uuid)]
    id: PlanId,
    /// The plan's page.
    url: String,
    sha: String,
    #[schema(value_type = Option<i64>)]
    pull_request: Option<PullNumber>,
    workspace: String,
    /// It was sent to the gate.
    gate: bool,
    status: Status,
    /// Before the policy is applied.
    risk: Risk,
    counts: Counts,
    run_url: Option<String>,
    created_at: DateTime<Utc>,
}

impl PlanSummary {
    fn new(row: PlanHeader, links: &Links) -> Self {
        Self {
            id: row.id,
            url: links.plan_url(row.id),
            sha: row.sha,
            pull_request: row.pull_request,
            workspace: row.workspace,
            gate: row.gate,
            status: row.status,
            risk: row.risk,
            counts: row.counts.0,
            run_url: row.run_url,
            created_at: row.created_at,
        }
    }
}

/// List plans
#[utoipa::path(
    get, path = "/api/v1/plans", operation_id = "list_plans", tag = "plans", security(("token" = [])),
    params(PlanQuery),
    responses((status = 200, description = "Newest first", body = Page<PlanSummary>), ErrorResponses),
)]
pub async fn plans(
    State(app): State<AppState>,
    uploader: Uploader,
    query: Result<Query<PlanQuery>, QueryRejection>,
) -> Result<Json<Page<PlanSummary>>, Problem> {
    let Query(query) = query?;
    let fetch = async |limit| {
        let plans = app.store.filter_plans(uploader.repository.id, &query.filter(), limit).await?;
        Ok(plans.into_iter().map(|plan| PlanSummary::new(plan, &app.links)).collect())
    };
    Page::of(query.limit, fetch, |plan: &PlanSummary| plan.id.to_string()).await
}

#[derive(Debug, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ApprovalQuery {
    workspace: Option<String>,
    /// A pull request's number.
    #[param(value_type = Option<i64>)]
    pr: Option<PullNumber>,
    /// The id of a cause or finding.
    item: Option<String>,
    /// The `next` of the page before.
    #[param(value_type = Option<i64>)]
    after: Option<DecisionId>,
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<u32>,
}

impl ApprovalQuery {
    fn filter(&self) -> ApprovalFilter<'_> {
        ApprovalFilter {
            workspace: self.workspace.as_deref(),
            pull_request: self.pr,
            item_id: self.item.as_deref(),
            before: self.after,
        }
    }
}

/// An approval or a rejection of one item in one workspace.
#[derive(Debug, Serialize, ToSchema)]
pub struct ApprovalRecord {
    #[schema(value_type = i64)]
    id: DecisionId,
    item_id: String,
    rejected: bool,
    #[schema(value_type = Option<i64>)]
    pull_request: Option<PullNumber>,
    sha: String,
    /// Empty for an item that concerns the whole pull request.
    workspace: String,
    actor: String,
    reason: String,
    created_at: DateTime<Utc>,
    revoked_at: Option<DateTime<Utc>>,
    /// When a later plan showed the change applied.
    applied_at: Option<DateTime<Utc>>,
}

impl From<ListedApproval> for ApprovalRecord {
    fn from(row: ListedApproval) -> Self {
        Self {
            id: row.id,
            item_id: row.item_id,
            rejected: row.rejected,
            pull_request: row.pull_request,
            sha: row.sha,
            workspace: row.workspace,
            actor: row.actor,
            reason: row.reason,
            created_at: row.created_at,
            revoked_at: row.revoked_at,
            applied_at: row.applied_at,
        }
    }
}

/// List approvals and rejections
///
/// This is their history. Whether one still holds is in the verdict.
#[utoipa::path(
    get, path = "/api/v1/approvals", operation_id = "list_approvals", tag = "approvals",
    security(("token" = [])), params(ApprovalQuery),
    responses((status = 200, description = "Newest first", body = Page<ApprovalRecord>), ErrorResponses),
)]
pub async fn approvals(
    State(app): State<AppState>,
    uploader: Uploader,
    query: Result<Query<ApprovalQuery>, QueryRejection>,
) -> Result<Json<Page<ApprovalRecord>>, Problem> {
    let Query(query) = query?;
    let fetch = async |limit| {
        let rows =
            app.store.filter_approvals(uploader.repository.id, &query.filter(), limit).await?;
        Ok(rows.into_iter().map(ApprovalRecord::from).collect())
    };
    Page::of(query.limit, fetch, |approval: &ApprovalRecord| approval.id.to_string()).await
}
