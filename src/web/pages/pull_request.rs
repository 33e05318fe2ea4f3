//! A pull request: its causes across workspaces, its workspaces, and its pushes.

use std::cmp::Reverse;
use std::collections::HashMap;

use askama::Template;
use axum::Extension;
use axum::extract::{Path, Query, State};
use serde::Deserialize;

use super::access::Reader;
use super::decision::{self, Visit};
use super::parameters::PullPath;
use super::shell::{self, PageError, Result, Tab};
use crate::render::acquittal::Acquittal;
use crate::render::answers::{self, Answer};
use crate::render::diagram::Diagram;
use crate::render::group::Group;
use crate::render::html::{MAX_ALIKE, Pages, Panel, view};
use crate::render::paths::shown_cause;
use crate::render::report::{Part, Planned};
use crate::render::wording;
use crate::verdict::{
    Change, Comparison, Counted, Evaluation, Item, PullRequest, PullRequestState, Workspace,
};
use crate::web::AppState;

const ENTRIES: usize = 10;
const PUSHES: usize = 6;
const DIFFERENCES: usize = 6;
const LINKED_WORKSPACES: usize = 8;
const LISTED_WORKSPACES: usize = 300;

#[derive(Deserialize)]
pub struct PageQuery {
    #[serde(default)]
    page: u32,
    /// A cause or a finding, whose page is shown.
    #[serde(default)]
    item: String,
}

#[derive(Template)]
#[template(path = "pull_request.html")]
struct PullRequestPage<'a> {
    name: &'a str,
    pull: &'a PullRequest,
    sha: &'a str,
    github_url: Option<String>,
    panel: Panel,
    entries: Vec<Entry<'a>>,
    pages: Pages,
    workspaces: Vec<(&'a Workspace, Option<&'a Counted>)>,
    pushes: &'a [Comparison],
}

impl PullRequestPage<'_> {
    fn entry_ids(&self) -> Vec<&str> {
        self.entries.iter().map(|entry| entry.ids.as_str()).collect()
    }
}

/// Items that read the same in any number of workspaces.
struct Entry<'a> {
    item: &'a Item,
    /// With spaces between them.
    ids: String,
    title: String,
    label: Option<&'static str>,
    /// For a part that is no cause.
    summary: Option<&'a str>,
    answers: Vec<Answer>,
    /// Where several findings share the entry, their addresses.
    addresses: Vec<&'a str>,
    diagram: Option<Diagram>,
    change: Option<Change>,
    workspaces: usize,
    destroys_in_each: Option<String>,
    acquittal: Option<Acquittal>,
    /// The first few workspaces, each with the address of the item in its plan.
    places: Vec<(&'a str, String)>,
}

pub async fn page(
    State(app): State<AppState>,
    Extension(reader): Extension<Reader>,
    visit: Visit,
    Path(PullPath { number }): Path<PullPath>,
    Query(query): Query<PageQuery>,
) -> Result {
    let repository = &reader.repository;
    let evaluation = app.verdicts.of_pull_request(repository, number).await?;
    let evaluation = &evaluation.ok_or_else(PageError::not_found)?;
    let pull = &evaluation.pull.as_ref().ok_or_else(PageError::not_found)?.pull;
    let pushes = app.verdicts.pushes(repository, evaluation, PUSHES).await?;
    let groups = Group::all(&evaluation.verdict, &Planned::all(&evaluation.plans), pushes.first());
    let groups = Group::merge_findings(groups, MAX_ALIKE);
    let place = groups.iter().position(|group| group.ids.contains(&&*query.item));
    let page = place.map_or(query.page, |place| (place / ENTRIES) as u32);
    let (shown, pages) = Pages::window(&visit.here, "page", page, ENTRIES, groups.len());
    let base = format!("{}/pulls/{number}", reader.url());
    let content = PullRequestPage {
        name: &repository.name,
        pull,
        sha: &evaluation.sha,
        github_url: repository
            .github_id
            .map(|_| format!("{}/{}/pull/{number}", app.hosts.web, repository.name)),
        panel: decision::panel(&app, &reader, evaluation, (&base, visit), String::new()).await?,
        entries: groups[shown].iter().map(|group| entry(group, evaluation)).collect(),
        pages,
        workspaces: workspaces(evaluation),
        pushes: &pushes,
    };
    Ok(shell::page(&reader.viewer, Tab::Inbox, &format!("{}#{number}", repository.name), content))
}

fn entry<'a>(group: &Group<'a>, evaluation: &'a Evaluation) -> Entry<'a> {
    let places = evaluation.plans.iter().filter_map(|Counted { plan, reviewed }| {
        let workspace = *group.workspaces.get(plan.workspace.as_str())?;
        let url =
            match Part::all_in(&reviewed.review).find(|part| group.ids.contains(&part.id()))? {
                Part::Cause(cause) => format!("/plans/{}/causes/{}", plan.id, cause.id),
                part => format!("/plans/{0}?item={1}#item-{1}", plan.id, part.id()),
            };
        Some((workspace, url))
    });
    let cause = group.cause().map(|cause| shown_cause(cause, group.directory));
    let cause = cause.as_deref();
    let addresses = group.findings.iter().filter(|_| group.findings.len() > 1);
    let fix = group.findings.first().map(|it| Answer { label: "Fix", text: it.fix.clone() });
    Entry {
        item: group.item,
        ids: group.ids.join(" "),
        title: group.title(),
        label: cause.map(|cause| cause.kind.label()),
        summary: group.part.filter(|_| cause.is_none()).map(Part::summary),
        answers: cause.map_or_else(|| Vec::from_iter(fix), answers::all),
        addresses: addresses.map(|it| &*it.address).collect(),
        diagram: cause.and_then(Diagram::of),
        change: group.change,
        workspaces: group.workspaces.len(),
        destroys_in_each: group.destroys_in_each(),
        acquittal: group.part.and_then(Part::acquittal),
        places: places.take(LINKED_WORKSPACES).collect(),
    }
}

/// Worst first, each with its riskiest plan.
fn workspaces(evaluation: &Evaluation) -> Vec<(&Workspace, Option<&Counted>)> {
    let mut plans: Vec<&Counted> = evaluation.plans.iter().collect();
    plans.sort_by_key(|it| it.plan.risk);
    let plans: HashMap<_, _> = plans.into_iter().map(|it| (&it.plan.workspace, it)).collect();
    let mut workspaces: Vec<&Workspace> = evaluation.verdict.workspaces.iter().collect();
    workspaces.sort_by_key(|workspace| Reverse((workspace.state, workspace.risk)));
    workspaces
        .into_iter()
        .take(LISTED_WORKSPACES)
        .map(|one| (one, plans.get(&one.name).copied()))
        .collect()
}

fn state_label(state: &PullRequestState) -> &'static str {
    match state {
        PullRequestState::Open => "Open",
        PullRequestState::Closed => "Closed",
        PullRequestState::Merged => "Merged",
    }
}
