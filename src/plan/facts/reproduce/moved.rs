//! Objects that the plan moves: at which address a world has them, and when the move is to blame.

use foldhash::HashMap;

use super::reproducer::Reproducer;
use crate::config::{Data, Read, Side, Value, World};
use crate::plan::facts::misdirected::misdirected;
use crate::plan::facts::{Basis, Evidence, Reason};
use crate::plan::graph::ObjectId;
use crate::plan::{Address, Leaf};

impl Reproducer<'_, '_> {
    /// Whether a world has a moved object at its old address, given whether the new one `exists` there.
    /// One that goes to a new block goes with that block, so that undoing a row does not hide its edits.
    pub(super) fn is_unmoved(&self, world: &World, exists: &Value) -> bool {
        let is_made = |read| self.adds_a_block(read) && world.side(read) == Side::Head;
        exists.data == Data::Bool(false)
            && self.has_base()
            && !(world.flips() && exists.reads.iter().any(is_made))
    }

    pub(super) fn adds_a_block(&self, read: Read) -> bool {
        let edit = read.edit().map(|edit| self.configuration.tree.commits.edit(edit));
        edit.is_some_and(|edit| edit.is_block() && edit.base.is_none())
    }

    /// The object at whose address a moved one belongs, if it would not have this difference there.
    pub(super) fn right_place(&self, id: ObjectId, leaf: &Leaf<'_>) -> Option<ObjectId> {
        let graph = self.subjects.graph;
        let is_moved = graph.objects[id].change.previous_address.is_some();
        if !is_moved || leaf.after.is_none() || !self.has_base() {
            return None;
        }
        let place = *self.right_places().get(&id)?;
        (graph.objects[place].change.after().at(&leaf.path) == leaf.before).then_some(place)
    }

    fn right_places(&self) -> &HashMap<ObjectId, ObjectId> {
        self.memory.misdirected.get_or_init(|| misdirected(self.subjects.graph))
    }

    /// Why an object differs that belongs at the address of `place`.
    pub(super) fn of_misdirection(
        &self,
        id: ObjectId,
        place: ObjectId,
        leaf: &Leaf<'_>,
    ) -> Option<Vec<Reason>> {
        let edit_of = |id: ObjectId| {
            let old = self.subjects.graph.objects[id].change.previous_address.clone()?;
            self.configuration.tree.edit_of_move(&Address::from(old)).map(Read::Edit)
        };
        let doubt = Evidence::Guessed(Basis::EqualSettings);
        let Some(own) = edit_of(id) else {
            // The block is generated or is not this change's, so it has no line to blame.
            let reasons = self.of_difference(id, leaf)?;
            return Some(reasons.into_iter().map(|reason| reason.weakened(doubt)).collect());
        };
        // The address is free only once its object is moved on, so the two blocks are one mistake.
        let other = self.right_places().contains_key(&place).then(|| edit_of(place)).flatten();
        let evidence = if other.is_some() { Evidence::Exact } else { doubt };
        let edits = Vec::from_iter([own].into_iter().chain(other));
        Some(self.reasons_from(&edits, leaf.path.attribute(), evidence))
    }
}
