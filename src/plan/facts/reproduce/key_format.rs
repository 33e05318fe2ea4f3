//! An edit that gives a block's instances other keys, beside one that takes an instance away. Either
//! alone deletes that object, but only the second keeps it from coming back under a new key.

use super::blame::Probe;
use super::reproducer::Reproducer;
use super::shared_worlds::MIN_EDITS_TO_SHARE;
use crate::config::{Data, Read, World};
use crate::plan::Address;
use crate::plan::facts::{Basis, Evidence, Reason};

impl Reproducer<'_, '_> {
    /// Takes the edits that only change keys out of the reason for a deletion, if another drops the object.
    pub(super) fn clear_key_formats(
        &self,
        address: &Address,
        exists: &Probe<'_>,
        reason: &mut Reason,
    ) {
        if reason.edits.len() < 2 {
            return;
        }
        if !self.can_try_alone(&reason.edits) {
            reason.evidence = reason.evidence.and(Evidence::Guessed(Basis::SharedInput));
            return;
        }
        let old = self.instances_on_the_way(address, &World::BASE);
        let instances_left = |position: &usize| {
            let world = World::BASE.flipping(&[Read::Edit(self.listed_at(*position))]);
            let deletes = exists(&world).data == Data::Bool(false);
            deletes.then(|| self.instances_on_the_way(address, &world))
        };
        if reason.edits.iter().filter_map(instances_left).any(|left| left < old) {
            reason.edits.retain(|position| instances_left(position) != Some(old));
        }
    }

    /// Each edit takes a world of its own, which is too much for a table full of them.
    fn can_try_alone(&self, edits: &[usize]) -> bool {
        let mut tried = self.memory.tried_alone.borrow_mut();
        let new = edits.iter().filter(|edit| !tried.contains(*edit)).count();
        let has_room = tried.len() + new <= MIN_EDITS_TO_SHARE;
        tried.extend(edits.iter().filter(|_| has_room));
        has_room
    }

    /// How many instances the object's block and the calls that lead to it have together.
    fn instances_on_the_way(&self, address: &Address, world: &World) -> usize {
        let size =
            |module: &str, block: &str| self.world(world).keys(module, block).children().count();
        let (mut module, mut sum) = ("", 0);
        for call in address.calls() {
            sum += size(module, &format!("module.{}", call.name));
            module = call.path;
        }
        sum + size(module, address.local_block())
    }
}
