//! Sessions: from a one-time link or from GitHub, and what their holders may see.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use secrecy::{ExposeSecret, SecretString};

use super::form_seed::{FormSeed, REPEAT_WINDOW};
use crate::github::{Attempt, GitHub, Permission, Reachable};
use crate::ids::RepositoryId;
use crate::service::decisions::Actor;
use crate::service::error::{Error, Result};
use crate::service::installations::Installations;
use crate::service::settings::Settings;
use crate::service::vault::{Vault, digest, random_secret};
use crate::store::{Author, Role, Roles, Session, SessionKind, Store, VisibleRepos};

/// As long as GitHub's user tokens last.
const SESSION: Duration = Duration::from_hours(8);
const REVIEWER_SESSION: Duration = Duration::from_hours(30 * 24);
const RECHECK: Duration = Duration::from_mins(2);

/// How old the roles of a GitHub user may be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// Enough for reading.
    Recent,
    /// Asked of GitHub now, before a change.
    Current,
}

/// Somebody who is signed in.
#[derive(Debug, Clone)]
pub struct Viewer {
    pub name: String,
    pub actor: Actor,
    /// GitHub has said that it hides an organisation from them until they use its single sign-on.
    pub needs_single_sign_on: bool,
    everywhere: Option<Role>,
    roles: HashMap<RepositoryId, Role>,
}

impl Viewer {
    pub fn role_in(&self, repository_id: RepositoryId) -> Option<Role> {
        self.everywhere.max(self.roles.get(&repository_id).copied())
    }

    pub fn is_on_github(&self) -> bool {
        matches!(self.actor, Actor::GitHub { .. })
    }

    pub fn sees_nothing(&self) -> bool {
        self.everywhere.is_none() && self.roles.is_empty()
    }

    pub fn visible_repos(&self) -> VisibleRepos {
        match self.everywhere {
            Some(_) => VisibleRepos::Everything,
            None => VisibleRepos::Only(self.roles.keys().copied().collect()),
        }
    }
}

pub struct NewSession {
    pub secret: String,
    pub life: Duration,
}

#[derive(Clone)]
pub struct Sessions {
    pub(in crate::service) store: Store,
    pub(in crate::service) settings: Arc<Settings>,
    pub(in crate::service) installations: Installations,
}

impl Sessions {
    /// `nonce` is that of the invitation's form. Sending that form again gives the same session.
    pub async fn sign_in_by_link(&self, token: &str, nonce: &str) -> Result<NewSession> {
        let secret = FormSeed::new(token, nonce).secret(&["session"]);
        let life_of = |kind| if kind == SessionKind::Reviewer { REVIEWER_SESSION } else { SESSION };
        if let Some(link) = self.store.link(&digest(token)).await? {
            let session = match link.reviewer {
                Some(name) => Session::new(SessionKind::Reviewer, name),
                None => Session::new(SessionKind::Operator, Author::OPERATOR.name.into()),
            };
            let life = life_of(session.kind);
            self.store.use_link(&digest(token), &digest(&secret), &session, life).await?;
        }
        match self.store.session(&digest(&secret)).await? {
            Some(session) if session.seconds_since_check < REPEAT_WINDOW.as_secs_f64() => {
                Ok(NewSession { secret, life: life_of(session.kind) })
            }
            _ => Err(Error::Forbidden(
                "This link has been used, has expired, or a newer one has replaced it. Ask \
                 whoever gave it to you for another."
                    .into(),
            )),
        }
    }

    pub async fn sign_in_by_github(&self, attempt: &Attempt<'_>, code: &str) -> Result<NewSession> {
        let github = self.installations.require_github().await?;
        let token = github.redeem(attempt, code, self.settings.github_timeout()).await?;
        let token = token
            .ok_or_else(|| Error::Forbidden("GitHub refused the sign-in. Try again.".into()))?;
        let (user, secret) = (github.user(&token).await?, random_secret());
        let session = Session {
            github_user_id: Some(user.id),
            sealed_token: Some(Vault::new(&secret).seal(token.expose_secret().as_bytes())?),
            roles: roles_on_github(&github, &token).await?,
            ..Session::new(SessionKind::GitHub, user.login)
        };
        self.store.insert_session(&digest(&secret), &session, SESSION).await?;
        Ok(NewSession { secret, life: SESSION })
    }

    /// Who holds this session, or `None` once it has ended. It fails while GitHub cannot confirm
    /// old roles.
    pub async fn viewer(&self, secret: &str, freshness: Freshness) -> Result<Option<Viewer>> {
        let Some(session) = self.store.session(&digest(secret)).await? else { return Ok(None) };
        let name = session.name.clone();
        let viewer = |actor, everywhere, roles| Viewer {
            name: name.clone(),
            actor,
            needs_single_sign_on: false,
            everywhere,
            roles,
        };
        Ok(match session.kind {
            SessionKind::Operator => Some(viewer(Actor::Operator, Some(Role::Admin), [].into())),
            SessionKind::Reviewer => {
                self.store.repositories_of_reviewer(&name).await?.map(|visible| {
                    let actor = Actor::Reviewer(name.clone());
                    match visible {
                        VisibleRepos::Everything => viewer(actor, Some(Role::Write), [].into()),
                        VisibleRepos::Only(ids) => viewer(
                            actor,
                            None,
                            ids.into_iter().map(|id| (id, Role::Write)).collect(),
                        ),
                    }
                })
            }
            SessionKind::GitHub => {
                let Some((id, roles)) =
                    session.github_user_id.zip(self.roles(secret, session, freshness).await?)
                else {
                    self.sign_out(secret).await?;
                    return Ok(None);
                };
                let actor = Actor::GitHub { id, login: name.clone() };
                let known = self.store.roles_by_repository(&roles.by_repository).await?;
                let needs_single_sign_on = roles.needs_single_sign_on;
                Some(Viewer { needs_single_sign_on, ..viewer(actor, None, known) })
            }
        })
    }

    pub async fn sign_out(&self, secret: &str) -> Result<()> {
        Ok(self.store.end_session(&digest(secret)).await?)
    }

    /// `None` when GitHub no longer takes the user's token.
    async fn roles(
        &self,
        secret: &str,
        session: Session,
        freshness: Freshness,
    ) -> Result<Option<Roles>> {
        if freshness == Freshness::Recent && session.seconds_since_check < RECHECK.as_secs_f64() {
            return Ok(Some(session.roles));
        }
        let token = session.sealed_token.and_then(|sealed| Vault::new(secret).open(&sealed));
        let token = token.and_then(|token| String::from_utf8(token).ok());
        let Some((github, token)) = self.installations.github().await?.zip(token) else {
            return Ok(None);
        };
        match roles_on_github(&github, &token.into()).await {
            Ok(roles) => {
                self.store.record_roles(&digest(secret), &roles).await?;
                Ok(Some(roles))
            }
            Err(Error::GitHub(error)) if error.status() == Some(StatusCode::UNAUTHORIZED) => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

async fn roles_on_github(github: &GitHub, token: &SecretString) -> Result<Roles> {
    let role = |Reachable { id, private, permission }| match permission {
        Permission::Admin => Some((id, Role::Admin)),
        Permission::Write => Some((id, Role::Write)),
        // Everybody can read a public repository, and its plans are not public.
        Permission::Read => private.then_some((id, Role::Read)),
    };
    let listed = github.repositories_of_user(token).await?;
    Ok(Roles {
        by_repository: listed.entries.into_iter().filter_map(role).collect(),
        needs_single_sign_on: listed.needs_single_sign_on,
    })
}
