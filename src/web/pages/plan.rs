//! A stored plan's page, and one of its causes in full.

use axum::Extension;
use axum::extract::{Path, Query, State};
use serde::Deserialize;
use tokio::task::spawn_blocking;

use super::access::PlanReader;
use super::decision::Visit;
use super::plan_frame::{frame, site};
use super::shell::{PageError, Result};
use super::{change, decision};
use crate::render::alike::alike_findings;
use crate::render::html::{
    Card, CausePage, FindingCard, Index, MAX_ALIKE, Outline, Pages, PlanPage, Site, view,
};
use crate::review::prose::code;
use crate::review::{CauseKind, Finding};
use crate::service::App;
use crate::verdict::{Evaluation, PlanRecord};
use crate::web::AppState;

const CARDS: usize = 10;
const INDEXED: usize = 100;
const FINDINGS: usize = 20;
const HOPS: usize = 12;
const MEMBERS_ON_A_CARD: usize = 6;
const MEMBERS_ON_A_PAGE: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PageQuery {
    /// A cause or a finding, whose page is shown.
    item: String,
    kind: Option<CauseKind>,
    /// Gives each finding a card of its own, so that it can be decided alone.
    apart: bool,
    index: Option<u32>,
    causes: u32,
    findings: u32,
    page: u32,
    number: usize,
}

#[derive(Deserialize)]
pub struct Item {
    item: String,
}

pub async fn page(
    State(app): State<AppState>,
    Extension(access): Extension<PlanReader>,
    visit: Visit,
    Query(query): Query<PageQuery>,
) -> Result {
    let (review, uri) = (app.store.review(&access.plan).await?, &visit.here);
    let listed: Vec<usize> = (0..review.causes.len())
        .filter(|&place| query.kind.is_none_or(|kind| review.causes[place].kind == kind))
        .collect();
    let evaluation = app.verdicts.of_plan(&access.reader.repository, &access.plan).await?;
    let limit = if query.apart { 1 } else { MAX_ALIKE };
    let separate = alike_findings(&review, Some(&evaluation.verdict), limit);
    let has_item = |alike: &Vec<&Finding>| alike.iter().any(|it| it.id == query.item);
    let page_of = |place: Option<usize>, size| place.map(|place| (place / size) as u32);
    let cause_page =
        page_of(listed.iter().position(|&it| review.causes[it].id == query.item), CARDS);
    let finding_page = page_of(separate.iter().position(has_item), FINDINGS);

    let (causes, cause_pages) =
        Pages::window(uri, "causes", cause_page.unwrap_or(query.causes), CARDS, listed.len());
    let index_page = query.index.unwrap_or((causes.start / INDEXED) as u32);
    let (indexed, pages) = Pages::window(uri, "index", index_page, INDEXED, listed.len());
    let lines = Index::of(listed[indexed].iter().map(|&place| &review.causes[place]));
    let index = Index { pages: pages.at("causes"), kind: query.kind, ..lines };
    let (findings, finding_pages) = Pages::window(
        uri,
        "findings",
        finding_page.unwrap_or(query.findings),
        FINDINGS,
        separate.len(),
    );
    let findings = separate[findings].iter().map(|alike| FindingCard::of(alike)).collect();
    let drawing = spawn_blocking(move || {
        let card = |&place: &usize| Card::of(&review.causes[place], 0..MEMBERS_ON_A_CARD, HOPS);
        (Outline::of(&review), listed[causes].iter().map(card).collect::<Vec<_>>())
    });
    let changes = change::others(&app, &access.plan, uri, query.page).await?;
    let (outline, cards) = drawing.await?;
    let content = PlanPage {
        site: site_with(&app, &access, &evaluation, visit, &cards).await?,
        outline,
        index,
        cards,
        cause_pages: cause_pages.at("cards"),
        findings,
        finding_pages: finding_pages.at("findings"),
        changes,
    };
    Ok(frame(&access, content))
}

pub async fn cause(
    State(app): State<AppState>,
    Extension(access): Extension<PlanReader>,
    visit: Visit,
    Path(Item { item }): Path<Item>,
    Query(query): Query<PageQuery>,
) -> Result {
    let review = app.store.review(&access.plan).await?;
    let place =
        review.causes.iter().position(|cause| cause.id == item).ok_or_else(PageError::not_found)?;
    let (members, pages) = Pages::window(
        &visit.here,
        "page",
        query.page,
        MEMBERS_ON_A_PAGE,
        review.causes[place].impacts.len(),
    );
    let card = spawn_blocking(move || Card::of(&review.causes[place], members, HOPS)).await?;
    let evaluation = app.verdicts.of_plan(&access.reader.repository, &access.plan).await?;
    let site = site_with(&app, &access, &evaluation, visit, std::slice::from_ref(&card)).await?;
    Ok(frame(&access, CausePage { site, card, pages }))
}

/// The code of a remedy or of a finding's fix, as plain text.
pub async fn fix(
    State(app): State<AppState>,
    Extension(access): Extension<PlanReader>,
    Path(Item { item }): Path<Item>,
    Query(query): Query<PageQuery>,
) -> Result<String> {
    let review = app.store.review(&access.plan).await?;
    let remedies = review.causes.iter().filter(|cause| cause.id == item).flat_map(|cause| {
        let consequences = cause.consequences.iter().map(|consequence| &consequence.code);
        cause.remedies.iter().map(|remedy| &remedy.code).chain(consequences)
    });
    let fixes =
        review.findings.iter().filter(|finding| finding.id == item).map(|finding| &finding.code);
    let code = remedies.chain(fixes).nth(query.number);
    code.and_then(|code| code.as_deref()).map(view::lines).ok_or_else(PageError::not_found)
}

/// What a decision on the plan's page would hold for.
fn scope(plan: &PlanRecord, evaluation: &Evaluation) -> String {
    let workspace = code(&plan.workspace);
    match (&evaluation.pull, plan.passed_at) {
        (Some(it), _) => {
            format!("A decision here holds for {workspace} in pull request {}.", it.pull.number)
        }
        (None, Some(at)) => {
            format!("The gate opened for this plan {}.", view::ago(at, chrono::Utc::now()))
        }
        (None, None) => format!(
            "An approval here holds for {workspace} at this commit, and a rejection for later ones too."
        ),
    }
}

/// With the verdict, and the diff of each card's first member, if an attribute forces its replacement.
async fn site_with(
    app: &App,
    access: &PlanReader,
    evaluation: &Evaluation,
    visit: Visit,
    cards: &[Card],
) -> Result<Site> {
    let mut site = site(app, access);
    let PlanReader { reader, plan } = access;
    let scope = scope(plan, evaluation);
    site.panel = Some(decision::panel(app, reader, evaluation, (&site.url, visit), scope).await?);
    let firsts = cards.iter().filter_map(|card| card.cause.impacts.first());
    for impact in firsts.filter(|impact| !impact.forced_by.is_empty()) {
        site.diffs.extend(
            change::preview(app, &access.plan, &impact.address)
                .await?
                .map(|diff| (impact.address.clone(), diff)),
        );
    }
    Ok(site)
}
