//! What somebody may do about a verdict.

use super::policy::Policy;
use super::records::{Decider, Decision, DecisionKind, PullHistory};

/// The rights of somebody who may at least reject and revoke.
pub struct Rights {
    pub person: Decider,
    /// Why they may not approve or waive, if so.
    pub limit: Option<String>,
}

impl Rights {
    /// Anybody may revoke an approval. Withdrawing another person's rejection lets things through,
    /// so it takes an admin who may approve.
    pub fn may_end(&self, decision: &Decision) -> bool {
        decision.kind == DecisionKind::Approval
            || decision.by.is(&self.person)
            || self.person.is_admin && self.limit.is_none()
    }
}

impl PullHistory {
    /// Whether this person's approvals and waivers do not count here, because they opened the pull
    /// request or pushed to it.
    pub fn is_barred(&self, person: &Decider, policy: &Policy) -> bool {
        person.github_user_id.is_some_and(|id| self.pushers.contains(&id))
            && !(person.is_admin && policy.approval.admins_self_approve)
    }
}
