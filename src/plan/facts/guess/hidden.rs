//! Guesses the supplier of an unknown value where plan JSON stops, at a local or a dynamic block.

use std::borrow::Cow;

use foldhash::HashMap;

use super::pool::{Pool, Supply};
use super::suppliers::{Argument, Wanted};
use super::text::mentions;
use super::{Guesser, MAX_CHOSEN};
use crate::plan::facts::ID_ATTRIBUTES;
use crate::plan::graph::{Graph, ModuleId, ObjectId, Read, Spread};
use crate::plan::{Action, Address, Leaf, Module, Target};

impl<'p> Guesser<'_, 'p> {
    /// Objects recognised by the old value, and if `must_guess` then failing that the likeliest.
    pub(super) fn hidden<'a>(
        &self,
        id: ObjectId,
        argument: &'a Argument<'p>,
        leaf: &Leaf<'p>,
        must_guess: bool,
    ) -> Vec<&'a Supply<'p>> {
        let graph = self.graph;
        let pool = argument.hidden.get_or_init(|| self.candidates(id, argument));
        let (key, old) = (graph.objects[id].change.address.key(), leaf.before.texts());
        let action = |supply: &Supply<'p>| graph.objects[supply.id].action();
        let mut matched = pool.equal_to(key.as_ref(), &old);
        if matched.is_empty() {
            let is_mentioned = |supply: &&Supply<'p>| {
                let ids = ID_ATTRIBUTES
                    .iter()
                    .filter_map(|name| graph.objects[supply.id].change.before().get(name).as_str());
                ids.filter(|id| supply.values.contains(id)).any(|id| mentions(&old, &id))
            };
            matched.extend(
                pool.comparable(key.as_ref())
                    .filter(|supply| action(supply).creates())
                    .filter(is_mentioned),
            );
        }
        // An id is passed on by all that use it, and its owner is the supplier.
        let owns = |supply: &&Supply<'p>| {
            old.contains(&graph.objects[supply.id].change.before().get("id").text())
        };
        if matched.iter().any(owns) {
            matched.retain(owns);
        }
        if !matched.is_empty() || !must_guess {
            return matched;
        }
        let is_read = graph.objects[id].is_data();
        let likelihood = |supply: &Supply<'p>| {
            let object = &graph.objects[supply.id];
            let kind = match object.action() {
                // Calling a deferred read avoidable by mistake is the worse error.
                Action::Read if is_read => 3,
                Action::Read => 0,
                Action::Create => 1,
                _ => 2,
            };
            let is_remote = !argument.sources.hidden.contains(&object.scope)
                && object.scope != graph.objects[id].scope;
            // What the JSON shows no use of must be used by what it hides.
            let is_accounted_for = if argument.sources.hidden.is_empty() {
                supply.path.is_empty()
            } else {
                self.is_referenced(supply.id)
            };
            (
                kind,
                is_accounted_for,
                is_remote,
                object
                    .change
                    .address
                    .key()
                    .is_some_and(|own| key.as_ref().is_some_and(|key| *key != own)),
            )
        };
        let considered: Vec<_> = pool
            .with_key(key.as_ref())
            .chain(pool.open().take(8 * MAX_CHOSEN))
            .map(|supply| (likelihood(supply), supply))
            .collect();
        let best = considered.iter().map(|(likelihood, _)| *likelihood).min();
        considered
            .into_iter()
            .filter(|(likelihood, _)| Some(*likelihood) == best)
            .map(|(_, supply)| supply)
            .take(MAX_CHOSEN)
            .collect()
    }

    fn candidates(&self, id: ObjectId, argument: &Argument<'p>) -> Pool<'p> {
        let (graph, object) = (self.graph, &self.graph.objects[id]);
        let mut reads = self.stored_dependencies(id);
        if object.action() != Action::Create && self.changing(id, reads.clone()).is_empty() {
            // Without stored dependencies, only the reads beside the local are worth a guess.
            for &scope in &argument.sources.hidden {
                let blocks = graph.scopes[scope].module.map_or(&[][..], |module| &module.blocks);
                let first = blocks.partition_point(|block| block.address.as_str() < "data.");
                let others = (blocks[first..].iter().map(|block| block.address.as_str()))
                    .take_while(|address| address.starts_with("data.") && graph.budget.visit(1))
                    .filter(|address| *address != object.local_block());
                reads.extend(others.map(|address| Read::of_block(scope, address)));
            }
        }
        reads.sort_by_key(|read| !read.block.starts_with("data."));
        let wanted = Wanted::AnyUnknown { is_listed: argument.sources.hidden.is_empty() };
        let reads = reads.into_iter().map(|read| (wanted, read));
        self.pool(reads, |_, supply| !self.is_downstream(id, supply.id))
    }

    /// The changing objects that the state says this one depends on. Of very many, the likeliest.
    pub fn state_dependencies(&self, id: ObjectId) -> Vec<ObjectId> {
        let key = self.graph.objects[id].change.address.key();
        self.changing(id, self.stored_dependencies(id)).nearest(key.as_ref())
    }

    fn changing(&self, id: ObjectId, reads: Vec<Read<'p>>) -> Pool<'p> {
        let reads = reads.into_iter().map(|read| (Wanted::AnyAction, read));
        self.pool(reads, |_, supply| !self.is_downstream(id, supply.id))
    }

    /// The blocks that the state says an object depends on. A data source has no stored
    /// dependencies, but whatever uses it has them all, and more.
    pub(super) fn stored_dependencies(&self, id: ObjectId) -> Vec<Read<'p>> {
        let (graph, object) = (self.graph, &self.graph.objects[id]);
        let dependent = match object.is_data() {
            true => self.dependents().get(&*object.change.address.config_address()).copied(),
            false => Some(id),
        };
        let addresses = dependent.into_iter().flat_map(|id| graph.objects[id].change.depends_on());
        let nearest = |address| match address {
            Cow::Borrowed(address) => nearest_instances(graph, object.scope, address),
            Cow::Owned(_) => None,
        };
        addresses.take_while(|_| graph.budget.visit(1)).filter_map(nearest).collect()
    }

    /// Whether one of a data source's supposed dependencies is really itself, or depends on it.
    pub(super) fn is_downstream(&self, id: ObjectId, other: ObjectId) -> bool {
        let [own, other] = [id, other].map(|id| self.graph.objects[id].change);
        own.address.is_data() && {
            let own = own.address.config_address();
            other.depends_on().any(|address| address == own)
                || other.address.config_address() == own
        }
    }

    fn is_referenced(&self, id: ObjectId) -> bool {
        let object = &self.graph.objects[id];
        let scope = &self.graph.scopes[object.scope];
        let targets = || scope.module.into_iter().flat_map(Module::targets).collect();
        let mut referred = self.referred.borrow_mut();
        let referred = referred.entry(scope.first_instance).or_insert_with(targets);
        referred.contains(&Target::Block(object.local_block()))
    }

    /// For each data source, the object with the fewest dependencies among those that depend on it.
    fn dependents(&self) -> &HashMap<Cow<'p, str>, ObjectId> {
        self.dependents.get_or_init(|| {
            let mut best: HashMap<Cow<'p, str>, (usize, ObjectId)> = HashMap::default();
            for (id, object) in
                self.graph.changes().filter(|(_, object)| object.action() != Action::NoOp)
            {
                let all: Vec<_> = object.change.depends_on().collect();
                let entry = (all.len(), id);
                for address in
                    all.into_iter().filter(|address| Address::from(address.to_string()).is_data())
                {
                    best.entry(address)
                        .and_modify(|best| *best = entry.min(*best))
                        .or_insert(entry);
                }
            }
            best.into_iter().map(|(address, (_, id))| (address, id)).collect()
        })
    }
}

/// A block that is written without keys, in the module instances that are nearest to `from`.
fn nearest_instances<'p>(graph: &Graph<'p>, from: ModuleId, address: &'p str) -> Option<Read<'p>> {
    let (first, block) = graph.split(address)?;
    let is_around_it = |own: &ModuleId| {
        let own = graph.scopes[*own].first_instance;
        graph.enclosing(first).any(|scope| graph.scopes[scope].first_instance == own)
    };
    let shared = graph.enclosing(from).find(is_around_it)?;
    Some(match graph.scopes[shared].first_instance == first {
        true => Read::of_block(shared, block),
        false => {
            let spread = Some(Spread { below: shared, is_by_key: false });
            Read { spread, ..Read::of_block(first, block) }
        }
    })
}
