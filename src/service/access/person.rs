//! Somebody who calls the API with their own GitHub token, which is used once and not kept.

use super::administration::TOKEN_PREFIX;
use crate::github::{self, Client, RepositoryInfo, User};
use crate::service::decisions::Actor;
use crate::service::error::{Error, Result};
use crate::service::installations::Installations;
use crate::service::names;
use crate::store::Repository;

pub struct Person {
    pub actor: Actor,
    client: Client,
}

#[derive(Clone)]
pub struct People {
    pub(in crate::service) installations: Installations,
}

impl People {
    pub async fn identify(&self, bearer: &str) -> Result<Person> {
        // A pipeline's credentials must not travel on to GitHub.
        if bearer.starts_with(TOKEN_PREFIX) || bearer.contains('.') {
            return Err(Error::Forbidden(
                "a pipeline's token cannot approve; send your GitHub token".into(),
            ));
        }
        let no_app =
            || Error::Unauthorized("this server has no GitHub App, so approve on its pages".into());
        let client =
            self.installations.github().await?.ok_or_else(no_app)?.as_user(&bearer.into())?;
        match client.get::<User>("/user").await {
            Ok(User { id, login }) => Ok(Person { actor: Actor::GitHub { id, login }, client }),
            Err(error) if error.status().is_some_and(|status| status.is_client_error()) => {
                Err(Error::Unauthorized("GitHub does not know this token as a person's".into()))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The repository of this name. One that the token cannot see gets the same error as one that
    /// is not here.
    pub async fn repository_seen_by(&self, person: &Person, name: &str) -> Result<Repository> {
        names::check_repository(name)?;
        let unknown = || {
            let message = "there is no such repository here, or the token cannot see it; if its \
                           organisation uses single sign-on, authorize the token for that";
            Error::NotFound(message.into())
        };
        let seen = match person.client.get::<RepositoryInfo>(&format!("/repos/{name}")).await {
            Err(github::Error::SingleSignOn { url, .. }) => {
                let place = url.map_or("in GitHub's settings".into(), |url| format!("at {url}"));
                return Err(Error::Forbidden(format!(
                    "the organisation uses single sign-on; authorize this token {place}"
                )));
            }
            Err(error) if error.status().is_some_and(|status| !status.is_server_error()) => {
                return Err(unknown());
            }
            seen => seen?,
        };
        self.installations.installed_repository(seen.id, &seen.full_name).await?.ok_or_else(unknown)
    }
}
