//! The pages that list things across repositories.

use std::collections::HashSet;

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use axum::http::Uri;

use super::filter::Filter;
use super::shell::{Result, Tab, page};
use super::start::GettingStarted;
use crate::github::escape;
use crate::ids::PlanId;
use crate::render::html::Pages;
use crate::render::html::view::{self, Options};
use crate::render::{fit, wording};
use crate::review::Status;
use crate::service::{Actor, App, Viewer};
use crate::store::{
    Criteria, InboxEntry, ListedPlan, ListedRepository, Role, Stretch, VisibleRepos,
};
use crate::web::AppState;

const ROWS: usize = 50;
const LONGEST_GIST: usize = 200;
pub const REPOSITORY_OPTIONS: usize = 1000;
const WORKSPACE_OPTIONS: usize = 500;

#[derive(Template)]
#[template(path = "inbox.html")]
struct InboxPage<'a> {
    viewer: &'a Viewer,
    here: &'a Uri,
    filter: Filter,
    repositories: Options,
    workspaces: Vec<String>,
    entries: Vec<InboxEntry>,
    lags: bool,
    pages: Pages,
    start: Option<GettingStarted>,
}

impl InboxPage<'_> {
    /// Where to post to dismiss the entry, if the viewer may.
    fn dismissal(&self, entry: &InboxEntry) -> Option<String> {
        let may =
            entry.is_dismissible && self.viewer.role_in(entry.repository_id) >= Some(Role::Write);
        may.then(|| format!("{}/dismiss?back={}", self.url(entry), escape(&self.here.to_string())))
    }

    fn url(&self, entry: &InboxEntry) -> String {
        match (entry.pull_request, entry.plan_id) {
            (Some(number), _) => format!("/repos/{}/pulls/{number}", entry.repository),
            (None, Some(id)) => format!("/plans/{id}"),
            (None, None) => format!("/repos/{}", entry.repository),
        }
    }
}

pub async fn inbox(
    State(app): State<AppState>,
    Extension(viewer): Extension<Viewer>,
    uri: Uri,
    Query(filter): Query<Filter>,
) -> Result {
    let lags = app.inbox.catch_up().await?;
    let visible = filter.visible_repos(&app, &viewer).await?;
    let criteria = filter.criteria(&app, &visible).await?;
    let rows = |offset, limit| app.store.inbox(&visible, &criteria, offset, limit);
    let (entries, pages) = Pages::fetch(&uri, filter.page, ROWS, rows).await?;
    let start = if entries.is_empty() {
        start(&app, &viewer, &viewer.visible_repos()).await?
    } else {
        None
    };
    let workspaces = app.store.find_workspaces(&visible, "", WORKSPACE_OPTIONS).await?;
    let repositories = repository_options(&app, &viewer).await?;
    Ok(page(
        &viewer,
        Tab::Inbox,
        "Inbox",
        InboxPage {
            viewer: &viewer,
            here: &uri,
            filter,
            repositories,
            workspaces,
            entries,
            lags,
            pages,
            start,
        },
    ))
}

#[derive(Template)]
#[template(path = "plans.html")]
struct PlansPage {
    filter: Filter,
    repositories: Options,
    workspaces: Vec<String>,
    plans: Vec<ListedPlan>,
    unreviewed: HashSet<PlanId>,
    pages: Pages,
    start: Option<GettingStarted>,
}

pub async fn plans(
    State(app): State<AppState>,
    Extension(viewer): Extension<Viewer>,
    uri: Uri,
    Query(filter): Query<Filter>,
) -> Result {
    let visible = filter.visible_repos(&app, &viewer).await?;
    let criteria = filter.criteria(&app, &visible).await?;
    let rows = |offset, limit| {
        app.store.recent_plans(
            &visible,
            &criteria,
            Stretch { newest: filter.newest, offset, limit },
        )
    };
    let (plans, pages) = Pages::fetch(&uri, filter.page, ROWS, rows).await?;
    let content = PlansPage {
        repositories: repository_options(&app, &viewer).await?,
        workspaces: app.store.find_workspaces(&visible, "", WORKSPACE_OPTIONS).await?,
        pages: pages.starting_at(plans.first().map(|listed| listed.id)),
        start: match plans.is_empty() {
            true => start(&app, &viewer, &viewer.visible_repos()).await?,
            false => None,
        },
        unreviewed: unreviewed(&app, &plans).await?,
        filter,
        plans,
    };
    Ok(page(&viewer, Tab::Plans, "Plans", content))
}

