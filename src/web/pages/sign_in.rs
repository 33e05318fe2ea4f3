//! Signing in and out.

use std::time::Duration;

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use axum::http::Method;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use serde::Deserialize;

use super::cookies::{self, CookieKind, RESUME_WITHIN};
use super::shell::{PageError, Result, bare_page, local_path};
use crate::github::Attempt;
use crate::render::html::view;
use crate::service::{App, Error, NewSession, digest, random_secret, repositories_in_words};
use crate::web::AppState;

pub const CALLBACK: &str = "/sign-in/github/callback";
const TIME_AT_GITHUB: Duration = Duration::from_mins(15);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Parameters {
    next: String,
    token: String,
    nonce: String,
    pub code: String,
    pub state: String,
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    has_github: bool,
    is_demo: bool,
    has_draft: bool,
    next: &'a str,
}

#[derive(Template)]
#[template(path = "invitation.html")]
struct Invitation<'a> {
    name: &'a str,
    /// Prose.
    reach: String,
    token: &'a str,
    /// Tells a form that is sent twice from a second use of the link.
    nonce: String,
}

#[derive(Template)]
#[template(path = "single_sign_on.html")]
struct SingleSignOnPage<'a> {
    github: &'a str,
}

/// The browser keeps the page that was asked for, since a sign-in link cannot know it.
pub async fn page(
    State(app): State<AppState>,
    jar: CookieJar,
    Query(Parameters { next, .. }): Query<Parameters>,
) -> Result<(CookieJar, Html<String>)> {
    let next = Some(next).filter(|next| !next.is_empty());
    let next = next.or_else(|| CookieKind::Return.read(&app, &jar)).unwrap_or_default();
    let content = SignInPage {
        has_github: app.installations.github().await?.is_some_and(|github| github.signs_in()),
        is_demo: app.settings.is_demo,
        has_draft: cookies::draft(&app, &jar).is_some(),
        next: local_path(&next),
    };
    Ok((
        CookieKind::Return.keep(&app, jar, content.next.into(), RESUME_WITHIN),
        bare_page("Sign in", content),
    ))
}

pub async fn single_sign_on(State(app): State<AppState>) -> Html<String> {
    bare_page("Single sign-on", SingleSignOnPage { github: &app.hosts.web })
}

/// A reviewer's link travels through chat and mail, whose previews must not use it up.
pub async fn open_link(
    State(app): State<AppState>,
    method: Method,
    jar: CookieJar,
    Query(Parameters { token, .. }): Query<Parameters>,
) -> Result<Response> {
    Ok(match app.invitations.invited_by(&token).await? {
        Some(reviewer) => {
            let (name, reach) = (&reviewer.name, repositories_in_words(&reviewer));
            let content = Invitation { name, reach, token: &token, nonce: random_secret() };
            bare_page("Sign in", content).into_response()
        }
        None if method == Method::HEAD => ().into_response(),
        None => enter(&app, jar, app.sessions.sign_in_by_link(&token, "").await?, None)
            .await?
            .into_response(),
    })
}

pub async fn accept_invitation(
    State(app): State<AppState>,
    jar: CookieJar,
    Form(form): Form<Parameters>,
) -> Result<(CookieJar, Redirect)> {
    enter(&app, jar, app.sessions.sign_in_by_link(&form.token, &form.nonce).await?, None).await
}

pub async fn leave_for_github(
    State(app): State<AppState>,
    jar: CookieJar,
    Query(query): Query<Parameters>,
) -> Result<(CookieJar, Redirect)> {
    let (state, verifier) = (random_secret(), random_secret());
    let attempt = Attempt { callback_url: &callback_url(&app), state: &state, verifier: &verifier };
    let url = app.installations.github().await?.and_then(|github| github.authorize_url(&attempt));
    let kept = [state, verifier, local_path(&query.next).into()].join(".");
    Ok((
        CookieKind::SignIn.keep(&app, jar, kept, TIME_AT_GITHUB),
        Redirect::to(&url.ok_or_else(PageError::not_found)?),
    ))
}

pub async fn return_from_github(
    State(app): State<AppState>,
    jar: CookieJar,
    Query(query): Query<Parameters>,
) -> Result<(CookieJar, Redirect)> {
    let kept = CookieKind::SignIn.read(&app, &jar).unwrap_or_default();
    let (state, verifier, next) = match kept.splitn(3, '.').collect::<Vec<_>>()[..] {
        [state, verifier, next]
            if digest(state) == digest(&query.state) && !query.code.is_empty() =>
        {
            (state, verifier, next)
        }
        _ => {
            return Err(Error::Forbidden(
                "The sign-in was cancelled, took too long, or began in another browser.".into(),
            )
            .into());
        }
    };
    let attempt = Attempt { callback_url: &callback_url(&app), state, verifier };
    let session = app.sessions.sign_in_by_github(&attempt, &query.code).await?;
    enter(&app, CookieKind::SignIn.forget(&app, jar), session, Some(next)).await
}

pub async fn sign_out(
    State(app): State<AppState>,
    jar: CookieJar,
) -> Result<(CookieJar, Redirect)> {
    end_session(&app, &jar).await?;
    let jar = CookieKind::Draft.forget(&app, jar);
    Ok((CookieKind::Session.forget(&app, jar), Redirect::to("/sign-in")))
}

pub fn callback_url(app: &App) -> String {
    format!("{}{CALLBACK}", app.links.public_url())
}

/// Without `next`, it goes on to the page that the sign-in page was shown for.
async fn enter(
    app: &App,
    jar: CookieJar,
    session: NewSession,
    next: Option<&str>,
) -> Result<(CookieJar, Redirect)> {
    let asked_for = CookieKind::Return.read(app, &jar).unwrap_or_default();
    // The second request of a double click may already carry the session that it gets again.
    if CookieKind::Session.read(app, &jar).as_ref() != Some(&session.secret) {
        end_session(app, &jar).await?;
    }
    Ok((
        CookieKind::Session.keep(
            app,
            CookieKind::Return.forget(app, jar),
            session.secret,
            session.life,
        ),
        Redirect::to(local_path(next.unwrap_or(&asked_for))),
    ))
}

async fn end_session(app: &App, jar: &CookieJar) -> Result<()> {
    if let Some(secret) = CookieKind::Session.read(app, jar) {
        app.sessions.sign_out(&secret).await?;
    }
    Ok(())
}
