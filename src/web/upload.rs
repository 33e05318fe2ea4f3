//! The extractor for an uploaded plan: its query, and its body in each accepted form.

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, FromRequest, FromRequestParts, Multipart, Query, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use bytes::Bytes;
use serde::Deserialize;
use utoipa::IntoParams;

use super::caller::header_text;
use super::{AppState, Problem, read_body};
use crate::ids::PullNumber;
use crate::service::{self, Error, Upload, Uploader, names};
use crate::store::PlanContext;

const MAX_DECLARED: usize = 1000;

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UploadQuery {
    /// `OWNER/NAME`.
    #[param(example = "acme/infra")]
    pub repo: String,
    /// The commit that was planned: for a pull request, its head.
    #[param(pattern = "^([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$")]
    pub sha: String,
    /// The pull request's number.
    #[param(minimum = 1, maximum = 2147483647)]
    #[param(value_type = Option<i64>)]
    pub pr: Option<PullNumber>,
    /// `default` unless given.
    #[param(min_length = 1, max_length = 255)]
    pub workspace: Option<String>,
    /// The root module's folder in the repository, for annotations.
    #[param(min_length = 1, max_length = 255)]
    pub dir: Option<String>,
    /// Every workspace that the pipeline plans for this commit, with commas between them.
    pub expect: Option<String>,
    /// The pipeline's name. A plan gives way only to a later `run` or `attempt` of the same one.
    #[param(min_length = 1, max_length = 255)]
    pub workflow: Option<String>,
    pub run: Option<i64>,
    pub attempt: Option<i64>,
    /// The run's page.
    #[param(pattern = "^https?://[^ ]+$", max_length = 2000)]
    pub run_url: Option<String>,
    /// Whether the commit is on the default branch. Outside a pull request, it is taken to be.
    pub on_default_branch: Option<bool>,
}

impl UploadQuery {
    /// The context as the caller claims it, and the declared workspaces.
    fn check(self) -> service::Result<(PlanContext, Vec<String>)> {
        names::check_sha(&self.sha)?;
        if self.pr.is_some_and(|number| !(1..=i32::MAX.into()).contains(&number.0)) {
            return Err(Error::BadRequest("pr must be a pull request's number".into()));
        }
        let workspace = self.workspace.unwrap_or_else(|| "default".into());
        names::check_line("a workspace's name", &workspace)?;
        let mut declared = Vec::new();
        declare(&mut declared, &self.expect.unwrap_or_default())?;
        self.workflow.iter().try_for_each(|name| names::check_line("workflow", name))?;
        self.dir.iter().try_for_each(|dir| names::check_directory(dir))?;
        self.run_url.iter().try_for_each(|link| names::check_link(link))?;
        let context = PlanContext {
            sha: self.sha.to_ascii_lowercase(),
            pull_request: self.pr,
            workspace,
            directory: self.dir,
            workflow: self.workflow,
            run_id: self.run,
            run_attempt: self.attempt.or(self.run.map(|_| 1)),
            run_url: self.run_url,
            on_default_branch: self.on_default_branch,
            ..PlanContext::default()
        };
        Ok((context, declared))
    }
}

fn declare(declared: &mut Vec<String>, list: &str) -> service::Result<()> {
    for name in list.split(',').map(str::trim).filter(|name| !name.is_empty()) {
        if declared.len() == MAX_DECLARED {
            return Err(Error::BadRequest(format!("expect may name {MAX_DECLARED} workspaces")));
        }
        names::check_line("a workspace's name", name)?;
        declared.push(name.into());
    }
    Ok(())
}

/// A plan from a caller who may send it. The body is read only once that is settled.
pub struct UploadRequest {
    pub uploader: Uploader,
    pub upload: Upload,
}

impl FromRequest<AppState> for UploadRequest {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &AppState) -> Result<Self, Problem> {
        let (mut parts, body) = request.into_parts();
        let uploader = Uploader::from_request_parts(&mut parts, app).await?;
        let Query(query) = Query::<UploadQuery>::try_from_uri(&parts.uri)?;
        uploader.check_repository(&query.repo)?;
        let (claimed, declared) = query.check()?;
        let context = app.uploaders.verify_context(&uploader, claimed).await?;
        let is_multipart = check_encoding(&parts)?;

        let (max_bytes, timeout) = (app.settings.max_plan_bytes(), app.settings.client_timeout());
        let (bytes, reservation) =
            read_body(body, max_bytes, &app.ingest.receiving, timeout).await?;
        let mut upload =
            Upload { context, declared, reservation: Some(reservation), ..Upload::default() };
        if is_multipart {
            read_parts(Request::from_parts(parts, Body::from(bytes)), &mut upload).await?;
        } else {
            upload.plan = bytes;
        }
        Ok(Self { uploader, upload })
    }
}

/// Says whether the body is multipart.
fn check_encoding(parts: &Parts) -> Result<bool, Problem> {
    let is_multipart =
        header_text(parts, header::CONTENT_TYPE).to_ascii_lowercase().starts_with("multipart/");
    let detail = match header_text(parts, header::CONTENT_ENCODING).to_ascii_lowercase().as_str() {
        "" | "identity" => return Ok(is_multipart),
        _ if is_multipart => "compress each part of a multipart body, and not the whole",
        "gzip" | "x-gzip" | "zstd" => return Ok(false),
        _ => "the body may be plain, gzip or zstd",
    };
    Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, detail))
}

async fn read_parts(mut request: Request, upload: &mut Upload) -> Result<(), Problem> {
    DefaultBodyLimit::disable().apply(&mut request);
    let mut multipart = Multipart::from_request(request, &()).await?;
    let mut expect = Bytes::new();
    let mut slots = vec![
        ("plan", &mut upload.plan),
        ("source", &mut upload.source),
        ("log", &mut upload.log),
        ("expect", &mut expect),
    ];
    while let Some(field) = multipart.next_field().await? {
        let place = slots.iter().position(|(name, _)| field.name() == Some(name));
        let unknown = || {
            Error::BadRequest(
                "the parts are `plan`, `source`, `log` and `expect`, each at most once".into(),
            )
        };
        let (_, slot) = slots.swap_remove(place.ok_or_else(unknown)?);
        *slot = field.bytes().await?;
    }
    Ok(declare(&mut upload.declared, &String::from_utf8_lossy(&expect))?)
}
