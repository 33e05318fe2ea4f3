//! Plans that a workflow run left as artifacts, which is how forks and Dependabot send theirs.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::sync::Arc;

use bytes::Bytes;
use tokio::task::spawn_blocking;
use zip::ZipArchive;

use super::{Ingest, Upload};
use crate::github::{Artifact, Run};
use crate::ids::RepositoryId;
use crate::review::prose::code;
use crate::service::error::{Error, Result};
use crate::service::installations::{Connection, Installations};
use crate::service::names;
use crate::service::publish::Publisher;
use crate::service::queue::{Job, Queue};
use crate::service::settings::Settings;
use crate::store::{FetchedRun, PlanContext, Store};
use crate::verdict::PlanOrigin;

/// For any other event, the run's commit says nothing of what was checked out.
const EVENTS: [&str; 3] = ["pull_request", "push", "merge_group"];
const MAX_PLANS: usize = 1000;
const LARGEST_ARTIFACT: usize = 128 << 20;
/// What all of a run's plans may come to, in largest uploads.
const RUN_SIZE_FACTOR: usize = 4;

/// What is left of a run's limits.
struct Allowance {
    plans: usize,
    bytes: usize,
}

#[derive(Clone)]
pub struct Artifacts {
    pub(in crate::service) store: Store,
    pub(in crate::service) settings: Arc<Settings>,
    pub(in crate::service) queue: Queue,
    pub(in crate::service) installations: Installations,
    pub(in crate::service) ingest: Ingest,
    pub(in crate::service) publisher: Publisher,
}

impl Artifacts {
    pub async fn fetch_artifacts(&self, repository: RepositoryId, run_id: i64) -> Result<()> {
        let connection = self.installations.connect(repository).await?;
        let run = connection.repo.run(run_id).await?;
        let fetched = self.store.fetched_runs(repository, &run.head_sha).await?;
        let is_done = fetched.iter().any(|it| it.run_id == run_id && it.attempt >= run.run_attempt);
        let mut has_fault = fetched.iter().any(|it| it.fault.is_some());
        if run.has_ended() && !is_done {
            let fault = self.ingest_run(&connection, &run).await?;
            has_fault |= fault.is_some();
            let fetch = FetchedRun { run_id, attempt: run.run_attempt, fault };
            self.store.record_fetched_run(repository, &run.head_sha, &fetch).await?;
        }
        if has_fault {
            // The comment tells of it, or stops doing so, whether or not a plan is owed.
            return self.queue.enqueue([Job::Commit { repository, sha: run.head_sha }]).await;
        }
        self.publisher.follow_runs(&connection.repository, run.head_sha).await
    }

    /// Takes every sound artifact, and says what was wrong with the first that was not.
    async fn ingest_run(&self, connection: &Connection, run: &Run) -> Result<Option<String>> {
        if !EVENTS.contains(&run.event.as_str()) {
            return Ok(None);
        }
        let mut artifacts = connection.repo.artifacts(run.id).await?;
        artifacts.retain(|it| it.name == "plancause" || it.name.starts_with("plancause-"));
        // The list also holds what earlier attempts left under the same names.
        artifacts.sort_by_key(|artifact| artifact.id);
        let newest: BTreeMap<&str, &Artifact> =
            artifacts.iter().map(|it| (it.name.as_str(), it)).collect();
        let contexts =
            if newest.is_empty() { Vec::new() } else { contexts(connection, run).await? };
        let bytes = self.settings.max_plan_bytes() * RUN_SIZE_FACTOR;
        let (mut allowance, mut fault) = (Allowance { plans: MAX_PLANS, bytes }, None);
        for artifact in newest.into_values().filter(|_| !contexts.is_empty()) {
            match self.ingest_artifact(connection, artifact, &contexts, &mut allowance).await {
                Err(error) if error.is_refusal() => {
                    let why: String = error.to_string().chars().take(200).collect();
                    fault.get_or_insert(format!(
                        "The artifact {} is of no use: {}.",
                        code(&artifact.name),
                        code(&why)
                    ));
                }
                outcome => outcome?,
            }
        }
        Ok(fault)
    }

