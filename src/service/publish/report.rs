//! What the comment and the check are rendered from.

use std::collections::BTreeSet;

use super::Publisher;
use crate::render::report::{Planned, Report};
use crate::service::error::Result;
use crate::store::Repository;
use crate::verdict::{Evaluation, PullRequest};

impl Publisher {
    /// Gathers what the comment and the check say beside the verdict, and renders it.
    pub async fn report<T>(
        &self,
        repository: &Repository,
        evaluation: &Evaluation,
        render: impl FnOnce(&Report) -> T,
    ) -> Result<T> {
        let url = match &evaluation.pull {
            Some(it) => self.links.pull_request_url(&repository.name, it.pull.number),
            None => evaluation
                .plans
                .first()
                .map(|it| self.links.plan_url(it.plan.id))
                .unwrap_or_default(),
        };
        let comparison = self.verdicts.pushes(repository, evaluation, 1).await?.pop();
        let base_changed = match evaluation.pull.as_ref().filter(|_| comparison.is_some()) {
            Some(it) => self.base_changed(&it.pull, evaluation).await?,
            None => Vec::new(),
        };
        let report = Report {
            verdict: &evaluation.verdict,
            plans: &Planned::all(&evaluation.plans),
            sha: &evaluation.sha,
            url: &url,
            comparison: comparison.as_ref(),
            base_changed: &base_changed,
        };
        // With 50,000 changes it takes long enough to hold up other requests.
        Ok(tokio::task::block_in_place(|| render(&report)))
    }

    /// The workspaces whose files the base branch has changed since their last plan.
    async fn base_changed(
        &self,
        pull: &PullRequest,
        evaluation: &Evaluation,
    ) -> Result<Vec<String>> {
        let since = evaluation.plans.iter().map(|it| it.plan.received_at).min();
        let (Ok(policy), Some(since)) = (&evaluation.policy, since) else { return Ok(Vec::new()) };
        let mut changed = BTreeSet::new();
        for (at, paths) in
            self.store.branch_changes(pull.repository_id, &pull.facts.base_ref, since).await?
        {
            let mapped = policy.workspaces_of(&paths);
            for plans in evaluation.plans.chunk_by(|a, b| a.plan.workspace == b.plan.workspace) {
                let plan = &plans[0].plan;
                let folder =
                    plan.directory.as_deref().filter(|folder| *folder != ".").unwrap_or_default();
                let is_own = |path: &String| {
                    policy.is_unmapped_terraform(path)
                        && std::path::Path::new(path).starts_with(folder)
                };
                let is_reached = mapped.contains(&plan.workspace) || paths.iter().any(is_own);
                if is_reached && plans.iter().all(|it| it.plan.received_at < at) {
                    changed.insert(plan.workspace.clone());
                }
            }
        }
        Ok(changed.into_iter().collect())
    }
}
