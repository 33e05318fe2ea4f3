//! Sparing an upload its cross-check, and with that a second review.

use std::collections::BTreeSet;
use std::io;

use super::known::as_read_in;
use super::{Across, Due};
use crate::ids::RepositoryId;
use crate::review::across::Known;
use crate::service::error::Result;
use crate::store::{FoundUses, KnownWorkspace, PlanContext};

/// All that a cross-check would tell a plan's review, found out before the first one.
pub struct Foreseen {
    repository: RepositoryId,
    found: FoundUses,
}

impl Foreseen {
    /// It belongs on a blocking thread.
    pub fn known(&self) -> io::Result<Vec<Known>> {
        as_read_in(self.repository, &self.found)
    }
}

impl Across {
    /// For a plan that is about to be stored. None if a cross-check has to follow, as one always does
    /// at the gate, and for all but the first plan of a commit.
    pub async fn foresee(
        &self,
        context: &PlanContext,
        known: KnownWorkspace,
        lookups: Option<&BTreeSet<String>>,
    ) -> Result<Option<Foreseen>> {
        let Some(keys) = lookups.filter(|_| !context.gate && !known.has_plans) else {
            return Ok(None);
        };
        let found = self.used_by_others(context, keys).await?;
        let may_learn = found.is_empty() || self.is_surely_no_fork(context, known).await?;
        Ok(may_learn.then_some(Foreseen { repository: context.repository_id, found }))
    }

    /// Goes by the store alone. A cross-check asks GitHub about the rest.
    async fn is_surely_no_fork(
        &self,
        context: &PlanContext,
        known: KnownWorkspace,
    ) -> Result<bool> {
        Ok(match known.pull_is_fork {
            Some(is_fork) => !is_fork,
            None if context.pull_request.is_none() || known.is_on_github => false,
            None => self.installations.github().await?.is_none(),
        })
    }

    /// Which plans of the commit to cross-check, now that this new one is committed. The job of a use
    /// that came since `foresee` could not see it.
    pub async fn due_after(
        &self,
        context: &PlanContext,
        lookups: Option<&BTreeSet<String>>,
        foreseen: Option<&Foreseen>,
    ) -> Result<Due> {
        let Some((before, keys)) = foreseen.zip(lookups) else { return Ok(Due::Behind) };
        let is_same = self.used_by_others(context, keys).await? == before.found;
        Ok(if is_same { Due::Behind } else { Due::All })
    }

    async fn used_by_others(
        &self,
        context: &PlanContext,
        keys: &BTreeSet<String>,
    ) -> Result<FoundUses> {
        Ok(self.store.find_uses(context.repository_id, Some(&context.workspace), keys).await?)
    }
}
