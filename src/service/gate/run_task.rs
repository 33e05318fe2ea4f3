//! HCP Terraform's run task: review the run's plan, and tell the run whether it may go on.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use chrono::{TimeDelta, Utc};
use secrecy::ExposeSecret;

use super::{Gate, IfShut};
use crate::hcp::{self, Hcp, Stage, Status, Task, TaskResult};
use crate::ids::PlanId;
use crate::plan::Source;
use crate::render::report::Planned;
use crate::service::error::{Error, Result};
use crate::service::ingest::{Ingest, Upload};
use crate::service::installations::Installations;
use crate::service::links::Links;
use crate::service::names;
use crate::service::queue::{Job, Queue};
use crate::service::settings::{Settings, given};
use crate::service::vault::{Vault, digest};
use crate::service::verdicts::Verdicts;
use crate::store::{NewJob, PlanContext, RunTask, Store};
use crate::verdict::{GateState, PlanOrigin};

/// HCP Terraform ends a task that is silent for 10 minutes, and any task after 60.
const MAX_SILENCE: TimeDelta = TimeDelta::minutes(4);
const MAX_WAIT: TimeDelta = TimeDelta::minutes(55);
const POLL: Duration = Duration::from_secs(5);
const MAX_CONFIGURATION_BYTES: usize = 128 << 20;
const MAX_CONFIGURATION_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct RunTasks {
    pub(in crate::service) store: Store,
    pub(in crate::service) settings: Arc<Settings>,
    pub(in crate::service) links: Links,
    pub(in crate::service) queue: Queue,
    pub(in crate::service) installations: Installations,
    pub(in crate::service) verdicts: Verdicts,
    pub(in crate::service) ingest: Ingest,
    pub(in crate::service) gate: Gate,
}

impl RunTasks {
    /// Checks the signature, and commits the request together with the job that answers it.
    pub async fn receive_run_task(&self, body: &[u8], signature: &str) -> Result<()> {
        let off = || Error::Unauthorized("this server has no PLANCAUSE_HCP_HMAC_KEY".into());
        let key = given(&self.settings.hcp.hcp_hmac_key).ok_or_else(off)?;
        if !hcp::is_signed(key.expose_secret(), body, signature.as_bytes()) {
            return Err(Error::Unauthorized("the signature does not match the HMAC key".into()));
        }
        // Before the ping is answered, so that a task that could never work cannot be created.
        let vault = Vault::of_server(&self.settings)?;
        let task = Task::parse(body)
            .map_err(|_| Error::BadRequest("this is no run task request".into()))?;
        let Some(task) = task else { return Ok(()) };
        self.settings.hcp.client()?.admit(&task)?;
        names::check_line("task_result_id", &task.task_result_id)?;
        let job = Job::RunTask { id: task.task_result_id.clone() }.row();
        self.store.insert_run_task(&task.task_result_id, &vault.seal(body)?, job).await?;
        self.queue.wake_worker();
        Ok(())
    }

    /// Judges the run and reports to it. While the run waits for approval, the job adds itself
    /// again.
    pub async fn answer_run_task(&self, id: &str) -> Result<()> {
        let Some(stored) = self.store.unanswered_run_task(id).await? else { return Ok(()) };
        let request = Vault::of_server(&self.settings)?
            .open(&stored.request)
            .context("the secret key has changed")?;
        let Ok(Some(task)) = Task::parse(&request) else { return Ok(()) };
        let hcp = self.settings.hcp.client()?;
        let silence = Utc::now() - stored.reported_at.unwrap_or(stored.received_at);
        let result = match self.judge_run(&hcp, &task, &stored).await {
            Ok(result) => result,
            Err(error) if error.is_refusal() => {
                TaskResult::failure(&format!("Not reviewed: {error}"))
            }
            Err(error) if silence < MAX_SILENCE * 2 => return Err(error),
            Err(_) => TaskResult::failure("Not reviewed: plancause's log has the cause."),
        };
        let is_final = result.status != Status::Running;
        if is_final || stored.reported_at.is_none() || silence > MAX_SILENCE {
            let reported = hcp.report(&task, &result).await;
            // A refusal means that the run is over, so the token is of no more use.
            let is_over = reported.as_ref().is_err_and(|error| !error.is_transient());
            if reported.is_ok() || is_over {
                self.store.record_run_task_report(id, is_final || is_over).await?;
            }
            reported?;
        }
        if !is_final {
            self.store
                .enqueue(&[NewJob { delay: POLL, ..Job::RunTask { id: id.into() }.row() }])
                .await?;
        }
        Ok(())
    }

