//! The JSON API. One registration gives both a route and its OpenAPI description.

mod plans;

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
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    OpenApiRouter::with_openapi(document)
        .routes(routes!(plans::upload))
        .routes(routes!(plans::show))
}
