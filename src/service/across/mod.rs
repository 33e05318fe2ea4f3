//! Holding each review against the other workspaces: the other plans of its commit, and the
//! latest known state of the rest.
//!
//! Unless all of that is foreseen, a plan is first stored with the review of itself alone. Until it is
//! cross-checked here, its verdict is pending, so neither a crash nor two uploads at once can let it pass unseen.

mod ahead;
mod known;
mod states;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::anyhow;
use tokio::task::spawn_blocking;

pub use ahead::Foreseen;
pub use states::shows_state;

use super::error::Result;
use super::installations::Installations;
use super::queue::{Job, JobKind, Topic};
use super::verdicts::Verdicts;
use crate::ids::{PlanId, RepositoryId};
use crate::plan::Plan;
use crate::review::across::{Commit, Known, Outline, Summary, Surroundings};
use crate::review::{self, Review};
use crate::store::{AskedKeys, CrossChecked, NewReview, Repository, Store, Synopsis};
use crate::verdict::{self, Batch, Evaluation, PlanRecord, Target};

/// How often to start again when others cross-check the same plans at the same time.
const ATTEMPTS: usize = 20;

/// Which of a commit's plans to look at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Due {
    /// Those that have not seen all of its other plans.
    Behind,
    /// All that take something away, since the index may have changed.
    All,
}

type AtHand = Option<(PlanId, Arc<Plan>, Arc<Outline>)>;

#[derive(Clone)]
pub struct Across {
    pub(super) store: Store,
    pub(super) installations: Installations,
    pub(super) verdicts: Verdicts,
}

/// All that the reviews of one batch are told.
struct Told {
    summaries: Vec<(String, Summary)>,
    known: Vec<Known>,
}

impl Across {
    /// Says whether the commit had any plan to look at.
    pub async fn cross_check(&self, id: RepositoryId, sha: &str, which: Due) -> Result<bool> {
        self.cross_check_with(None, id, sha, which).await
    }

    /// The same, without reading a plan from the store that the caller has at hand.
    pub async fn cross_check_with(
        &self,
        at_hand: AtHand,
        id: RepositoryId,
        sha: &str,
        which: Due,
    ) -> Result<bool> {
        for attempt in 0..ATTEMPTS {
            let due = self.store.plans_to_cross_check(id, sha, which == Due::All).await?;
            if due.is_empty() {
                return Ok(attempt > 0);
            }
            let (due, repository) = (BTreeSet::from_iter(due), self.store.repository(id).await?);
            let mut is_done = true;
            for batch in self.verdicts.ask(&repository, |it| verdict::batches(it, sha)).await? {
                if batch.own.iter().any(|plan| due.contains(&plan.id)) {
                    is_done &= self.cross_check_batch(&repository, &batch, &due, &at_hand).await?;
                }
            }
            if is_done {
                return Ok(true);
            }
        }
        Err(anyhow!("the plans of this commit keep changing").into())
    }

    /// The target's verdict, for a pipeline that acts on it. A gate or an open pull request may have a
    /// new user, so it is cross-checked first, unless it is sure that a job has done that.
    pub async fn fresh_verdict(
        &self,
        repository: &Repository,
        target: &Target,
    ) -> Result<Option<Evaluation>> {
        let kinds = [JobKind::Uses, JobKind::CrossCheck].map(<&str>::from);
        let may_lag = self.store.has_waiting_job(&kinds).await?;
        let Some(evaluation) = self.verdicts.of(repository, target).await? else { return Ok(None) };
        // Jobs follow only the gates that wait, and in the end only the pull requests that GitHub has told of.
        let may_be_stale = evaluation.plans.iter().any(|it| it.plan.gate)
            || evaluation.pull.as_ref().is_some_and(|it| {
                it.is_open_at(&evaluation.sha) && (may_lag || it.pull.synced_at.is_none())
            });
        if may_be_stale && self.cross_check(repository.id, &evaluation.sha, Due::All).await? {
            return self.verdicts.of(repository, target).await;
        }
        Ok(Some(evaluation))
    }

    /// Follows a change of what one of the repository's workspaces is known to use.
    pub async fn cross_check_open_work(&self, changed: RepositoryId) -> Result<()> {
        let repository = self.store.repository(changed).await?;
        self.installations.queue.cross_check_open_work(repository.owner()).await?;
        if let Err(error) = self.store.tidy_index().await {
            tracing::warn!(%error, "the index of uses is left for Postgres to tidy");
        }
        Ok(())
    }