    async fn judge_run(&self, hcp: &Hcp, task: &Task, stored: &RunTask) -> Result<TaskResult> {
        if task.stage == Stage::Other {
            return Err(Error::Invalid(
                "attach the task at the post-plan or pre-apply stage".into(),
            ));
        }
        let plan_id = match stored.plan_id {
            Some(id) => id,
            None => self.take_run_plan(hcp, task, stored).await?,
        };
        let plan = self.store.plan(plan_id).await?.context("the run's plan is gone")?;
        let may_wait =
            plan.gate && task.is_mandatory() && Utc::now() - stored.received_at < MAX_WAIT;
        let evaluation = if plan.gate {
            let if_shut = if may_wait { IfShut::Wait } else { IfShut::End };
            let evaluations =
                self.gate.evaluate_and_record(plan.repository_id, &[plan_id], if_shut).await?;
            evaluations.into_iter().next().context("the gate gave no answer")?
        } else {
            self.verdicts.of_plan(&self.store.repository(plan.repository_id).await?, &plan).await?
        };
        let status = match evaluation.gate_state() {
            GateState::Open => Status::Passed,
            GateState::Waiting if may_wait => Status::Running,
            _ => Status::Failed,
        };
        let planned = Planned::all(&evaluation.plans);
        let result =
            TaskResult::of(status, &evaluation.verdict, &planned[0], &self.links.plan_url(plan_id));
        // No approval could reach its next run, which has no commit in common with it.
        Ok(if task.is_only_a_preview() { result.into_preview() } else { result })
    }

    /// Downloads and stores the run's plan. A run that can be applied goes to the gate. One that
    /// cannot counts for its pull request.
    async fn take_run_plan(&self, hcp: &Hcp, task: &Task, stored: &RunTask) -> Result<PlanId> {
        let (repository, sha) = filed_under(task);
        names::check_repository(&repository)?;
        names::check_line("workspace_name", &task.workspace_name)?;
        let directory = task.directory();
        let context = PlanContext {
            repository_id: self.store.ensure_repository(&repository).await?.id,
            sha,
            pull_request: task.pull_request(),
            workspace: task.workspace_name.clone(),
            directory: names::check_directory(directory).ok().map(|()| directory.into()),
            origin: PlanOrigin::Hcp,
            workflow: Some(format!("HCP Terraform {}", task.organization_name)),
            run_id: Some(stored.received_at.timestamp_micros()),
            run_attempt: Some(1),
            run_url: task.run_app_url.clone().filter(|url| names::check_link(url).is_ok()),
            ..PlanContext::default()
        };
        // The source comes first, since a plan must not hold its room while it waits for an archive's.
        let configuration = match self.run_source(hcp, task).await {
            Ok(source) => Some(source),
            Err(busy @ Error::Busy { .. }) => return Err(busy),
            Err(error) => {
                tracing::warn!(run = task.run_id, "reviewing without the source: {error}");
                None
            }
        };
        let (limit, timeout) = (self.settings.max_plan_bytes(), self.settings.client_timeout());
        let plan = self.ingest.receiving.download(hcp.plan(task).await?, limit, timeout).await?;
        let (plan, room) = plan.ok_or(hcp::Error::TooLarge(limit))?;
        let upload =
            Upload { context, plan, configuration, reservation: Some(room), ..Upload::default() };
        let id = if task.is_speculative {
            if let Some(mut connection) =
                self.installations.connect_if_on_github(upload.context.repository_id).await?
            {
                self.installations.refresh_policy(&mut connection).await?;
            }
            self.ingest.ingest(upload).await?.id
        } else {
            self.gate.admit(upload).await?
        };
        self.store.record_run_task_plan(&task.task_result_id, id).await?;
        Ok(id)
    }

    async fn run_source(&self, hcp: &Hcp, task: &Task) -> Result<Source> {
        let (directory, max_bytes) = (task.directory().to_owned(), self.settings.max_plan_bytes());
        let limit = max_bytes.min(MAX_CONFIGURATION_BYTES);
        let download = async {
            let reply = hcp.configuration(task).await?;
            let timeout = self.settings.client_timeout().min(MAX_CONFIGURATION_WAIT / 2);
            self.ingest.archives.download(reply, limit, timeout).await
        };
        let archive = tokio::time::timeout(MAX_CONFIGURATION_WAIT, download).await;
        let archive = archive.context("the download took too long")??;
        let (archive, room) = archive.ok_or(hcp::Error::TooLarge(limit))?;
        let room = (room, self.ingest.room_to_parse().await?);
        let turn = self.ingest.turn_to_decompress().await?;
        let read =
            move || (hcp::configuration::source(&archive, &directory, max_bytes), turn, room).0;
        Ok(tokio::task::spawn_blocking(read).await??)
    }
}

/// The repository and the commit of a run, with stand-ins for what it lacks or we cannot name.
fn filed_under(task: &Task) -> (String, String) {
    let named = task.repository().filter(|name| names::check_repository(name).is_ok());
    let repository = named
        .filter(|_| task.commit().is_some())
        .unwrap_or_else(|| names::hcp_repository(&task.organization_name, &task.workspace_name));
    let sha = match task.commit() {
        Some(sha) if names::check_sha(sha).is_ok() => sha.to_ascii_lowercase(),
        // A shortened id still tells which runs are of one commit.
        other => hex::encode(&digest(other.unwrap_or(&task.run_id))[..20]),
    };
    (repository, sha)
}
