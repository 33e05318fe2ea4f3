//! Who asks for which decision, and on what.

use chrono::{DateTime, Utc};

use crate::ids::{DecisionId, GitHubUserId, PlanId, PullNumber};
use crate::store::CommandComment;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Actor {
    /// Their rights are asked of GitHub each time.
    GitHub {
        id: GitHubUserId,
        login: String,
    },
    /// Named by the operator. The caller has checked that they may see the repository.
    Reviewer(String),
    Operator,
}

#[derive(Debug, Clone, Copy)]
pub enum DecisionTarget {
    PullRequest(PullNumber),
    /// Concerns the plan's workspace alone, in its pull request if it has one.
    Plan(PlanId),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command {
    Approve(Vec<String>),
    Reject(Vec<String>),
    /// Items' ids, or waived workspaces. It ends the actor's own decisions if there are any, and
    /// else other people's: approvals and waivers, and for an admin rejections too.
    Revoke(Vec<String>),
    /// Items' ids. It ends rejections alone: the actor's own, or else for an admin other people's.
    Withdraw(Vec<String>),
    /// Exactly these approvals or rejections.
    End(Vec<DecisionId>),
    /// A workspace.
    Waive(String),
    /// A workspace's waivers, if it still has any.
    EndWaiver(String),
}

/// What the person had before them when they decided.
#[derive(Debug, Clone)]
pub enum Seen {
    /// Whatever is there now.
    Now,
    Commit(String),
    /// A page, by [`crate::verdict::Evaluation::digests`] of the items that its form names.
    Page([String; 2]),
    /// What there was when this comment was written.
    Comment(CommandComment, DateTime<Utc>),
}

pub struct Request<'a> {
    pub target: DecisionTarget,
    pub actor: &'a Actor,
    pub command: &'a Command,
    pub reason: &'a str,
    pub seen: Seen,
}
