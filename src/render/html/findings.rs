//! Findings that read the same share a card, and a decision.

use crate::review::Finding;

/// More than this many take a further card, so that a page stays small.
pub const MAX_ALIKE: usize = 50;

pub struct FindingCard {
    /// Never empty.
    pub all: Vec<Finding>,
    /// With spaces between them.
    pub ids: String,
}

impl FindingCard {
    pub fn of(alike: &[&Finding]) -> Self {
        let ids = Vec::from_iter(alike.iter().map(|finding| &*finding.id)).join(" ");
        Self { all: alike.iter().copied().cloned().collect(), ids }
    }
}
