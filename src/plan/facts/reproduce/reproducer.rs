//! The worlds that have been evaluated, and a difference of the plan in each of them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use compact_str::CompactString;
use foldhash::HashMap;
use indexmap::IndexSet;

use super::blame::Probe;
use super::compare::{agrees, is_unset, select, to_value};
use super::memory::Memory;
use super::state::State;
use crate::config::{Configuration, Data, Edit, EditId, Evaluator, Value, World};
use crate::plan::facts::subjects::Subjects;
use crate::plan::facts::{Facts, Reason};
use crate::plan::graph::{Graph, ObjectId};
use crate::plan::{Action, Address, Json, Leaf, Step};

/// Worlds that try something out are forgotten after this many steps, as each may hold a large table.
const STEPS_REMEMBERED: usize = 200_000;
/// So many are kept whatever they took, while memory lasts, since the next object is likely to need the same ones.
const WORLDS_REMEMBERED: usize = 16;

pub struct Reproducer<'a, 'p> {
    pub(super) subjects: &'a Subjects<'a, 'p>,
    pub(super) configuration: Configuration<'a>,
    pub(super) state: &'a State<'a, 'p>,
    worlds: RefCell<HashMap<World, Rc<Evaluator<'a>>>>,
    /// The steps that were left when worlds were last forgotten.
    forgotten_at: Cell<usize>,
    /// Whether some value had more switches than could be tried.
    pub(super) has_given_up: Cell<bool>,
    /// The edits that some reason blames.
    listed: RefCell<IndexSet<EditId>>,
    pub(super) memory: Memory,
}

/// One difference of the plan, and the way to evaluate it.
pub(super) struct Difference<'d> {
    pub id: ObjectId,
    pub attribute: &'d str,
    pub probe: &'d Probe<'d>,
    /// None for an object that is new.
    pub before: Option<Value>,
}

impl<'a, 'p> Reproducer<'a, 'p> {
    pub(super) fn new(
        subjects: &'a Subjects<'a, 'p>,
        configuration: Configuration<'a>,
        state: &'a State<'a, 'p>,
    ) -> Self {
        Self {
            subjects,
            configuration,
            state,
            worlds: RefCell::default(),
            forgotten_at: configuration.budget.steps_left().into(),
            has_given_up: false.into(),
            listed: RefCell::default(),
            memory: Memory::default(),
        }
    }

    /// The facts that are no reasons: the blamed edits, and what the base and the old state show.
    pub fn facts(&self, graph: &Graph<'_>) -> Facts {
        let is_out_of_steps = self.has_given_up.get() || self.configuration.budget.is_spent();
        let listed = self.listed.borrow();
        let secret = if listed.is_empty() { None } else { self.edits_of_secrets() };
        let edit = |id: &EditId| {
            let edit = self.configuration.tree.commits.edit(*id).clone();
            let is_shown =
                edit.is_block() || secret.as_ref().is_some_and(|secret| !secret.contains(id));
            if is_shown { edit } else { Edit { old: None, new: None, ..edit } }
        };
        let edits = listed.iter().map(edit).collect();
        let mut predecessors: Vec<_> =
            self.state.predecessors.iter().map(|(new, old)| (*new, *old)).collect();
        predecessors.sort_unstable();
        let deleted = graph.changes().filter(|(_, object)| object.action() == Action::Delete);
        let old_providers = deleted.filter_map(|(id, object)| {
            Some((id, self.state.previous?.provider(object.change.address.block())?.clone()))
        });
        let old_providers = old_providers.collect();
        Facts {
            edits,
            predecessors,
            old_providers,
            is_out_of_steps,
            unguarded: self.unguarded(),
            ..Facts::default()
        }
    }

    /// The positions that these edits have in the facts.
    pub fn listed(&self, edits: impl IntoIterator<Item = EditId>) -> Vec<usize> {
        let mut positions: Vec<usize> =
            edits.into_iter().map(|edit| self.listed.borrow_mut().insert_full(edit).0).collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    pub(super) fn listed_at(&self, position: usize) -> EditId {
        self.listed.borrow()[position]
    }

    /// The old value of a created object whose block is a renamed one.
    pub fn predecessor_value(&self, id: ObjectId) -> Option<Json<'p>> {
        Some(self.subjects.graph.objects[*self.state.predecessors.get(&id)?].change.before())
    }

    /// The arguments that a renamed block had on the base and has no longer.
    pub fn dropped_arguments(&self, id: ObjectId) -> Vec<CompactString> {
        let after = self.subjects.graph.objects[id].change.after();
        let old = self.predecessor_value(id).into_iter().flat_map(Json::entries);
        let is_dropped = |name: &str| {
            !is_unset(&self.argument(id, name, &World::BASE))
                && is_unset(&self.argument(id, name, &World::HEAD))
        };
        old.filter(|(name, value)| value.is_set() && *value != after.get(name) && is_dropped(name))
            .map(|(name, _)| name.into())
            .collect()
    }

