//! Where a merge queue's commit stands.

use super::{App, Result, Reviewed, Standing};
use crate::store::{PullRequest, Repository, RunsState, WaiverRow};
use crate::verdict::PlanState;

impl App {
    /// A merge queue's commit needs plans of its own, under the approvals of the pull requests in
    /// it. `None` for any other commit.
    pub async fn queue_standing(
        &self,
        repository: &Repository,
        sha: &str,
    ) -> Result<Option<Standing>> {
        let numbers = self.store.queued_pull_requests(repository.id, sha).await?;
        let Some(&own) = numbers.first() else { return Ok(None) };
        let Some(pull) = self.store.pull_request(repository.id, own).await? else {
            return Ok(None);
        };
        let plans = self.counted_plans(repository.id, sha, None).await?;
        let waivers = self.carried_waivers(repository, &pull, sha, &plans).await?;
        self.standing_at(repository, pull, sha.into(), plans, &numbers, waivers).await.map(Some)
    }

    /// Nobody could waive the queue's commit itself, since the queue drops it when its check fails.
    /// So it has the waivers that the head still needs. They do not cut short the wait for a plan,
    /// unless that wait is what they excuse at the head.
    async fn carried_waivers(
        &self,
        repository: &Repository,
        pull: &PullRequest,
        sha: &str,
        plans: &[Reviewed],
    ) -> Result<Vec<WaiverRow>> {
        let mut waivers = self.waivers_in_force(repository, pull).await?;
        if waivers.is_empty() {
            return Ok(waivers);
        }
        let head = self.standing(repository, pull.number).await?;
        let at_head = head.map(|head| head.verdict.workspaces).unwrap_or_default();
        let is_going = self.store.runs_state(repository.id, sha).await? == RunsState::Going;
        waivers.retain(|WaiverRow { workspace, .. }| {
            let is_awaited =
                is_going && !plans.iter().any(|it| it.plan.context.workspace == *workspace);
            let excused = at_head.iter().find(|it| it.name == *workspace && it.waiver.is_some());
            excused.is_some_and(|it| !is_awaited || it.state == PlanState::Awaited)
        });
        Ok(waivers)
    }
}
