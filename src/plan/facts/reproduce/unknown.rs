//! Why a value is unknown, and whether it hides an edit that would force the replacement anyway.

use super::blame::Asked;
use super::compare::{agrees, have_same_form, is_unset};
use super::reproducer::{Difference, Reproducer};
use super::state::External;
use crate::config::{Data, Read, Reads, World};
use crate::plan::facts::{Basis, Because, Carries, Evidence, Reason};

impl Reproducer<'_, '_> {
    pub(super) fn of_unknown(&self, difference: &Difference<'_>) -> Option<Vec<Reason>> {
        let Difference { id, attribute, probe, .. } = *difference;
        let graph = self.subjects.graph;
        let head = probe(&World::HEAD);
        if !graph.scopes[graph.objects[id].scope].has_source() {
            return None;
        }
        if head.is_wholly_known() {
            return Some(self.of_computed(difference));
        }
        let open = || head.walk().filter(|part| matches!(part.data, Data::Unknown | Data::Opaque));
        let reads: Reads = open().flat_map(|part| part.reads.iter()).collect();
        let suppliers: Vec<Read> = reads
            .iter()
            .filter(|&read| matches!(self.state.external(read), Some(External::Unknown(..))))
            .collect();
        let mut reasons: Vec<Reason> = reads
            .contains(Read::Volatile)
            .then(|| self.of_function(difference))
            .into_iter()
            .collect();
        if suppliers.is_empty() {
            return (!reasons.is_empty()).then_some(reasons);
        }
        let (evidence, own, routing) = self.check_old_value(difference, &reads);
        let evidence =
            Evidence::guessed_if(open().any(|part| part.data == Data::Opaque), Basis::Opaque)
                .and(evidence)
                .and(self.completeness(&reads));
        let edits = self
            .edited(&routing, attribute, evidence)
            .map(|reason| reason.edits)
            .unwrap_or_default();
        let edges = suppliers
            .into_iter()
            .filter_map(|read| self.upstream(read, Carries::UnknownValue, attribute, evidence));
        reasons.extend(own.into_iter().chain(edges.map(|edge| edge.blaming(edits.clone()))));
        Some(reasons)
    }

    /// Evaluates the head with its suppliers' old values. If that gives the old value, only they are
    /// to blame, along with the edits that lead to them. If not, the object has a reason of its own.
    fn check_old_value(
        &self,
        difference: &Difference<'_>,
        unknown: &Reads,
    ) -> (Evidence, Option<Reason>, Vec<Read>) {
        let Difference { attribute, probe, .. } = *difference;
        let Some(before) = &difference.before else { return (Evidence::Exact, None, Vec::new()) };
        let (base, alone, reads) =
            (probe(&World::BASE), probe(&World::EDITS_ONLY), Self::reads(probe));
        // A supplier without an old value is missing from that world, and a `try` would hide that.
        let supplier = |read| match self.state.external(read)? {
            External::Unknown(id, _) => Some(id),
            _ => None,
        };
        let is_new = |read| supplier(read).is_some_and(|id| self.state.old_value(id).is_none());
        let alone = if alone.is_wholly_known() && unknown.iter().any(is_new) {
            probe(&World::HEAD)
        } else {
            alone
        };
        let edits: Vec<Read> = self
            .switches(&reads)
            .into_iter()
            .filter(|read| matches!(read, Read::Edit(_)))
            .collect();
        let is_base_applied = base.is_wholly_known() && agrees(&base, before);
        if !alone.is_wholly_known() || agrees(&alone, before) && !is_unset(&alone) {
            // An edit leads to the suppliers if the value is known without it.
            let is_known_without =
                |&edit: &Read| probe(&World::HEAD.flipping(&[edit])).is_wholly_known();
            let routing = edits.into_iter().filter(is_known_without).collect();
            let is_read =
                |read| supplier(read).is_some_and(|id| self.subjects.graph.objects[id].is_data());
            let evidence = match alone.data {
                _ if alone.is_wholly_known() => {
                    Evidence::guessed_if(is_base_applied && alone != base, Basis::NotReproduced)
                }
                _ if alone.walk().any(|part| part.data == Data::Opaque) => {
                    Evidence::Guessed(Basis::Opaque)
                }
                _ if alone.deep_reads().iter().any(is_read) && unknown.iter().any(is_read) => {
                    Evidence::Guessed(Basis::NoPreviousResult)
                }
                _ => Evidence::guessed_if(
                    !self.has_base()
                        || !is_base_applied
                            && self.of_upgrade(&reads, "", Evidence::Exact).is_none(),
                    Basis::NewSupplier,
                ),
            };
            return (evidence, None, routing);
        }
        let own = if base != alone && base.is_wholly_known() {
            let evidence = Evidence::guessed_if(!is_base_applied, Basis::NotReproduced);
            let guilty = self.guilty(probe, &World::EDITS_ONLY, &Self::reads(probe), edits);
            let (guilty, is_sure) =
                self.through_new_code((probe, Asked::Value), &World::EDITS_ONLY, guilty);
            self.edited(&guilty, attribute, evidence.and(is_sure)).unwrap_or(Reason::new(
                Because::Configuration,
                attribute,
                Evidence::Guessed(Basis::Opaque),
            ))
        } else if !have_same_form(&alone, before) {
            return (Evidence::Guessed(Basis::NotReproduced), None, Vec::new());
        } else {
            // Either the configuration changed, or the provider stores the value in another form.
            let evidence = Evidence::Guessed(if self.has_base() {
                Basis::UnappliedBase
            } else {
                Basis::NoBase
            });
            self.of_upgrade(&reads, attribute, evidence)
                .unwrap_or_else(|| self.of_earlier_change(&reads, attribute, evidence))
        };
        (own.evidence, Some(own), Vec::new())
    }

    /// The configuration's value is known or not set, so it is the provider that leaves it unknown.
    fn of_computed(&self, difference: &Difference<'_>) -> Vec<Reason> {
        let base = (difference.probe)(&World::BASE);
        match &difference.before {
            Some(before) if base != (difference.probe)(&World::HEAD) && base.is_wholly_known() => {
                self.blamed(
                    difference.probe,
                    difference.attribute,
                    Evidence::guessed_if(!agrees(&base, before), Basis::NotReproduced),
                )
            }
            _ => Vec::new(),
        }
    }

    /// The value calls `timestamp()` or the like. An edit is to blame only if it brings that call.
    pub(super) fn of_function(&self, difference: &Difference<'_>) -> Reason {
        let Difference { attribute, probe, .. } = *difference;
        let is_volatile = |world: &World| probe(world).deep_reads().contains(Read::Volatile);
        let mut edits = self.switches(&Self::reads(probe));
        // `plantimestamp()` is known to Terraform, so a date made from it may well be the old one.
        let is_unknown = probe(&World::HEAD).walk().any(|part| part.data == Data::Unknown);
        let is_only_change = self.has_base() && edits.is_empty();
        edits.retain(|&edit| {
            !is_volatile(&World::BASE) && !is_volatile(&World::HEAD.flipping(&[edit]))
        });
        let evidence =
            Evidence::guessed_if(!is_unknown && !is_only_change && edits.is_empty(), Basis::Opaque);
        let edits =
            self.edited(&edits, attribute, evidence).map(|reason| reason.edits).unwrap_or_default();
        Reason::new(Because::Function, attribute, evidence).blaming(edits)
    }
}
