//! The server's settings, most of which are for its operator.

use askama::Template;
use axum::extract::State;
use axum::response::Redirect;
use axum::{Extension, Form};
use serde::Deserialize;

use super::failed_jobs::FailedJobs;
use super::lists::repository_options;
use super::parameters::Named;
use super::shell::{Result, Tab, page};
use crate::render::html::view::Options;
use crate::review::prose::code;
use crate::service::{Actor, AppHealth, AppStatus, Error, Viewer, random_secret};
use crate::store::Reviewer;
use crate::web::AppState;

#[derive(Template)]
#[template(path = "settings.html")]
struct SettingsPage<'a> {
    repositories: Options,
    operator: Option<Operations<'a>>,
}

struct Operations<'a> {
    url: &'a str,
    app: Option<AppStatus>,
    reviewers: Vec<Reviewer>,
    /// Tells a form that is sent twice from a new one.
    nonce: String,
    jobs: FailedJobs,
}

pub async fn settings(State(app): State<AppState>, Extension(viewer): Extension<Viewer>) -> Result {
    let mut content =
        SettingsPage { repositories: repository_options(&app, &viewer).await?, operator: None };
    if viewer.actor == Actor::Operator {
        content.operator = Some(Operations {
            url: app.links.public_url(),
            app: app.installations.app_status().await?,
            reviewers: app.store.reviewers(None).await?,
            nonce: random_secret(),
            jobs: FailedJobs::load(&app, None).await?,
        });
    }
    Ok(page(&viewer, Tab::Settings, "Settings", content))
}

pub async fn add_repository(
    State(app): State<AppState>,
    Form(form): Form<Named>,
) -> Result<Redirect> {
    let repository = app.administration.add_repository(form.name.trim()).await?;
    Ok(Redirect::to(&format!("/repos/{}/settings", repository.name)))
}

#[derive(Deserialize)]
pub struct Removal {
    name: String,
    /// The name again, as the operator typed it.
    #[serde(default)]
    confirmation: String,
}

pub async fn remove_repository(
    State(app): State<AppState>,
    Form(Removal { name, confirmation }): Form<Removal>,
) -> Result<Redirect> {
    if !confirmation.trim().eq_ignore_ascii_case(&name) {
        let message = format!("Nothing was removed. To confirm, type {}.", code(&name));
        return Err(Error::BadRequest(message).into());
    }
    if let Some(repository) = app.store.repository_named(&name).await? {
        let has_app = app.installations.github().await?.is_some();
        app.administration.remove_repository(&repository, has_app).await?;
    }
    Ok(Redirect::to("/settings"))
}
