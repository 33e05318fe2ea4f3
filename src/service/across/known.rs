//! What a review may learn from the index, and what of that it may name.

use std::collections::BTreeSet;
use std::io;

use tokio::task::spawn_blocking;

use super::Across;
use crate::ids::RepositoryId;
use crate::review::across::{Known, Use};
use crate::service::error::{Error, Result};
use crate::service::vault::digest;
use crate::store::{FoundUses, IndexedUse, Repository};
use crate::verdict::{Batch, PullRequest, PullRequestState};

impl Across {
    pub(super) async fn known(
        &self,
        repository: &Repository,
        batch: &Batch,
        keys: &BTreeSet<&String>,
    ) -> Result<Vec<Known>> {
        let (id, alone) = (repository.id, batch.beside.first().filter(|_| batch.beside.len() == 1));
        let except = alone.map(|plan| &*plan.workspace);
        let found = self.store.find_uses(id, except, keys.iter().copied()).await?;
        if found.is_empty() || self.is_of_fork(repository, batch).await? {
            return Ok(Vec::new());
        }
        Ok(spawn_blocking(move || as_read_in(id, &found)).await?.map_err(anyhow::Error::from)?)
    }

    /// Anybody can write a fork's plan, and could ask with it who uses what. But a fork can also
    /// copy any commit, which must not blind that commit's gate.
    async fn is_of_fork(&self, repository: &Repository, batch: &Batch) -> Result<bool> {
        for pull in &batch.pull_requests {
            let pull = self.as_on_github(repository, pull).await?;
            if !pull.facts.fork || pull.facts.state == PullRequestState::Merged {
                return Ok(false);
            }
        }
        Ok(!batch.pull_requests.is_empty())
    }

    /// An upload can come before the webhook, and can name a pull request that never was.
    async fn as_on_github(
        &self,
        repository: &Repository,
        pull: &PullRequest,
    ) -> Result<PullRequest> {
        if pull.synced_at.is_none()
            && let Some(github) = self.installations.connect_if_on_github(repository.id).await?
        {
            match self.installations.refresh_pull_request(&github, pull.number).await {
                Err(Error::NotFound(_)) => {}
                read => return read,
            }
        }
        Ok(pull.clone())
    }
}

/// Every reader of a repository sees its reviews, so these name only what is its own or public.
/// The names of the rest are gone before the review starts.
pub(super) fn as_read_in(repository: RepositoryId, found: &FoundUses) -> io::Result<Vec<Known>> {
    Ok(found.uses()?.into_iter().map(|it| named_or_hidden(repository, it)).collect())
}

fn named_or_hidden(repository: RepositoryId, found: IndexedUse) -> Known {
    let IndexedUse { workspace, as_of, used, .. } = found;
    let is_own = found.repository_id == repository;
    if is_own || !found.is_private {
        let repository = (!is_own).then_some(found.repository);
        return Known { workspace, repository, as_of, is_hidden: false, used };
    }
    let address = hex::encode(digest(&format!("{} {}", found.salt, used.address)));
    let (workspace, repository) = (String::new(), Some(String::new()));
    Known { workspace, repository, as_of, is_hidden: true, used: Use { address, ..used } }
}
