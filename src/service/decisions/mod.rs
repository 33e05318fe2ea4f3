//! Approving, rejecting, revoking and waiving: the one path for comments, pages and the API.

mod command_syntax;
mod comments;
mod request;
mod rights;
mod seen;
mod steps;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use command_syntax::parse_command;
pub use request::{Actor, Command, DecisionTarget, Request, Seen};

use crate::service::error::{Error, Result};
use crate::service::installations::Installations;
use crate::service::queue::{Job, Queue, Topic};
use crate::service::verdicts::Verdicts;
use crate::store::{DecisionContext, DecisionStep, Repository, Store};
use crate::verdict::{Decision, Evaluation, PullHistory, Target};

const MAX_REASON_CHARS: usize = 1000;

#[derive(Clone)]
pub struct Decisions {
    pub(super) store: Store,
    pub(super) queue: Queue,
    pub(super) installations: Installations,
    pub(super) verdicts: Verdicts,
}

impl Decisions {
    /// Does all of the request or none. A refusal's message is prose.
    pub async fn decide(&self, repository: &Repository, request: Request<'_>) -> Result<()> {
        let Request { target, actor, command, reason, seen } = request;
        let reason = reason.trim();
        if reason.chars().count() > MAX_REASON_CHARS || reason.contains('\0') {
            return Err(Error::Invalid(format!(
                "A reason is text of at most {MAX_REASON_CHARS} characters."
            )));
        }
        let (repository, evaluation) = self.fresh_evaluation(repository, target).await?;
        let rights = self.rights(&repository, &evaluation, actor).await?;
        if let Command::End(ids) = command
            && self.store.have_ended(repository.id, ids).await?
        {
            return Ok(());
        }
        seen::check_seen(&evaluation, command, &seen)?;
        let mut steps = steps::steps(&evaluation, &rights, command, reason)?;
        let comment = match &seen {
            Seen::Comment(comment, at) => {
                seen::limit_to_what_was_seen(&self.store, &evaluation, *at, &mut steps).await?;
                Some(comment)
            }
            _ => None,
        };
        let context = DecisionContext {
            repository_id: repository.id,
            pull_request: evaluation.pull.as_ref().map(|it| it.pull.number),
            sha: &evaluation.sha,
            by: &rights.person,
            reason,
        };
        let jobs = self.installations.rows(jobs_after(&repository, &evaluation, &steps)).await?;
        self.store.take_steps(context, &steps, comment, &jobs).await?;
        self.queue.wake_worker();
        Ok(())
    }

    /// Takes something out of the inbox that nothing else would, until it is planned again.
    pub async fn dismiss(
        &self,
        repository: &Repository,
        target: DecisionTarget,
        actor: &Actor,
    ) -> Result<()> {
        let (repository, evaluation) = self.fresh_evaluation(repository, target).await?;
        let rights = self.rights(&repository, &evaluation, actor).await?;
        let is_followed =
            |it: &PullHistory| it.pull.synced_at.is_some() && repository.installation_id.is_some();
        let (key, topic) = match (target, &evaluation.plans[..]) {
            (DecisionTarget::PullRequest(number), _)
                if !evaluation.pull.as_ref().is_some_and(is_followed) =>
            {
                ((Some(number), None), Topic::PullRequest(number))
            }
            (DecisionTarget::Plan(id), [only]) if evaluation.pull.is_none() && !only.plan.gate => {
                ((None, Some(id)), Topic::Workspace(only.plan.workspace.clone()))
            }
            _ => {
                return Err(Error::Conflict(
                    "This leaves the inbox by itself once nothing waits for it.".into(),
                ));
            }
        };
        // One that is running may be about to put the entry back.
        let job = Job::Inbox { repository: repository.id, topic }.row();
        Ok(self.store.dismiss(repository.id, key, &rights.person, &[job]).await?)
    }

    /// The verdict to decide on. Where the App is installed, the policy and the pull requests are
    /// read from GitHub first.
    async fn fresh_evaluation(
        &self,
        repository: &Repository,
        target: DecisionTarget,
    ) -> Result<(Repository, Evaluation)> {
        let unknown = || Error::NotFound("There is no such plan or pull request.".into());
        let mut repository = self.store.repository(repository.id).await?;
        let (target, numbers) = match target {
            DecisionTarget::PullRequest(number) => (Target::PullRequest(number), vec![number]),
            DecisionTarget::Plan(id) => {
                let plan =
                    self.store.plan(id).await?.filter(|it| it.repository_id == repository.id);
                let plan = plan.ok_or_else(unknown)?;
                let mut numbers = self.verdicts.pull_requests_of(&repository, &plan.sha).await?;
                numbers.extend(plan.pull_request);
                (Target::from(&plan), numbers)
            }
        };
        if repository.installation_id.is_some() {
            let mut connection = self.installations.connect(repository.id).await?;
            self.installations.refresh_policy(&mut connection).await?;
            for number in BTreeSet::from_iter(numbers) {
                self.installations.refresh_pull_request(&connection, number).await?;
            }
            repository = connection.repository;
        }
        let evaluation = self.verdicts.of(&repository, &target).await?.ok_or_else(unknown)?;
        Ok((repository, evaluation))
    }
}

/// The jobs that update every verdict which these steps can change.
fn jobs_after(
    repository: &Repository,
    evaluation: &Evaluation,
    steps: &[DecisionStep],
) -> Vec<Job> {
    let repository = repository.id;
    let workspaces: BTreeSet<&String> = steps.iter().flat_map(|step| &step.workspaces).collect();
    let workspaces = workspaces.into_iter().cloned();
    let own =
        evaluation.own.iter().flat_map(|it| Job::for_pull_request(repository, it.pull.number));
    let open = evaluation.pull.as_ref().filter(|it| it.is_open()).map(|it| it.pull.number);
    let is_borrowed = |it: &Arc<Decision>| it.pull_request != open;
    let stays_inside = open.is_some()
        && !evaluation.occurrences.iter().flat_map(|it| &it.decisions).any(is_borrowed);
    let others: Vec<Job> = if stays_inside {
        workspaces.map(|name| Job::Inbox { repository, topic: Topic::Workspace(name) }).collect()
    } else {
        vec![Job::Rejudge { repository, workspaces: Some(workspaces.collect()) }]
    };
    own.chain(others).collect()
}
