//! Objects that the plan moves: at which address a world has them, and when the move is to blame.

use super::blame::Probe;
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

    /// Whether the `forwarding` edits only add the block that an object moves to, and its value is
    /// the old one there once the `others` are undone.
    pub(super) fn is_harmless_move(
        &self,
        probe: &Probe<'_>,
        planned: &World,
        [forwarding, others]: [&[Read]; 2],
    ) -> bool {
        forwarding.iter().all(|&read| self.adds_a_block(read))
            && probe(&planned.clone().flipping(others)) == probe(&World::BASE)
    }

    fn adds_a_block(&self, read: Read) -> bool {
        let edit = read.edit().map(|edit| self.configuration.tree.commits.edit(edit));
        edit.is_some_and(|edit| edit.is_block() && edit.base.is_none())
    }

    /// The reason for a difference that the object would not have at the address where it belongs.
    pub(super) fn of_misdirection(&self, id: ObjectId, leaf: &Leaf<'_>) -> Option<Reason> {
        let graph = self.subjects.graph;
        let edit_of = |id: ObjectId| {
            let old = Address::from(graph.objects[id].change.previous_address.clone()?);
            self.configuration.tree.edit_of_move(&old).map(Read::Edit)
        };
        graph.objects[id].change.previous_address.as_ref().and(leaf.after)?;
        let places = self.memory.misdirected.get_or_init(|| misdirected(graph));
        let place = *places.get(&id)?;
        if graph.objects[place].change.after().at(&leaf.path) != leaf.before {
            return None;
        }
        // The address is free only once its object is moved on, so the two blocks are one mistake.
        let own = edit_of(id)?;
        let other = places.contains_key(&place).then(|| edit_of(place)).flatten();
        let evidence = Evidence::guessed_if(other.is_none(), Basis::EqualSettings);
        let edits = Vec::from_iter([own].into_iter().chain(other));
        self.edited(&edits, leaf.path.attribute(), evidence)
    }
}
