//! The audit log, as a page and as CSV.

use askama::Template;
use axum::Extension;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{Uri, header};
use axum::response::{IntoResponse, Response};
use chrono::Utc;
use futures_util::stream;
use serde::Deserialize;

use super::access::{Operator, Reader};
use super::shell::{Result, Tab, page};
use crate::render::html::{Pages, view};
use crate::store::{ActorKind, AuditEntry, Stretch, VisibleRepos};
use crate::web::AppState;

const ROWS: usize = 50;
const EXPORTED_AT_ONCE: usize = 1000;
const COLUMNS: [&str; 11] = [
    "time",
    "repository",
    "pull_request",
    "commit",
    "actor",
    "github_user_id",
    "action",
    "subject",
    "workspaces",
    "reason",
    "detail",
];

#[derive(Deserialize)]
pub struct Cursor {
    newest: Option<i64>,
    #[serde(default)]
    page: u32,
}

#[derive(Template)]
#[template(path = "audit.html")]
struct AuditPage<'a> {
    reader: Option<&'a Reader>,
    export: String,
    entries: Vec<AuditEntry>,
    pages: Pages,
}

impl<'a> AuditPage<'a> {
    async fn load(
        app: &AppState,
        reader: Option<&'a Reader>,
        uri: &Uri,
        cursor: Cursor,
    ) -> Result<Self> {
        let visible = reader.map_or(VisibleRepos::Everything, Reader::visible_repos);
        let rows = |offset, limit| {
            app.store.audit_entries(&visible, Stretch { newest: cursor.newest, offset, limit })
        };
        let (entries, pages) = Pages::fetch(uri, cursor.page, ROWS, rows).await?;
        let pages = pages.starting_at(entries.first().map(|entry| entry.id));
        Ok(Self { reader, export: format!("{}.csv", uri.path()), entries, pages })
    }
}

/// Tells a named reviewer from the GitHub user of the same name.
fn kind_of_actor(entry: &AuditEntry) -> Option<&'static str> {
    match entry.actor_kind() {
        ActorKind::GitHubUser => Some("GitHub user"),
        ActorKind::NamedReviewer => Some("named reviewer"),
        ActorKind::Operator | ActorKind::Pipeline => None,
    }
}

pub async fn of_repository(
    State(app): State<AppState>,
    Extension(reader): Extension<Reader>,
    uri: Uri,
    Query(cursor): Query<Cursor>,
) -> Result {
    Ok(page(
        &reader.viewer,
        Tab::Repositories,
        "Audit log",
        AuditPage::load(&app, Some(&reader), &uri, cursor).await?,
    ))
}

pub async fn of_server(
    State(app): State<AppState>,
    Extension(Operator(viewer)): Extension<Operator>,
    uri: Uri,
    Query(cursor): Query<Cursor>,
) -> Result {
    Ok(page(&viewer, Tab::Settings, "Audit log", AuditPage::load(&app, None, &uri, cursor).await?))
}

pub async fn export_repository(
    State(app): State<AppState>,
    Extension(reader): Extension<Reader>,
) -> Response {
    export(app, reader.visible_repos(), &reader.repository.name)
}

pub async fn export_server(State(app): State<AppState>, _: Extension<Operator>) -> Response {
    export(app, VisibleRepos::Everything, "server")
}

/// A failure part of the way breaks the download, so a short file is never taken for the whole.
fn export(app: AppState, visible: VisibleRepos, subject: &str) -> Response {
    let chunks = stream::try_unfold(Some((app, visible, None)), async |state| {
        let Some((app, visible, newest)) = state else { return anyhow::Ok(None) };
        let stretch = Stretch { newest, ..Stretch::first(EXPORTED_AT_ONCE) };
        let entries = app.store.audit_entries(&visible, stretch).await?;
        let mut writer = csv::Writer::from_writer(Vec::new());
        if newest.is_none() {
            writer.write_record(COLUMNS)?;
        }
        entries.iter().try_for_each(|entry| writer.write_record(record(entry).map(inert)))?;
        Ok(Some((
            writer.into_inner()?,
            entries.last().map(|last| (app, visible, Some(last.id - 1))),
        )))
    });
    let subject = subject.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let name = format!("audit-{subject}-{}.csv", Utc::now().date_naive());
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".into()),
        (header::CONTENT_DISPOSITION, format!(r#"attachment; filename="{name}""#)),
    ];
    (headers, Body::from_stream(chunks)).into_response()
}

fn record(entry: &AuditEntry) -> [String; COLUMNS.len()] {
    [
        entry.at.to_rfc3339(),
        entry.repository.clone().unwrap_or_default(),
        entry.pull_request.map(|number| number.to_string()).unwrap_or_default(),
        entry.sha.clone(),
        entry.actor.clone(),
        entry.github_user_id.map(|id| id.to_string()).unwrap_or_default(),
        entry.action.clone(),
        entry.subject.clone(),
        entry.workspaces.join("\n"),
        entry.reason.clone(),
        entry.detail.clone(),
    ]
}

/// Keeps a spreadsheet from running a cell as a formula.
fn inert(cell: String) -> String {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}
