//! Sparing an upload its cross-check, and with that a second review.

use std::collections::BTreeSet;

use super::known::as_read_in;
use super::{Across, Due};
use crate::review::across::{Commit, Known, Surroundings};
use crate::service::error::Result;
use crate::store::{Company, PlanContext};

/// What is found out about the other workspaces before a plan's first review.
#[derive(Default)]
pub struct Foreseen {
    /// None if the plan takes nothing away, or is at the gate, which always cross-checks.
    company: Option<Company>,
    /// All that a cross-check would tell the review. None if one has to follow.
    known: Option<Vec<Known>>,
}

impl Foreseen {
    pub fn is_complete(&self) -> bool {
        self.known.is_some()
    }

    /// None if the review is that of the plan by itself.
    pub fn surroundings<'a>(
        &'a self,
        workspace: &'a str,
        commit: &'a Commit<'a>,
    ) -> Option<Surroundings<'a>> {
        let known = self.known.as_ref().filter(|known| !known.is_empty())?;
        Some(Surroundings { workspace, commit, known })
    }
}

impl Across {
    /// For a plan that is about to be stored. It is complete only for the first plan of a commit.
    pub async fn foresee(
        &self,
        context: &PlanContext,
        lookups: Option<&BTreeSet<String>>,
    ) -> Result<Foreseen> {
        let Some(keys) = lookups.filter(|_| !context.gate) else { return Ok(Foreseen::default()) };
        let company = self.store.company(context, keys).await?;
        let known = match company {
            Company { plans: 0, uses: None } => Some(Vec::new()),
            Company { plans: 0, .. } => self.known_without_github(context, keys).await?,
            _ => None,
        };
        Ok(Foreseen { company: Some(company), known })
    }

    /// None unless the store alone shows that the plan is no fork's.
    async fn known_without_github(
        &self,
        context: &PlanContext,
        keys: &BTreeSet<String>,
    ) -> Result<Option<Vec<Known>>> {
        let (id, Some(number)) = (context.repository_id, context.pull_request) else {
            return Ok(None);
        };
        let (repository, pull) =
            tokio::try_join!(self.store.repository(id), self.store.pull_request(id, number))?;
        let may_learn = match pull.filter(|pull| pull.synced_at.is_some()) {
            Some(pull) => !pull.facts.fork,
            None => repository.github_id.is_none() && self.installations.github().await?.is_none(),
        };
        if !may_learn {
            return Ok(None);
        }
        let uses = self.store.uses_of(repository.owner(), keys).await?.into_iter();
        let others = uses.filter(|it| it.repository_id != id || it.workspace != context.workspace);
        Ok(Some(others.map(|used| as_read_in(&repository, used)).collect()))
    }

    /// Which plans of the commit need a cross-check, now that this new one is committed. The jobs of a
    /// plan or a use that came since `foresee` could not see it.
    pub async fn due_after(
        &self,
        context: &PlanContext,
        lookups: Option<&BTreeSet<String>>,
        foreseen: &Foreseen,
    ) -> Result<Option<Due>> {
        let Some((before, keys)) = foreseen.company.zip(lookups).filter(|_| foreseen.is_complete())
        else {
            return Ok(Some(Due::Behind));
        };
        Ok(match self.store.company(context, keys).await? {
            now if now.uses != before.uses => Some(Due::All),
            now => (now.plans > 1).then_some(Due::Behind),
        })
    }
}
