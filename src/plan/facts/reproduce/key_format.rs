//! An edit that gives a block's instances other keys, beside one that takes an instance away. Either
//! alone deletes that object, but only the second keeps it from coming back under a new key.

use super::blame::Probe;
use super::reproducer::Reproducer;
use super::shared_worlds::MIN_EDITS_TO_SHARE;
use crate::config::{Data, Read, World};
use crate::plan::Address;
use crate::plan::facts::Reason;

impl Reproducer<'_, '_> {
    /// Takes the edits that only change keys out of the reason for a deletion, if another drops the object.
    pub(super) fn clear_key_formats(
        &self,
        address: &Address,
        exists: &Probe<'_>,
        reason: &mut Reason,
    ) {
        // Each edit takes a world of its own, which is too much for a table full of them.
        let edit_count = self.configuration.tree.commits.edit_count();
        if reason.edits.len() < 2 || edit_count >= MIN_EDITS_TO_SHARE {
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
