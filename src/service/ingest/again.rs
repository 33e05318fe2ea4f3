//! Reviewing stored plans again, so that a new release's engine reaches open pull requests.

use tokio::task::spawn_blocking;

use super::Ingest;
use super::prepare::Received;
use crate::review::{self, ENGINE_VERSION};
use crate::service::across::new_review;
use crate::service::error::{Error, Result};
use crate::service::queue::Job;
use crate::store::{self, NewReview, NewSummary};
use crate::verdict::PlanRecord;

/// Other jobs get their turn after this many.
const AT_ONCE: i64 = 20;

impl Ingest {
    pub async fn review_again(&self) -> Result<()> {
        let plans = self.store.plans_to_review_again(ENGINE_VERSION, AT_ONCE).await?;
        for plan in &plans {
            let new = match self.review_alone(plan).await {
                Err(error @ (Error::Internal(_) | Error::Database(store::Error::Decode(_)))) => {
                    tracing::error!(%error, %plan.id, "the plan keeps its old review");
                    None
                }
                new => Some(new?),
            };
            let repository = plan.repository_id;
            let mut jobs = Job::for_plan(repository, plan.pull_request, &plan.sha, &plan.workspace);
            jobs.extend([
                Job::Index { repository },
                Job::CrossCheck { repository, sha: plan.sha.clone() },
            ]);
            self.store
                .replace_review(plan.id, new.as_ref(), &self.installations.rows(jobs).await?)
                .await?;
        }
        let more = (plans.len() as i64 == AT_ONCE).then(|| Job::Review.row());
        Ok(self.store.enqueue(more.as_slice()).await?)
    }

    async fn review_alone(&self, record: &PlanRecord) -> Result<(NewReview, NewSummary)> {
        let (plan, workspace) =
            (self.store.redacted_plan(record.id).await?, record.workspace.clone());
        let had_objects = self.store.had_objects(record.id).await?;
        let new = spawn_blocking(move || {
            let mut received = Received::new(plan);
            let outlined = received.outline(&workspace, false)?;
            if received.needs_refusal(&outlined) {
                received = received.over_budget();
            }
            let review = new_review(&received.plan, review::review(&received.plan), had_objects)?;
            std::io::Result::Ok((review, outlined.summary))
        });
        Ok(new.await?.map_err(anyhow::Error::from)?)
    }
}
