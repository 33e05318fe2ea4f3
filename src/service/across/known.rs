//! What a review may learn from the index, and what of that it may name.

use std::collections::BTreeSet;

use super::Across;
use crate::review::across::{Known, Use};
use crate::service::error::{Error, Result};
use crate::service::vault::digest;
use crate::store::{IndexedUse, Repository};
use crate::verdict::{Batch, PullRequest, PullRequestState};

impl Across {
    pub(super) async fn known(
        &self,
        repository: &Repository,
        batch: &Batch,
        keys: &BTreeSet<&String>,
    ) -> Result<Vec<Known>> {
        let mut uses = self.store.uses_of(repository.owner(), keys.iter().copied()).await?;
        if let [alone] = &batch.beside[..] {
            uses.retain(|it| it.repository_id != repository.id || it.workspace != alone.workspace);
        }
        if uses.is_empty() || self.is_of_fork(repository, batch).await? {
            return Ok(Vec::new());
        }
        Ok(uses.into_iter().map(|used| as_read_in(repository, used)).collect())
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
pub(super) fn as_read_in(repository: &Repository, found: IndexedUse) -> Known {
    let IndexedUse { workspace, as_of, used, .. } = found;
    let is_own = found.repository_id == repository.id;
    if is_own || !found.is_private {
        let repository = (!is_own).then_some(found.repository);
        return Known { workspace, repository, as_of, is_hidden: false, used };
    }
    let address = hex::encode(digest(&format!("{} {}", found.salt, used.address)));
    let (workspace, repository) = (String::new(), Some(String::new()));
    Known { workspace, repository, as_of, is_hidden: true, used: Use { address, ..used } }
}
