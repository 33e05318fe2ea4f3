//! Webhook deliveries: keeping each once, and acting on it later.

use chrono::{TimeDelta, Utc};
use secrecy::ExposeSecret;

use super::decisions::Decisions;
use super::error::{Error, Result};
use super::installations::Installations;
use super::names;
use super::publish::Publisher;
use super::queue::{Job, Queue};

use crate::github::{self, Event, RepositoryEvent};
use crate::store::{Repository, Store};

/// GitHub repeats a delivery for a week at most, so no comment's time can be further back.
const MAX_DELIVERY_DELAY: TimeDelta = TimeDelta::days(8);

#[derive(Clone)]
pub struct Events {
    pub(super) store: Store,
    pub(super) queue: Queue,
    pub(super) installations: Installations,
    pub(super) decisions: Decisions,
    pub(super) publisher: Publisher,
}

impl Events {
    /// Checks the signature, then commits the delivery with its job. False for a repeat.
    pub async fn receive_delivery(
        &self,
        name: &str,
        guid: &str,
        signature: &str,
        body: &[u8],
    ) -> Result<bool> {
        let github = self.installations.github().await?;
        let secret = github.as_ref().and_then(|github| github.credentials.webhook_secret.as_ref());
        if !secret.is_some_and(|secret| github::is_signed(secret.expose_secret(), body, signature))
        {
            return Err(Error::Unauthorized(
                "the signature does not match the webhook secret".into(),
            ));
        }
        names::check_line("X-GitHub-Delivery", guid)?;
        let payload = serde_json::from_slice(body).map_err(|_| {
            Error::BadRequest("set the webhook's content type to application/json".into())
        })?;
        let mut event = Event::parse(name, &payload);
        if let Some(Event::Repository { what: RepositoryEvent::Command { at, .. }, .. }) =
            &mut event
        {
            let now = Utc::now();
            *at = at.filter(|at| (now - MAX_DELIVERY_DELAY..now).contains(at)).or(Some(now));
        }
        let jobs: Vec<_> = event.into_iter().map(|event| Job::Delivery { event }.row()).collect();
        let is_new = self.store.record_delivery(guid, &jobs).await?;
        self.queue.wake_worker();
        Ok(is_new)
    }

    pub async fn handle_event(&self, event: &Event) -> Result<()> {
        match event {
            Event::Installation { id } => self.installations.sync_installation(*id).await,
            Event::Repository { github_id, name, what } => {
                match self.installations.installed_repository(*github_id, name).await? {
                    Some(repository) => self.handle_repository_event(&repository, what).await,
                    None => Ok(()),
                }
            }
        }
    }

    async fn handle_repository_event(
        &self,
        known: &Repository,
        what: &RepositoryEvent,
    ) -> Result<()> {
        let repository = known.id;
        let next = match what.clone() {
            RepositoryEvent::PullRequest { number, pusher } => {
                self.store.record_pushers(repository, number, pusher.as_slice()).await?;
                return self.queue.enqueue(Job::for_pull_request(repository, number)).await;
            }
            RepositoryEvent::Commit { sha } => return self.publisher.follow_runs(known, sha).await,
            RepositoryEvent::Rerun { sha } => {
                self.installations.connect(repository).await?.repo.retire_check(&sha).await?;
                Job::Commit { repository, sha }
            }
            RepositoryEvent::RunEnded { run_id } => Job::Artifacts { repository, run_id },
            RepositoryEvent::MergeGroup { sha, parent_sha, number } => {
                self.store.record_merge_group(repository, &sha, &parent_sha, number).await?;
                Job::Check { repository, sha }
            }
            RepositoryEvent::Command { number, comment_id, author, text, at } => {
                let at = at.unwrap_or_default();
                return self
                    .decisions
                    .run_command(repository, number, comment_id, &author, &text, at)
                    .await;
            }
            RepositoryEvent::Push { branch, paths } => {
                return self.handle_push(known, &branch, &paths).await;
            }
        };
        self.queue.enqueue([next]).await
    }

    /// Follows a push to a branch. New Terraform concerns the pull requests that aim at it, and a
    /// push to the default branch may change the policy.
    async fn handle_push(&self, known: &Repository, branch: &str, paths: &[String]) -> Result<()> {
        let repository = known.id;
        let mut numbers = self.store.open_pull_requests(repository, None, Some(branch)).await?;
        let policy = known.parsed_policy().unwrap_or_default();
        let is_terraform = !policy.workspaces_of(paths).is_empty()
            || paths.iter().any(|path| policy.is_unmapped_terraform(path));
        if is_terraform && !numbers.is_empty() {
            self.store.record_branch_change(repository, branch, paths).await?;
        } else {
            numbers.clear();
        }
        // A forced push can change the policy with no commit that names it.
        if known.default_branch.as_deref() == Some(branch) {
            let mut connection = self.installations.connect(repository).await?;
            self.installations.refresh_policy(&mut connection).await?;
        }
        self.queue
            .enqueue(numbers.into_iter().map(|number| Job::PullRequest { repository, number }))
            .await
    }
}
