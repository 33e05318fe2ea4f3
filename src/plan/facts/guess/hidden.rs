//! Guesses the supplier of an unknown value where plan JSON stops, at a local or a dynamic block.

use std::borrow::Cow;

use foldhash::HashMap;

use super::suppliers::{Argument, Pool, Supply};
use super::text::mentions;
use super::{Guesser, MAX_CHOSEN};
use crate::plan::facts::ID_ATTRIBUTES;
use crate::plan::graph::{Graph, ModuleId, Object, ObjectId, ROOT};
use crate::plan::{Action, Address, Leaf, Path, Target, split_calls};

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
                is_referenced(graph, supply.id)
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
        let mut ids = self.state_dependencies(id);
        if ids.is_empty() && object.action() != Action::Create {
            // Without stored dependencies, only the reads beside the local are worth a guess.
            for &scope in &argument.sources.hidden {
                let blocks =
                    graph.scopes[scope].module.into_iter().flat_map(|module| &module.blocks);
                let reads = blocks
                    .filter(|block| block.address.starts_with("data."))
                    .flat_map(|block| graph.instances(scope, &block.address));
                ids.extend(
                    reads
                        .filter(|&&read| graph.objects[read].local_block() != object.local_block()),
                );
            }
        }
        ids.sort_by_key(|&id| !graph.objects[id].is_data());
        let supply = |id: ObjectId| {
            let supply = self.if_unknown(Supply::new(id, Path::default()))?;
            let path = relevant_path(graph, id).filter(|_| argument.sources.hidden.is_empty());
            Some(Supply { path: path.unwrap_or_default(), ..supply })
        };
        Pool::new(graph, ids.into_iter().filter_map(supply).collect())
    }

    /// The changing objects that the state says this one depends on.
    pub fn state_dependencies(&self, id: ObjectId) -> Vec<ObjectId> {
        self.state_dependencies_where(id, |other| other.action() != Action::NoOp)
    }

    pub(super) fn state_dependencies_where(
        &self,
        id: ObjectId,
        is_wanted: impl Fn(&Object<'p>) -> bool,
    ) -> Vec<ObjectId> {
        let (graph, object) = (self.graph, &self.graph.objects[id]);
        // A data source has no stored dependencies, but whatever uses it has them all, and more.
        let own_address = object.is_data().then(|| object.change.address.config_address());
        let dependent = own_address
            .as_ref()
            .map_or(Some(id), |address| self.dependents().get(&**address).copied());
        let addresses = dependent
            .into_iter()
            .flat_map(|dependent| graph.objects[dependent].change.depends_on());
        let near = addresses.flat_map(|address| match address {
            Cow::Borrowed(address) => instances_near(graph, object.scope, address),
            Cow::Owned(_) => Vec::new(),
        });
        let is_downstream = |other: ObjectId| {
            own_address.as_ref().is_some_and(|own| {
                graph.objects[other].change.depends_on().any(|address| address == **own)
                    || graph.objects[other].change.address.config_address() == *own
            })
        };
        near.filter(|&other| is_wanted(&graph.objects[other]) && !is_downstream(other)).collect()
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

/// The instances of a block that is written without keys, in the module instances nearest to `from`.
fn instances_near<'p>(graph: &Graph<'p>, from: ModuleId, address: &'p str) -> Vec<ObjectId> {
    let own: Vec<ModuleId> = graph.enclosing(from).collect();
    let (mut scopes, mut local) = (vec![ROOT], address);
    for call in split_calls(address) {
        let shared = own.iter().find(|&&scope| {
            graph.scopes[scope].name == call.name
                && graph.scopes[scope].parent == scopes.first().copied()
        });
        scopes = shared.map_or_else(
            || scopes.iter().flat_map(|&scope| graph.calls(scope, call.name)).copied().collect(),
            |&scope| vec![scope],
        );
        local = address.get(call.path.len() + 1..).unwrap_or_default();
    }
    let block = local.split('[').next().unwrap_or(local);
    scopes.into_iter().flat_map(|scope| graph.instances(scope, block)).copied().collect()
}

/// An unknown attribute of the object that `relevant_attributes` lists. That list sees into dynamic
/// blocks, though not through locals.
fn relevant_path(graph: &Graph<'_>, id: ObjectId) -> Option<Path> {
    let (all, change) = (&graph.plan.relevant_attributes, graph.objects[id].change);
    let listed = all[all.partition_point(|relevant| relevant.resource < change.address)..].iter();
    let mut paths = listed
        .take_while(|relevant| relevant.resource == change.address)
        .map(|relevant| &relevant.attribute);
    paths.find(|path| !path.is_empty() && change.is_unknown(path)).cloned()
}

fn is_referenced(graph: &Graph<'_>, id: ObjectId) -> bool {
    let object = &graph.objects[id];
    graph.scopes[object.scope]
        .module
        .is_some_and(|module| module.refers_to(Target::Block(object.local_block())))
}
