//! Tells the edits that move a value from the other switches that change it.

use crate::config::{Location, Read, World};
use crate::plan::facts::reproduce::blame::{Asked, Probe, is_valid};
use crate::plan::facts::reproduce::reproducer::Reproducer;

pub struct Parts {
    /// The edits that forward to new code or rewrite the value, and those that they cannot do without.
    pub moving: Vec<Read>,
    /// The lines of those that forward.
    pub own_lines: Vec<Location>,
    pub others: Vec<Read>,
}

impl Reproducer<'_, '_> {
    pub(super) fn parts_of_move(
        &self,
        (probe, asked): (&Probe<'_>, Asked),
        planned: &World,
        guilty: &[Read],
    ) -> Parts {
        let (commits, is_for_a_value) = (self.configuration.tree.commits, asked == Asked::Value);
        let moves = |edit| commits.forwards(edit) || is_for_a_value && commits.rewrites(edit);
        let (mut moving, mut others): (Vec<Read>, Vec<Read>) =
            guilty.iter().partition(|read| read.edit().is_some_and(moves));
        let forwarding =
            moving.iter().filter_map(|it| it.edit()).filter(|it| commits.forwards(*it));
        let own_lines = forwarding.filter_map(|edit| commits.edit(edit).head.clone()).collect();
        if is_for_a_value && !moving.is_empty() {
            // Undoing a block's new name only sends the object back to its old code.
            let is_block =
                |read: &mut Read| read.edit().is_some_and(|it| commits.edit(it).is_block());
            moving.extend(others.extract_if(.., is_block));
            // A list that becomes a map takes `count` to `for_each` with it, and neither is valid alone.
            if !others.is_empty() && !is_valid(&probe(&planned.clone().flipping(&others))) {
                moving.extend(others.extract_if(.., |read| read.edit().is_some()));
            }
        }
        Parts { moving, own_lines, others }
    }

    /// Whether it is an edit that adds a member, an item or an argument of several lines.
    pub(super) fn adds_lines(&self, read: Read) -> bool {
        let commits = self.configuration.tree.commits;
        read.edit().is_some_and(|edit| commits.rewrites(edit) && commits.edit(edit).base.is_none())
    }

    /// Whether the move keeps the old value, and only passes on what other edits do to it. It does
    /// more if they bring another part of its lines into play, such as a branch of a condition.
    pub(super) fn is_harmless(
        &self,
        (probe, asked): (&Probe<'_>, Asked),
        planned: &World,
        Parts { moving, own_lines, others }: &Parts,
    ) -> bool {
        let adds_a_block = |read: &Read| self.adds_a_block(*read);
        // A new block is half of the reason why its object is created.
        if moving.is_empty() || asked == Asked::Created && moving.iter().any(adds_a_block) {
            return false;
        }
        if asked == Asked::Value && moving.iter().all(adds_a_block) {
            return probe(&planned.clone().flipping(others)) == probe(&World::BASE);
        }
        // A new reference to another object is the way in which that one's change arrives.
        if own_lines.is_empty() || others.is_empty() || others.iter().any(|it| it.edit().is_none())
        {
            return false;
        }
        let moved = probe(&self.traced(planned.clone().flipping(others), asked));
        if moved != probe(&World::BASE) {
            return false;
        }
        let (before, _) = self.terms_read(&moved);
        let (after, is_complete) = self.terms_read(&probe(&self.traced(planned.clone(), asked)));
        let mut own = after.iter().filter(|term| own_lines.contains(&term.location));
        is_complete && own.all(|term| before.iter().any(|it| it.id == term.id))
    }
}
