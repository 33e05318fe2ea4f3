//! Findings that read the same share a card, and a decision.

use foldhash::HashMap;

use crate::plan::bucket;
use crate::render::report::text_key;
use crate::review::{Finding, Review};
use crate::verdict::Verdict;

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

/// The findings that follow from no cause, in groups of at most `limit`. Those of one group read the
/// same, and have the same risk and status in the verdict.
pub fn alike_findings<'a>(
    review: &'a Review,
    verdict: Option<&Verdict>,
    limit: usize,
) -> Vec<Vec<&'a Finding>> {
    let items = verdict.iter().flat_map(|verdict| &verdict.items);
    let states: HashMap<_, _> =
        items.map(|it| (&*it.id, (it.risk, it.standing, &it.detail))).collect();
    let keyed = review.separate_findings().map(|it| ((text_key(it), states.get(&*it.id)), it));
    let groups = bucket(keyed);
    groups.iter().flat_map(|(_, alike)| alike.chunks(limit)).map(<[_]>::to_vec).collect()
}
