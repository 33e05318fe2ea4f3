//! The JSON API. One registration gives both a route and its OpenAPI description.

mod decisions;
mod errors;
mod gates;
mod lists;
mod plans;
mod verdicts;

use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::AppState;

#[derive(OpenApi)]
#[openapi(info(title = "plancause"))]
struct Document;

pub fn router() -> OpenApiRouter<AppState> {
    let mut document = Document::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("token", bearer.clone());
    components.add_security_scheme("github_user", bearer);
    OpenApiRouter::with_openapi(document)
        .routes(routes!(plans::upload, lists::plans))
        .routes(routes!(plans::show))
        .routes(routes!(verdicts::plan))
        .routes(routes!(verdicts::plan_markdown))
        .routes(routes!(verdicts::pull))
        .routes(routes!(verdicts::pull_markdown))
        .routes(routes!(lists::approvals, decisions::decide))
        .routes(routes!(gates::enter))
        .routes(routes!(gates::ask))
        .routes(routes!(gates::report))
}
