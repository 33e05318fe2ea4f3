//! Instances whose addresses differ in one index, and whether values have moved among them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::plan::{Action, Address, Json, Leaf, Path, Target};
use crate::review::causes::group::Placed;
use crate::review::causes::phrases::is_mirror;
use crate::review::causes::sets::bucket;
use crate::review::causes::symbol::Symbol;
use crate::review::causes::trace::{Reason, Suppliers};
use crate::review::graph::{Graph, ObjectId};

/// This many differing paths tell instances apart well enough.
const MOST_PATHS: usize = 16;

pub struct Family<'p> {
    /// The address up to the index: a block, or a module call.
    pub prefix: &'p str,
    pub slots: BTreeMap<usize, ObjectId>,
}

pub struct Shift<'p> {
    /// The old index and the new.
    pub moves: Vec<(usize, usize)>,
    /// Indexes whose values differ.
    pub touched: BTreeSet<usize>,
    pub evidence: Evidence,
    /// False when a part of the identity comes from the index, so that moving spares nothing.
    pub keeps_identity: bool,
    /// The lists that may feed the shifted values.
    pub inputs: Vec<Symbol<'p>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// Values that change in place have moved.
    InPlace,
    /// Forcing values have moved, handed down from another shifted block.
    Follows,
    Forced,
}

/// The ways to cut an index out of an address: what is before it, the index, and what is after.
pub fn cuts(address: &Address) -> impl Iterator<Item = (&str, usize, &str)> {
    let keys = address.calls().map(|call| (call.key_text, call.path.len()));
    [(address.key_text(), address.len())].into_iter().chain(keys).filter_map(|(key, end)| {
        let index = key.strip_prefix('[')?.strip_suffix(']')?.parse().ok()?;
        Some((&address[..end - key.len()], index, &address[end..]))
    })
}

impl<'p> Family<'p> {
    /// Those of two or more instances, some of which change.
    pub fn all(graph: &Graph<'p>, placed: &Placed) -> Vec<Self> {
        let indexed = graph.changes().filter(|(id, object)| {
            object.address().contains('[') && !object.is_data() && !placed.has(*id)
        });
        let slots = indexed.flat_map(|(id, object)| {
            cuts(&object.change.address)
                .map(move |(prefix, index, rest)| ((prefix, rest), (index, id)))
        });
        let changes = |slots: &[(usize, ObjectId)]| {
            slots.len() > 1
                && slots.iter().any(|(_, id)| graph.objects[*id].action() != Action::NoOp)
        };
        bucket(slots)
            .into_iter()
            .filter(|(_, slots)| changes(slots))
            .map(|((prefix, _), slots)| Self { prefix, slots: slots.into_iter().collect() })
            .collect()
    }

    /// How many instances there were, and how many there will be.
    pub fn lengths(&self, graph: &Graph<'p>) -> (usize, usize) {
        let without = |action: Action| {
            self.slots.values().filter(|&&id| graph.objects[id].action() != action).count()
        };
        (without(Action::Create), without(Action::Delete))
    }

    pub fn destroys(&self, graph: &Graph<'p>) -> bool {
        self.slots.values().any(|&id| graph.objects[id].action().destroys())
    }

