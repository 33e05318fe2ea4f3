//! Keeping the inbox and the lists in step with the verdicts, off the path of uploads.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use chrono::Utc;
use indexmap::IndexSet;

use super::error::Result;
use super::installations::Installations;
use super::queue::{Job, JobKind, Queue, Topic};
use super::verdicts::Verdicts;
use crate::ids::{PullNumber, RepositoryId};
use crate::render::wording::NOT_REVIEWED;
use crate::review::Risk;
use crate::review::prose::names;
use crate::store::{self, NewEntry, Repository, SearchKey, Store};
use crate::verdict::{self, Evaluation, GateState, PullRequestState};

const LISTED_TITLES: usize = 3;
const NAMED_WORKSPACES: usize = 3;
const INDEX_BATCH: i64 = 200;
/// Older plans keep the risk that the policy of their day gave them.
const MAX_RATED_AGAIN: i64 = 1000;
const PAGE_WAIT: Duration = Duration::from_millis(150);

#[derive(Clone)]
pub struct Inbox {
    pub(super) store: Store,
    pub(super) queue: Queue,
    pub(super) installations: Installations,
    pub(super) verdicts: Verdicts,
}

impl Inbox {
    /// Waits briefly for the jobs that update the lists, so that a page shows what has only just
    /// happened. Says whether the lists still lag.
    pub async fn catch_up(&self) -> Result<bool> {
        let deadline = Instant::now() + PAGE_WAIT;
        let kinds = [JobKind::Inbox, JobKind::Index, JobKind::Rejudge].map(<&str>::from);
        while self.store.has_waiting_job(&kinds).await? {
            if Instant::now() > deadline {
                return Ok(true);
            }
            self.queue.wake_worker();
            tokio::time::sleep(PAGE_WAIT / 15).await;
        }
        Ok(false)
    }

    /// Makes the inbox's entries for this topic match its verdicts.
    pub async fn update(&self, repository: RepositoryId, topic: &Topic) -> Result<()> {
        let repository = &self.store.repository(repository).await?;
        match topic {
            Topic::PullRequest(number) => self.update_pull_request(repository, *number).await,
            Topic::Workspace(name) => self.update_workspace(repository, name).await,
            Topic::Commit(sha) => {
                let numbers = self.verdicts.pull_requests_of(repository, sha).await?;
                let job = |number| Job::Inbox {
                    repository: repository.id,
                    topic: Topic::PullRequest(number),
                };
                self.queue.enqueue(numbers.into_iter().map(job)).await
            }
        }
    }

    async fn update_pull_request(&self, repository: &Repository, number: PullNumber) -> Result<()> {
        let evaluation = self.verdicts.of_pull_request(repository, number).await?;
        let plans: Vec<_> =
            evaluation.iter().flat_map(|it| &it.plans).map(|it| it.plan.id).collect();
        let entries = evaluation.iter().filter_map(entry).collect();
        self.store.replace_entries(repository.id, (Some(number), None), &plans, entries).await?;
        match evaluation {
            Some(evaluation) => self.follow_decisions(repository.id, &evaluation).await,
            None => Ok(()),
        }
    }

    /// Has the verdicts made anew that this pull request's decisions reach, since that depends on
    /// its state, its head and its plans.
    async fn follow_decisions(
        &self,
        repository: RepositoryId,
        evaluation: &Evaluation,
    ) -> Result<()> {
        let decided: BTreeSet<&String> =
            evaluation.recorded.iter().map(|it| &it.workspace).collect();
        if decided.is_empty() {
            return Ok(());
        }
        let state = evaluation.pull.as_ref().map(|it| it.pull.facts.state);
        if state == Some(PullRequestState::Merged) {
            let workspaces = Some(decided.into_iter().cloned().collect());
            return self.queue.enqueue([Job::Rejudge { repository, workspaces }]).await;
        }
        let mut waiting = self.store.waiting_workspaces(repository).await?;
        waiting.retain(|name| decided.contains(name));
        let job = |name| Job::Inbox { repository, topic: Topic::Workspace(name) };
        self.queue.enqueue(waiting.into_iter().map(job)).await
    }

    async fn update_workspace(&self, repository: &Repository, name: &str) -> Result<()> {
        let mut entries = Vec::new();
        for plan in self.store.plans_outside_pull_requests(repository.id, name).await? {
            let evaluation = self.verdicts.of_plan(repository, &plan).await?;
            if plan.gate && evaluation.gate_state() == GateState::Open {
                // A pipeline that only reads the gate's answer never says that it has gone ahead.
                self.store.record_opening(&plan.sha, &evaluation.approvals_used()).await?;
            }
            entries.extend(entry(&evaluation).map(|it| NewEntry { plan_id: Some(plan.id), ..it }));
        }
        Ok(self.store.replace_entries(repository.id, (None, Some(name)), &[], entries).await?)
    }