    /// False if somebody else was quicker, whose knowledge may have been older.
    async fn cross_check_batch(
        &self,
        repository: &Repository,
        batch: &Batch,
        due: &BTreeSet<PlanId>,
        at_hand: &AtHand,
    ) -> Result<bool> {
        let beside = Vec::from_iter(batch.beside.iter().map(|plan| plan.id));
        let synopses = self.store.synopses(&beside).await?;
        let has_departures = synopses.values().any(|it| it.departs);
        // A plan that takes an object over is told where that comes from.
        let plans = Vec::from_iter(batch.own.iter().filter(|plan| {
            due.contains(&plan.id)
                || has_departures
                    && plan.passed_at.is_none()
                    && synopses.get(&plan.id).is_some_and(|it| it.arrives)
        }));
        let asking = Vec::from_iter(plans.iter().filter_map(|plan| synopses.get(&plan.id)));
        let told = Arc::new(self.gather(repository, batch, &asking, &synopses, at_hand).await?);

        let digests: HashMap<PlanId, Option<u64>> = {
            let commit = told.commit();
            let digest = |plan: &&PlanRecord| {
                let lookups = &synopses.get(&plan.id)?.lookups;
                Some((plan.id, told.around(&plan.workspace, &commit).digest(lookups)))
            };
            plans.iter().filter_map(digest).collect()
        };
        let (mut checked, mut jobs) = (Vec::new(), Vec::new());
        for plan in plans {
            // A plan that a later run has replaced keeps its review.
            let digest = digests.get(&plan.id).filter(|it| **it != synopses[&plan.id].surroundings);
            let new = match digest {
                Some(digest) => {
                    Some((self.review_among(plan, told.clone(), at_hand).await?, *digest))
                }
                None => None,
            };
            if new.is_some() || plan.reviewed_among.is_some_and(|among| among < batch.size) {
                jobs.extend(showing(plan, new.is_some()));
                checked.push(CrossChecked { plan, among: batch.size, new });
            }
        }
        if checked.is_empty() {
            return Ok(true);
        }
        jobs.dedup();
        Ok(self.store.record_cross_checks(&checked, &self.installations.rows(jobs).await?).await?)
    }

    /// Reads only the summaries that can bear on the plans which are `asking`.
    async fn gather(
        &self,
        repository: &Repository,
        batch: &Batch,
        asking: &[&Synopsis],
        synopses: &HashMap<PlanId, Synopsis>,
        at_hand: &AtHand,
    ) -> Result<Told> {
        let lookups = BTreeSet::from_iter(asking.iter().flat_map(|it| &it.lookups));
        let known = self.known(repository, batch, &lookups).await?;
        let here = known.iter().filter(|it| it.repository.is_none());
        let known_here = BTreeSet::from_iter(here.map(|it| &it.workspace));
        let keys = AskedKeys::of(asking);
        let may_move =
            synopses.values().any(|it| it.departs) && synopses.values().any(|it| it.arrives);
        let is_alone = batch.beside.len() == 1;
        let bearing = Vec::from_iter(batch.beside.iter().filter(|plan| {
            synopses.get(&plan.id).filter(|_| !is_alone).is_some_and(|it| {
                may_move && (it.departs || it.arrives)
                    || known_here.contains(&plan.workspace)
                    || it.uses_any(&keys)
                    || it.manages_any(&keys)
            })
        }));
        let mut read =
            self.store.summaries(&Vec::from_iter(bearing.iter().map(|it| it.id))).await?;
        for (id, summary) in read.iter_mut().filter(|(id, _)| synopses[*id].manages_any(&keys)) {
            let (_, outline) = self.outlined(*id, at_hand).await?;
            let asked = outline.summary.managed.iter().filter(|it| lookups.contains(&it.key));
            summary.managed.extend(asked.cloned());
        }
        let named = |plan: &&PlanRecord| Some((plan.workspace.clone(), read.remove(&plan.id)?));
        Ok(Told { summaries: bearing.iter().filter_map(named).collect(), known })
    }

    async fn review_among(
        &self,
        record: &PlanRecord,
        told: Arc<Told>,
        at_hand: &AtHand,
    ) -> Result<NewReview> {
        let (plan, outline) = self.outlined(record.id, at_hand).await?;
        let (had_objects, workspace) =
            (self.store.had_objects(record.id).await?, record.workspace.clone());
        let new = spawn_blocking(move || {
            let review =
                review::review_among(&plan, &outline, told.around(&workspace, &told.commit()));
            new_review(&plan, review, had_objects)
        });
        Ok(new.await?.map_err(anyhow::Error::from)?)
    }

    async fn outlined(&self, id: PlanId, at_hand: &AtHand) -> Result<(Arc<Plan>, Arc<Outline>)> {
        if let Some((_, plan, outline)) = at_hand.as_ref().filter(|it| it.0 == id) {
            return Ok((plan.clone(), outline.clone()));
        }
        let plan = Arc::new(self.store.redacted_plan(id).await?);
        Ok(spawn_blocking(move || (plan.clone(), Outline::of(&plan).into())).await?)
    }
}

impl Told {
    fn commit(&self) -> Commit<'_> {
        Commit::new(self.summaries.iter().map(|(workspace, summary)| (&**workspace, summary)))
    }

    fn around<'a>(&'a self, workspace: &'a str, commit: &'a Commit<'a>) -> Surroundings<'a> {
        Surroundings { workspace, commit, known: &self.known }
    }
}

/// A plan cannot tell a first apply from a lost state, but its workspace's past can.
pub(super) fn with_its_past(mut review: Review, had_objects: bool) -> Review {
    if had_objects {
        review::rules::note_earlier_objects(&mut review);
    }
    review
}

pub(super) fn new_review(
    plan: &Plan,
    review: Review,
    had_objects: bool,
) -> std::io::Result<NewReview> {
    NewReview::new(plan, with_its_past(review, had_objects), had_objects)
}

/// The jobs that bring all that shows the plan's verdict up to date.
fn showing(plan: &PlanRecord, has_new_review: bool) -> Vec<Job> {
    let repository = plan.repository_id;
    let mut jobs = match plan.gate {
        true => vec![Job::Inbox { repository, topic: Topic::Workspace(plan.workspace.clone()) }],
        false => Job::for_plan(repository, plan.pull_request, &plan.sha, &plan.workspace),
    };
    jobs.extend(has_new_review.then_some(Job::Index { repository }));
    jobs
}
