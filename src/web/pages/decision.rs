//! Deciding from a page.

use std::convert::Infallible;

use axum::extract::{FromRequestParts, Path, Query, State};
use axum::http::Uri;
use axum::http::request::Parts;
use axum::response::Redirect;
use axum::{Extension, Form};
use axum_extra::extract::CookieJar;
use chrono::Utc;
use serde::Deserialize;

use super::access::{PlanReader, Reader};
use super::cookies::{self, CookieKind};
use super::parameters::PullPath;
use super::shell::{Result, local_path};
use crate::render::html::{Controls, Draft, ITEM, Panel, parameter};
use crate::review::prose::sentences;
use crate::service::{App, Command, DecisionTarget, Error, Request, Seen};
use crate::verdict::{Evaluation, PullRequestState};
use crate::web::AppState;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Button {
    Approve,
    Reject,
    /// Revokes an approval or withdraws a rejection.
    End,
    Waive,
    EndWaiver,
}

#[derive(Deserialize)]
pub struct Submission {
    step: Button,
    /// Ids with spaces between them, or one workspace.
    items: String,
    /// The ids of the decisions to end, with spaces between them.
    #[serde(default)]
    decisions: String,
    /// What [`Controls::seen`] was when the form was drawn, or for a waiver the commit.
    #[serde(default)]
    seen: String,
    #[serde(default)]
    reason: String,
}

#[derive(Deserialize)]
pub struct Return {
    #[serde(default)]
    back: String,
}

/// The page that is being drawn, and what the browser keeps of a form on it.
pub struct Visit {
    pub here: Uri,
    draft: Option<Draft>,
}

impl FromRequestParts<AppState> for Visit {
    type Rejection = Infallible;

    async fn from_request_parts(
        parts: &mut Parts,
        app: &AppState,
    ) -> std::result::Result<Self, Infallible> {
        let draft = cookies::draft(app, &CookieJar::from_headers(&parts.headers));
        Ok(Self { here: parts.uri.clone(), draft })
    }
}

/// The verdict, with the forms that this reader may use. They post under `base`.
pub async fn panel(
    app: &App,
    reader: &Reader,
    evaluation: &Evaluation,
    (base, Visit { here, draft }): (&str, Visit),
    scope: String,
) -> Result<Panel> {
    let pull_request = evaluation.pull.as_ref().map(|it| it.pull.number);
    let mut panel = Panel {
        verdict: evaluation.verdict.clone(),
        place: (reader.repository.name.clone(), pull_request),
        focus: parameter(&here, ITEM),
        now: Utc::now(),
        scope,
        controls: None,
    };
    // An approval of a merged pull request still opens the gate, so it can still be revoked.
    let is_merged = evaluation.pull.as_ref().is_some_and(|it| {
        it.pull.facts.state == PullRequestState::Merged && it.pull.facts.head_sha == evaluation.sha
    });
    if let Some(why) = evaluation.why_past_approving().filter(|_| !is_merged) {
        return Ok(Panel { scope: why.into(), ..panel });
    }
    let Reader { repository, viewer, role } = reader;
    let Some(rights) =
        app.decisions.rights_in_role(repository, evaluation, &viewer.actor, *role).await?
    else {
        let scope = "Deciding takes write access to the repository.".into();
        return Ok(Panel { scope, ..panel });
    };
    panel.scope = sentences([&*panel.scope, rights.limit.as_deref().unwrap_or_default()]);
    let (path, evaluation) = (format!("{base}/decisions"), evaluation.clone());
    panel.controls = Some(Controls { path, here, draft, evaluation, rights });
    Ok(panel)
}

pub async fn on_plan(
    State(app): State<AppState>,
    Extension(PlanReader { reader, plan }): Extension<PlanReader>,
    jar: CookieJar,
    Query(Return { back }): Query<Return>,
    Form(form): Form<Submission>,
) -> Result<(CookieJar, Redirect)> {
    decide(&app, &reader, DecisionTarget::Plan(plan.id), form).await?;
    Ok((CookieKind::Draft.forget(&app, jar), Redirect::to(local_path(&back))))
}

pub async fn on_pull_request(
    State(app): State<AppState>,
    Extension(reader): Extension<Reader>,
    jar: CookieJar,
    Path(PullPath { number }): Path<PullPath>,
    Query(Return { back }): Query<Return>,
    Form(form): Form<Submission>,
) -> Result<(CookieJar, Redirect)> {
    decide(&app, &reader, DecisionTarget::PullRequest(number), form).await?;
    Ok((CookieKind::Draft.forget(&app, jar), Redirect::to(local_path(&back))))
}

async fn decide(
    app: &App,
    reader: &Reader,
    target: DecisionTarget,
    form: Submission,
) -> Result<()> {
    let Submission { step, items, decisions, seen, reason } = form;
    let ids: Vec<String> = items.split(' ').map(String::from).collect();
    let (damage, rejections) = seen.split_once(' ').unwrap_or_default();
    let page = Seen::Page([damage.into(), rejections.into()]);
    let (command, seen) = match step {
        Button::Approve => (Command::Approve(ids), page),
        Button::Reject => (Command::Reject(ids), page),
        Button::End => {
            let ids = decisions.split(' ').map(str::parse).collect::<std::result::Result<_, _>>();
            (
                Command::End(ids.map_err(|_| Error::BadRequest("That names no decision.".into()))?),
                Seen::Now,
            )
        }
        Button::Waive => (Command::Waive(items), Seen::Commit(seen)),
        Button::EndWaiver => (Command::EndWaiver(items), Seen::Commit(seen)),
    };
    let request =
        Request { target, actor: &reader.viewer.actor, command: &command, reason: &reason, seen };
    Ok(app.decisions.decide(&reader.repository, request).await?)
}

pub async fn dismiss_plan(
    State(app): State<AppState>,
    Extension(PlanReader { reader, plan }): Extension<PlanReader>,
    Query(Return { back }): Query<Return>,
) -> Result<Redirect> {
    app.decisions
        .dismiss(&reader.repository, DecisionTarget::Plan(plan.id), &reader.viewer.actor)
        .await?;
    Ok(Redirect::to(local_path(&back)))
}

pub async fn dismiss_pull_request(
    State(app): State<AppState>,
    Extension(reader): Extension<Reader>,
    Path(PullPath { number }): Path<PullPath>,
    Query(Return { back }): Query<Return>,
) -> Result<Redirect> {
    app.decisions
        .dismiss(&reader.repository, DecisionTarget::PullRequest(number), &reader.viewer.actor)
        .await?;
    Ok(Redirect::to(local_path(&back)))
}
