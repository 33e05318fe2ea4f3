//! One repository's tokens, policy and failed deliveries.

use askama::Template;
use axum::extract::State;
use axum::response::Redirect;
use axum::{Extension, Form};
use axum_extra::extract::CookieJar;
use serde::Deserialize;

use super::access::{Admin, Reader};
use super::cookies::form_seed;
use super::failed_jobs::FailedJobs;
use super::parameters::Numbered;
use super::shell::{self, PageError, Result, Tab};
use super::start::GettingStarted;
use crate::ids::TokenId;
use crate::render::html::view;
use crate::service::{Actor, random_secret};
use crate::store::{Repository, Token};
use crate::verdict::ApprovalPolicy;
use crate::web::AppState;

const MAX_TOKENS: usize = 300;

#[derive(Deserialize)]
pub struct NewToken {
    name: String,
    #[serde(default)]
    nonce: String,
}

#[derive(Template)]
#[template(path = "repository_settings.html")]
struct SettingsPage<'a> {
    repository: &'a Repository,
    is_admin: bool,
    is_operator: bool,
    has_app: bool,
    tokens: Vec<Token>,
    /// Tells a form that is sent twice from a new one.
    nonce: String,
    approval: std::result::Result<ApprovalPolicy, String>,
    policy: Option<String>,
    jobs: Option<FailedJobs>,
}

/// Shows a secret, this once.
#[derive(Template)]
#[template(path = "secret.html")]
pub struct SecretPage {
    pub heading: String,
    /// Prose.
    pub advice: String,
    pub secret: String,
    pub start: Option<GettingStarted>,
    pub back: String,
}

pub async fn page(State(app): State<AppState>, Extension(reader): Extension<Reader>) -> Result {
    let repository = &app.installations.confirm_installation(&reader.repository).await?;
    let mut content = SettingsPage {
        repository,
        is_admin: reader.is_admin(),
        is_operator: reader.viewer.actor == Actor::Operator,
        has_app: app.installations.github().await?.is_some(),
        tokens: Vec::new(),
        nonce: random_secret(),
        approval: repository
            .parsed_policy()
            .map(|policy| policy.approval)
            .map_err(|fault| fault.to_string()),
        policy: repository
            .policy
            .as_deref()
            .map(|bytes| String::from_utf8_lossy(bytes).replace("\r\n", "\n")),
        jobs: None,
    };
    if reader.is_admin() {
        content.tokens = app.store.tokens(repository.id).await?;
        content.tokens.sort_by_key(|token| token.revoked_at.is_some());
        content.jobs = Some(FailedJobs::load(&app, Some(&reader)).await?);
    }
    Ok(shell::page(&reader.viewer, Tab::Repositories, "Settings", content))
}

pub async fn create_token(
    State(app): State<AppState>,
    Extension(Admin(admin)): Extension<Admin>,
    jar: CookieJar,
    Form(form): Form<NewToken>,
) -> Result {
    let (name, seed) = (&admin.repository.name, form_seed(&app, &jar, &form.nonce));
    let content = SecretPage {
        heading: "Copy the token now".into(),
        advice: "It is not shown again. Keep it in the pipeline's secret `PLANCAUSE_TOKEN`.".into(),
        secret: app
            .administration
            .create_token(name, form.name.trim(), &admin.viewer.actor, &seed)
            .await?,
        start: Some(GettingStarted {
            server: app.links.public_url().into(),
            repository: Some(name.clone()),
            is_admin: true,
        }),
        back: admin.settings_url(),
    };
    Ok(shell::page(&admin.viewer, Tab::Repositories, "New token", content))
}

pub async fn revoke_token(
    State(app): State<AppState>,
    Extension(Admin(admin)): Extension<Admin>,
    Form(form): Form<Numbered<TokenId>>,
) -> Result<Redirect> {
    let repository_id = admin.repository.id;
    // The second request of a double click finds the token revoked, which is what it asks for.
    if !app.store.tokens(repository_id).await?.iter().any(|token| token.id == form.id) {
        return Err(PageError::not_found());
    }
    app.administration.revoke_token(repository_id, form.id, &admin.viewer.actor).await?;
    Ok(Redirect::to(&admin.settings_url()))
}
