//! Running jobs, and deciding when a failed one is tried again.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use futures_util::FutureExt;
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::across::Due;
use super::app::App;
use super::error::{Error, Result};
use super::names;
use super::queue::Job;
use crate::github::{self, Event};
use crate::ids::RepositoryId;
use crate::store::{self, Claim, NewJob};

/// Each running job holds one connection for its lock and takes another for its queries.
const MAX_RUNNING: usize = 4;
const POLL: Duration = Duration::from_millis(200);
const ANALYSE_EVERY: Duration = Duration::from_secs(1);
const SWEEP_EVERY: Duration = Duration::from_secs(300);
const MAX_RUN_TIME: Duration = Duration::from_secs(900);
const MAX_WAIT: Duration = Duration::from_secs(300);
/// About a day.
const MAX_ATTEMPTS: i32 = 300;
/// About two minutes, for an answer that is unlikely to change by itself.
const MAX_ATTEMPTS_WHEN_REFUSED: i32 = 8;

/// Hands each job to its use case.
#[derive(Clone)]
pub struct Worker {
    app: Arc<App>,
}

impl Worker {
    pub fn new(app: Arc<App>) -> Self {
        Self { app }
    }

    /// Ends after `stop`, once the running jobs have.
    pub async fn work(self, stop: CancellationToken) {
        let mut running = JoinSet::new();
        let mut sweeps = interval_at(Instant::now() + SWEEP_EVERY, SWEEP_EVERY);
        sweeps.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut analysed, mut has_worked) = (Instant::now(), false);
        while !stop.is_cancelled() {
            // Every upload brings a job, so an idle server has nothing to look for.
            if has_worked && analysed.elapsed() > ANALYSE_EVERY {
                self.app.store.analyse_grown_tables().await.ok();
                (analysed, has_worked) = (Instant::now(), false);
            }
            let mut pause = POLL;
            while running.len() < MAX_RUNNING {
                match self.app.store.claim_job().await {
                    Ok(Some(claim)) => drop(running.spawn(self.clone().process(claim))),
                    Ok(None) => break,
                    Err(error) => {
                        tracing::warn!(%error, "cannot look for jobs");
                        pause *= 5;
                        break;
                    }
                }
            }
            tokio::select! {
                () = stop.cancelled() => {}
                () = sleep(pause) => {}
                () = self.app.queue.woken() => {}
                Some(_) = running.join_next() => has_worked = true,
                _ = sweeps.tick() => {
                    self.app.uploaders.forget_idle();
                    self.app.queue.enqueue([Job::Sweep]).await.ok();
                }
            }
        }
        running.join_all().await;
    }

    async fn process(self, mut claim: Claim) {
        // A newer release may have written it, and will run it.
        let Ok(job) = serde_json::from_str::<Job>(&claim.job) else {
            return drop(claim.fail("this release has no such job", Some(MAX_WAIT)).await);
        };
        let outcome = self.attempt(&job).await;
        let kind: &str = (&job).into();
        let label = if outcome.is_ok() { "done" } else { "failed" };
        metrics::counter!("plancause_jobs_total", "kind" => kind, "outcome" => label).increment(1);
        let attempts = claim.attempts;
        let finished = match outcome {
            // A write of an earlier attempt may still be on its way, so look once more after it.
            Ok(()) if claim.is_retry && job.publishes() => {
                claim.finish(&[self.second_look(&job)]).await
            }
            Ok(()) => claim.finish(&[]).await,
            Err(error) => {
                let retry_in = retry_in(&error, attempts);
                tracing::warn!(job = job.describe(), attempts, ?retry_in, %error, "a job failed");
                claim.repository_id = self.repository_of(&job).await;
                self.handle_github_error(claim.repository_id, &error).await.ok();
                claim.fail(&error.to_string(), retry_in).await
            }
        };
        if let Err(error) = finished {
            // The lock is lost, so another run may have overlapped this one and ended first.
            tracing::warn!(job = job.describe(), %error, "cannot finish a job");
            while self.app.store.enqueue(&[job.row()]).await.is_err() {
                sleep(POLL * 5).await;
            }
        }
    }

    async fn attempt(&self, job: &Job) -> Result<()> {
        let run = AssertUnwindSafe(self.run_where_needed(job)).catch_unwind();
        let ended = timeout(MAX_RUN_TIME, run).await.context("the job took too long")?;
        ended.map_err(|_| anyhow!("the job panicked"))?
    }

    /// The same job again, for when any call to GitHub that timed out has ended.
    fn second_look(&self, job: &Job) -> NewJob {
        NewJob { delay: self.app.settings.github_timeout() + Duration::from_secs(1), ..job.row() }
    }

    /// The repository under which a failure is listed. A delivery knows it only by GitHub's id.
    async fn repository_of(&self, job: &Job) -> Option<RepositoryId> {
        let Job::Delivery { event: Event::Repository { github_id, .. } } = job else {
            return job.github_repository();
        };
        Some(self.app.store.repository_on_github(*github_id).await.ok()??.id)
    }

    /// Acts on what the error says of the whole repository.
    async fn handle_github_error(
        &self,
        repository: Option<RepositoryId>,
        error: &Error,
    ) -> Result<()> {
        let (Some(repository), Error::GitHub(error)) = (repository, error) else { return Ok(()) };
        if let github::Error::RateLimited(wait) = error {
            self.app.store.pause_installation_of(repository, *wait).await?;
        } else if error.status().is_some_and(|status| status.is_redirection()) {
            self.app.installations.follow_rename(repository).await?;
        }
        Ok(())
    }

    /// Runs the job, unless its repository has been removed. Work on GitHub has not failed where
    /// there is no App to do it, since installing the App publishes every open pull request.
    async fn run_where_needed(&self, job: &Job) -> Result<()> {
        if let Some(id) = job.repository() {
            let repository = match self.app.store.repository(id).await {
                Err(store::Error::RowNotFound) => return Ok(()),
                repository => repository?,
            };
            if job.needs_installation() && names::is_hcp_repository(&repository.name) {
                return Ok(());
            }
        }
        match self.run(job).await {
            Err(Error::Conflict(_)) if self.lacks_app(job).await? => Ok(()),
            outcome => outcome,
        }
    }

    async fn lacks_app(&self, job: &Job) -> Result<bool> {
        let has_none = self.app.installations.github().await?.is_none();
        Ok(match job.github_repository() {
            Some(id) => has_none || self.app.store.repository(id).await?.installation_id.is_none(),
            None => has_none && matches!(job, Job::Delivery { .. }),
        })
    }

    async fn run(&self, job: &Job) -> Result<()> {
        match job {
            Job::PullRequest { repository, number } => {
                self.app.publisher.publish_comment(*repository, *number).await
            }
            Job::LineComments { repository, number } => {
                self.app.publisher.publish_line_comments(*repository, *number).await
            }
            Job::Check { repository, sha } => {
                self.app.publisher.publish_check(*repository, sha).await
            }
            Job::Commit { repository, sha } => {
                self.app.publisher.publish_commit(*repository, sha).await
            }
            Job::Artifacts { repository, run_id } => {
                self.app.artifacts.fetch_artifacts(*repository, *run_id).await
            }
            Job::Delivery { event } => self.app.events.handle_event(event).await,
            Job::RunTask { id } => self.app.run_tasks.answer_run_task(id).await,
            Job::Inbox { repository, topic } => self.app.inbox.update(*repository, topic).await,
            Job::Rejudge { repository, workspaces } => {
                self.app.inbox.rejudge(*repository, workspaces.as_deref()).await
            }
            Job::Index { repository } => self.app.inbox.index(*repository).await,
            Job::Uses { repository } => self.app.across.cross_check_open_work(*repository).await,
            Job::CrossCheck { repository, sha } => {
                self.app.across.cross_check(*repository, sha, Due::All).await.map(drop)
            }
            Job::ReadStates => self.app.across.read_states().await,
            Job::Review => self.app.ingest.review_again().await,
            Job::Sweep => self.app.sweep.sweep().await,
        }
    }
}

/// How long to wait before the next attempt. `None` gives up, and leaves the job to the operator.
fn retry_in(error: &Error, attempts: i32) -> Option<Duration> {
    let backoff = MAX_WAIT.min(Duration::from_secs(1 << (attempts - 1).clamp(0, 16)));
    let (wait, limit) = match error {
        _ if error.is_refusal() => return None,
        Error::GitHub(github::Error::RateLimited(wait)) => (backoff.max(*wait), MAX_ATTEMPTS),
        Error::GitHub(error) if error.status().is_some_and(|status| !status.is_server_error()) => {
            (backoff, MAX_ATTEMPTS_WHEN_REFUSED)
        }
        _ => (backoff, MAX_ATTEMPTS),
    };
    (attempts < limit).then_some(wait)
}
