//! The files in `static/`, from inside the binary.

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;

use super::shell::{PageError, Result};
use crate::render::html::{ICON, SCRIPT, STYLE};

pub async fn serve(Path(name): Path<String>) -> Result<impl IntoResponse> {
    let (kind, text) = match name.as_str() {
        "style.css" => ("text/css; charset=utf-8", STYLE),
        "app.js" => ("text/javascript; charset=utf-8", SCRIPT),
        "icon.svg" => ("image/svg+xml", ICON),
        _ => return Err(PageError::not_found()),
    };
    Ok((
        [
            (header::CONTENT_TYPE, kind),
            (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
        ],
        text,
    ))
}