    pub fn shift(&self, suppliers: &Suppliers<'_, 'p>) -> Option<Shift<'p>> {
        let graph = suppliers.graph;
        let with = |test: fn(Action) -> bool| {
            self.slots.values().copied().filter(move |&id| test(graph.objects[id].action()))
        };
        let known = |id: ObjectId, leaves: Vec<Leaf<'p>>| {
            leaves.into_iter().filter(|leaf| leaf.after.is_some()).map(move |leaf| (id, leaf))
        };
        let forcing: Vec<_> = with(Action::replaces)
            .flat_map(|id| known(id, suppliers.forcing_leaves(id).0))
            .collect();
        if let Some(shift) = self.shift_of(suppliers, &forcing) {
            let follows = |(id, leaf): &(ObjectId, Leaf<'p>)| {
                matches!(
                    suppliers.of_known_leaf(*id, leaf, Action::replaces),
                    Some(Reason::Upstream(_))
                )
            };
            return Some(Shift {
                evidence: if forcing.iter().take(MOST_PATHS).all(follows) {
                    Evidence::Follows
                } else {
                    Evidence::Forced
                },
                ..shift
            });
        }
        let changed = with(|action| action.replaces() || action == Action::Update)
            .filter(|_| forcing.is_empty());
        let is_edit = |(_, leaf): &(ObjectId, Leaf<'p>)| {
            !is_mirror(leaf.path.attribute()) && leaf.after.is_some_and(|after| !after.is_null())
        };
        let in_place: Vec<_> = changed
            .flat_map(|id| known(id, graph.objects[id].change.leaves_at(&[])))
            .filter(is_edit)
            .collect();
        self.shift_of(suppliers, &in_place)
    }

    /// Matches each instance's new values at the differing paths with another's old ones.
    fn shift_of(
        &self,
        suppliers: &Suppliers<'_, 'p>,
        differences: &[(ObjectId, Leaf<'p>)],
    ) -> Option<Shift<'p>> {
        let graph = suppliers.graph;
        let change = |id: ObjectId| graph.objects[id].change;
        let paths: BTreeSet<&Path> = differences.iter().map(|(_, leaf)| &leaf.path).collect();
        let is_known = |path: &&Path| self.slots.values().all(|&id| !change(id).is_unknown(path));
        let paths: Vec<&Path> = paths.into_iter().take(MOST_PATHS).filter(is_known).collect();
        let values = |object: Json<'p>| {
            paths
                .iter()
                .map(|path| Some(object.at(path)).filter(|value| value.is_set()).map(Json::text))
                .collect::<Vec<_>>()
        };

        let (mut old, mut new) = (HashMap::default(), Vec::new());
        let mut touched = BTreeSet::new();
        for (&index, &id) in self
            .slots
            .iter()
            .filter(|(_, id)| !paths.is_empty() && change(**id).action != Action::NoOp)
        {
            let [before, after] = [change(id).before(), change(id).after()]
                .map(|side| (!side.is_null()).then(|| values(side)));
            if before != after {
                touched.insert(index);
                before
                    .into_iter()
                    .for_each(|before| old.entry(before).or_insert_with(Vec::new).push(index));
                new.extend(after.map(|after| (after, index)));
            }
        }
        let sole = |(values, to): (Vec<_>, Vec<usize>)| match (&old.get(&values)?[..], &to[..]) {
            (&[from], &[to]) if values.iter().any(Option::is_some) => Some((from, to)),
            _ => None,
        };
        let moves: Vec<(usize, usize)> = bucket(new).into_iter().filter_map(sole).collect();
        let &(from, to) = moves.first()?;

        let (was, is) = (change(self.slots[&from]), change(self.slots[&to]));
        let mut identity = graph.objects[self.slots[&to]]
            .kind
            .into_iter()
            .flat_map(|kind| &kind.identity)
            .map(|name| (was.before().dotted(name), is.after().dotted(name)));
        let is_parent_id = |value: Json<'_>| !is.action.replaces() && value.is_set();
        let keeps_identity = identity
            .all(|(before, after)| after.is_empty() || before == after || is_parent_id(after));
        let arguments: Vec<_> =
            paths.iter().map(|path| suppliers.argument(self.slots[&to], path)).collect();
        let inputs = arguments.iter().flat_map(|argument| &argument.sources.inputs);
        let lists = inputs.filter(|input| {
            input.value.map_or(matches!(input.target, Target::Variable(_)), Json::is_array)
        });
        let inputs = lists
            .map(|input| Symbol { scope: input.scope, target: input.target }.template(graph))
            .collect();
        Some(Shift { moves, touched, evidence: Evidence::InPlace, keeps_identity, inputs })
    }
}
