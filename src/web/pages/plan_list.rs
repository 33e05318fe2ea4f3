//! The whole of a list that a plan's page cuts short.

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use axum::http::Uri;
use serde::Deserialize;

use super::access::PlanReader;
use super::plan_frame::{frame, site};
use super::shell::{PageError, Result};
use crate::plan::Diagnostic;
use crate::render::html::{Pages, Site, view};
use crate::review::{Hop, Review};
use crate::web::AppState;

const ROWS: usize = 50;

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    #[default]
    Notes,
    Errors,
    Chain,
    SideEffect,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PageQuery {
    of: Kind,
    /// The cause that has the chain or the side effect.
    item: String,
    rule: String,
    page: u32,
}

#[derive(Template, Default)]
#[template(path = "plan/list.html")]
struct ListPage<'a> {
    site: Site,
    heading: &'static str,
    // One of these lists has rows.
    notes: &'a [String],
    errors: &'a [Diagnostic],
    hops: &'a [Hop],
    addresses: &'a [String],
    pages: Pages,
}

pub async fn page(
    State(app): State<AppState>,
    Extension(access): Extension<PlanReader>,
    uri: Uri,
    Query(query): Query<PageQuery>,
) -> Result {
    let review = app.store.review(&access.plan).await?;
    let list = list(&review, &query, &uri).ok_or_else(PageError::not_found)?;
    Ok(frame(&access, ListPage { site: site(&app, &access), ..list }))
}

fn list<'a>(review: &'a Review, query: &PageQuery, here: &Uri) -> Option<ListPage<'a>> {
    let cause = || review.causes.iter().find(|cause| cause.id == query.item);
    let mut list = ListPage::default();
    let mut rows = |heading, total| {
        let (rows, pages) = Pages::window(here, "page", query.page, ROWS, total);
        (list.heading, list.pages) = (heading, pages);
        rows
    };
    match query.of {
        Kind::Notes => list.notes = &review.notes[rows("Notes", review.notes.len())],
        Kind::Errors => {
            let all = &review.failure.as_ref()?.diagnostics;
            list.errors = &all[rows("The errors of the run", all.len())];
        }
        Kind::Chain => {
            let all = &cause()?.chain;
            list.hops = &all[rows("The chain, from the edit to the damage", all.len())];
        }
        Kind::SideEffect => {
            let all = &cause()?.consequences.iter().find(|it| it.rule == query.rule)?.addresses;
            list.addresses = &all[rows("The objects of a side effect", all.len())];
        }
    }
    Some(list)
}
