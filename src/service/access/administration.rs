//! What the operator and a repository's admins change. The caller has checked who they are.

use super::FormSeed;
use super::form_seed::REPEAT_WINDOW;
use crate::ids::{JobId, RepositoryId, TokenId};
use crate::review::prose::code;
use crate::service::decisions::Actor;
use crate::service::error::{Error, Result};
use crate::service::names;
use crate::service::queue::{Job, Queue};
use crate::service::vault::digest;
use crate::store::{Author, Repository, Store};

/// Lets secret scanners know a token, and us tell it from a JWT.
pub(super) const TOKEN_PREFIX: &str = "plancause_";

#[derive(Clone)]
pub struct Administration {
    store: Store,
    queue: Queue,
}

impl Administration {
    pub fn new(store: Store) -> Self {
        Self { queue: Queue::new(store.clone()), store }
    }

    /// Gives the repository, whether or not it was here before.
    pub async fn add_repository(&self, name: &str) -> Result<Repository> {
        names::check_repository(name)?;
        Ok(self.store.ensure_repository(name).await?)
    }

    /// Removes the repository with all that is kept about it. It refuses while the App is
    /// installed: the next webhook would bring the repository back, and its checks would have
    /// forgotten their plans and rejections.
    pub async fn remove_repository(&self, repository: &Repository, has_app: bool) -> Result<()> {
        if has_app && repository.installation_id.is_some() {
            let name = code(&repository.name);
            return Err(Error::Conflict(format!("Uninstall the GitHub App from {name} first.")));
        }
        self.store.remove_repository(repository).await?;
        // Its workspaces may count as users in the owner's other repositories.
        self.queue.cross_check_open_work(repository.owner()).await
    }

    /// Takes a retired workspace out of the index, so that it no longer counts as a user of
    /// anything.
    pub async fn forget_workspace(
        &self,
        id: RepositoryId,
        name: &str,
        actor: &Actor,
    ) -> Result<()> {
        let jobs = [Job::Uses { repository: id }.row()];
        let was_known = self.store.forget_workspace(id, name, author(actor), &jobs).await?;
        let unknown = || Error::NotFound(format!("No workspace {} is known here.", code(name)));
        was_known.then_some(()).ok_or_else(unknown)
    }

    /// Forgets the App that was made under Settings. False when there is none.
    pub async fn remove_app(&self) -> Result<bool> {
        Ok(self.store.remove_app().await?)
    }

    /// Makes an upload token, which is shown this once.
    pub async fn create_token(
        &self,
        repository: &str,
        name: &str,
        actor: &Actor,
        seed: &FormSeed,
    ) -> Result<String> {
        names::check_line("a token's name", name)?;
        let id = self.add_repository(repository).await?.id;
        let token = format!("{TOKEN_PREFIX}{}", seed.secret(&["token", &id.to_string(), name]));
        let age = self.store.insert_token(id, &digest(&token), name, author(actor)).await?;
        if age > REPEAT_WINDOW.as_secs_f64() {
            let message = "That form has made its token, which is not shown again.";
            return Err(Error::Conflict(message.into()));
        }
        Ok(token)
    }

    /// False when the repository has no such token in use.
    pub async fn revoke_token(
        &self,
        repository_id: RepositoryId,
        id: TokenId,
        actor: &Actor,
    ) -> Result<bool> {
        Ok(self.store.revoke_token(repository_id, id, author(actor)).await?)
    }

    /// Makes a failed job due now. With a repository, it does so only for that one's jobs.
    pub async fn retry_job(&self, repository_id: Option<RepositoryId>, id: JobId) -> Result<()> {
        Ok(self.store.retry_job(repository_id, id).await?)
    }

    /// Drops a job that was given up. With a repository, it does so only for that one's jobs.
    pub async fn dismiss_job(
        &self,
        repository_id: Option<RepositoryId>,
        id: JobId,
        actor: &Actor,
    ) -> Result<()> {
        Ok(self.store.dismiss_job(repository_id, id, author(actor), Job::describe_stored).await?)
    }
}

fn author(actor: &Actor) -> Author<'_> {
    match actor {
        Actor::GitHub { id, login } => Author { name: login, github_user_id: Some(*id) },
        Actor::Reviewer(name) => Author { name, github_user_id: None },
        Actor::Operator => Author::OPERATOR,
    }
}
