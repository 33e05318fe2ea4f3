//! Picks the origin of each change. An object with two reasons belongs to the one that would
//! replace it anyway.

use foldhash::HashMap;

use super::blame::{union, unshared_bytes};
use super::{Blame, Origin, Reasons, Trace, Traced, deferral};
use crate::plan::Action;
use crate::plan::facts::{Basis, Because, Carries, Evidence, NodeId, Reason, Subject};
use crate::review::CauseKind;
use crate::review::graph::ObjectId;

/// One reason, and where it leads.
struct Candidate<'p> {
    reason: &'p Reason,
    origin: Origin,
    blame: Blame<'p>,
    evidence: Evidence,
}

/// Strongest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    OwnValue,
    Event,
    Upstream(Carries),
    /// An own value that is only suspected behind an unknown one.
    Suspected,
}

impl<'g, 'p> Trace<'g, 'p> {
    /// The walk ends at the objects in `ends`, whose origin is known already.
    pub fn new(reasons: &'g Reasons<'g, 'p>, ends: &HashMap<ObjectId, Origin>) -> Self {
        let unexplained =
            Traced::end(Origin::new(CauseKind::Unexplained, 0), Blame::none(), Evidence::Exact);
        let mut trace = Self { reasons, nodes: vec![unexplained; reasons.order.len()] };
        for &node in &reasons.order {
            let subject = reasons.subject(node);
            let end = subject.object().and_then(|id| ends.get(&id)).cloned();
            let mut traced = match subject.object() {
                _ if matches!(subject, Subject::Object(_))
                    && let Some(origin) = end.clone() =>
                {
                    Traced::end(origin, reasons.blame(node).clone(), Evidence::Exact)
                }
                Some(id) if reasons.graph.objects[id].action() != Action::Read => {
                    trace.of_change(node, id)
                }
                _ => deferral::trace(&trace, node),
            };
            // An argument of a renamed or shifted object that is its own differs for that reason.
            if let Some(origin) = end.filter(|_| traced.via.is_empty()) {
                traced.origin = origin;
            }
            let bytes = unshared_bytes(&traced.origin.roots) + unshared_bytes(&traced.blame.edits);
            if !reasons.graph.budget.keep(bytes) {
                break;
            }
            trace.nodes[node] = traced;
        }
        trace
    }

    fn of_change(&self, node: NodeId, id: ObjectId) -> Traced<'p> {
        let (reasons, object) = (self.reasons, &self.reasons.graph.objects[id]);
        let is_whole = matches!(reasons.subject(node), Subject::Object(_));
        let is_destroyed = is_whole && object.action().destroys();
        let has = |because: Because| reasons.of(node).any(|reason| reason.because == because);
        let end =
            |kind| Traced::end(Origin::new(kind, id), reasons.blame(node).clone(), Evidence::Exact);
        match object.action() {
            Action::NoOp if object.is_data() => {
                let follows = |reason: &&Reason| {
                    self.upstream(reason)
                        .is_some_and(|it| it.origin.kind != CauseKind::UnknownValue)
                };
                if !reasons.of(node).all(|reason| follows(&reason))
                    || reasons.of(node).next().is_none()
                {
                    return end(CauseKind::DataChanged);
                }
            }
            Action::NoOp | Action::Create if is_whole && has(Because::Drift) => {
                return end(CauseKind::Drift);
            }
            Action::Create if is_whole => return end(CauseKind::UnknownValue),
            Action::Delete if is_whole => return end(CauseKind::Unexplained),
            _ => {}
        }
        let candidates: Vec<_> =
            reasons.of(node).map(|reason| self.candidate(id, is_destroyed, reason)).collect();
        // An object that is only pending, and has an edit of its own, is where the walk ends.
        let is_own = |candidate: &Candidate<'_>| {
            candidate.reason.edge().is_none() && !is_suspected(candidate.reason, &candidates)
        };
        if !is_destroyed && (candidates.is_empty() || candidates.iter().any(is_own)) {
            let via =
                reasons.of(node).filter(|reason| reason.because == Because::Function).collect();
            let is_also_unknown = !is_whole
                && candidates.iter().any(|it| {
                    it.reason.edge().is_some_and(|edge| edge.carries == Carries::UnknownValue)
                });
            let is_sure = candidates.iter().any(|it| is_own(it) && !it.evidence.is_guessed());
            let evidence = candidates
                .iter()
                .find(|it| is_own(it) && !is_sure)
                .map_or(Evidence::Exact, |it| it.evidence);
            let evidence =
                evidence.and(Evidence::guessed_if(is_also_unknown, Basis::SeveralCauses));
            return Traced { via, evidence, ..end(CauseKind::UnknownValue) };
        }
        strongest(id, candidates).unwrap_or_else(|| end(CauseKind::Unexplained))
    }

    fn candidate(&self, id: ObjectId, is_destroyed: bool, reason: &'p Reason) -> Candidate<'p> {
        let (Some(edge), Some(upstream)) = (reason.edge(), self.upstream(reason)) else {
            let kind = match reason.because {
                Because::Function => CauseKind::UnknownValue,
                Because::Drift => CauseKind::Drift,
                Because::Tainted => CauseKind::Tainted,
                Because::Requested => CauseKind::Requested,
                _ => CauseKind::ForcedAttribute,
            };
            return Candidate {
                reason,
                origin: Origin::new(kind, id),
                blame: Blame::of(reason, None),
                evidence: reason.evidence,
            };
        };
        let from = self.reasons.subject(edge.from).object();
        let is_kept = |id: &ObjectId| !self.reasons.graph.objects[*id].action().destroys();
        let is_pending = upstream.origin.kind == CauseKind::UnknownValue;
        let origin = match (edge.carries, from) {
            // What is only created or updated hands a known value down, as a variable would.
            (Carries::KnownValue, _) if is_pending && is_destroyed => {
                Origin::new(CauseKind::ForcedAttribute, id)
            }
            // Nothing but updates lies upstream, so the trigger is what turns them into a replacement.
            (Carries::Trigger, Some(trigger))
                if is_pending && is_kept(&trigger) && upstream.origin.roots.iter().all(is_kept) =>
            {
                Origin::new(CauseKind::Triggered, trigger)
            }
            _ => upstream.origin.clone(),
        };
        Candidate {
            reason,
            origin,
            blame: Blame::of(reason, Some(&upstream.blame)),
            evidence: reason.evidence.and(upstream.evidence),
        }
    }
}

