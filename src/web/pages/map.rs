//! A repository's workspaces, which of them uses which, and how far a pull request reaches.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use askama::Template;
use axum::extract::{Query, State};
use axum::http::Uri;
use axum::response::Redirect;
use axum::{Extension, Form};
use serde::Deserialize;

use super::access::{Admin, Reader};
use super::parameters::Named;
use super::shell::{self, PageError, Result, Tab};
use crate::ids::PullNumber;
use crate::render::diagram::{Diagram, Map, MapEntry, Mark};
use crate::render::html::{Pages, view};
use crate::store::{Dependencies, KnownState};
use crate::verdict::Evaluation;
use crate::web::AppState;

const ROWS: usize = 50;
const NAMED: usize = 8;

#[derive(Deserialize)]
pub struct PageQuery {
    pr: Option<PullNumber>,
    /// Draws this workspace and its neighbours.
    workspace: Option<String>,
    #[serde(default)]
    page: u32,
}

#[derive(Template)]
#[template(path = "map.html")]
struct MapPage<'a> {
    name: &'a str,
    is_admin: bool,
    pull_request: Option<PullNumber>,
    focus: Option<&'a str>,
    diagram: Option<Diagram>,
    /// Workspaces with ties for which the drawing has no room.
    undrawn: usize,
    rows: Vec<Row<'a>>,
    pages: Pages,
}

struct Row<'a> {
    place: &'a MapEntry,
    known: Option<&'a KnownState>,
    uses: Vec<&'a MapEntry>,
    used_by: Vec<&'a MapEntry>,
    /// How many of each to name. The row of the workspace in focus names all.
    named: usize,
}

pub async fn page(
    State(app): State<AppState>,
    Extension(reader): Extension<Reader>,
    uri: Uri,
    Query(query): Query<PageQuery>,
) -> Result {
    let repository = &reader.repository;
    let dependencies = app.store.dependencies(repository).await?;
    let mut map = as_seen_by(&reader, &dependencies);
    if let Some(number) = query.pr {
        let evaluation = app.verdicts.of_pull_request(repository, number).await?;
        mark_reach(&mut map, &evaluation.ok_or_else(PageError::not_found)?);
    }
    let focus = query.workspace.as_deref().and_then(|name| map.find(name));
    let (diagram, undrawn) = map.draw(focus);

    let own = dependencies.states.iter().filter(|state| state.repository_id == repository.id);
    let known: HashMap<&str, &KnownState> = own.map(|state| (&*state.workspace, state)).collect();
    let mut listed = Vec::from_iter(map.own());
    listed.sort_by_key(|&it| (Some(it) != focus, Reverse(map[it].weight()), &map[it].workspace));
    let (shown, pages) = Pages::window(&uri, "page", query.page, ROWS, listed.len());
    let row = |&it: &usize| Row {
        place: &map[it],
        known: known.get(&*map[it].workspace).copied(),
        uses: map.suppliers(it).map(|other| &map[other]).collect(),
        used_by: map.users(it).map(|other| &map[other]).collect(),
        named: if Some(it) == focus { usize::MAX } else { NAMED },
    };
    let content = MapPage {
        name: &repository.name,
        is_admin: reader.is_admin(),
        pull_request: query.pr,
        focus: focus.map(|it| &*map[it].workspace),
        diagram,
        undrawn,
        rows: listed[shown].iter().map(row).collect(),
        pages,
    };
    Ok(shell::page(&reader.viewer, Tab::Repositories, "Workspaces", content))
}

/// The workspaces that the viewer may not see become one place for those that use this
/// repository's, and one for those that are used.
fn as_seen_by(reader: &Reader, Dependencies { states, ties }: &Dependencies) -> Map {
    let (mut map, mut places) = (Map::default(), BTreeMap::new());
    for state in states.iter().filter(|it| reader.viewer.role_in(it.repository_id).is_some()) {
        let other = (state.repository_id != reader.repository.id).then_some(&*state.repository);
        places.insert(state.id, map.place(other, &state.workspace));
    }
    for (user, supplier) in ties {
        let user = places.get(user).copied().unwrap_or_else(|| map.hidden(true, *user));
        let supplier =
            places.get(supplier).copied().unwrap_or_else(|| map.hidden(false, *supplier));
        map.tie(user, supplier);
    }
    map
}

/// A plan can show a tie that the index has not seen yet.
fn mark_reach(map: &mut Map, evaluation: &Evaluation) {
    for counted in &evaluation.plans {
        let (review, source) = (&counted.reviewed.review, map.place(None, &counted.plan.workspace));
        map.mark(source, Mark::Planned(review.risk));
        for finding in &review.findings {
            for user in &finding.users {
                let place = map.place(user.repository.as_deref(), &user.workspace);
                map.tie(place, source);
                map.mark(place, Mark::Reached(user.risk));
            }
        }
        for target in review.moved.iter().filter_map(|moved| moved.workspace.as_deref()) {
            let place = map.place(None, target);
            map.mark(place, Mark::TakesOver);
        }
    }
}

pub async fn forget(
    State(app): State<AppState>,
    Extension(Admin(admin)): Extension<Admin>,
    Form(Named { name }): Form<Named>,
) -> Result<Redirect> {
    match app.administration.forget_workspace(admin.repository.id, &name, &admin.viewer.actor).await
    {
        // The second request of a double click finds it gone, which is what it asks for.
        Ok(()) | Err(crate::service::Error::NotFound(_)) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(Redirect::to(&format!("{}/workspaces", admin.url())))
}