    async fn ingest_artifact(
        &self,
        connection: &Connection,
        artifact: &Artifact,
        contexts: &[PlanContext],
        allowance: &mut Allowance,
    ) -> Result<()> {
        if artifact.expired {
            return Err(Error::Invalid("it has expired".into()));
        }
        let timeout = self.settings.client_timeout();
        let reply = connection.repo.download(artifact.id).await?;
        let zip = self.ingest.archives.download(reply, LARGEST_ARTIFACT, timeout).await?;
        let (zip, _zip_room) = zip
            .ok_or_else(|| Error::TooLarge(format!("it is over {} MiB", LARGEST_ARTIFACT >> 20)))?;
        let archive = spawn_blocking(|| ZipArchive::new(Cursor::new(zip))).await?;
        let mut archive = archive.map_err(unreadable)?;
        let too_much = || {
            Error::TooLarge(format!("the run has over {MAX_PLANS} files, or they are too large"))
        };
        allowance.plans = allowance.plans.checked_sub(archive.len().max(1)).ok_or_else(too_much)?;
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index).map_err(unreadable)?;
            if entry.is_dir() {
                continue;
            }
            let (name, size) =
                (String::from_utf8_lossy(entry.name_raw()).into_owned(), entry.size() as usize);
            drop(entry);
            let misnamed = || Error::Invalid(format!("{name} is not named WORKSPACE.json"));
            let workspace = name.strip_suffix(".json").ok_or_else(misnamed)?;
            names::check_line("a workspace's name", workspace)?;
            if size > self.settings.max_plan_bytes() {
                return Err(self.ingest.too_large());
            }
            allowance.bytes = allowance.bytes.checked_sub(size).ok_or_else(too_much)?;
            let _room = self.ingest.receiving.reserve(size, timeout).await?;
            let mut reader = archive.clone();
            let plan = spawn_blocking(move || read_entry(&mut reader, index, size)).await??;
            for context in contexts {
                let context = PlanContext { workspace: workspace.into(), ..context.clone() };
                self.ingest
                    .ingest(Upload { context, plan: plan.clone(), ..Upload::default() })
                    .await?;
            }
        }
        Ok(())
    }
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("its zip cannot be read: {error}"))
}

/// Reads no more than the entry says it has.
fn read_entry(archive: &mut ZipArchive<Cursor<Bytes>>, index: usize, size: usize) -> Result<Bytes> {
    let mut bytes = Vec::with_capacity(size);
    let entry = archive.by_index(index).map_err(unreadable)?;
    entry.take(size as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes.into())
}

/// What the run's plans count for. GitHub says that, and never the artifact. A fork can copy any
/// commit, so a pull request's run counts only for pull requests from the run's own branch.
async fn contexts(
    Connection { repository, repo, .. }: &Connection,
    run: &Run,
) -> Result<Vec<PlanContext>> {
    let context = PlanContext {
        repository_id: repository.id,
        sha: run.head_sha.clone(),
        origin: PlanOrigin::Artifact,
        workflow: Some(run.workflow()),
        run_id: Some(run.id),
        run_attempt: Some(run.run_attempt),
        run_url: run.html_url.clone(),
        on_default_branch: Some(
            run.event == "push" && run.head_branch == repository.default_branch,
        ),
        ..PlanContext::default()
    };
    let Some(head) = &run.head_repository else { return Ok(Vec::new()) };
    if run.event != "pull_request" {
        return Ok((Some(head.id) == repository.github_id)
            .then_some(context)
            .into_iter()
            .collect());
    }
    let owner = head.full_name.split('/').next().unwrap_or_default();
    let mut pulls =
        repo.open_pulls_from(owner, run.head_branch.as_deref().unwrap_or_default()).await?;
    pulls.retain(|pull| {
        pull.head.sha == run.head_sha && pull.head.repo.is_some_and(|it| it.id == head.id)
    });
    // With two bases, a later run may be the other pull request's, and so replaces nothing.
    let workflow = context.workflow.clone().filter(|_| pulls.len() == 1);
    let for_pull = |number| PlanContext {
        pull_request: Some(number),
        workflow: workflow.clone(),
        run_created_at: Some(run.created_at),
        ..context.clone()
    };
    Ok(pulls.iter().map(|pull| for_pull(pull.number)).collect())
}