fn is_suspected(reason: &Reason, all: &[Candidate<'_>]) -> bool {
    let hides_it = |other: &Candidate<'_>| {
        other.reason.attribute == reason.attribute
            && other.reason.edge().is_some_and(|edge| edge.carries == Carries::UnknownValue)
    };
    reason.because.is_own_value()
        && matches!(reason.evidence, Evidence::Guessed(Basis::NoBase | Basis::UnappliedBase))
        && all.iter().any(hides_it)
}

fn strongest<'p>(id: ObjectId, candidates: Vec<Candidate<'p>>) -> Option<Traced<'p>> {
    let rank = |Candidate { reason, origin, .. }: &Candidate<'p>| {
        let is_own = origin.kind == CauseKind::ForcedAttribute && *origin.roots == [id];
        let strength = match reason.edge() {
            _ if is_own && is_suspected(reason, &candidates) => Strength::Suspected,
            _ if is_own => Strength::OwnValue,
            Some(edge) => Strength::Upstream(edge.carries),
            None => Strength::Event,
        };
        (
            origin.kind == CauseKind::Unexplained,
            origin.avoidable,
            strength,
            origin.kind == CauseKind::DeferredRead,
        )
    };
    let mut ranked: Vec<_> =
        candidates.iter().map(|candidate| (rank(candidate), candidate)).collect();
    ranked.sort_by(|(a, first), (b, second)| {
        a.cmp(b).then(first.evidence.is_guessed().cmp(&second.evidence.is_guessed()))
    });
    let (best_rank, best) = ranked.first()?;
    let mut traced = Traced::end(best.origin.clone(), Blame::none(), best.evidence);
    let mut blames = Vec::new();
    for (rank, candidate) in &ranked {
        let is_avoidable_read =
            |origin: &Origin| origin.kind == CauseKind::DeferredRead && origin.avoidable;
        if is_avoidable_read(&candidate.origin) && is_avoidable_read(&best.origin) {
            // Each of several deferred reads would do, so the object is spared only if all are fixed.
            traced.origin.roots = union(&traced.origin.roots, &candidate.origin.roots);
            traced.evidence = traced.evidence.and(candidate.evidence);
        } else if candidate.origin != best.origin {
            let is_same_edit = !best.blame.edits.is_empty()
                && best.blame.edits == candidate.blame.edits
                && best.origin.kind == candidate.origin.kind;
            // A reason that is not understood may be one that no remedy removes.
            let is_open = candidate.origin.kind == CauseKind::Unexplained && best.origin.avoidable;
            traced.evidence = traced.evidence.and(Evidence::guessed_if(
                is_open || rank == best_rank && !is_same_edit,
                Basis::SeveralCauses,
            ));
            continue;
        }
        traced.via.push(candidate.reason);
        blames.push(candidate.blame.clone());
    }
    Some(Traced { blame: Blame::any(blames), ..traced })
}
