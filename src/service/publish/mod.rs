//! Making a pull request's comment and a commit's check say what is true now.

mod line_comments;
mod report;

use std::collections::BTreeSet;

use crate::github::CheckContent;
use crate::ids::{PullNumber, RepositoryId};
use crate::render::{check, comment};
use crate::service::across::{Across, Due};
use crate::service::error::Result;
use crate::service::installations::{Connection, Installations, RUNS_GRACE};
use crate::service::links::Links;
use crate::service::queue::{Job, Queue};
use crate::service::verdicts::Verdicts;
use crate::store::{NewJob, Repository, Store};
use crate::verdict::{Evaluation, Outcome, PullRequest, PullRequestState, Target};

#[derive(Clone)]
pub struct Publisher {
    pub(super) store: Store,
    pub(super) links: Links,
    pub(super) queue: Queue,
    pub(super) installations: Installations,
    pub(super) verdicts: Verdicts,
    pub(super) across: Across,
}

impl Publisher {
    /// Reads the pull request from GitHub, makes its comment match the verdict, and adds the jobs
    /// for its checks and line comments.
    pub async fn publish_comment(
        &self,
        repository: RepositoryId,
        number: PullNumber,
    ) -> Result<()> {
        let mut connection = self.installations.connect(repository).await?;
        let before = self.store.pull_request(repository, number).await?;
        self.installations.refresh_policy(&mut connection).await?;
        let pull = self.installations.refresh_pull_request(&connection, number).await?;

        // The checks go first, so that a comment that cannot be written holds none of them up.
        let mut commits = BTreeSet::from([pull.facts.head_sha.clone()]);
        commits.extend(before.map(|before| before.facts.head_sha));
        if pull.facts.state == PullRequestState::Open {
            self.installations.refresh_runs(&connection, &pull.facts.head_sha).await?;
            // It may have been closed while the index changed.
            self.across.cross_check(repository, &pull.facts.head_sha, Due::All).await?;
            commits.extend(self.store.merge_groups_of(repository, number).await?);
        }
        self.queue.enqueue(commits.into_iter().map(|sha| Job::Check { repository, sha })).await?;

        let Connection { github, repository, repo } = &connection;
        let own = github.own_comments(repo, number, comment::MARKER).await?;
        let Some(evaluation) = self.verdicts.of_pull_request(repository, number).await? else {
            return Ok(());
        };
        self.queue_line_comments(&pull, &evaluation).await?;
        let warnings = self.warnings(repository.id, &pull).await?;
        // The check alone says that plans are awaited, or that there is no Terraform.
        let has_news = !evaluation.plans.is_empty() || evaluation.verdict.outcome == Outcome::Block;
        if own.is_empty() && !has_news && warnings.is_empty() {
            return Ok(());
        }
        let body = self.report(repository, &evaluation, comment::comment).await?;
        Ok(repo.upsert_comment(number, &own, &(body + &warnings)).await?)
    }

    /// The comment's warnings about a refused command and unusable artifacts.
    async fn warnings(&self, repository_id: RepositoryId, pull: &PullRequest) -> Result<String> {
        let last_command =
            self.store.commands(repository_id, pull.number).await?.into_iter().next();
        let runs = self.store.fetched_runs(repository_id, &pull.facts.head_sha).await?;
        let faults = runs.into_iter().filter_map(|run| run.fault);
        Ok(comment::warnings(last_command.and_then(|it| it.notice).into_iter().chain(faults)))
    }

    /// Adds the jobs that publish each pull request and merge group that this commit bears on.
    pub async fn publish_commit(&self, repository: RepositoryId, sha: &str) -> Result<()> {
        let numbers =
            self.pull_requests_at(&self.installations.connect(repository).await?, sha).await?;
        let mut jobs: Vec<Job> =
            numbers.into_iter().map(|number| Job::PullRequest { repository, number }).collect();
        if let Some(number) = self.store.queued_pull_request(repository, sha).await? {
            let behind = self.store.merge_groups_of(repository, number).await?;
            let commits = BTreeSet::from_iter(behind.into_iter().chain([sha.into()]));
            jobs.extend(commits.into_iter().map(|sha| Job::Check { repository, sha }));
        }
        self.queue.enqueue(jobs).await
    }

