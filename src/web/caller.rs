//! Extractors for who calls the API: a pipeline or a person, each with a bearer token.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderName, header};

use super::{AppState, Problem};
use crate::service::{self, Error, Person, Uploader};

impl FromRequestParts<AppState> for Person {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self, Problem> {
        Ok(app.people.identify(bearer(parts)?).await?)
    }
}

impl FromRequestParts<AppState> for Uploader {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self, Problem> {
        Ok(app.uploaders.authenticate(bearer(parts)?).await?)
    }
}

fn bearer(parts: &Parts) -> service::Result<&str> {
    let credentials = header_text(parts, header::AUTHORIZATION).split_once(' ');
    let bearer = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let missing = || Error::Unauthorized("send the header `Authorization: Bearer TOKEN`".into());
    Ok(bearer.ok_or_else(missing)?.1.trim())
}

pub(super) fn header_text(parts: &Parts, name: impl TryInto<HeaderName>) -> &str {
    let value = name.try_into().ok().and_then(|name| parts.headers.get(name));
    value.and_then(|value| value.to_str().ok()).unwrap_or_default()
}
