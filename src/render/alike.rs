//! Findings that differ only in their address, line and id are told once, and decided together.

use std::hash::Hash;

use foldhash::HashMap;

use crate::plan::bucket;
use crate::review::{Finding, Review};
use crate::verdict::{Item, Verdict};

/// Equal for findings that read the same, and whose items have the same risk and status.
pub fn finding_key<'a>(finding: &'a Finding, item: Option<&'a Item>) -> impl Hash + Eq + use<'a> {
    let text = (&finding.rule, finding.risk, &finding.summary, &finding.fix, &finding.code);
    (text, item.map(|it| (it.risk, it.standing, &it.detail)))
}

/// The values with equal keys, in groups of at most `limit`. No group is empty.
pub fn in_groups<K: Hash + Eq, V>(
    keyed: impl Iterator<Item = (K, V)>,
    limit: usize,
) -> Vec<Vec<V>> {
    let mut groups = Vec::new();
    for (_, alike) in bucket(keyed) {
        let mut rest = alike.into_iter().peekable();
        while rest.peek().is_some() {
            groups.push(rest.by_ref().take(limit).collect());
        }
    }
    groups
}

/// The findings that follow from no cause, in groups of at most `limit`.
pub fn alike_findings<'a>(
    review: &'a Review,
    verdict: Option<&Verdict>,
    limit: usize,
) -> Vec<Vec<&'a Finding>> {
    let items = verdict.iter().flat_map(|verdict| &verdict.items);
    let items: HashMap<_, _> = items.map(|item| (&item.id, item)).collect();
    let findings = review.separate_findings();
    in_groups(findings.map(|it| (finding_key(it, items.get(&it.id).copied()), it)), limit)
}
