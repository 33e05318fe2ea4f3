//! What one verdict is about, once its target has been looked up.

use super::history::{History, Unread};

use super::records::{PlanRecord, PullHistory, PullRequestState, Waiver};

/// The plans of one commit that are judged together, with the pull requests and waivers that bear
/// on them.
pub struct VerdictInput<'a> {
    pub history: &'a History,
    pub sha: &'a str,
    pub plans: Vec<&'a PlanRecord>,
    /// The pull request in which a decision about it would be recorded.
    pub pull: Option<&'a PullHistory>,
    /// The pull requests that the commit belongs to.
    pub own: Vec<&'a PullHistory>,
    pub extent: Extent,
    pub waivers: Vec<&'a Waiver>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// The plans alone.
    Plans,
    /// Also what the pull request owes and edits.
    PullRequest,
}

impl<'a> VerdictInput<'a> {
    /// The pull request, if all of it is judged.
    pub fn whole_pull(&self) -> Option<&'a PullHistory> {
        self.pull.filter(|_| self.extent == Extent::PullRequest)
    }
}

/// A merge queue's commit, then those ahead of it, each with its pull request. Empty for any
/// other commit.
///
/// A merged group becomes the next one's parent, so the chain ends at a pull request that was
/// merged before this commit was made. One merged since is still in this commit's plans.
pub fn merge_queue<'a>(
    history: &'a History,
    sha: &'a str,
) -> Result<Vec<(&'a str, &'a PullHistory)>, Unread> {
    const MAX_LENGTH: usize = 100;
    let (mut queue, mut sha, mut made_at) = (Vec::new(), sha, None);
    while let Some(group) = &history.commit(sha)?.merge_group {
        let Some(pull) = history.pull_request(group.number)? else { break };
        let was_merged =
            pull.pull.facts.merged_at.zip(made_at).is_some_and(|(at, made)| at <= made);
        if was_merged || queue.len() == MAX_LENGTH {
            break;
        }
        queue.push((sha, pull));
        (sha, made_at) = (&group.parent_sha, made_at.or(Some(group.created_at)));
    }
    Ok(queue)
}

/// The merged pull requests that brought the commit in, and the open ones that have it as their
/// head or that a merge queue has put into it.
pub fn pull_requests_of<'a>(
    history: &'a History,
    sha: &'a str,
) -> Result<Vec<&'a PullHistory>, Unread> {
    let commit = history.commit(sha)?;
    let mut pulls = history.pull_requests(&commit.pushed_to)?;
    pulls.retain(|pull| pull.is_open_at(sha));
    let attributed = history.pull_requests(&commit.attributed_to)?.into_iter();
    pulls.extend(attributed.filter(|it| it.pull.facts.state == PullRequestState::Merged));
    let queued = merge_queue(history, sha)?.into_iter().map(|(_, pull)| pull);
    pulls.extend(queued.filter(|it| it.pull.facts.state != PullRequestState::Closed));
    pulls.sort_by_key(|it| it.pull.number);
    pulls.dedup_by_key(|it| it.pull.number);
    Ok(pulls)
}