    /// Has everything judged again that these workspaces' decisions can reach, or with `None`,
    /// everything that the policy can.
    pub async fn rejudge(
        &self,
        repository: RepositoryId,
        workspaces: Option<&[String]>,
    ) -> Result<()> {
        let (numbers, names) = match workspaces {
            Some(names) => {
                (self.store.open_pull_requests_in(repository, names).await?, names.to_vec())
            }
            None => {
                self.store.forget_policy_risks(repository, MAX_RATED_AGAIN).await?;
                let open = self.store.open_pull_requests(repository, None, None).await?;
                (open, self.store.workspace_names(repository).await?)
            }
        };
        let is_installed = self.store.repository(repository).await?.installation_id.is_some();
        let is_published = is_installed && self.installations.github().await?.is_some();
        let pulls =
            numbers.into_iter().flat_map(|number| Job::for_pull_request(repository, number));
        let others =
            names.into_iter().map(|name| Job::Inbox { repository, topic: Topic::Workspace(name) });
        let jobs =
            pulls.chain(others).chain(workspaces.is_none().then_some(Job::Index { repository }));
        self.queue.enqueue(jobs.filter(|job| is_published || !job.needs_installation())).await
    }

    /// Makes new plans searchable, and rates them by the policy for the lists.
    pub async fn index(&self, repository: RepositoryId) -> Result<()> {
        let plans = self.store.plans_to_index(repository, INDEX_BATCH).await?;
        let policy = self.store.repository(repository).await?.parsed_policy().unwrap_or_default();
        let mut rated = Vec::new();
        for plan in &plans {
            let mut risk = plan.risk;
            if risk > Risk::None && policy.sets_risks() {
                match self.store.review(plan).await {
                    Ok(review) => {
                        risk = verdict::offline(&policy, &plan.workspace, &review, Utc::now()).risk
                    }
                    // One unreadable plan must not hold up the others.
                    Err(error @ store::Error::Decode(_)) => {
                        tracing::error!(%error, %plan.id, "not rated")
                    }
                    Err(error) => return Err(error.into()),
                }
            }
            rated.push((plan.id, risk));
        }
        // An upload does this itself, unless it is cut off.
        let commits = BTreeSet::from_iter(plans.iter().map(|plan| plan.sha.clone()));
        let behind = self.store.commits_behind(repository, &Vec::from_iter(commits)).await?;
        self.queue
            .enqueue(behind.into_iter().map(|sha| Job::CrossCheck { repository, sha }))
            .await?;
        self.store.index_plans(&rated).await?;
        self.queue
            .enqueue((plans.len() as i64 == INDEX_BATCH).then_some(Job::Index { repository }))
            .await
    }
}

/// The inbox's entry for what awaits approval or was not reviewed, if there is any.
fn entry(evaluation: &Evaluation) -> Option<NewEntry> {
    let (unreviewed, mut waiting) = (evaluation.awaiting_review(), evaluation.awaiting_approval());
    waiting.sort_by_key(|item| std::cmp::Reverse(item.risk));
    let mut keys: BTreeMap<_, String> = BTreeMap::new();
    // With no kind and no address, only the filters for workspace and risk find these.
    keys.extend(unreviewed.iter().map(|it| ((&it.name, "", it.risk), String::new())));
    for item in &waiting {
        let addresses = keys.entry((&item.workspace, &item.kind, item.risk)).or_default();
        addresses.extend(item.damage().flat_map(|damage| [damage.subject.as_str(), "\n"]));
    }
    let risk = keys.keys().map(|(.., risk)| *risk).max()?;
    let workspaces: BTreeSet<&String> = keys.keys().map(|(workspace, ..)| *workspace).collect();
    let refusal = (!unreviewed.is_empty()).then(|| {
        format!(
            "{NOT_REVIEWED} in {}",
            names(unreviewed.iter().map(|it| &it.name), NAMED_WORKSPACES)
        )
    });
    let titles: IndexSet<&String> =
        refusal.iter().chain(waiting.iter().map(|item| &item.title)).collect();
    let received = evaluation.plans.iter().map(|it| it.plan.received_at).max();
    Some(NewEntry {
        plan_id: None,
        sha: evaluation.sha.clone(),
        risk,
        items: BTreeSet::from_iter(waiting.iter().map(|item| &item.id)).len() as i32,
        unlisted: titles.len().saturating_sub(LISTED_TITLES) as i32,
        titles: titles.into_iter().take(LISTED_TITLES).cloned().collect(),
        workspaces: workspaces.into_iter().filter(|name| !name.is_empty()).cloned().collect(),
        since: received
            .or(evaluation.pull.as_ref().map(|it| it.pull.updated_at))
            .unwrap_or_default(),
        keys: (keys.into_iter())
            .map(|((workspace, kind, risk), addresses)| SearchKey {
                workspace: workspace.clone(),
                kind: kind.into(),
                risk,
                addresses,
            })
            .collect(),
    })
}
