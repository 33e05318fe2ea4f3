//! Copying from GitHub what a verdict depends on, so that pages and the gate need not ask for it.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::anyhow;

use super::{Connection, Installations};
use crate::github::{self, Pull, Run};
use crate::ids::PullNumber;
use crate::service::error::{Error, Result};
use crate::service::queue::{Job, Topic};
use crate::verdict::{POLICY_FILE, PullRequest, PullRequestFacts, PullRequestState, Runs};

/// GitHub lists a pull request's runs some time after it tells of the push.
pub const RUNS_GRACE: Duration = Duration::from_secs(45);
/// GitHub lists no more of a pull request's files than this.
const MAX_LISTED_FILES: usize = 3000;

impl Installations {
    /// Reads the policy from the default branch. One that the App may not read fails the check.
    pub async fn refresh_policy(&self, connection: &mut Connection) -> Result<()> {
        let (id, read_at) = (connection.repository.id, self.store.now().await?);
        let known = &connection.repository;
        let policy = match connection.repo.file(POLICY_FILE, None).await {
            Ok(file) => {
                let had_none = known.policy_read_at.is_some()
                    && known.policy.is_none()
                    && known.policy_error.is_none();
                if file.is_none() && !had_none {
                    // GitHub says 404 too when the whole repository is out of reach.
                    connection.repo.info().await?;
                }
                Ok(file)
            }
            Err(github::Error::Refused { status, message, .. })
                if matches!(status.as_u16(), 403 | 422) =>
            {
                Err(format!("the App cannot read it ({message})"))
            }
            Err(error) => return Err(error.into()),
        };
        let policy = policy.as_ref().map(Option::as_deref).map_err(String::as_str);
        let has_changed =
            policy != known.policy_error.as_deref().map_or(Ok(known.policy.as_deref()), Err);
        let job = has_changed.then(|| Job::Rejudge { repository: id, workspaces: None }.row());
        self.store.record_policy(id, policy, read_at, job.as_slice()).await?;
        connection.repository = self.store.repository(id).await?;
        Ok(())
    }

    /// Reads the pull request, and for a new head or base, its files and committers.
    pub async fn refresh_pull_request(
        &self,
        connection: &Connection,
        number: PullNumber,
    ) -> Result<PullRequest> {
        let Connection { repository, repo, .. } = connection;
        let no_such =
            || Error::NotFound(format!("{} has no pull request {number}", repository.name));
        let read_at = self.store.now().await?;
        let pull = repo.pull(number).await?.ok_or_else(no_such)?;
        let known = self.store.pull_request(repository.id, number).await?;
        let known = known.filter(|known| known.synced_at.is_some()).map(|known| known.facts);
        let mut facts = facts_of(&pull);
        match known.clone().filter(|known| known.files_complete && has_same_diff(known, &facts)) {
            Some(PullRequestFacts { files, proposed_policy, .. }) => {
                facts = PullRequestFacts { files, proposed_policy, ..facts };
            }
            None => self.read_diff(connection, &pull, &mut facts).await?,
        }
        let job = Job::Inbox { repository: repository.id, topic: Topic::PullRequest(number) };
        let jobs = Vec::from_iter((known.as_ref() != Some(&facts)).then(|| job.row()));
        self.store.record_pull_request(repository.id, number, &facts, read_at, &jobs).await?;
        self.store.pull_request(repository.id, number).await?.ok_or_else(no_such)
    }

    async fn read_diff(
        &self,
        Connection { repository, repo, .. }: &Connection,
        pull: &Pull,
        facts: &mut PullRequestFacts,
    ) -> Result<()> {
        let files = repo.pull_files(pull.number).await?;
        facts.files_complete = files.len() >= pull.changed_files && files.len() < MAX_LISTED_FILES;
        let names =
            files.into_iter().flat_map(|file| [Some(file.filename), file.previous_filename]);
        facts.files = names.flatten().collect();
        if facts.files.iter().any(|file| file == POLICY_FILE) {
            facts.proposed_policy = Some(self.proposed_policy(repo, &facts.head_sha).await?);
        } else if !facts.files_complete {
            let proposed = self.proposed_policy(repo, &facts.head_sha).await?;
            let is_edit = proposed != repository.policy.clone().unwrap_or_default();
            facts.proposed_policy = is_edit.then_some(proposed);
        }
        let mut pushers = repo.pull_committers(pull.number).await?;
        pushers.extend(pull.user.as_ref().map(|author| author.id));
        self.store.record_pushers(repository.id, pull.number, &pushers).await?;
        // The list of files names no commit, so it is this head's only if the head is still there.
        match repo.pull(pull.number).await? {
            Some(now) if has_same_diff(&facts_of(&now), facts) => Ok(()),
            _ => Err(anyhow!("the pull request changed while it was being read").into()),
        }
    }

