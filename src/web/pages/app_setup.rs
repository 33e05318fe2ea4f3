//! Making the GitHub App from a manifest.

use std::time::Duration;

use askama::Template;
use axum::extract::{Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Redirect};
use axum::{Extension, Form};
use axum_extra::extract::CookieJar;
use serde::Deserialize;

use super::access::Operator;
use super::cookies::CookieKind;
use super::shell::{POLICY, Result, Tab, page};
use super::sign_in::{Parameters, callback_url};
use crate::github::{PERMISSIONS, escape, manifest};
use crate::service::{Error, digest, random_secret};
use crate::web::AppState;

pub const CREATED: &str = "/settings/github/created";
/// As long as GitHub allows.
const TIME_AT_GITHUB: Duration = Duration::from_hours(1);

#[derive(Deserialize)]
pub struct Owner {
    #[serde(default)]
    organization: String,
}

#[derive(Template)]
#[template(path = "app_setup.html")]
struct SetupPage {
    action: String,
    manifest: String,
}

pub async fn begin(
    State(app): State<AppState>,
    Extension(Operator(viewer)): Extension<Operator>,
    jar: CookieJar,
    Form(owner): Form<Owner>,
) -> Result<impl IntoResponse> {
    app.installations.check_setup().await?;
    let (state, web) = (random_secret(), &app.hosts.web);
    let place = match owner.organization.trim() {
        "" => String::new(),
        name => format!("/organizations/{}", escape(name)),
    };
    let content = SetupPage {
        action: format!("{web}{place}/settings/apps/new?state={state}"),
        manifest: manifest(
            app.links.public_url(),
            &format!("{}{CREATED}", app.links.public_url()),
            &callback_url(&app),
        )
        .to_string(),
    };
    // This is the one form that may leave the server.
    let policy = [(header::CONTENT_SECURITY_POLICY, format!("{POLICY} {web}"))];
    let jar = CookieKind::Setup.keep(&app, jar, state, TIME_AT_GITHUB);
    Ok((jar, policy, page(&viewer, Tab::Settings, "Create the App", content)))
}

pub async fn complete(
    State(app): State<AppState>,
    jar: CookieJar,
    Query(query): Query<Parameters>,
) -> Result<(CookieJar, Redirect)> {
    if CookieKind::Setup.read(&app, &jar).is_none_or(|state| digest(&state) != digest(&query.state))
    {
        return Err(Error::Forbidden(
            "The set-up took too long, or began in another browser.".into(),
        )
        .into());
    }
    app.installations.complete_setup(&query.code).await?;
    Ok((CookieKind::Setup.forget(&app, jar), Redirect::to("/settings")))
}

pub async fn remove(State(app): State<AppState>) -> Result<Redirect> {
    app.administration.remove_app().await?;
    Ok(Redirect::to("/settings"))
}
