//! The gate before apply. Whatever goes wrong here is an error, and an error leaves it shut.

mod answer;
mod run_task;

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Deserialize;
use utoipa::ToSchema;

pub use answer::Answer;
pub use run_task::RunTasks;

use crate::ids::{PlanId, PullNumber, RepositoryId};
use crate::review::Risk;
use crate::service::across::{Across, Due};
use crate::service::error::{Error, Result};
use crate::service::ingest::{Ingest, Upload};
use crate::service::installations::{Connection, Installations};
use crate::service::links::Links;
use crate::service::queue::{Job, Queue, Topic};
use crate::service::verdicts::Verdicts;
use crate::store::Store;
use crate::verdict::{Evaluation, GateState, PlanRecord};

/// A pipeline that reports is taken to have ended when it is silent for this long.
const BETWEEN_REPORTS: Duration = Duration::from_secs(15);
/// One that never reports is taken to wait for this long.
const WITHOUT_REPORTS: Duration = Duration::from_hours(1);

/// What a pipeline will do if the gate is not open.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum IfShut {
    /// It reports again within 15 seconds.
    Wait,
    End,
}

impl IfShut {
    fn wait(self) -> Option<Duration> {
        (self == Self::Wait).then_some(BETWEEN_REPORTS)
    }
}

#[derive(Clone)]
pub struct Gate {
    pub(super) store: Store,
    pub(super) links: Links,
    pub(super) queue: Queue,
    pub(super) installations: Installations,
    pub(super) verdicts: Verdicts,
    pub(super) ingest: Ingest,
    pub(super) across: Across,
}

impl Gate {
    /// Stores the fresh plan and judges it. If it is applied `alone`, this also records that it
    /// passed or waits. Otherwise [`Self::report`] does.
    pub async fn enter(
        &self,
        upload: Upload,
        alone: bool,
        if_shut: Option<IfShut>,
    ) -> Result<Answer> {
        let repository = upload.context.repository_id;
        let id = self.admit(upload).await?;
        let evaluation = self.evaluate(&self.plan(repository, id).await?).await?;
        if alone {
            let wait = if_shut.map_or(Some(WITHOUT_REPORTS), IfShut::wait);
            self.record(repository, std::slice::from_ref(&evaluation), wait).await?;
        }
        Ok(Answer::of(&evaluation, &self.links))
    }

    /// The present answer for a plan that was sent to the gate. It records neither a wait nor a pass.
    pub async fn ask(&self, repository: RepositoryId, id: PlanId) -> Result<Answer> {
        let plan = self.plan(repository, id).await?;
        // It may have a new user.
        self.across.cross_check(repository, &plan.sha, Due::All).await?;
        Ok(Answer::of(&self.evaluate(&plan).await?, &self.links))
    }

    /// The answers for plans that a pipeline applies together or not at all.
    pub async fn report(
        &self,
        repository: RepositoryId,
        ids: &[PlanId],
        if_shut: IfShut,
    ) -> Result<Vec<Answer>> {
        let evaluations = self.evaluate_and_record(repository, ids, if_shut).await?;
        Ok(evaluations.iter().map(|it| Answer::of(it, &self.links)).collect())
    }

    async fn evaluate_and_record(
        &self,
        repository: RepositoryId,
        ids: &[PlanId],
        if_shut: IfShut,
    ) -> Result<Vec<Evaluation>> {
        let (mut evaluations, mut checked) = (Vec::new(), BTreeSet::new());
        for id in ids {
            let plan = self.plan(repository, *id).await?;
            if checked.insert(plan.sha.clone()) {
                self.across.cross_check(repository, &plan.sha, Due::All).await?;
            }
            evaluations.push(self.evaluate(&plan).await?);
        }
        self.record(repository, &evaluations, if_shut.wait()).await?;
        Ok(evaluations)
    }

    /// Stores the plan, and asks GitHub what its verdict depends on.
    async fn admit(&self, mut upload: Upload) -> Result<PlanId> {
        (upload.context.gate, upload.context.pull_request) = (true, None);
        upload.declared.clear();
        let context = upload.context.clone();
        let (repository_id, sha) = (context.repository_id, &context.sha);
        let mut connection = self.installations.connect_if_on_github(repository_id).await?;
        if let Some(connection) = &mut connection {
            self.installations.refresh_policy(connection).await?;
            let pulls = connection.repo.pulls_with_commit(sha).await?;
            let theirs =
                pulls.iter().filter(|pull| pull.merged_at.is_some() || pull.head.sha == *sha);
            let theirs: Vec<PullNumber> = theirs.map(|pull| pull.number).collect();
            let known = self.verdicts.pull_requests_of(&connection.repository, sha).await?;
            self.refresh_all(connection, theirs.iter().copied().chain(known).collect()).await?;
            self.store.record_gate_commit(repository_id, sha, &theirs).await?;
        }
        let ingested = self.ingest.ingest(upload).await?;
        if let Some(connection) = connection.filter(|_| ingested.review.risk > Risk::None) {
            // The news of their merge may not have reached us.
            let decided = self.store.open_with_decisions(repository_id, &context.workspace).await?;
            self.refresh_all(&connection, decided.into_iter().collect()).await?;
        }
        Ok(ingested.id)
    }

    async fn refresh_all(
        &self,
        connection: &Connection,
        numbers: BTreeSet<PullNumber>,
    ) -> Result<()> {
        for number in numbers {
            match self.installations.refresh_pull_request(connection, number).await {
                // An upload can name a pull request that never was. Nobody can approve on one.
                Ok(_) | Err(Error::NotFound(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn plan(&self, repository: RepositoryId, id: PlanId) -> Result<PlanRecord> {
        let plan =
            self.store.plan(id).await?.filter(|it| it.gate && it.repository_id == repository);
        plan.ok_or_else(|| Error::NotFound("this token's repository has no such gate".into()))
    }

    async fn evaluate(&self, plan: &PlanRecord) -> Result<Evaluation> {
        self.verdicts.of_plan(&self.store.repository(plan.repository_id).await?, plan).await
    }

    /// Records that the plans passed if all are open, and else whether the pipeline waits. It waits
    /// only while approvals could open all.
    async fn record(
        &self,
        repository: RepositoryId,
        evaluations: &[Evaluation],
        wait: Option<Duration>,
    ) -> Result<()> {
        let plans = evaluations.iter().flat_map(|it| &it.plans).map(|it| &it.plan);
        let inbox_job = |topic| Job::Inbox { repository, topic }.row();
        let workspaces = plans.clone().map(|plan| Topic::Workspace(plan.workspace.clone()));
        let mut jobs = Vec::from_iter(workspaces.map(inbox_job));
        let all_are =
            |states: &[GateState]| evaluations.iter().all(|it| states.contains(&it.gate_state()));
        if all_are(&[GateState::Open]) {
            let commits = BTreeSet::from_iter(plans.clone().map(|plan| plan.sha.clone()));
            jobs.extend(commits.into_iter().map(Topic::Commit).map(inbox_job));
            let passed =
                Vec::from_iter(plans.zip(evaluations.iter().map(Evaluation::approvals_used)));
            self.store.record_passing(&passed, &jobs, Job::Uses { repository }.row()).await?;
        } else {
            let wait = wait.filter(|_| all_are(&[GateState::Open, GateState::Waiting]));
            self.store.record_wait(&Vec::from_iter(plans.map(|plan| plan.id)), wait, &jobs).await?;
        }
        self.queue.wake_worker();
        Ok(())
    }
}
