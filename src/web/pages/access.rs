//! The kinds of access that guards ask for. What somebody may not see is, to them, not there.

use axum::extract::{FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::Response;
use axum_extra::extract::CookieJar;
use serde::Deserialize;

use super::cookies::CookieKind;
use super::shell::{PageError, Result};
use crate::ids::PlanId;
use crate::service::{Actor, Error, Freshness, Viewer};
use crate::store::{Repository, Role, VisibleRepos};
use crate::verdict::PlanRecord;
use crate::web::AppState;

/// Runs only once access is granted, and leaves it for the handler as an `Extension`.
pub async fn guard<Access: Clone + Send + Sync + 'static>(
    access: Access,
    mut request: Request,
    next: Next,
) -> Response {
    request.extensions_mut().insert(access);
    next.run(request).await
}

/// May see the repository in the path.
#[derive(Clone)]
pub struct Reader {
    pub viewer: Viewer,
    pub repository: Repository,
    pub role: Role,
}

/// May see the plan in the path.
#[derive(Clone)]
pub struct PlanReader {
    pub reader: Reader,
    pub plan: PlanRecord,
}

/// GitHub has just confirmed it, since a token would outlast the role that made it.
#[derive(Clone)]
pub struct Admin(pub Reader);

#[derive(Clone)]
pub struct Operator(pub Viewer);

impl Reader {
    fn new(viewer: Viewer, repository: Repository) -> Result<Self> {
        let role =
            viewer.role_in(repository.id).ok_or_else(|| PageError::not_found_for(&viewer))?;
        Ok(Self { viewer, repository, role })
    }

    async fn of_path(parts: &mut Parts, app: &AppState, freshness: Freshness) -> Result<Self> {
        #[derive(Deserialize)]
        struct Name {
            owner: String,
            name: String,
        }
        let viewer = viewer(parts, app, freshness).await?;
        let Path(Name { owner, name }) =
            Path::from_request_parts(parts, app).await.map_err(|_| PageError::not_found())?;
        let repository = app.store.repository_named(&format!("{owner}/{name}")).await?;
        let repository = repository.ok_or_else(|| PageError::not_found_for(&viewer))?;
        Self::new(viewer, repository)
    }

    pub fn is_admin(&self) -> bool {
        self.role == Role::Admin
    }

    pub fn visible_repos(&self) -> VisibleRepos {
        VisibleRepos::Only(vec![self.repository.id])
    }

    /// The path of the repository's page.
    pub fn url(&self) -> String {
        format!("/repos/{}", self.repository.name)
    }

    pub fn settings_url(&self) -> String {
        self.url() + "/settings"
    }
}

async fn viewer(parts: &Parts, app: &AppState, freshness: Freshness) -> Result<Viewer> {
    // Postgres takes no NUL, and nothing stored has one.
    if parts.uri.to_string().contains("%00") {
        return Err(Error::BadRequest("An address cannot hold a NUL character.".into()).into());
    }
    let viewer = match CookieKind::Session.read(app, &CookieJar::from_headers(&parts.headers)) {
        Some(secret) => app.sessions.viewer(&secret, freshness).await?,
        None => None,
    };
    viewer.ok_or(PageError::SignIn)
}

impl FromRequestParts<AppState> for Viewer {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self> {
        viewer(parts, app, Freshness::Recent).await
    }
}

impl FromRequestParts<AppState> for Reader {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self> {
        Self::of_path(parts, app, Freshness::Recent).await
    }
}

impl FromRequestParts<AppState> for PlanReader {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self> {
        #[derive(Deserialize)]
        struct Id {
            id: PlanId,
        }
        let viewer = Viewer::from_request_parts(parts, app).await?;
        let Path(Id { id }) =
            Path::from_request_parts(parts, app).await.map_err(|_| PageError::not_found())?;
        let plan = app.store.plan(id).await?.ok_or_else(|| PageError::not_found_for(&viewer))?;
        let reader = Reader::new(viewer, app.store.repository(plan.repository_id).await?)?;
        Ok(Self { reader, plan })
    }
}

impl FromRequestParts<AppState> for Admin {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self> {
        let reader = Reader::of_path(parts, app, Freshness::Current).await?;
        let refusal = || {
            Error::Forbidden(
                "That takes admin access to the repository. Ask one of its admins to do it.".into(),
            )
        };
        Ok(Self(Some(reader).filter(Reader::is_admin).ok_or_else(refusal)?))
    }
}

impl FromRequestParts<AppState> for Operator {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self> {
        let viewer = Viewer::from_request_parts(parts, app).await?;
        let refusal =
            || Error::Forbidden("Only this server's operator may do that. Ask them to.".into());
        Ok(Self(Some(viewer).filter(|viewer| viewer.actor == Actor::Operator).ok_or_else(refusal)?))
    }
}
