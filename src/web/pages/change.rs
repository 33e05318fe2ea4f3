//! A plan's changes: searching them, and one diff at a time.

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use axum::http::Uri;
use axum::response::Html;
use serde::Deserialize;
use strum::IntoEnumIterator;

use super::access::PlanReader;
use super::plan_frame::{frame, site};
use super::shell::{PageError, Result};
use crate::github::escape;
use crate::plan::{Action, Change};
use crate::render::diff::Diff;
use crate::render::html::{Changes, Excerpt, Pages, SearchPage, view};
use crate::review::{FoundChange, Loss, Review};
use crate::service::App;
use crate::store::ChangeSearch;
use crate::verdict::PlanRecord;
use crate::web::AppState;

const ROWS: usize = 50;
/// Bytes of a diff's text. Escaping can make five of each.
const ON_A_CARD: usize = 1_000;
const IN_A_ROW: usize = 16_000;
const ON_A_PAGE: usize = 80_000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PageQuery {
    q: String,
    action: String,
    loses: Option<Loss>,
    page: u32,
    address: String,
    from: usize,
}

/// The changes that belong to no cause.
pub async fn others(app: &App, plan: &PlanRecord, here: &Uri, page: u32) -> Result<Changes> {
    let search = ChangeSearch { only_others: true, ..ChangeSearch::default() };
    let (rows, pages) = find(app, plan, &search, here, page).await?;
    Ok(Changes { rows, pages: pages.at("changes"), ..Changes::default() })
}

pub async fn search(
    State(app): State<AppState>,
    Extension(access): Extension<PlanReader>,
    uri: Uri,
    Query(query): Query<PageQuery>,
) -> Result {
    let actions = Action::iter().filter(|action| view::verb(*action) == query.action).collect();
    let search =
        ChangeSearch { address: query.q.trim(), actions, class: &query.action, only_others: false };
    let (rows, pages) = match query.loses {
        Some(loss) => losing(&*app.store.review(&access.plan).await?, loss, &uri, query.page),
        None => find(&app, &access.plan, &search, &uri, query.page).await?,
    };
    let heading = query.loses.map_or("changes", view::loss_phrase);
    let changes = Changes { rows, search: query.q, action: query.action, pages };
    Ok(frame(&access, SearchPage { site: site(&app, &access), heading, changes }))
}

async fn find(
    app: &App,
    plan: &PlanRecord,
    search: &ChangeSearch<'_>,
    here: &Uri,
    page: u32,
) -> Result<(Vec<FoundChange>, Pages)> {
    let rows = |offset, limit| app.store.find_changes(plan, search, offset, limit);
    Ok(Pages::fetch(here, page, ROWS, rows).await?)
}

/// The destroys that lose this.
fn losing(review: &Review, loss: Loss, here: &Uri, page: u32) -> (Vec<FoundChange>, Pages) {
    let all = review.causes.iter().flat_map(|cause| {
        cause
            .impacts
            .iter()
            .filter(|impact| impact.loses == loss)
            .map(move |impact| (cause, impact))
    });
    let (shown, pages) = Pages::window(here, "page", page, ROWS, all.clone().count());
    let rows = all.skip(shown.start).take(shown.len()).map(|(cause, impact)| FoundChange {
        address: impact.address.clone(),
        action: impact.action,
        cause_id: Some(cause.id.clone()),
        comes_from: impact.moved_from.clone(),
    });
    (rows.collect(), pages)
}

#[derive(Template)]
#[template(path = "plan/change.html")]
struct ChangePage<'a> {
    heading: String,
    history: String,
    cause: Option<String>,
    verb: &'static str,
    address: &'a str,
    action: Action,
    diff: Excerpt,
}

pub async fn page(
    State(app): State<AppState>,
    Extension(access): Extension<PlanReader>,
    Query(query): Query<PageQuery>,
) -> Result {
    let (change, address) = (load(&app, &access, &query).await?, &query.address);
    let mut diff = Excerpt::within(&change, query.from, ON_A_PAGE);
    let url = |route| link(&access.plan, route, address);
    diff.links
        .extend(diff.next.map(|next| (format!("{}&from={next}", url("change")), "More lines")));
    diff.links.extend(diff.is_cut.then(|| (url("change.txt"), "The whole diff, as text")));
    let history = format!("{}/resource?address={}", access.reader.url(), escape(address));
    let review = app.store.review(&access.plan).await?;
    let cause = review.causes.iter().find(|cause| cause.members.contains(address));
    Ok(frame(
        &access,
        ChangePage {
            cause: cause.map(|cause| format!("/plans/{}/causes/{}", access.plan.id, cause.id)),
            verb: view::verb_of(change.action, change.comes_from()),
            heading: site(&app, &access).heading,
            history,
            address,
            action: change.action,
            diff,
        },
    ))
}

/// The whole diff, with no line cut short.
pub async fn text(
    State(app): State<AppState>,
    Extension(access): Extension<PlanReader>,
    Query(query): Query<PageQuery>,
) -> Result<String> {
    Ok(Diff::of(&load(&app, &access, &query).await?).to_string())
}

/// What a row shows once it is opened.
pub async fn fragment(
    State(app): State<AppState>,
    Extension(access): Extension<PlanReader>,
    Query(query): Query<PageQuery>,
) -> Result {
    let diff = Excerpt::within(&load(&app, &access, &query).await?, 0, IN_A_ROW);
    Ok(Html(with_link(diff, &access.plan, &query.address).to_string()))
}

/// What a card shows of its first member.
pub async fn preview(app: &App, plan: &PlanRecord, address: &str) -> Result<Option<Excerpt>> {
    let Some(change) = app.store.change_at(plan, address).await? else { return Ok(None) };
    let mut diff = Excerpt::within(&change, 0, ON_A_CARD);
    diff.keep_forcing();
    Ok(Some(with_link(diff, plan, address)))
}

fn with_link(mut diff: Excerpt, plan: &PlanRecord, address: &str) -> Excerpt {
    let label =
        if diff.next.is_some() || diff.is_cut { "The whole diff" } else { "Open as a page" };
    diff.links.push((link(plan, "change", address), label));
    diff
}

fn link(plan: &PlanRecord, route: &str, address: &str) -> String {
    format!("/plans/{}/{route}?address={}", plan.id, escape(address))
}

async fn load(app: &App, access: &PlanReader, query: &PageQuery) -> Result<Change> {
    app.store.change_at(&access.plan, &query.address).await?.ok_or_else(PageError::not_found)
}
