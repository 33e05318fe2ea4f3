//! Asking `verdict` about a repository. It reads the database alone, and writes nothing.

use crate::ids::PullNumber;
use crate::service::error::{Error, Result};
use crate::store::{Repository, Store};
use crate::verdict::{self, Comparison, Evaluation, History, PlanRecord, Target, Unread};

#[derive(Clone)]
pub struct Verdicts {
    pub(super) store: Store,
}

impl Verdicts {
    /// The target's verdict, or `None` if there is no such target.
    pub async fn of(&self, repository: &Repository, target: &Target) -> Result<Option<Evaluation>> {
        self.ask(repository, |history| verdict::decide(history, target)).await
    }

    pub async fn of_pull_request(
        &self,
        repository: &Repository,
        number: PullNumber,
    ) -> Result<Option<Evaluation>> {
        self.of(repository, &Target::PullRequest(number)).await
    }

    pub async fn of_plan(&self, repository: &Repository, plan: &PlanRecord) -> Result<Evaluation> {
        let evaluation = self.of(repository, &plan.into()).await?;
        evaluation.ok_or_else(|| Error::NotFound("retention has just removed this plan".into()))
    }

    /// The latest pushes of the evaluation's pull request, newest first. Empty unless it is about the head.
    pub async fn pushes(
        &self,
        repository: &Repository,
        evaluation: &Evaluation,
        limit: usize,
    ) -> Result<Vec<Comparison>> {
        match evaluation.pull.as_ref().filter(|pull| pull.heads().contains(&&*evaluation.sha)) {
            Some(pull) => {
                self.ask(repository, |history| {
                    verdict::compare(history, pull, &evaluation.sha, limit)
                })
                .await
            }
            None => Ok(Vec::new()),
        }
    }

    /// The pull requests that the commit is known to belong to.
    pub async fn pull_requests_of(
        &self,
        repository: &Repository,
        sha: &str,
    ) -> Result<Vec<PullNumber>> {
        self.ask(repository, |history| {
            Ok(verdict::pull_requests_of(history, sha)?.iter().map(|it| it.pull.number).collect())
        })
        .await
    }

    /// Reads whatever the rule lacks, until it has an answer.
    pub async fn ask<T>(
        &self,
        repository: &Repository,
        rule: impl Fn(&History) -> std::result::Result<T, Unread>,
    ) -> Result<T> {
        let mut history = History {
            default_branch: repository.default_branch.clone(),
            is_installed: repository.installation_id.is_some(),
            ..History::new(repository.parsed_policy(), chrono::Utc::now())
        };
        loop {
            match rule(&history) {
                Ok(answer) => return Ok(answer),
                Err(unread) => self.store.read_into(&mut history, repository.id, unread).await?,
            }
        }
    }
}
