//! Where a plan or a pull request stands, as JSON and as Markdown for other code hosts.

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::IntoResponse;

use super::errors::ErrorResponses;
use super::plans::own_plan;
use crate::ids::{PlanId, PullNumber};
use crate::render::comment;
use crate::service::{App, Error, Uploader};
use crate::verdict::{Evaluation, Target, Verdict};
use crate::web::{AppState, Problem};

type Key<T> = Result<Path<T>, PathRejection>;

async fn of_plan(app: &App, uploader: &Uploader, id: Key<PlanId>) -> Result<Evaluation, Problem> {
    let target = Target::from(&own_plan(app, uploader, id).await?);
    let evaluation = app.across.fresh_verdict(&uploader.repository, &target).await?;
    Ok(evaluation.ok_or_else(|| Error::NotFound("there is no such plan any more".into()))?)
}

async fn of_pull(
    app: &App,
    uploader: &Uploader,
    number: Key<PullNumber>,
) -> Result<Evaluation, Problem> {
    let unknown = || Error::NotFound("this token's repository has no such pull request".into());
    let Path(number) = number.map_err(|_| unknown())?;
    let target = Target::PullRequest(number);
    Ok(app.across.fresh_verdict(&uploader.repository, &target).await?.ok_or_else(unknown)?)
}

async fn markdown(
    app: &App,
    uploader: &Uploader,
    evaluation: Evaluation,
) -> Result<impl IntoResponse + use<>, Problem> {
    let text =
        app.publisher.report(&uploader.repository, &evaluation, comment::for_other_hosts).await?;
    Ok(([(header::CONTENT_TYPE, "text/markdown; charset=utf-8")], text))
}

/// Judge one plan by itself, under today's policy and approvals
#[utoipa::path(
    get, path = "/api/v1/plans/{id}/verdict", operation_id = "get_plan_verdict", tag = "plans",
    security(("token" = [])), params(("id" = Uuid, Path)),
    responses((status = 200, description = "The verdict", body = Verdict), ErrorResponses),
)]
pub async fn plan(
    State(app): State<AppState>,
    uploader: Uploader,
    id: Key<PlanId>,
) -> Result<Json<Verdict>, Problem> {
    Ok(Json(of_plan(&app, &uploader, id).await?.verdict))
}

/// One plan as a comment
#[utoipa::path(
    get, path = "/api/v1/plans/{id}/markdown", operation_id = "get_plan_markdown", tag = "plans",
    security(("token" = [])), params(("id" = Uuid, Path)),
    responses((status = 200, description = "Under 65,536 bytes", body = String, content_type = "text/markdown"), ErrorResponses),
)]
pub async fn plan_markdown(
    State(app): State<AppState>,
    uploader: Uploader,
    id: Key<PlanId>,
) -> Result<impl IntoResponse, Problem> {
    let mut evaluation = of_plan(&app, &uploader, id).await?;
    // The rest of the pull request is not in this verdict, so neither is its history.
    evaluation.pull = None;
    markdown(&app, &uploader, evaluation).await
}

/// Judge a pull request at its head, as its check does
#[utoipa::path(
    get, path = "/api/v1/pulls/{number}/verdict", operation_id = "get_pull_verdict", tag = "pull requests",
    security(("token" = [])), params(("number" = i64, Path)),
    responses((status = 200, description = "The verdict", body = Verdict), ErrorResponses),
)]
pub async fn pull(
    State(app): State<AppState>,
    uploader: Uploader,
    number: Key<PullNumber>,
) -> Result<Json<Verdict>, Problem> {
    Ok(Json(of_pull(&app, &uploader, number).await?.verdict))
}

/// A pull request's comment
#[utoipa::path(
    get, path = "/api/v1/pulls/{number}/markdown", operation_id = "get_pull_markdown", tag = "pull requests",
    security(("token" = [])), params(("number" = i64, Path)),
    responses((status = 200, description = "Under 65,536 bytes", body = String, content_type = "text/markdown"), ErrorResponses),
)]
pub async fn pull_markdown(
    State(app): State<AppState>,
    uploader: Uploader,
    number: Key<PullNumber>,
) -> Result<impl IntoResponse, Problem> {
    markdown(&app, &uploader, of_pull(&app, &uploader, number).await?).await
}
