//! Adding jobs, and waking this replica's worker for them.

mod job;

use std::sync::Arc;

use tokio::sync::Notify;

pub use job::{Job, JobKind, Topic};

use crate::service::error::Result;
use crate::store::{NewJob, Store};

#[derive(Clone)]
pub struct Queue {
    store: Store,
    added: Arc<Notify>,
}

impl Queue {
    pub fn new(store: Store) -> Self {
        Self { store, added: Arc::default() }
    }

    pub async fn enqueue(&self, jobs: impl IntoIterator<Item = Job>) -> Result<()> {
        let rows: Vec<NewJob> = jobs.into_iter().map(|job| job.row()).collect();
        self.store.enqueue(&rows).await?;
        self.wake_worker();
        Ok(())
    }

    /// Adds a cross-check of each open pull request and waiting gate in the owner's repositories.
    pub async fn cross_check_open_work(&self, owner: &str) -> Result<()> {
        let commits = self.store.commits_to_cross_check(owner).await?.into_iter();
        self.enqueue(commits.map(|(repository, sha)| Job::CrossCheck { repository, sha })).await
    }

    /// Has the worker look for jobs now. Call it after committing jobs together with their cause.
    pub fn wake_worker(&self) {
        self.added.notify_one();
    }

    /// Waits for [`Self::wake_worker`].
    pub async fn woken(&self) {
        self.added.notified().await;
    }
}
