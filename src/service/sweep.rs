//! The periodic job: deliveries that were missed, whatever has expired, and retention.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use chrono::{NaiveDate, TimeDelta, Utc};

use super::error::Result;
use super::installations::Installations;
use super::queue::{Job, Queue, Topic};

use crate::github::GitHub;
use crate::ids::RepositoryId;
use crate::store::Store;

/// How long GitHub can repeat a delivery.
const REDELIVERY_WINDOW: TimeDelta = TimeDelta::days(3);
/// Deliveries are listed some time after they are made.
const OVERLAP: TimeDelta = TimeDelta::minutes(15);

#[derive(Clone)]
pub struct Sweep {
    pub(super) store: Store,
    pub(super) queue: Queue,
    pub(super) installations: Installations,
    pub(super) retention_days: Option<u32>,
}

impl Sweep {
    /// Does all that only the passing of time calls for.
    pub async fn sweep(&self) -> Result<()> {
        let (last, now) = (self.store.last_sweep().await?, self.store.now().await?);
        self.store.remove_old_bookkeeping().await?;

        self.queue.enqueue([Job::Review]).await?;
        if let Some(days) = self.retention_days {
            while self.remove_old_plans(days).await? {}
        }
        for id in self.store.repositories_with_deadlines().await? {
            self.follow_deadlines(id, last.unwrap_or_default().date_naive()..now.date_naive())
                .await?;
        }
        if let Some(github) = self.installations.github().await? {
            let pending = self.store.take_pending_checks().await?.into_iter();
            self.queue
                .enqueue(pending.map(|(repository, sha)| Job::Commit { repository, sha }))
                .await?;
            if github.credentials.webhook_secret.is_some() {
                self.redeliver_missed(&github, last).await?;
            }
        }
        Ok(self.store.record_sweep(now).await?)
    }

    /// Removes one batch of old plans, and says whether there were any.
    async fn remove_old_plans(&self, days: u32) -> Result<bool> {
        let removed = BTreeSet::from_iter(self.store.remove_old_plans(days).await?);
        let jobs = removed.iter().cloned().flat_map(|(repository, number, workspace)| {
            let own =
                number.map(|number| Job::Inbox { repository, topic: Topic::PullRequest(number) });
            own.into_iter().chain([Job::Rejudge { repository, workspaces: Some(vec![workspace]) }])
        });
        self.queue.enqueue(jobs).await?;
        Ok(!removed.is_empty())
    }

    /// Has verdicts made anew where a decision has expired, or a mute or an acceptance had its last
    /// day in `past`. No event tells of either.
    async fn follow_deadlines(
        &self,
        repository: RepositoryId,
        past: Range<NaiveDate>,
    ) -> Result<()> {
        let policy = self.store.repository(repository).await?.parsed_policy().unwrap_or_default();
        let expired = self.store.expired(repository, policy.approval.lifetime()).await?;
        // What concerns a whole pull request is in no workspace.
        let is_everywhere = policy.last_days().any(|day| past.contains(&day))
            || expired.iter().any(|it| it.workspace.is_empty());
        if is_everywhere || !expired.is_empty() {
            let names = BTreeSet::from_iter(expired.iter().map(|it| it.workspace.clone()));
            let workspaces = (!is_everywhere).then(|| names.into_iter().collect());
            self.queue.enqueue([Job::Rejudge { repository, workspaces }]).await?;
            self.store.record_expiry(&Vec::from_iter(expired.iter().map(|it| it.id))).await?;
        }
        Ok(())
    }

    /// Asks GitHub to repeat the deliveries that never arrived, which it does not do by itself.
    async fn redeliver_missed(
        &self,
        github: &GitHub,
        last_sweep: Option<chrono::DateTime<Utc>>,
    ) -> Result<()> {
        let oldest = Utc::now() - REDELIVERY_WINDOW;
        let since = last_sweep.map_or(oldest, |last| oldest.max(last - OVERLAP));
        let mut deliveries = github.deliveries(since).await?;
        deliveries.retain(|it| it.delivered_at >= since && !(200..300).contains(&it.status_code));
        let mut attempts: HashMap<&str, Vec<i64>> = HashMap::new();
        for delivery in &deliveries {
            attempts.entry(&delivery.guid).or_default().push(delivery.id);
        }
        let guids: Vec<&str> = attempts.keys().copied().collect();
        let missed = self.store.missed_deliveries(&guids).await?;
        let mut ids: Vec<i64> = missed
            .iter()
            .filter_map(|guid| attempts[guid.as_str()].iter().min().copied())
            .collect();
        ids.sort_unstable();
        for id in ids {
            match github.redeliver(id).await {
                // Too old by now. It must not hold up the rest.
                Err(error) if error.status().is_some_and(|status| status.is_client_error()) => {
                    tracing::warn!(%error, "a missed delivery cannot be repeated");
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }
}
