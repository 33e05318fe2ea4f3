//! Why an object is created or deleted.

use super::reproducer::Reproducer;
use super::state::External;
use crate::config::{Data, World};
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
            // Every entry has a part in a key's absence, so only the side that has it can tell.
            let present = if is_created { World::HEAD } else { World::BASE };
            return Some(self.blamed_by(&probe, &[present], "", Evidence::Exact));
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
}