    /// The open pull requests that GitHub or our own records have at this head.
    async fn pull_requests_at(
        &self,
        connection: &Connection,
        sha: &str,
    ) -> Result<BTreeSet<PullNumber>> {
        let known =
            self.store.open_pull_requests(connection.repository.id, Some(sha), None).await?;
        let listed = connection.repo.pulls_with_commit(sha).await?;
        let listed = listed.iter().filter(|pull| pull.is_open() && pull.head.sha == sha);
        Ok(listed.map(|pull| pull.number).chain(known).collect())
    }

    /// Makes the commit's check match the worst verdict of all that have it as their head.
    pub async fn publish_check(&self, repository_id: RepositoryId, sha: &str) -> Result<()> {
        let mut connection = self.installations.connect(repository_id).await?;
        let numbers = self.pull_requests_at(&connection, sha).await?;
        if let Some(number) = self.store.queued_pull_request(repository_id, sha).await? {
            self.installations.refresh_policy(&mut connection).await?;
            self.installations.refresh_pull_request(&connection, number).await?;
            self.installations.refresh_runs(&connection, sha).await?;
        } else if numbers.is_empty() {
            return Ok(());
        }
        for number in &numbers {
            self.refresh_if_stale(&mut connection, *number, sha).await?;
        }
        // Asked before the verdict is made, so that little time passes between it and the write.
        let own = connection.repo.own_check(sha).await?;
        let repository = &self.store.repository(repository_id).await?;
        let Some(evaluation) = self.verdicts.of(repository, &Target::Commit(sha.into())).await?
        else {
            return Ok(());
        };
        let is_pending = evaluation.verdict.outcome == Outcome::Pending;
        if self.store.record_check(repository_id, sha, is_pending).await? {
            // No event tells that no run has started. The sweep takes over after this look.
            let again = Job::Commit { repository: repository_id, sha: sha.into() }.row();
            self.store.enqueue(&[NewJob { delay: RUNS_GRACE, ..again }]).await?;
        }
        let (check, url) = self
            .report(repository, &evaluation, |it| (check::check(it), it.url.to_owned()))
            .await?;
        let annotations = check.annotations.iter().map(|it| serde_json::json!(it)).collect();
        let (conclusion, title, summary) = (check.conclusion, &check.title, &check.summary);
        let content = CheckContent { conclusion, title, summary, url: &url, annotations };
        Ok(connection.repo.upsert_check(sha, own, &content).await?)
    }

    /// Reads a pull request that shares the head from GitHub, unless its own job has done so.
    async fn refresh_if_stale(
        &self,
        connection: &mut Connection,
        number: PullNumber,
        sha: &str,
    ) -> Result<()> {
        let known = self.store.pull_request(connection.repository.id, number).await?;
        let is_read = |pull: PullRequest| {
            pull.synced_at.is_some()
                && pull.facts.head_sha == sha
                && pull.facts.state == PullRequestState::Open
        };
        if known.is_some_and(is_read) {
            return Ok(());
        }
        self.installations.refresh_policy(connection).await?;
        match self.installations.refresh_pull_request(connection, number).await {
            // An upload has named a pull request that does not exist.
            Err(error) if error.is_refusal() => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    /// Has the commit's checks made anew, now that its workflow runs have moved on. Most runs
    /// belong to pull requests that neither have a plan nor owe one, whose verdict no run's state
    /// can change. Those are spared the calls to GitHub; a plan that does come brings its own job.
    pub async fn follow_runs(&self, repository: &Repository, sha: String) -> Result<()> {
        let numbers = self.store.open_pull_requests(repository.id, Some(&sha), None).await?;
        let mut matters = numbers.is_empty()
            || self.store.queued_pull_request(repository.id, &sha).await?.is_some();
        let can_change = |evaluation: Evaluation| {
            let is_read = evaluation.pull.is_some_and(|it| it.pull.synced_at.is_some());
            !is_read || !evaluation.verdict.workspaces.is_empty()
        };
        for number in numbers {
            matters = matters
                || self.verdicts.of_pull_request(repository, number).await?.is_none_or(can_change);
        }
        self.queue.enqueue(matters.then_some(Job::Commit { repository: repository.id, sha })).await
    }
}
