//! The origin of a deferred read or of a barrier. Every pending change counts, since each alone defers it.

use std::sync::Arc;

use super::blame::{union, union_of};
use super::{Blame, Origin, Trace, Traced};
use crate::plan::facts::{Basis, Because, Carries, Evidence, NodeId, Reason};
use crate::review::CauseKind;
use crate::review::graph::ObjectId;

/// How far upstream to look for the root of which a pending change is a side effect.
const MAX_STEPS_BACK: usize = 64;

pub fn trace<'p>(trace: &Trace<'_, 'p>, node: NodeId) -> Traced<'p> {
    let reasons = trace.reasons;
    let read = reasons.subject(node).object();
    let edges = reasons.of(node).filter_map(|reason| Some((reason, trace.upstream(reason)?)));
    let edges: Vec<(&'p Reason, &Traced<'p>)> =
        edges.filter(|(_, upstream)| !upstream.origin.roots.is_empty()).collect();
    let function = reasons.of(node).find(|reason| {
        reason.because == Because::Function && (edges.is_empty() || !reason.evidence.is_guessed())
    });
    match (read, function) {
        (Some(id), Some(reason)) => {
            let origin = Origin::new(CauseKind::UnknownValue, id);
            return Traced {
                via: vec![reason],
                ..Traced::end(origin, Blame::of(reason, None), reason.evidence)
            };
        }
        (Some(id), _) if edges.is_empty() => {
            return Traced::end(
                Origin::new(CauseKind::Unexplained, id),
                Blame::none(),
                Evidence::Exact,
            );
        }
        _ => {}
    }
    let from = |reason: &Reason| reasons.subject(reason.edge()?.from).object();
    let is_deferred = |upstream: &Traced<'_>| upstream.origin.kind == CauseKind::DeferredRead;
    let blame =
        |&(reason, upstream): &(&'p Reason, &Traced<'p>)| Blame::of(reason, Some(&upstream.blame));
    let is_other_read = |(reason, upstream): &&(&Reason, &Traced<'_>)| {
        from(reason).is_some_and(|id| reasons.graph.objects[id].is_data()) && !is_deferred(upstream)
    };
    if let Some(edge @ (reason, upstream)) = edges.iter().find(is_other_read) {
        return Traced {
            via: vec![reason],
            ..Traced::end(
                upstream.origin.clone(),
                blame(edge),
                reason.evidence.and(upstream.evidence),
            )
        };
    }

    let only_waits =
        |reason: &Reason| reason.edge().is_some_and(|edge| edge.carries == Carries::Order);
    let avoidable = edges.iter().all(|(reason, upstream)| {
        only_waits(reason) || is_deferred(upstream) && upstream.origin.avoidable
    });
    // With an edited argument, it would probably return something new even if it were read in time.
    let edited = Vec::from_iter(
        reasons.of(node).filter(|it| it.is_own_edit() && it.because != Because::Function),
    );
    if let Some(id) = read.filter(|_| avoidable && !edited.is_empty()) {
        let blame = Blame::all(edited.iter().map(|reason| Blame::of(reason, None)));
        let evidence = Evidence::Guessed(Basis::NoPreviousResult);
        return Traced::end(Origin::new(CauseKind::DataChanged, id), blame, evidence);
    }
    let (passed_on, mut via): (Vec<_>, Vec<_>) =
        edges.into_iter().partition(|(_, upstream)| is_deferred(upstream));
    let mut roots =
        union_of(via.iter().filter_map(|(reason, _)| Some(Arc::from([from(reason)?]))).collect());
    let mut evidence =
        via.iter().fold(Evidence::Exact, |all, (reason, _)| all.and(reason.evidence));
    for edge @ (reason, upstream) in passed_on {
        let theirs = &upstream.origin.roots;
        let is_new = |root| !reasons.graph.budget.visit(1) || roots.binary_search(root).is_err();
        let mut adds_roots = !Arc::ptr_eq(&roots, theirs) && theirs.iter().any(is_new);
        if adds_roots && !roots.is_empty() && roots.len().max(theirs.len()) >= reasons.max_roots {
            // In a long chain of modules, each would otherwise list the roots of all before it.
            adds_roots = false;
            evidence = evidence.and(Evidence::Guessed(Basis::SeveralCauses));
        } else if adds_roots {
            roots = union(&roots, theirs);
            evidence = evidence.and(reason.evidence).and(upstream.evidence);
        }
        // Each barrier and each unknown argument has to be fixed, but not each side effect.
        if adds_roots || read.is_some() {
            via.push(edge);
        }
    }
    if via.len() > 1 && roots.len() > 1 {
        let is_own = |&root: &ObjectId| !is_side_effect(trace, root, &roots);
        let own: Arc<[ObjectId]> = roots.iter().copied().filter(is_own).collect();
        reasons.graph.budget.visit(roots.len());
        // An unchanged list stays the one that other reads share.
        if own.len() < roots.len() {
            roots = own;
        }
    }
    // A guess about a side effect says nothing about the roots.
    let matters = |(reason, upstream): &&(&Reason, &Traced<'_>)| {
        is_deferred(upstream) || from(reason).is_some_and(|id| roots.binary_search(&id).is_ok())
    };
    let blame = Blame::any(via.iter().filter(matters).map(blame));
    let origin = Origin { kind: CauseKind::DeferredRead, roots, avoidable, group: None };
    Traced {
        via: via.into_iter().map(|(reason, _)| reason).collect(),
        ..Traced::end(origin, blame, evidence)
    }
}

fn is_side_effect(trace: &Trace<'_, '_>, id: ObjectId, roots: &[ObjectId]) -> bool {
    let upstream = std::iter::successors(trace.reasons.node_of(id), |&node| {
        Some(trace.nodes[node].via.first()?.edge()?.from)
    });
    let mut objects =
        upstream.take(MAX_STEPS_BACK).filter_map(|node| trace.reasons.subject(node).object());
    objects.any(|other| other != id && roots.binary_search(&other).is_ok())
}
