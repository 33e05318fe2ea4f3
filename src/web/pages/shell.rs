//! The frame around every page, and refusals as pages.

use std::fmt::Display;
use std::sync::LazyLock;

use askama::Template;
use axum::Extension;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use sha2::{Digest, Sha256};

use crate::render::html::{ICON, SCRIPT, STYLE, view};
use crate::service::{Error, Viewer};
use crate::web::Problem;

pub const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'";

pub const NOTHING_HERE: &str = "There is nothing here, or nothing that you may see.";

/// Part of the assets' addresses, so that browsers can keep them for good.
static VERSION: LazyLock<String> =
    LazyLock::new(|| hex::encode(&Sha256::digest([STYLE, SCRIPT, ICON].concat())[..6]));

pub type Result<T = Html<String>> = std::result::Result<T, PageError>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Inbox,
    Plans,
    Repositories,
    Settings,
}

const TABS: [(Tab, &str, &str); 4] = [
    (Tab::Inbox, "/", "Inbox"),
    (Tab::Plans, "/plans", "Plans"),
    (Tab::Repositories, "/repos", "Repositories"),
    (Tab::Settings, "/settings", "Settings"),
];

#[derive(Template)]
#[template(path = "shell.html")]
struct Shell<'a> {
    title: &'a str,
    viewer: Option<(&'a Viewer, Tab)>,
    version: &'a str,
    content: &'a dyn Display,
}

pub fn page(viewer: &Viewer, tab: Tab, title: &str, content: impl Template) -> Html<String> {
    Html(
        Shell { title, viewer: Some((viewer, tab)), version: &VERSION, content: &content }
            .to_string(),
    )
}

/// Without the navigation, for somebody who may not be signed in.
pub fn bare_page(title: &str, content: impl Template) -> Html<String> {
    Html(Shell { title, viewer: None, version: &VERSION, content: &content }.to_string())
}

/// The path itself if it stays on this server, and else the inbox's.
pub fn local_path(path: &str) -> &str {
    let is_plain = path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && path.starts_with('/') && !path.starts_with("//") { path } else { "/" }
}

#[derive(Clone)]
pub enum PageError {
    SignIn,
    /// Not found, for somebody from whom GitHub's single sign-on may be hiding it.
    Hidden,
    Problem(Problem),
}

impl PageError {
    pub fn not_found() -> Self {
        Error::NotFound(NOTHING_HERE.into()).into()
    }

    /// For a repository or a plan, whether it is missing or closed to the viewer.
    pub fn not_found_for(viewer: &Viewer) -> Self {
        if viewer.is_on_github() { Self::Hidden } else { Self::not_found() }
    }
}

impl<E: Into<Error>> From<E> for PageError {
    fn from(error: E) -> Self {
        Self::Problem(error.into().into())
    }
}

/// It only marks the response. [`super::refusal::explain`] knows the request, and makes the page.
impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        (StatusCode::INTERNAL_SERVER_ERROR, Extension(self)).into_response()
    }
}
