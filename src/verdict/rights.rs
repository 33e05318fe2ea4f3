//! What somebody may do about a verdict.

use super::records::{Decider, Decision, DecisionKind};

/// Those of somebody who may at least hold things back.
pub struct Rights {
    pub person: Decider,
    /// Why they may not let anything through, if so.
    pub limit: Option<String>,
}

impl Rights {
    /// Lifting somebody's rejection lets things through, just as approving does.
    pub fn may_end(&self, decision: &Decision) -> bool {
        decision.kind == DecisionKind::Approval
            || decision.by.is(&self.person)
            || self.person.is_admin && self.limit.is_none()
    }
}
