//! Refusals as pages, each with a way on and with what was typed.

use askama::Template;
use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use url::form_urlencoded::parse;

use super::cookies::keep_draft;
use super::shell::{NOTHING_HERE, POLICY, PageError, bare_page, local_path};
use crate::github::escape;
use crate::render::html::{Draft, field, parameter, view};
use crate::web::{AppState, Problem};

/// The fields that people type into, with their labels.
const TYPED: [(&str, &str); 5] = [
    ("reason", "Reason"),
    ("name", "Name"),
    ("repo", "Repository"),
    ("organization", "Organisation"),
    ("confirmation", "Confirmation"),
];
/// No form of ours has more.
const MAX_FIELDS: usize = 1100;

#[derive(Template)]
#[template(path = "error.html")]
struct RefusalPage {
    title: &'static str,
    /// Prose.
    detail: String,
    advice: &'static str,
    is_sign_in: bool,
    may_need_single_sign_on: bool,
    /// Each with its name, its value, and a label if it was typed.
    fields: Vec<(String, String, Option<&'static str>)>,
    /// Where to post them again, if that may help.
    retry: Option<String>,
    /// The address and the label of the best way on.
    onward: Option<(String, &'static str)>,
}

/// Makes a page of every refusal by a page's guard, extractors or handler.
pub async fn explain(State(app): State<AppState>, request: Request, next: Next) -> Response {
    let ((parts, body), mut form) = (request.into_parts(), Bytes::new());
    if parts.method == Method::POST {
        match Bytes::from_request(Request::new(body), &()).await {
            Ok(bytes) => form = bytes,
            Err(rejection) => return page(&parts, unreadable(&parts, rejection.status()), &[]),
        }
    }
    let mut response = next.run(Request::from_parts(parts.clone(), Body::from(form.clone()))).await;
    let status = response.status();
    let refusal = match response.extensions_mut().remove::<PageError>() {
        Some(PageError::SignIn) => {
            let here = parts.uri.path_and_query().filter(|_| parts.method != Method::POST);
            let next = here.map(ToString::to_string).or_else(|| came_from(&parts));
            let next = escape(next.as_deref().unwrap_or("/"));
            Redirect::to(&format!("/sign-in?next={next}")).into_response()
        }
        Some(error) => page(&parts, error, &form),
        None if !status.is_client_error() || status == StatusCode::METHOD_NOT_ALLOWED => {
            return response;
        }
        // It may be another site's form, which must not come back as one of ours.
        None => return page(&parts, unreadable(&parts, status), &[]),
    };
    let reason = field(&form, "reason").filter(|reason| !reason.is_empty());
    match reason.zip(field(&form, "items")) {
        Some((reason, items)) => {
            let draft = Draft { form: Draft::form_of(parts.uri.path(), &items), reason };
            (keep_draft(&app, CookieJar::new(), draft), refusal).into_response()
        }
        None => refusal,
    }
}

pub async fn not_found(parts: Parts) -> Response {
    let problem = Problem::new(StatusCode::NOT_FOUND, "there is nothing at this address");
    for_browsers(&parts, problem, NOTHING_HERE)
}

pub async fn wrong_method(parts: Parts) -> Response {
    let problem = Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this address takes another method");
    for_browsers(&parts, problem, "This address is for a form or a program. Nothing was done.")
}

/// A page for browsers, and problem details for everybody else.
fn for_browsers(parts: &Parts, mut problem: Problem, detail: &str) -> Response {
    let accepted = parts.headers.get(header::ACCEPT).and_then(|value| value.to_str().ok());
    if !accepted.is_some_and(|kinds| kinds.contains("text/html")) {
        return problem.into_response();
    }
    problem.detail = detail.into();
    page(parts, PageError::Problem(problem), &[])
}

/// Our own words for what the framework refuses.
fn unreadable(parts: &Parts, status: StatusCode) -> PageError {
    let detail = match status {
        StatusCode::FORBIDDEN => {
            "The form came from another site, so nothing was done. Open the page here, and send it from there."
        }
        StatusCode::PAYLOAD_TOO_LARGE => "The form is too large, so nothing was done.",
        _ if parts.method == Method::POST => {
            "The form did not arrive whole, so nothing was done. Reload its page, and send it again."
        }
        _ => {
            "A part of this address is missing or mistyped. It may have been cut off when it was copied."
        }
    };
    PageError::Problem(Problem::new(status, detail))
}

fn page(parts: &Parts, error: PageError, form: &[u8]) -> Response {
    let may_need_single_sign_on = matches!(error, PageError::Hidden);
    let Problem { status, detail, .. } = match error {
        PageError::Problem(problem) => problem,
        _ => Problem::new(StatusCode::NOT_FOUND, NOTHING_HERE),
    };
    let is_sign_in = parts.uri.path().starts_with("/sign-in/");
    let (title, advice) = match status {
        _ if is_sign_in => ("You are not signed in", ""),
        403 => ("You may not do that", ""),
        404 => ("Page not found", "Check the address. A plan may also have been removed since."),
        405 => ("This is not a page", ""),
        409 => ("That cannot be done now", "Go back to see how things stand."),
        429 | 500.. => (
            "The server could not do that",
            "Try again in a moment. If it lasts, tell this server's operator.",
        ),
        _ => ("That did not work", ""),
    };
    let label = |name: &str| TYPED.iter().find(|it| it.0 == name).map(|it| it.1);
    let fields: Vec<_> = (parse(form).take(MAX_FIELDS))
        .map(|(name, value)| (name.to_string(), value.to_string(), label(&name)))
        .collect();
    let may_help = matches!(status, 429 | 500..)
        || matches!(status, 400 | 422) && fields.iter().any(|field| field.2.is_some());
    let onward = match came_from(parts) {
        _ if is_sign_in => Some(("/sign-in".into(), "Sign in")),
        _ if parts.method == Method::GET && status >= 429 => {
            parts.uri.path_and_query().map(|here| (local_path(here.as_str()).into(), "Try again"))
        }
        Some(back) => Some((back, "Go back")),
        None => nearest_page(&parts.uri, status).map(|path| (path, "Open the nearest page")),
    };
    let content = RefusalPage {
        title,
        detail: sentence(&detail),
        advice,
        is_sign_in,
        may_need_single_sign_on,
        retry: parts
            .uri
            .path_and_query()
            .filter(|_| may_help && !form.is_empty())
            .map(ToString::to_string),
        fields,
        onward,
    };
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, [(header::CONTENT_SECURITY_POLICY, POLICY)], bare_page(title, content)).into_response()
}

/// The page of this server that had the form or the link.
fn came_from(parts: &Parts) -> Option<String> {
    let referrer = || {
        let text = |name| parts.headers.get(name)?.to_str().ok();
        let referrer: Uri = text(header::REFERER.as_str())?.parse().ok()?;
        let is_ours = text("sec-fetch-site") == Some("same-origin")
            || referrer.authority().map(|it| it.as_str()) == text(header::HOST.as_str());
        // A form that is tried again comes from its own address, which is no page.
        let is_page = referrer.path() != parts.uri.path() || parts.method == Method::GET;
        Some(referrer.path_and_query().filter(|_| is_ours && is_page)?.to_string())
    };
    let is_settings = parts.method == Method::POST && parts.uri.path().starts_with("/settings/");
    let found = parameter(&parts.uri, "back").or_else(referrer);
    let found = found.or_else(|| is_settings.then(|| "/settings".into()));
    found.map(|path| local_path(&path).into())
}

/// The plan, pull request, repository or list that an unusable address belongs to.
fn nearest_page(uri: &Uri, status: u16) -> Option<String> {
    let words: Vec<&str> = uri.path().split('/').skip(1).collect();
    let kept = match words[..] {
        _ if !matches!(status, 400 | 405) => return None,
        ["repos", _, _, "pulls", _, _, ..] => 5,
        ["repos", _, _, ..] => 3,
        ["plans", _, ..] => 2,
        ["plans" | "repos" | "search" | "settings", ..] => 1,
        _ => return None,
    };
    Some(format!("/{}", words[..kept].join("/")))
}

/// The API words its messages as clauses.
fn sentence(message: &str) -> String {
    let (first, rest) = message.split_at(message.ceil_char_boundary(1));
    let is_name = message.split(' ').next().is_some_and(|word| word.contains('/'));
    let first = if is_name { first.into() } else { first.to_uppercase() };
    format!("{first}{rest}{}", if message.ends_with('.') { "" } else { "." })
}
