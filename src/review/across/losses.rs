//! What a plan takes from other workspaces: objects, and outputs or parts of them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet, HashSetExt};

use super::keys::{is_host, key, whole};
use super::owned::held;
use super::state::Identity;
use super::suppliers::Suppliers;
use super::uses::Identifiers;
use crate::plan::{Action, Path, Plan, Step, identifiers_of};
use crate::review::catalogue;
use crate::review::graph::{Graph, ObjectId, ROOT};
use crate::review::impact::is_deleted;

/// Whether the plan's review may depend on other workspaces' uses. It takes no work.
pub fn may_take_away(plan: &Plan) -> bool {
    plan.destroy_count() > 0 || plan.outputs.iter().any(|it| it.action != Action::Create)
}

pub struct Losses {
    /// The destroyed objects, by their keys.
    pub objects: BTreeMap<String, ObjectId>,
    /// The keys of objects that stay, each with a destroyed one that it publishes a value of.
    pub relays: Vec<(String, ObjectId)>,
    /// The keys of aliases, each with the destroyed object that it stood for.
    pub aliases: Vec<(String, ObjectId)>,
    pub parts: Vec<Part>,
    pub identity: Identity,
    /// The keys in the outputs that stay.
    offered: HashSet<String>,
}

/// An output, or a part of one, that is lost or tells of a destroyed object.
pub struct Part {
    /// The output's name comes first.
    pub path: Path,
    pub fate: Fate,
    /// Those of the identifiers in its old value.
    pub keys: Vec<String>,
    /// The destroyed objects that its old value is about.
    pub objects: Vec<ObjectId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Removed,
    Unknown,
    /// It has a known value after the apply, new or not.
    Known,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lost {
    Object(ObjectId),
    Output(String, Fate),
}

impl Losses {
    /// None if the plan takes nothing away.
    pub fn of(graph: &Graph<'_>, identifiers: &[Identifiers<'_>]) -> Option<Self> {
        let plan = graph.plan;
        if !may_take_away(plan) {
            return None;
        }
        let (mut objects, mut kept) = (BTreeMap::new(), HashSet::with_capacity(identifiers.len()));
        for (id, object) in graph.objects.iter().enumerate().filter(|(_, it)| !it.is_data()) {
            let keys = identifiers[id].own_keys();
            match is_deleted(object) {
                true => objects.extend(keys.map(|key| (key, id))),
                false => kept.extend(keys),
            }
        }
        objects.retain(|key, _| !kept.contains(key));
        kept.extend(objects.keys().cloned());
        let identity = Identity::new(&plan.links.outputs, kept);
        let (relays, parts, offered) = (relays(graph, identifiers), Vec::new(), HashSet::default());
        let aliases = aliases(graph, identifiers, &objects);
        let mut losses = Self { objects, relays, aliases, parts, identity, offered };
        // A run that fails stops before it has worked out its outputs.
        if !plan.errored {
            losses.add_outputs(graph);
        }
        Some(losses)
    }

    /// The keys of the uses that can matter.
    pub fn lookups(&self, workspace: &str) -> BTreeSet<String> {
        let given = self.parts.iter().flat_map(|part| self.only_in(part)).cloned();
        let readers = self.identity.keys(workspace).filter(|_| !self.parts.is_empty());
        let relays = self.relays.iter().chain(&self.aliases).map(|(key, _)| key);
        self.objects.keys().chain(relays).cloned().chain(given).chain(readers).collect()
    }

