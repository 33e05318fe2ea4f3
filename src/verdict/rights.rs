//! What somebody may do about a verdict.

use super::records::{Decider, Decision, DecisionKind};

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
