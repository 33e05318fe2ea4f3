//! Sending a plan, and reading its review.

use std::sync::Arc;

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use super::errors::ErrorResponses;
use crate::ids::PlanId;
use crate::review::Review;
use crate::service::{App, Error, Uploader};
use crate::verdict::PlanRecord;
use crate::web::{AppState, Problem, UploadQuery, UploadRequest};

#[derive(Serialize, ToSchema)]
pub struct PlanReply {
    #[schema(value_type = Uuid)]
    id: PlanId,
    /// The plan's page.
    url: String,
    #[schema(value_type = Review)]
    review: Arc<Review>,
}

impl PlanReply {
    /// A large review takes too long to write on an async thread.
    async fn respond(self, status: StatusCode) -> Result<Response, Problem> {
        let location = [(header::LOCATION, format!("/api/v1/plans/{}", self.id))];
        let respond = move || (status, location, axum::Json(self)).into_response();
        Ok(tokio::task::spawn_blocking(respond).await.map_err(Error::from)?)
    }
}

/// What `terraform show -json` prints for a saved plan, or what `plancause redact` prints.
#[derive(ToSchema)]
#[schema(value_type = Object, examples(json!({"format_version": "1.2", "planned_values": {}})))]
pub(super) struct PlanDocument(());

/// Each part may be compressed.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the body")]
pub(super) struct UploadForm {
    /// Plan JSON, or what `plancause redact` prints.
    #[schema(format = Binary)]
    plan: Option<String>,
    /// The saved plan, which holds the configuration's source.
    #[schema(format = Binary)]
    source: Option<String>,
    /// The `-json` log of the run.
    #[schema(format = Binary)]
    log: Option<String>,
    /// As the parameter `expect`, for a list that is too long for a URL. It is never compressed.
    expect: Option<String>,
}

/// Review a plan and keep it
///
/// The body is plan JSON, what `plancause redact` prints, or the log of a failed run: plain, gzip
/// or zstd. The answer comes once the review is committed, and sending the same again is safe.
#[utoipa::path(
    post, path = "/api/v1/plans", operation_id = "upload_plan", tag = "plans", security(("token" = [])),
    params(UploadQuery),
    request_body(content((PlanDocument = "application/json"), (UploadForm = "multipart/form-data"))),
    responses(
        (status = 201, description = "Reviewed and committed", body = PlanReply),
        (status = 200, description = "A repeat of an earlier upload", body = PlanReply),
        ErrorResponses,
    ),
)]
pub async fn upload(
    State(app): State<AppState>,
    request: UploadRequest,
) -> Result<Response, Problem> {
    let ingested = app.ingest.ingest(request.upload).await?;
    let status = if ingested.is_new { StatusCode::CREATED } else { StatusCode::OK };
    PlanReply { id: ingested.id, url: app.links.plan_url(ingested.id), review: ingested.review }
        .respond(status)
        .await
}

/// Read a plan's review
#[utoipa::path(
    get, path = "/api/v1/plans/{id}", operation_id = "get_plan", tag = "plans", security(("token" = [])),
    params(("id" = Uuid, Path)),
    responses(
        (status = 200, description = "The plan's review", body = PlanReply),
        ErrorResponses,
    ),
)]
pub async fn show(
    State(app): State<AppState>,
    uploader: Uploader,
    id: Result<Path<PlanId>, PathRejection>,
) -> Result<Response, Problem> {
    let plan = own_plan(&app, &uploader, id).await?;
    let id = plan.id;
    PlanReply { id, url: app.links.plan_url(id), review: app.store.review(&plan).await? }
        .respond(StatusCode::OK)
        .await
}

pub(super) async fn own_plan(
    app: &App,
    uploader: &Uploader,
    id: Result<Path<PlanId>, PathRejection>,
) -> Result<PlanRecord, Problem> {
    let unknown = || Error::NotFound("this token's repository has no such plan".into());
    let Path(id) = id.map_err(|_| unknown())?;
    let plan = app.store.plan(id).await?;
    Ok(plan.filter(|plan| plan.repository_id == uploader.repository.id).ok_or_else(unknown)?)
}