    async fn proposed_policy(&self, repo: &github::Repo, sha: &str) -> Result<Vec<u8>> {
        match repo.file(POLICY_FILE, Some(sha)).await {
            Ok(file) => Ok(file.unwrap_or_default()),
            // It must not pass for a deleted file, which is valid.
            Err(error)
                if error.status().is_some_and(|status| matches!(status.as_u16(), 403 | 422)) =>
            {
                Ok(format!("unreadable at {sha}").into())
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Notes whether more plans can come from the commit's workflow runs. A run has not ended for
    /// us until its artifacts are in.
    pub async fn refresh_runs(&self, connection: &Connection, sha: &str) -> Result<()> {
        let (repository, read_at) = (connection.repository.id, self.store.now().await?);
        let runs = match connection.repo.runs_of_commit(sha).await {
            Err(error) if error.is_out_of_reach() => Vec::new(),
            runs => runs?,
        };
        let fetched = self.store.fetched_runs(repository, sha).await?;
        let fetch_of = |run: &Run| {
            fetched.iter().find(|it| it.run_id == run.id && it.attempt >= run.run_attempt)
        };
        let unfetched = runs.iter().filter(|run| run.has_ended() && fetch_of(run).is_none());
        let jobs: Vec<Job> =
            unfetched.map(|run| Job::Artifacts { repository, run_id: run.id }).collect();
        let is_faulty = |run: &Run| fetch_of(run).is_some_and(|fetch| fetch.fault.is_some());
        let first_read_at = self.store.runs_first_read(repository, sha).await?.unwrap_or(read_at);
        let has_started = runs.iter().any(|run| run.event != "push");
        let may_start = !has_started && read_at < first_read_at + RUNS_GRACE;
        let state = if may_start || !jobs.is_empty() || !runs.iter().all(Run::has_ended) {
            Runs::InProgress
        } else if runs.is_empty() {
            Runs::Absent
        } else if latest(&runs).any(|run| !run.has_succeeded() || is_faulty(run)) {
            // Nothing tells whether a workflow that failed would have sent a plan.
            Runs::Broken
        } else {
            Runs::Ended
        };
        self.store.record_runs(repository, sha, state, read_at).await?;
        if jobs.is_empty() { Ok(()) } else { self.queue.enqueue(jobs).await }
    }
}

/// Each workflow's last run. One that was skipped does not make up for an earlier one.
fn latest(runs: &[Run]) -> impl Iterator<Item = &Run> {
    let mut ran: Vec<&Run> =
        runs.iter().filter(|run| run.conclusion.as_deref() != Some("skipped")).collect();
    ran.sort_by_key(|run| run.id);
    ran.into_iter().map(|run| (run.workflow(), run)).collect::<HashMap<_, _>>().into_values()
}

fn has_same_diff(a: &PullRequestFacts, b: &PullRequestFacts) -> bool {
    (&a.head_sha, &a.base_ref, &a.base_sha) == (&b.head_sha, &b.base_ref, &b.base_sha)
}

fn facts_of(pull: &Pull) -> PullRequestFacts {
    PullRequestFacts {
        head_sha: pull.head.sha.clone(),
        title: pull.title.clone(),
        author: pull.user.as_ref().map(|user| user.login.clone()).unwrap_or_default(),
        state: match (pull.is_open(), pull.merged_at) {
            (true, _) => PullRequestState::Open,
            (false, Some(_)) => PullRequestState::Merged,
            (false, None) => PullRequestState::Closed,
        },
        base_ref: pull.base.name.clone(),
        base_sha: pull.base.sha.clone(),
        fork: pull.is_from_fork(),
        merged_at: pull.merged_at,
        files: Vec::new(),
        files_complete: true,
        proposed_policy: None,
    }
}