    pub fn has_base(&self) -> bool {
        self.configuration.tree.commits.base.is_some()
    }

    pub(super) fn world(&self, world: &World) -> Rc<Evaluator<'a>> {
        let mut worlds = self.worlds.borrow_mut();
        if let Some(known) = worlds.get(world) {
            return known.clone();
        }
        let budget = self.configuration.budget;
        let left = budget.steps_left();
        // A new world is likely to take as much as another, and more while it is worked out.
        let needed = || 2 * worlds.values().map(|it| it.bytes()).max().unwrap_or(0);
        if budget.bytes_left() < budget.max_bytes() / 2 && budget.bytes_left() < needed() {
            worlds.retain(|world, _| !world.is_an_attempt());
        }
        if self.forgotten_at.get() - left > STEPS_REMEMBERED && worlds.len() > WORLDS_REMEMBERED {
            worlds.retain(|world, _| !world.is_an_attempt());
            self.forgotten_at.set(left);
        }
        worlds
            .entry(world.clone())
            .or_insert(Evaluator::new(self.configuration, world.clone()).into())
            .clone()
    }

    /// An argument's value in one world. An object that this plan moves is evaluated at whichever of its addresses the world has.
    pub(super) fn argument(&self, id: ObjectId, name: &str, world: &World) -> Value {
        let (change, evaluator) = (self.subjects.graph.objects[id].change, self.world(world));
        let Some(old) = change.previous_address.clone().map(Address::from) else {
            return evaluator.argument(&change.address, name);
        };
        // A literal that a tracer tries must not send the object back to its old address.
        let decider = world.tracer.as_ref().map(|_| self.world(&world.untraced()));
        let exists = decider.as_ref().unwrap_or(&evaluator).exists(&change.address);
        let address = if self.is_unmoved(world, &exists) { &old } else { &change.address };
        evaluator.argument(address, name).reading(&exists.reads)
    }

    /// Why a leaf differs. None where evaluation cannot tell.
    pub fn reasons(&self, id: ObjectId, leaf: &Leaf<'_>) -> Option<Vec<Reason>> {
        match self.right_place(id, leaf) {
            Some(place) => self.of_misdirection(id, place, leaf),
            None => self.of_difference(id, leaf),
        }
    }

    pub(super) fn of_difference(&self, id: ObjectId, leaf: &Leaf<'_>) -> Option<Vec<Reason>> {
        let (object, attribute) = (&self.subjects.graph.objects[id], leaf.path.attribute());
        let is_new = matches!(object.action(), Action::Create | Action::Read)
            && !self.state.predecessors.contains_key(&id);
        let values = [&World::BASE, &World::HEAD].map(|world| self.argument(id, attribute, world));
        let (mut path, mut before, mut after) =
            (leaf.path.below_attribute().to_vec(), to_value(leaf.before), leaf.after.map(to_value));

        // The plan has a set's items in an order of its own, so a position may mean another item here.
        let fits = |value: &Value, planned: Option<&Value>| match planned {
            Some(planned) => agrees(value, planned) && is_unset(value) == is_unset(planned),
            None => !value.is_wholly_known(),
        };
        let is_in_place = fits(&select(&values[1], &path), after.as_ref())
            && (is_new || fits(&select(&values[0], &path), Some(&before)));
        if !is_in_place && path.iter().any(|step| matches!(step, Step::Index(_))) {
            let all: Vec<Step> = path.iter().map(Step::unpositioned).collect();
            let old = if object.is_data() {
                self.state.old_value(id)
            } else {
                self.predecessor_value(id)
            };
            let [was, is] = [old.unwrap_or(object.change.before()), object.change.after()]
                .map(|json| select(&to_value(json.get(attribute)), &all));
            let [base, head] = [&values[0], &values[1]].map(|value| select(value, &all));
            let is_rewritten = after.is_some() && !agrees(&head, &is);
            if base != head && (agrees(&base, &was) || is_rewritten)
                || !fits(&select(&values[1], &path), after.as_ref())
            {
                (path, before, after) = (all, was, after.map(|_| is));
            }
        }
        let probe = |world: &World| select(&self.argument(id, attribute, world), &path);
        let difference =
            Difference { id, attribute, probe: &probe, before: (!is_new).then_some(before) };
        match after {
            Some(after)
                if probe(&World::HEAD).walk().all(|part| part.data != Data::Unknown)
                    || leaf.path.below_attribute() == path =>
            {
                self.of_known(&difference, &after)
            }
            _ => self.of_unknown(&difference),
        }
    }
}
