//! Reviews a plan that has been read, and commits it with all that follows from it.

use std::io;
use std::sync::Arc;

use anyhow::Context;
use futures_util::future::{FutureExt, ready};

use super::prepare::{Outlined, Received};
use crate::ids::PlanId;
use crate::plan::Action;
use crate::review::across::may_take_away;
use crate::review::{Review, Status};
use crate::service::across::{Across, Foreseen, shows_state};
use crate::service::budget::Reservation;
use crate::service::error::Result;
use crate::service::installations::Installations;
use crate::service::queue::{Job, Topic};
use crate::service::verdicts::Verdicts;
use crate::store::{Consequences, KnownWorkspace, NewPlan, PlanContext, PlanDocument, Store};
use crate::verdict::{self, Arrival, UsedUp};

const NOT_ENCODED: &str = "cannot encode the plan";

pub struct Storing<'a> {
    pub store: &'a Store,
    pub installations: &'a Installations,
    pub verdicts: &'a Verdicts,
    pub across: &'a Across,
    pub context: &'a PlanContext,
    pub declared: &'a [String],
    pub known: KnownWorkspace,
    pub room: &'a Arc<Reservation>,
}

pub struct Stored {
    pub id: PlanId,
    pub is_new: bool,
    pub review: Arc<Review>,
    pub outlined: Arc<Outlined>,
    pub foreseen: Option<Arc<Foreseen>>,
}

impl Storing<'_> {
    pub async fn run(&self, received: &Arc<Received>) -> Result<Stored> {
        if let Some(stored) = self.store_within_budget(received).await? {
            return Ok(stored);
        }
        let received = received.clone();
        let refused = self.room.compute(move || Arc::new(received.over_budget())).await?;
        Ok(self.store_within_budget(&refused).await?.context("a refusal takes no work")?)
    }

    /// None, with nothing stored, if the plan's outline passes the budget of work.
    async fn store_within_budget(&self, received: &Arc<Received>) -> Result<Option<Stored>> {
        let Self { context, declared, known, room, .. } = *self;
        let shows_state = shows_state(context, known);
        // All of a workspace's first state is new, so its rows and its job need no comparison first.
        let is_first_state = shows_state && !known.has_state;
        // The outline is made on another thread while the plan is encoded, reviewed and written.
        let (plan, own) = (received.clone(), context.clone());
        let outlining = room.compute(move || {
            let outlined = plan.outline(&own.workspace, shows_state)?;
            outlined.state.iter().filter(|_| is_first_state).for_each(|state| state.encode_all());
            io::Result::Ok(outlined)
        });
        let outlining = async { Result::Ok(Arc::new(outlining.await?.context(NOT_ENCODED)?)) };
        let (plan, own) = (received.plan.clone(), context.clone());
        let encoding = room.compute(move || PlanDocument::new(&own, &plan));

        // Only a review that may depend on other workspaces waits for the outline.
        let (early, outlining) = if may_take_away(&received.plan) {
            let outlined = outlining.await?;
            (Some(outlined.clone()), ready(Ok(outlined)).left_future())
        } else {
            (None, outlining.right_future())
        };
        let lookups = early.as_ref().and_then(|it| it.lookups.as_ref());
        let foreseen = self.across.foresee(context, known, lookups).await?.map(Arc::new);
        let reviewed_among = lookups.map(|_| foreseen.is_some().into());
        let document = encoding.await?.context(NOT_ENCODED)?;
        let (plan, own, told) = (received.clone(), context.clone(), foreseen.clone());
        let reviewing = room.compute(move || {
            plan.review(own, early.as_deref().zip(told.as_deref()), known.had_objects)
        });
        let (new, surroundings) = reviewing.await?.context(NOT_ENCODED)?;

        let used_up = &self.used_up(received, &new, reviewed_among.is_some()).await?;
        let (mut jobs, mut follower) =
            (self.jobs(used_up), Some(Job::Uses { repository: context.repository_id }));
        jobs.extend(follower.take_if(|_| is_first_state));
        let jobs = &self.installations.rows(jobs).await?;
        let with = Consequences { reviewed_among, surroundings, declared, used_up, jobs };
        let insert = self.store.begin_plan(&new, &document, with).await?;
        let outlined = outlining.await?;
        if received.needs_refusal(&outlined) {
            return Ok(None);
        }
        let (state, follower) = (outlined.state.as_ref(), follower.map(|job| job.row()));
        let (id, is_new) = insert.commit(&outlined.summary, state, follower.as_slice()).await?;
        let review = new.review.reviewed.review.clone();
        room.compute(move || drop(new));
        Ok(Some(Stored { id, is_new, review, outlined, foreseen }))
    }

    fn jobs(&self, used_up: &[UsedUp]) -> Vec<Job> {
        let PlanContext { repository_id: repository, pull_request, gate, .. } = *self.context;
        let PlanContext { sha, workspace, .. } = self.context;
        let mut jobs = vec![Job::Index { repository }];
        if !gate {
            jobs.extend(Job::for_plan(repository, pull_request, sha, workspace));
        }
        if gate || !used_up.is_empty() {
            jobs.push(Job::Inbox { repository, topic: Topic::Workspace(workspace.clone()) });
        }
        jobs
    }

    async fn used_up(
        &self,
        received: &Received,
        new: &NewPlan,
        takes_away: bool,
    ) -> Result<Vec<UsedUp>> {
        if !self.known.has_approvals {
            return Ok(Vec::new());
        }
        let (context, reviewed) = (self.context, &new.review.reviewed);
        let creates = received.plan.changes.iter().filter(|it| it.action == Action::Create);
        let arrival = Arrival {
            sha: &context.sha,
            pull_request: context.pull_request,
            workspace: &context.workspace,
            gate: context.gate,
            is_complete: reviewed.review.status == Status::Complete,
            damage: &reviewed.damage,
            takes_away,
            creates: &creates.map(|it| it.address.as_str().into()).collect(),
        };
        let repository = self.store.repository(context.repository_id).await?;
        self.verdicts.ask(&repository, |history| verdict::used_up(history, &arrival)).await
    }
}
