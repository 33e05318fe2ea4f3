//! Whether the change under review brings something about, and by which edits.

use std::sync::Arc;

use crate::plan::facts::{Because, Evidence, Reason};

#[derive(Debug, Clone)]
pub struct Blame<'p> {
    /// Positions in the facts' edits, in ascending order.
    pub edits: Arc<[usize]>,
    /// A reason that holds on the base commit too. No edit is then to blame.
    pub outside: Option<&'p Reason>,
    pub evidence: Evidence,
}

impl<'p> Blame<'p> {
    pub fn none() -> Self {
        Self { edits: Arc::default(), outside: None, evidence: Evidence::Exact }
    }

    /// `upstream` is the blame for what the reason's edge comes from.
    pub fn of(reason: &'p Reason, upstream: Option<&Self>) -> Self {
        let mut own = reason.edits.clone();
        own.sort_unstable();
        let is_outside = !matches!(reason.because, Because::Upstream(_) | Because::Configuration);
        let outside = upstream.map_or(is_outside.then_some(reason), |upstream| upstream.outside);
        Self {
            outside: outside.filter(|_| own.is_empty()),
            edits: upstream.map_or_else(
                || own.as_slice().into(),
                |upstream| union(&own.as_slice().into(), &upstream.edits),
            ),
            evidence: upstream
                .map_or(reason.evidence, |upstream| reason.evidence.and(upstream.evidence)),
        }
    }

    /// For reasons of which each would do alone. If one holds on the base, so does their effect.
    pub fn any(blames: impl IntoIterator<Item = Self>) -> Self {
        let (outside, inside): (Vec<_>, Vec<_>) =
            blames.into_iter().partition(|blame| blame.outside.is_some());
        outside
            .into_iter()
            .min_by_key(|blame| blame.evidence.is_guessed())
            .unwrap_or_else(|| Self::all(inside))
    }

    /// For several objects. The change is to blame if it is for any of them.
    pub fn all(blames: impl IntoIterator<Item = Self>) -> Self {
        let (mut all, mut lists) = (Self::none(), Vec::new());
        for blame in blames {
            (all.outside, all.evidence) =
                (all.outside.or(blame.outside), all.evidence.and(blame.evidence));
            lists.push(blame.edits);
        }
        all.edits = union_of(lists);
        all.outside = all.outside.filter(|_| all.edits.is_empty());
        all
    }
}

/// What a list takes, unless it is one that was there before.
pub fn unshared_bytes(list: &Arc<[usize]>) -> usize {
    if Arc::strong_count(list) == 1 { size_of_val(&**list) } else { 0 }
}

pub fn union(a: &Arc<[usize]>, b: &Arc<[usize]>) -> Arc<[usize]> {
    union_of(vec![a.clone(), b.clone()])
}

/// Thousands of objects can share one long list, which is then neither copied nor read again.
pub fn union_of(mut lists: Vec<Arc<[usize]>>) -> Arc<[usize]> {
    lists.retain(|list| !list.is_empty());
    lists.sort_unstable_by_key(|list| list.as_ptr());
    lists.dedup_by(|a, b| Arc::ptr_eq(a, b));
    if lists.len() <= 1 {
        return lists.pop().unwrap_or_default();
    }
    let mut all = lists.concat();
    all.sort_unstable();
    all.dedup();
    all.into()
}
