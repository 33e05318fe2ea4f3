//! A value that moves into a new local, file or module, and changes on the way. The only edit that
//! it reads is the one that forwards to the new code. But if the old value comes back once a term of
//! that code is what it was, the move is harmless, and the line of that term is to blame.

mod parts;
mod search;

use std::rc::Rc;

use super::blame::{Asked, Probe, is_valid};
use super::reproducer::Reproducer;
use crate::config::syntax::Op;
use crate::config::{EditId, Read, Reads, Term, Tracer, Value, World};
use crate::plan::facts::{Basis, Evidence};
use crate::plan::redact::is_secret_name;
use parts::Parts;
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
        let parts = self.parts_of_move((probe, asked), planned, &guilty);
        if self.is_harmless((probe, asked), planned, &parts) {
            return (parts.others, Evidence::Exact);
        }
        if parts.moving.is_empty()
            || asked == Asked::Created && self.memory.restoring.borrow().is_empty()
        {
            return (guilty, Evidence::Exact);
        }
        let Some(search) = self.search((probe, asked), planned, &parts) else {
            return (guilty, Evidence::Exact);
        };
        let Parts { moving, mut others, .. } = parts;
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
        let has_old_line = is_sure && found.iter().all(|found| found.literal != Op::Null);
        if !has_old_line && moving.iter().all(|it| self.adds_lines(*it)) {
            // What is added as a whole is guilty as a whole, unless it gives an old value anew.
            return (guilty, Evidence::Exact);
        }
        // Where the reference also gives another value without the new line, both are guilty.
        let had_a_value = |found: &Found| {
            let edit = found.term.edit.map(Read::Edit).filter(|it| !moving.contains(it));
            edit.is_some_and(|edit| search.differs_without(edit))
        };
        if !is_sure || found.is_empty() || found.iter().any(had_a_value) {
            others.extend(&moving);
        } else {
            // An edit that only takes the value from its old place is a part of the move.
            others.retain(|&other| !search.restores_despite(&found, other));
        }
        others.extend(found.iter().map(|found| Read::Edit(self.edit_of(found, asked, is_sure))));
        (others, Evidence::guessed_if(!is_sure, Basis::SharedInput))
    }

    /// None if the value does not come from new code.
    fn search<'s>(
        &'s self,
        (probe, asked): (&'s Probe<'s>, Asked),
        planned: &World,
        Parts { moving, own_lines, others }: &Parts,
    ) -> Option<Search<'s>> {
        let (commits, budget) = (self.configuration.tree.commits, self.configuration.budget);
        let world = self.traced(planned.clone().flipping(others), asked);
        let (new, old) = (probe(&world), probe(&World::BASE));
        if new == old || !is_valid(&new) {
            return None;
        }
        let (head, is_complete) = self.terms_read(&new);
        if is_complete && head.iter().all(|term| own_lines.contains(&term.location)) {
            return None;
        }
        let (base, is_base_complete) = self.terms_read(&probe(&self.traced(World::BASE, asked)));
        let mut search = Search {
            probe,
            is_for_a_value: asked == Asked::Value,
            world,
            old,
            new,
            head,
            base,
            own_lines: own_lines.clone(),
            is_complete: is_complete && is_base_complete,
            budget,
            steps_taken: &self.memory.search_steps,
        };
        // A line that gave another value before it was edited is not one that the value moved to.
        let is_old_code = |term: &Rc<Term>| {
            let edit = term.edit.filter(|&edit| commits.edit(edit).base.is_some()).map(Read::Edit);
            edit.is_some_and(|edit| !moving.contains(&edit) && search.differs_without(edit))
        };
        search.head = search.head.iter().filter(|term| !is_old_code(term)).cloned().collect();
        Some(search)
    }

    /// The terms that a traced value reads, and whether those are all.
    fn terms_read(&self, value: &Value) -> (Vec<Rc<Term>>, bool) {
        let (terms, reads) = (self.configuration.tree.commits.terms(), value.deep_reads());
        let all = reads.iter().filter_map(Read::term).map(|id| terms.get(id));
        (Vec::from_iter(all), terms.are_complete() && !reads.contains(Read::More))
    }

    fn edit_of(&self, Found { term, literal, old }: &Found, asked: Asked, is_sure: bool) -> EditId {
        // A line that is only suspected may never have had the old value.
        let replaced = old.as_deref().filter(|_| is_sure);
        let edit = self.configuration.tree.commits.edit_of_term(term, replaced);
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
