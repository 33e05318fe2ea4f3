//! HTTP: the API, webhooks, health and pages.

mod api;
mod body;
mod caller;
mod health;
mod listener;
mod observe;
pub mod pages;
mod problem;
mod state;
mod unverified;
mod upload;
mod webhooks;

use axum::http::{HeaderValue, header};
use axum::routing::get;
use axum::{Json, Router, middleware};
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::timeout::RequestBodyDeadlineLayer;

pub use body::read_body;
pub use listener::listen;
pub use problem::Problem;
pub use state::AppState;
pub use upload::{UploadQuery, UploadRequest};

pub fn router(app: AppState) -> Router {
    let (api, document) = api::router().merge(health::router()).split_for_parts();
    let default_header =
        |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
    Router::new()
        .merge(api)
        .route("/api/openapi.json", get(async move || Json(document)))
        .merge(webhooks::router())
        .merge(
            pages::router(&app).layer(RequestBodyDeadlineLayer::new(app.settings.client_timeout())),
        )
        .method_not_allowed_fallback(pages::wrong_method)
        .fallback(pages::not_found)
        .layer(CatchPanicLayer::custom(|_| {
            axum::response::IntoResponse::into_response(Problem::internal())
        }))
        .layer(default_header(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .layer(default_header(header::CACHE_CONTROL, "no-store"))
        .layer(middleware::from_fn(observe::record))
        .with_state(app)
}
