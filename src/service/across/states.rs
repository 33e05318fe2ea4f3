//! Which plans feed the index.

use tokio::task::spawn_blocking;

use super::Across;
use crate::review::across::Outline;
use crate::service::error::Result;
use crate::service::queue::Job;
use crate::store::{self, KnownWorkspace, NewState, PlanContext};

/// Other jobs get their turn after this many.
const AT_ONCE: i64 = 50;

/// Whether a plan is of what is, or is about to be, applied. Where nothing says which branch a
/// plan outside any pull request is of, it is taken to be of the default one.
pub fn shows_state(context: &PlanContext, known: KnownWorkspace) -> bool {
    let is_on_default_branch = context.on_default_branch.unwrap_or(!known.is_proposed);
    context.pull_request.is_none() && is_on_default_branch || context.gate && !known.is_of_fork
}

impl Across {
    /// Fills the index from the plans that an earlier release stored.
    pub async fn read_states(&self) -> Result<()> {
        let unread = self.store.unread_states(AT_ONCE).await?;
        for &(repository, id) in &unread {
            let outline = match self.store.redacted_plan(id).await {
                Ok(plan) => spawn_blocking(move || Outline::of(&plan)).await?,
                // One plan that is gone or unreadable must not hold up the others.
                Err(error @ (store::Error::Decode(_) | store::Error::RowNotFound)) => {
                    tracing::error!(%error, plan_id = %id, "its workspace's uses stay unknown");
                    Outline::default()
                }
                Err(error) => return Err(error.into()),
            };
            let state = spawn_blocking(|| NewState::new(outline.into(), None).into()).await?;
            self.store.fill_state(id, &state, &[Job::Uses { repository }.row()]).await?;
        }
        let more = (unread.len() as i64 == AT_ONCE).then(|| Job::ReadStates.row());
        Ok(self.store.enqueue(more.as_slice()).await?)
    }
}
