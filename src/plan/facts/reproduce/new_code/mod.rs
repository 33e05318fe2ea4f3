//! A value that moves into a new local, file or module, and changes on the way. The only edit that
//! it reads is the one that forwards to the new code. But if the old value comes back once a term of
//! that code is what it was, the move is harmless, and the line of that term is to blame.

mod search;

use std::rc::Rc;

use super::blame::{Asked, Probe, is_valid};
use super::reproducer::Reproducer;
use crate::config::{EditId, Location, Read, Reads, Term, Tracer, Value, World};
use crate::plan::facts::{Basis, Evidence};
use crate::plan::redact::is_secret_name;
use search::{Found, Search};

impl Reproducer<'_, '_> {
    /// The same world, with values that read their terms.
    pub(super) fn traced(&self, world: World, asked: Asked) -> World {
        let (terms, with_keys) = (self.configuration.tree.commits.terms(), asked != Asked::Value);
        let tracer = Some(Tracer { terms, with_keys, replaced: Vec::new() });
        World { tracer, is_by_entry: !with_keys, ..world }
    }

    /// The guilty switches, with the edits in new code in the place of those that only forward to it.
    pub(super) fn through_new_code(
        &self,
        (probe, asked): (&Probe<'_>, Asked),
        planned: &World,
        guilty: Vec<Read>,
    ) -> (Vec<Read>, Evidence) {
        let commits = self.configuration.tree.commits;
        let (forwarding, mut others): (Vec<Read>, Vec<Read>) =
            guilty.iter().partition(|read| read.edit().is_some_and(|it| commits.forwards(it)));
        if forwarding.is_empty()
            || asked == Asked::Created && self.memory.restoring.borrow().is_empty()
        {
            return (guilty, Evidence::Exact);
        }
        if asked == Asked::Value && self.is_harmless_move(probe, planned, [&forwarding, &others]) {
            return (others, Evidence::Exact);
        }
        let Some(search) = self.search((probe, asked), planned, [&forwarding, &others]) else {
            return (guilty, Evidence::Exact);
        };
        if asked == Asked::Created {
            // A new key is put down to the term that took an old key away, and to no other.
            let restoring = self.memory.restoring.borrow();
            let takes_it_away = |term: &Rc<Term>| {
                let (literal, edit) = restoring.get(&term.id)?;
                search.restores(&[(term.id, literal.clone())]).then_some(Read::Edit(*edit))
            };
            let Some(edit) = search.head.iter().find_map(takes_it_away) else {
                return (guilty, Evidence::Exact);
            };
            others.push(edit);
            return (others, Evidence::Exact);
        }
        let (found, is_sure) = search.run();
        if !is_sure && asked == Asked::Deleted {
            // A key that is left out has no line in the new code.
            return (guilty, Evidence::Exact);
        }
        // Where the reference also gives another value without the new line, both are guilty.
        let had_a_value = |found: &Found| {
            let edit = found.term.edit.map(Read::Edit).filter(|it| !forwarding.contains(it));
            edit.is_some_and(|edit| search.differs_without(edit))
        };
        if !is_sure || found.is_empty() || found.iter().any(had_a_value) {
            others.extend(&forwarding);
        } else {
            // An edit that only takes the value from its old place is a part of the move.
            others.retain(|&other| !search.restores_despite(&found, other));
        }
        others.extend(found.iter().map(|found| Read::Edit(self.edit_of(found, asked))));
        (others, Evidence::guessed_if(!is_sure, Basis::SharedInput))
    }

    /// None if the value does not come from new code.
    fn search<'s>(
        &'s self,
        (probe, asked): (&'s Probe<'s>, Asked),
        planned: &World,
        [forwarding, others]: [&[Read]; 2],
    ) -> Option<Search<'s>> {
        let (commits, budget) = (self.configuration.tree.commits, self.configuration.budget);
        let terms = commits.terms();
        let terms_read = |value: Value| {
            let reads = value.deep_reads();
            let all = reads.iter().filter_map(Read::term).map(|id| terms.get(id));
            (Vec::from_iter(all), terms.are_complete() && !reads.contains(Read::More))
        };
        let place = |read: &Read| commits.edit(read.edit()?).head.clone();
        let own_lines: Vec<Location> = forwarding.iter().filter_map(place).collect();
        let world = self.traced(planned.clone().flipping(others), asked);
        let (new, old) = (probe(&world), probe(&World::BASE));
        if new == old || !is_valid(&new) {
            return None;
        }
        let (head, is_complete) = terms_read(new);
        if is_complete && head.iter().all(|term| own_lines.contains(&term.location)) {
            return None;
        }
        let (base, is_base_complete) = terms_read(probe(&self.traced(World::BASE, asked)));
        let mut search = Search {
            probe,
            is_for_a_value: asked == Asked::Value,
            world,
            old,
            head,
            base,
            own_lines,
            is_complete: is_complete && is_base_complete,
            budget,
            steps_taken: &self.memory.search_steps,
        };
        // A line that gave another value before it was edited is not one that the value moved to.
        let is_old_code = |term: &Rc<Term>| {
            let edit = term.edit.filter(|&edit| commits.edit(edit).base.is_some()).map(Read::Edit);
            edit.is_some_and(|edit| !forwarding.contains(&edit) && search.differs_without(edit))
        };
        search.head = search.head.iter().filter(|term| !is_old_code(term)).cloned().collect();
        Some(search)
    }

    fn edit_of(&self, Found { term, literal, old }: &Found, asked: Asked) -> EditId {
        let edit = self.configuration.tree.commits.edit_of_term(term, old.as_deref());
        if asked == Asked::Deleted {
            self.memory.restoring.borrow_mut().insert(term.id, (literal.clone(), edit));
        }
        let terms = || [term].into_iter().chain(&term.within).chain(old);
        let mut shown = self.memory.shown_terms.borrow_mut();
        let reads = shown.entry(edit).or_insert(Some(Reads::NONE));
        if terms().any(|term| term.name.split(['.', '"']).any(is_secret_name)) {
            *reads = None;
        } else if let Some(reads) = reads {
            reads.add(&terms().map(|term| Read::Term(term.id)).collect());
        }
        edit
    }
}