    /// The keys of its own objects that no output has any more under a name that it had.
    pub fn only_in<'p>(&self, part: &'p Part) -> impl Iterator<Item = &'p String> {
        let keys = part.keys.iter().filter(|_| part.fate == Fate::Removed && part.path.len() == 1);
        keys.filter(|key| self.identity.manages.contains(*key) && !self.offered.contains(*key))
    }

    fn add_outputs(&mut self, graph: &Graph<'_>) {
        let changes = graph.plan.outputs.iter();
        let changes: BTreeMap<_, _> =
            changes.filter_map(|it| Some((it.address.strip_prefix("output.")?, it))).collect();
        for (name, identifiers) in &graph.plan.links.outputs {
            let (change, start) = (changes.get(name.as_str()), Step::Key(name.clone()));
            let keys: Vec<String> = identifiers.iter().map(|it| key(it)).collect();
            let output = graph.scopes[ROOT].module.and_then(|module| module.outputs.get(name));
            let reads = output.map(|it| graph.sources(ROOT, &it.expression).reads);
            let suppliers = Suppliers::new(graph, &reads.unwrap_or_default());
            let part = |path: &[Step], fate, mut keys: Vec<String>, supplier: Option<ObjectId>| {
                // The catalogue does not know the hosts of every type, and then the supplier tells.
                keys.retain(|key| !is_host(key) || self.identity.manages.contains(key));
                let named = keys.iter().filter_map(|key| {
                    self.objects.get(key).or_else(|| self.objects.get(whole(key)?)).copied()
                });
                let objects = named.chain(supplier.filter(|_| keys.is_empty())).collect();
                Part {
                    path: Path([std::slice::from_ref(&start), path].concat()),
                    fate,
                    keys,
                    objects,
                }
            };
            // An output that becomes null leaves the state too.
            if change.is_some_and(|it| it.after().is_null() && !it.is_unknown(&[])) {
                let removed = part(&[], Fate::Removed, keys, None);
                self.parts.push(removed);
                continue;
            }
            self.offered.extend(keys.iter().cloned());
            let parts = match change {
                None => vec![part(&[], Fate::Known, keys, suppliers.of_name(graph))],
                Some(change) => {
                    let leaves =
                        change.leaves_at(&[]).into_iter().filter(|it| !it.before.is_empty());
                    let parts = leaves.map(|leaf| {
                        let fate = match leaf.after {
                            None => Fate::Unknown,
                            Some(after) if after.is_null() => Fate::Removed,
                            Some(_) => Fate::Known,
                        };
                        let keys = identifiers_of(name, leaf.before).into_iter().map(key).collect();
                        part(&leaf.path, fate, keys, suppliers.of_old(leaf.before))
                    });
                    parts.collect()
                }
            };
            let matters = |part: &Part| part.fate != Fate::Known || !part.objects.is_empty();
            self.parts.extend(parts.into_iter().filter(matters));
        }
    }
}

fn aliases(
    graph: &Graph<'_>,
    identifiers: &[Identifiers<'_>],
    destroyed: &BTreeMap<String, ObjectId>,
) -> Vec<(String, ObjectId)> {
    let mut aliases = Vec::new();
    for (object, identifiers) in
        graph.objects.iter().zip(identifiers).filter(|(it, _)| !it.is_data())
    {
        let change = object.change;
        let Some(attributes) = catalogue::across().stands_for(&change.resource_type) else {
            continue;
        };
        let targets = held(change, change.before(), |name| attributes.iter().any(|it| it == name));
        if let Some(&id) = targets.iter().find_map(|it| destroyed.get(&*it.key)) {
            aliases.extend(identifiers.own_keys().map(|key| (key, id)));
        }
    }
    aliases
}

/// The parameters and secrets that publish a value of a destroyed object, each by its own key.
fn relays(graph: &Graph<'_>, identifiers: &[Identifiers<'_>]) -> Vec<(String, ObjectId)> {
    // The instances of a block all have the same reads, which may each mean thousands of objects.
    let (mut relays, mut only) = (Vec::new(), HashMap::default());
    for (object, identifiers) in
        graph.objects.iter().zip(identifiers).filter(|(it, _)| !it.is_data() && it.remains())
    {
        let Some(block) = object.block else { continue };
        for attribute in catalogue::across().publishes(&object.change.resource_type) {
            let mut reads = graph.sources_of(object.scope, block, &Path::dotted(attribute)).reads;
            // Which instance another one reads cannot be told, unless its value changes.
            reads.retain(|_| object.is_pending() || object.change.address.key_text().is_empty());
            let only = only
                .entry(reads)
                .or_insert_with_key(|reads: &Vec<_>| Suppliers::new(graph, reads).only());
            if let Some(id) = *only {
                relays.extend(identifiers.own_keys().map(|key| (key, id)));
            }
        }
    }
    relays
}
