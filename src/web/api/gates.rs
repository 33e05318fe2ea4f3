//! The gate before apply.

use axum::Json;
use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::errors::ErrorResponses;
use super::plans::{PlanDocument, UploadForm};
use crate::ids::PlanId;
use crate::service::gate::{Answer, IfShut};
use crate::service::{Error, Uploader};
use crate::web::{AppState, Problem, UploadQuery, UploadRequest};

const MAX_GATES: usize = 10_000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct GateQuery {
    /// What the pipeline does if it is not open. Without it, the gate is in the inbox for an hour.
    #[param(inline)]
    if_shut: Option<IfShut>,
    /// It is applied together with other plans, so only a report on all of them lets it pass.
    #[serde(default)]
    together: bool,
}

/// Ask whether a fresh plan may be applied
///
/// The body is that of an upload. The server finds the commit's pull request itself, and ignores
/// `pr`. Apply only on status 200 with `state` `open`.
#[utoipa::path(
    post, path = "/api/v1/gates", operation_id = "enter_gate", tag = "gates", security(("token" = [])),
    params(UploadQuery, GateQuery),
    request_body(content((PlanDocument = "application/json"), (UploadForm = "multipart/form-data"))),
    responses(
        (status = 200, description = "The plan is kept and judged", body = Answer),
        ErrorResponses,
    ),
)]
pub async fn enter(
    State(app): State<AppState>,
    query: Result<Query<GateQuery>, QueryRejection>,
    request: UploadRequest,
) -> Result<Json<Answer>, Problem> {
    let Query(GateQuery { if_shut, together }) = query?;
    Ok(Json(app.gate.enter(request.upload, !together, if_shut).await?))
}

/// Ask again about a plan that was sent to the gate
#[utoipa::path(
    get, path = "/api/v1/gates/{id}", operation_id = "get_gate", tag = "gates", security(("token" = [])),
    params(("id" = Uuid, Path)),
    responses(
        (status = 200, description = "The present answer", body = Answer),
        ErrorResponses,
    ),
)]
pub async fn ask(
    State(app): State<AppState>,
    uploader: Uploader,
    id: Result<Path<PlanId>, PathRejection>,
) -> Result<Json<Answer>, Problem> {
    Ok(Json(app.gate.ask(uploader.repository.id, id?.0).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GateReport {
    /// The gates of the plans that are applied together or not at all.
    #[schema(value_type = Vec<Uuid>, min_items = 1, max_items = 10000)]
    gates: Vec<PlanId>,
    if_shut: IfShut,
}

#[derive(Serialize, ToSchema)]
pub struct GateAnswers {
    /// Whether all of them are open.
    open: bool,
    gates: Vec<Answer>,
}

/// Ask about several gates, and say what the pipeline does next
///
/// If all are open, their passing is logged. Otherwise they are in the inbox while the pipeline waits.
#[utoipa::path(
    post, path = "/api/v1/gate-reports", operation_id = "report_at_gate", tag = "gates", security(("token" = [])),
    request_body = GateReport,
    responses((status = 200, description = "The present answers, in order", body = GateAnswers), ErrorResponses),
)]
pub async fn report(
    State(app): State<AppState>,
    uploader: Uploader,
    report: Result<Json<GateReport>, JsonRejection>,
) -> Result<Json<GateAnswers>, Problem> {
    let Json(GateReport { gates, if_shut }) = report?;
    if !(1..=MAX_GATES).contains(&gates.len()) {
        return Err(Error::Invalid(format!("name from 1 to {MAX_GATES} gates")).into());
    }
    let gates = app.gate.report(uploader.repository.id, &gates, if_shut).await?;
    Ok(Json(GateAnswers { open: gates.iter().all(|gate| gate.open), gates }))
}
