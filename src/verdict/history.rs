//! The records of a repository that have been read so far. A rule asks for each one that it needs,
//! and gets [`Unread`] if that has yet to be read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::policy::{Policy, PolicyError};
use super::records::{Commit, Decision, PlanRecord, PullHistory, Reviewed, Sender};
use crate::ids::{DecisionId, PlanId, PullNumber};

#[derive(Debug, Clone)]
pub struct History {
    pub now: DateTime<Utc>,
    /// As the default branch has it.
    pub policy: Result<Arc<Policy>, PolicyError>,
    pub default_branch: Option<String>,
    /// Whether the GitHub App is installed, and so tells of heads, merges and workflow runs.
    pub is_installed: bool,
    /// `None` for a number that is unknown here.
    pub pull_requests: HashMap<PullNumber, Option<PullHistory>>,
    pub commits: HashMap<String, Commit>,
    pub reviews: HashMap<PlanId, Reviewed>,
    /// Those of the pull requests and commits above, and the recent ones of `workspaces`.
    /// One that was revoked or withdrawn is no longer a decision.
    pub decisions: BTreeMap<DecisionId, Arc<Decision>>,
    pub workspaces: HashSet<String>,
    /// What sent the latest plan of each workspace that has ever had one.
    pub senders: Option<BTreeMap<String, Sender>>,
}

/// Records that a rule needs and the history lacks. Add them and ask again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unread {
    PullRequests(Vec<PullNumber>),
    Commits(Vec<String>),
    /// Each plan with the revision of its review.
    Reviews(Vec<(PlanId, i32)>),
    Workspaces(Vec<String>),
    Senders,
}

/// Fails with these records as unread, unless there are none.
fn lacking<T: Ord>(
    wanted: impl Iterator<Item = T>,
    unread: fn(Vec<T>) -> Unread,
) -> Result<(), Unread> {
    let mut wanted: Vec<T> = wanted.collect();
    wanted.sort();
    wanted.dedup();
    if wanted.is_empty() { Ok(()) } else { Err(unread(wanted)) }
}

impl History {
    /// With no record read yet.
    pub fn new(policy: Result<Policy, PolicyError>, now: DateTime<Utc>) -> Self {
        Self {
            now,
            policy: policy.map(Arc::new),
            default_branch: None,
            is_installed: false,
            pull_requests: HashMap::new(),
            commits: HashMap::new(),
            reviews: HashMap::new(),
            decisions: BTreeMap::new(),
            workspaces: HashSet::new(),
            senders: None,
        }
    }

    /// The defaults stand in for an invalid policy, which blocks by itself.
    pub fn policy_in_force(&self) -> Arc<Policy> {
        self.policy.clone().unwrap_or_default()
    }

    /// Those that are known, in the order given.
    pub(super) fn pull_requests(
        &self,
        numbers: &[PullNumber],
    ) -> Result<Vec<&PullHistory>, Unread> {
        let unread = numbers.iter().filter(|number| !self.pull_requests.contains_key(number));
        lacking(unread.copied(), Unread::PullRequests)?;
        Ok(numbers.iter().filter_map(|number| self.pull_requests[number].as_ref()).collect())
    }

    pub(super) fn pull_request(&self, number: PullNumber) -> Result<Option<&PullHistory>, Unread> {
        Ok(self.pull_requests(&[number])?.pop())
    }

    pub(super) fn need_commits<'a>(
        &self,
        shas: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), Unread> {
        let unread = shas.into_iter().filter(|sha| !self.commits.contains_key(*sha));
        lacking(unread.map(String::from), Unread::Commits)
    }

    pub(super) fn commit(&self, sha: &str) -> Result<&Commit, Unread> {
        self.commits.get(sha).ok_or_else(|| Unread::Commits(vec![sha.into()]))
    }

    pub(super) fn need_reviews<'a>(
        &self,
        plans: impl Iterator<Item = &'a PlanRecord>,
    ) -> Result<(), Unread> {
        let unread = plans.filter(|plan| !plan.is_removed && !self.reviews.contains_key(&plan.id));
        lacking(unread.map(|plan| (plan.id, plan.revision)), Unread::Reviews)
    }

    pub(super) fn need_workspaces<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), Unread> {
        let unread = names.into_iter().filter(|name| !self.workspaces.contains(*name));
        lacking(unread.map(String::from), Unread::Workspaces)
    }

    pub(super) fn senders(&self) -> Result<&BTreeMap<String, Sender>, Unread> {
        self.senders.as_ref().ok_or(Unread::Senders)
    }
}
