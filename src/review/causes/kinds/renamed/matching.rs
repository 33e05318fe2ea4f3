//! Pairs deleted with created objects, by hashing what identifies them. An ambiguous match is none.

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::likeness::{Basis, Newcomer, Yardstick, is_same_place};
use super::modules;
use crate::plan::{Json, Path};
use crate::review::causes::sets::bucket;
use crate::review::causes::text::texts;
use crate::review::causes::trace::Suppliers;
use crate::review::graph::{Graph, ObjectId};

/// Each round pairs the objects that point at those paired in the last.
pub(super) const MOST_ROUNDS: usize = 16;
/// Each way of comparing costs a pass over the type's deleted objects, so only the commonest are tried.
const MOST_YARDSTICKS: usize = 32;

pub struct Pair {
    pub old: ObjectId,
    pub new: ObjectId,
    pub basis: Basis,
}

pub struct Matcher<'g, 'p> {
    graph: &'g Graph<'p>,
    deleted: Vec<ObjectId>,
    created: Vec<Newcomer<'p>>,
    pairs: Vec<Pair>,
    old_of: HashMap<ObjectId, ObjectId>,
    /// The old values that are now unknown, such as ids, and the paired objects that had them.
    heirlooms: HashMap<String, Vec<ObjectId>>,
}

impl<'g, 'p> Matcher<'g, 'p> {
    pub fn new(
        suppliers: &Suppliers<'g, 'p>,
        mut deleted: Vec<ObjectId>,
        mut created: Vec<ObjectId>,
    ) -> Self {
        let graph = suppliers.graph;
        let types = |ids: &[ObjectId]| {
            ids.iter()
                .map(|&id| &*graph.objects[id].change.resource_type)
                .collect::<HashSet<&str>>()
        };
        let (old_types, new_types) = (types(&deleted), types(&created));
        deleted.retain(|&id| new_types.contains(&*graph.objects[id].change.resource_type));
        created.retain(|&id| old_types.contains(&*graph.objects[id].change.resource_type));
        let created = created.into_iter().map(|id| Newcomer::new(suppliers, id)).collect();
        Self {
            graph,
            deleted,
            created,
            pairs: Vec::new(),
            old_of: HashMap::default(),
            heirlooms: HashMap::default(),
        }
    }

    pub fn pairs(mut self) -> Vec<Pair> {
        for _ in 0..MOST_ROUNDS {
            let is_tentative = |pair: &Pair| modules::needs_its_module(self.graph, pair);
            let (tentative, by_values): (Vec<_>, _) =
                self.by_values().into_iter().partition(is_tentative);
            let found = self.accept(by_values);
            let by_module =
                modules::pairs(self.graph, &self.deleted, &self.created, &self.pairs, &tentative);
            if self.accept(by_module) + found == 0 {
                break;
            }
        }
        self.pairs.sort_by_key(|pair| pair.old);
        self.pairs
    }

    fn accept(&mut self, found: Vec<Pair>) -> usize {
        // Two ways of comparing can claim one object.
        let found = sole_claims(sole_claims(found, |pair| pair.old), |pair| pair.new);
        let paired: HashSet<ObjectId> =
            found.iter().flat_map(|pair| [pair.old, pair.new]).collect();
        self.deleted.retain(|id| !paired.contains(id));
        self.created.retain(|newcomer| !paired.contains(&newcomer.id));
        for pair in &found {
            self.old_of.insert(pair.new, pair.old);
        }
        for pair in found
            .iter()
            .filter(|_| self.created.iter().any(|newcomer| !newcomer.awaited.is_empty()))
        {
            let (old, new) =
                (self.graph.objects[pair.old].change.before(), self.graph.objects[pair.new].change);
            let unknown: Vec<_> = new
                .unknown()
                .entries()
                .filter(|(_, mask)| mask.marks_anything())
                .map(|(name, _)| name)
                .collect();
            for value in old
                .entries()
                .filter(|(name, _)| unknown.contains(name))
                .flat_map(|(_, value)| texts(value))
            {
                self.heirlooms.entry(value.into()).or_default().push(pair.old);
            }
        }
        self.pairs.extend(found);
        paired.len()
    }

