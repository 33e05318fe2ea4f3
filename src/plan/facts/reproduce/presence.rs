//! Why an object is created or deleted.

use compact_str::CompactString;

use super::blame::Asked;
use super::reproducer::Reproducer;
use super::state::External;
use crate::config::{Data, Extent, Read, World};
use crate::plan::facts::{Basis, Because, Evidence, Reason};
use crate::plan::graph::ObjectId;
use crate::plan::{Action, Address};

impl Reproducer<'_, '_> {
    /// None where evaluation tells no more than the plan does.
    pub fn of_presence(&self, id: ObjectId) -> Option<Vec<Reason>> {
        let change = self.subjects.graph.objects[id].change;
        let old_address = change.previous_address.clone().map(Address::from);
        let probe = |world: &World| {
            let exists = self.world(world).exists(&change.address);
            match old_address.as_ref().filter(|_| exists.data == Data::Bool(false)) {
                Some(old) => self.world(world).exists(old).reading(&exists.reads),
                None => exists,
            }
        };
        if change.deposed.is_some() {
            return None;
        }
        let is_created = change.action == Action::Create;
        let (base, head, reads) =
            (probe(&World::BASE).data, probe(&World::HEAD).data, Self::reads(&probe));
        let is_reproduced = head == Data::Bool(is_created);
        if is_reproduced && base == Data::Bool(!is_created) {
            if !is_created && let Some(reasons) = self.of_rekeyed(&change.address, &probe) {
                return Some(reasons);
            }
            let asked = if is_created { Asked::Created } else { Asked::Deleted };
            let mut reasons = self.blamed_by((&probe, asked), "", Evidence::Exact);
            for reason in reasons.iter_mut().filter(|_| !is_created) {
                self.clear_key_formats(&change.address, &probe, reason);
            }
            return Some(reasons);
        }
        if !self.has_base() {
            return None;
        }
        let evidence = Evidence::guessed_if(!is_reproduced, Basis::Opaque);
        let redirect = self
            .edited(&self.edits_of_redirects(&change.address), "", evidence)
            .filter(|_| !is_created);
        let reason = match redirect.or_else(|| self.of_upgrade(&reads, "", evidence)) {
            Some(reason) => reason,
            None if is_reproduced && base == head => {
                let evidence = Evidence::guessed_if(
                    self.has_external(&reads, &External::NoPreviousResult),
                    Basis::NoPreviousResult,
                );
                self.of_earlier_change(&reads, "", evidence)
            }
            None => {
                let evidence = Evidence::Guessed(Basis::Opaque);
                self.edited(&self.switches(&reads), "", evidence).unwrap_or(Reason::new(
                    Because::Configuration,
                    "",
                    evidence,
                ))
            }
        };
        Some(vec![reason])
    }

    /// For an object that is deleted for this reason, if that renames its key: the edits of its
    /// arguments, which would have reached it under the old key.
    pub fn edits_under_old_key(&self, id: ObjectId, reason: &Reason) -> Vec<Reason> {
        let [position] = reason.edits[..] else { return Vec::new() };
        let edit = self.listed_at(position);
        if self.configuration.tree.commits.edit(edit).extent != Extent::Key {
            return Vec::new();
        }
        let of_argument = |(name, _): &(CompactString, _)| {
            let probe = |world: &World| self.argument(id, name, &world.undoing(Read::Edit(edit)));
            self.blamed_if_differs(&probe, name)
        };
        let block = self.subjects.graph.objects[id].block;
        let reasons =
            block.into_iter().flat_map(|block| &block.arguments.parts).flat_map(of_argument);
        reasons.filter(|reason| reason.is_own_edit() && !reason.evidence.is_guessed()).collect()
    }
}
