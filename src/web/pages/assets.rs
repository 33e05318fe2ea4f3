//! The files in `static/`, from inside the binary.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use sha2::{Digest, Sha256};

use super::shell::{PageError, Result};
use crate::render::html::{ICON, SCRIPT, STYLE};

/// Part of the assets' addresses, so that browsers can keep them for good.
pub static VERSION: LazyLock<String> =
    LazyLock::new(|| hex::encode(&Sha256::digest([STYLE, SCRIPT, ICON].concat())[..6]));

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