    fn by_values(&self) -> Vec<Pair> {
        let type_of = |id: ObjectId| &*self.graph.objects[id].change.resource_type;
        let is_ready = |newcomer: &&Newcomer<'p>| match &newcomer.awaited[..] {
            [] => !newcomer.essence.is_empty(),
            _ => newcomer.suppliers().all(|id| self.old_of.contains_key(&id)),
        };
        let deleted: HashMap<_, _> =
            bucket(self.deleted.iter().map(|&id| (type_of(id), id))).into_iter().collect();
        let ready = self.created.iter().filter(is_ready);
        let mut pairs = Vec::new();
        for (resource_type, newcomers) in bucket(ready.map(|new| (type_of(new.id), new))) {
            let Some(deleted) = deleted.get(resource_type) else { continue };
            let ways = newcomers
                .into_iter()
                .map(|new| ((&new.yardstick, new.awaited.first().map(|(path, _)| path)), new));
            let mut ways = bucket(ways);
            ways.sort_by_key(|(_, newcomers)| Reverse(newcomers.len()));
            for ((yardstick, awaited), newcomers) in ways.into_iter().take(MOST_YARDSTICKS) {
                pairs.extend(self.compare(deleted, &newcomers, yardstick, awaited));
            }
        }
        pairs
    }

    /// Pairs objects that measure the same and, at `awaited`, point at the same renamed object.
    fn compare(
        &self,
        deleted: &[ObjectId],
        newcomers: &[&Newcomer<'p>],
        yardstick: &Yardstick<'p>,
        awaited: Option<&Path>,
    ) -> Vec<Pair> {
        let mut offers: HashMap<_, Vec<ObjectId>> = HashMap::default();
        for &id in deleted {
            let before = self.graph.objects[id].change.before();
            let essence = yardstick.measure(before);
            let parents = match awaited {
                Some(path) => self.owners(before.at(path)).into_iter().map(Some).collect(),
                None => vec![None],
            };
            for parent in parents {
                offers.entry((essence.clone(), parent)).or_default().push(id);
            }
        }
        let parent = |new: &Newcomer<'p>| new.suppliers().next().map(|id| self.old_of[&id]);
        let wants = newcomers.iter().map(|new| ((new.essence.clone(), parent(new)), new.id));
        let mut pairs = Vec::new();
        for (key, wanting) in bucket(wants) {
            let offered = offers.get(&key).map_or(&[][..], Vec::as_slice);
            for (old, new) in self.untangle(offered, &wanting) {
                let basis = yardstick.basis(self.graph, old, new);
                pairs.push(Pair { old, new, basis });
            }
        }
        pairs
    }

    /// The paired objects whose ids or the like an old value holds, whole or as a word.
    fn owners(&self, value: Json<'_>) -> Vec<ObjectId> {
        let values = texts(value);
        let words = values.iter().flat_map(|text| {
            let ids = text.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
            ids.chain(text.split(|c: char| !c.is_alphanumeric())).chain([&**text])
        });
        let mut owners: Vec<ObjectId> = words
            .filter_map(|word| self.heirlooms.get(word))
            .flat_map(|owners| owners.iter().take(8))
            .copied()
            .collect();
        owners.sort_unstable();
        owners.dedup();
        owners
    }

    /// Among objects that are all alike, only the same module instance and key tell which is which.
    fn untangle(&self, old: &[ObjectId], new: &[ObjectId]) -> Vec<(ObjectId, ObjectId)> {
        let objects = &self.graph.objects;
        let is_one_block = |ids: &[ObjectId]| {
            let block = |id: ObjectId| objects[id].change.address.block();
            ids.iter().all(|&id| block(id) == block(ids[0]))
        };
        let mut pairs = if let ([old], [new]) = (old, new) {
            vec![(*old, *new)]
        } else {
            let may_cross_modules = is_one_block(old) && is_one_block(new);
            let place = |&id: &ObjectId| {
                let scope = (!may_cross_modules).then_some(objects[id].scope);
                ((scope, objects[id].change.address.key_text()), id)
            };
            sole_matches(old.iter().map(place), new.iter().map(place))
        };
        pairs.retain(|&(old, new)| {
            is_same_place(objects[old].change.before(), objects[new].change.after())
        });
        pairs
    }
}

/// The pairs whose key occurs once on each side.
pub(super) fn sole_matches<K: Hash + Eq + Clone>(
    old: impl Iterator<Item = (K, usize)>,
    new: impl Iterator<Item = (K, usize)>,
) -> Vec<(usize, usize)> {
    let new: HashMap<K, Vec<usize>> = bucket(new).into_iter().collect();
    let sole = |(key, old): (K, Vec<usize>)| match (&old[..], &new.get(&key)?[..]) {
        ([old], [new]) => Some((*old, *new)),
        _ => None,
    };
    bucket(old).into_iter().filter_map(sole).collect()
}

fn sole_claims(pairs: Vec<Pair>, claimed: fn(&Pair) -> ObjectId) -> Vec<Pair> {
    let claims = bucket(pairs.into_iter().map(|pair| (claimed(&pair), pair)));
    claims.into_iter().filter(|(_, pairs)| pairs.len() == 1).flat_map(|(_, pairs)| pairs).collect()
}
