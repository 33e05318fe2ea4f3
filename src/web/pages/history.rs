//! A repository's past, and one resource's.

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use axum::http::Uri;
use chrono::{Days, Utc};
use serde::Deserialize;

use super::access::Reader;
use super::chart::{Chart, DAYS};
use super::lists;
use super::shell::{Result, Tab, page};
use super::start::GettingStarted;
use super::users::Users;
use crate::ids::PlanId;
use crate::render::html::{Pages, view};
use crate::store::{Recurring, ResourceEvent, Stretch};
use crate::web::AppState;

const ROWS: usize = 50;

#[derive(Template)]
#[template(path = "history.html")]
struct HistoryPage<'a> {
    name: &'a str,
    is_admin: bool,
    chart: Chart,
    recurring: Vec<Recurring>,
    start: Option<GettingStarted>,
}

pub async fn repository(
    State(app): State<AppState>,
    Extension(reader): Extension<Reader>,
) -> Result {
    let (id, name) = (reader.repository.id, &reader.repository.name);
    let first = Utc::now().date_naive() - Days::new((DAYS - 1).into());
    let (days, recurring) = tokio::try_join!(
        app.store.plans_by_day(id, first, DAYS),
        app.store.recurring_causes(id, ROWS + 1)
    )?;
    let start = lists::start(&app, &reader.viewer, &reader.visible_repos()).await?;
    let content = HistoryPage {
        name,
        is_admin: reader.is_admin(),
        chart: Chart::new(first, &days),
        recurring,
        start,
    };
    Ok(page(&reader.viewer, Tab::Repositories, name, content))
}

#[derive(Deserialize)]
pub struct Resource {
    address: String,
    newest: Option<PlanId>,
    #[serde(default)]
    page: u32,
}

#[derive(Template)]
#[template(path = "resource.html")]
struct ResourcePage<'a> {
    name: &'a str,
    address: &'a str,
    users: Users,
    events: Vec<ResourceEvent>,
    pages: Pages,
}

pub async fn resource(
    State(app): State<AppState>,
    Extension(reader): Extension<Reader>,
    uri: Uri,
    Query(Resource { address, newest, page: number }): Query<Resource>,
) -> Result {
    let Reader { viewer, repository, .. } = &reader;
    let users = Users::of(&app.store, &reader, &address, &uri).await?;
    let rows = |offset, limit| {
        app.store.resource_history(repository.id, &address, Stretch { newest, offset, limit })
    };
    let (events, pages) = Pages::fetch(&uri, number, ROWS, rows).await?;
    let pages = pages.starting_at(events.first().map(|event| event.plan_id));
    let content = ResourcePage { name: &repository.name, address: &address, users, events, pages };
    Ok(page(viewer, Tab::Repositories, &address, content))
}
