//! Deliveries from GitHub and HCP Terraform.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Extension, Router};

use super::caller::header_text;
use super::unverified::Unverified;
use super::{AppState, Problem};

/// GitHub sends no more.
const MAX_DELIVERY_BYTES: usize = 25 << 20;
const MAX_RUN_TASK_BYTES: usize = 1 << 20;

pub fn router() -> Router<AppState> {
    Router::new()
        .route("/webhooks/github", post(receive))
        .route("/webhooks/hcp", post(receive_run_task))
        .layer(Extension(Arc::new(Unverified::default())))
}

async fn receive(
    State(app): State<AppState>,
    Extension(bodies): Extension<Arc<Unverified>>,
    request: Request,
) -> Result<StatusCode, Problem> {
    let (parts, body) = request.into_parts();
    let [event, guid, signature] = ["x-github-event", "x-github-delivery", "x-hub-signature-256"]
        .map(|name| header_text(&parts, name));
    if signature.is_empty() {
        return Err(Problem::new(StatusCode::UNAUTHORIZED, "the delivery is not signed"));
    }
    let keep = |body: Vec<u8>| async move {
        let is_new = app.events.receive_delivery(event, guid, signature, &body).await?;
        Ok(if is_new { StatusCode::ACCEPTED } else { StatusCode::OK })
    };
    bodies.receive(body, MAX_DELIVERY_BYTES, keep).await
}

async fn receive_run_task(
    State(app): State<AppState>,
    Extension(bodies): Extension<Arc<Unverified>>,
    request: Request,
) -> Result<(), Problem> {
    let (parts, body) = request.into_parts();
    let signature = header_text(&parts, "x-tfc-task-signature");
    let keep =
        |body: Vec<u8>| async move { Ok(app.run_tasks.receive_run_task(&body, signature).await?) };
    bodies.receive(body, MAX_RUN_TASK_BYTES, keep).await
}
