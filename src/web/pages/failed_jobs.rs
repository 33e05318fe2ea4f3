//! Failed deliveries: a repository's for its admins, and all of them for the operator.

use askama::Template;
use axum::extract::State;
use axum::response::Redirect;
use axum::{Extension, Form};

use super::access::{Admin, Reader};
use super::parameters::Numbered;
use super::shell::Result;
use crate::ids::JobId;
use crate::render::html::view;
use crate::service::{Actor, App};
use crate::store::FailedJob;
use crate::web::AppState;

const MAX_LISTED: usize = 50;
const SECTION: &str = "failed-deliveries";

#[derive(Template)]
#[template(path = "failed_jobs.html")]
pub struct FailedJobs {
    jobs: Vec<FailedJob>,
    /// The path that the forms post under.
    base: String,
}

impl FailedJobs {
    pub async fn load(app: &App, reader: Option<&Reader>) -> Result<Self> {
        let repository_id = reader.map(|reader| reader.repository.id);
        Ok(Self {
            jobs: app.store.failed_jobs(repository_id, MAX_LISTED).await?,
            base: reader.map_or("/settings".into(), Reader::url),
        })
    }

    fn unlisted(&self) -> i64 {
        self.jobs.first().map_or(0, |job| job.total - self.jobs.len() as i64)
    }
}

pub async fn retry(
    State(app): State<AppState>,
    Form(form): Form<Numbered<JobId>>,
) -> Result<Redirect> {
    app.administration.retry_job(None, form.id).await?;
    Ok(back_to("/settings"))
}

pub async fn dismiss(
    State(app): State<AppState>,
    Form(form): Form<Numbered<JobId>>,
) -> Result<Redirect> {
    app.administration.dismiss_job(None, form.id, &Actor::Operator).await?;
    Ok(back_to("/settings"))
}

pub async fn retry_in_repository(
    State(app): State<AppState>,
    Extension(Admin(admin)): Extension<Admin>,
    Form(form): Form<Numbered<JobId>>,
) -> Result<Redirect> {
    app.administration.retry_job(Some(admin.repository.id), form.id).await?;
    Ok(back_to(&admin.settings_url()))
}

pub async fn dismiss_in_repository(
    State(app): State<AppState>,
    Extension(Admin(admin)): Extension<Admin>,
    Form(form): Form<Numbered<JobId>>,
) -> Result<Redirect> {
    app.administration.dismiss_job(Some(admin.repository.id), form.id, &admin.viewer.actor).await?;
    Ok(back_to(&admin.settings_url()))
}

fn back_to(page: &str) -> Redirect {
    Redirect::to(&format!("{page}#{SECTION}"))
}