/// Those past the budget of work. A row does not tell them from failed runs, but their reviews do.
async fn unreviewed(app: &App, plans: &[ListedPlan]) -> Result<HashSet<PlanId>> {
    let mut keys = Vec::new();
    for listed in plans.iter().filter(|it| it.status == Status::Failed && it.gist.is_none()) {
        keys.extend(app.store.plan(listed.id).await?.map(|plan| (plan.id, plan.revision)));
    }
    let reviews = app.store.reviews(&keys).await?.into_iter();
    Ok(reviews.filter(|(_, it)| it.review.refusal().is_some()).map(|(id, _)| id).collect())
}

impl PlansPage {
    fn has_run_failed(&self, listed: &ListedPlan) -> bool {
        listed.status == Status::Failed && !self.unreviewed.contains(&listed.id)
    }

    fn gist(&self, listed: &ListedPlan) -> String {
        match &listed.gist {
            _ if self.has_run_failed(listed) => wording::RUN_FAILED.into(),
            _ if listed.status == Status::Failed => wording::NOT_REVIEWED.into(),
            Some(title) => fit::clip(title, LONGEST_GIST),
            None => "Nothing is destroyed".into(),
        }
    }
}

#[derive(Template)]
#[template(path = "repositories.html")]
struct RepositoriesPage {
    repositories: Vec<ListedRepository>,
    pages: Pages,
    start: Option<GettingStarted>,
}

pub async fn repositories(
    State(app): State<AppState>,
    Extension(viewer): Extension<Viewer>,
    uri: Uri,
    Query(filter): Query<Filter>,
) -> Result {
    let visible = viewer.visible_repos();
    let rows = |offset, limit| app.store.list_repositories(&visible, offset, limit);
    let (repositories, pages) = Pages::fetch(&uri, filter.page, ROWS, rows).await?;
    let start = if repositories.is_empty() { start(&app, &viewer, &visible).await? } else { None };
    Ok(page(
        &viewer,
        Tab::Repositories,
        "Repositories",
        RepositoriesPage { repositories, pages, start },
    ))
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    search: &'a str,
    found: Vec<(String, String)>,
    has_more: bool,
}

pub async fn search(
    State(app): State<AppState>,
    Extension(viewer): Extension<Viewer>,
    Query(filter): Query<Filter>,
) -> Result {
    app.inbox.catch_up().await?;
    let (search, mut found) = (filter.q.trim(), Vec::new());
    if !search.is_empty() {
        found = app.store.find_resources(&viewer.visible_repos(), search, 2 * ROWS).await?;
    }
    let content = SearchPage { search, has_more: found.len() == 2 * ROWS, found };
    Ok(page(&viewer, Tab::Repositories, "Find a resource", content))
}

pub async fn repository_options(app: &App, viewer: &Viewer) -> Result<Options> {
    let names = app.store.repository_names(&viewer.visible_repos(), REPOSITORY_OPTIONS).await?;
    Ok(names.into_iter().map(|name| (name.clone(), name)).collect())
}

/// How to begin, for as long as these repositories have no plan.
pub async fn start(
    app: &App,
    viewer: &Viewer,
    visible: &VisibleRepos,
) -> Result<Option<GettingStarted>> {
    if !app.store.recent_plans(visible, &Criteria::default(), Stretch::first(1)).await?.is_empty() {
        return Ok(None);
    }
    let repository = app.store.repository_names(visible, 1).await?.pop();
    let is_admin = match &repository {
        Some(name) => (app.store.repository_named(name).await?)
            .is_some_and(|found| viewer.role_in(found.id) == Some(Role::Admin)),
        None => viewer.actor == Actor::Operator,
    };
    Ok(Some(GettingStarted { server: app.links.public_url().into(), repository, is_admin }))
}
