//! Pairs deleted with created objects, by hashing what identifies them. An ambiguous match is none.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::likeness::{Newcomer, is_same_place};
use crate::plan::Action;
use crate::review::causes::sets::bucket;
use crate::review::causes::trace::{Suppliers, texts};
use crate::review::graph::{Graph, ObjectId, ScopeId};

/// Each round pairs the objects that point at those paired in the last.
const MOST_ROUNDS: usize = 16;
/// Each way of comparing costs a pass over the type's deleted objects, so only the commonest are tried.
const MOST_YARDSTICKS: usize = 32;

pub struct Pair {
    pub old: ObjectId,
    pub new: ObjectId,
    pub basis: Basis,
    /// The old addresses of the renamed objects that it points at.
    pub parents: Vec<ObjectId>,
}

/// What is the same in the two objects of a pair.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Identity,
    Settings,
    /// Only the address inside a renamed module.
    Place,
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
        for round in 0..MOST_ROUNDS {
            let by_values = self.by_values(round == 0);
            let found = self.accept(by_values);
            let by_module = self.by_module();
            if self.accept(by_module) + found == 0 {
                break;
            }
        }
        self.pairs.sort_by_key(|pair| pair.old);
        self.pairs
    }

    fn accept(&mut self, found: Vec<Pair>) -> usize {
        // Two ways of comparing can claim one object.
        let sole = bucket(found.into_iter().map(|pair| (pair.old, pair)))
            .into_iter()
            .filter(|(_, claims)| claims.len() == 1);
        let found: Vec<Pair> = sole.flat_map(|(_, claims)| claims).collect();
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

    fn by_values(&self, is_first_round: bool) -> Vec<Pair> {
        let type_of = |id: ObjectId| &*self.graph.objects[id].change.resource_type;
        let is_ready = |newcomer: &&Newcomer<'p>| match &newcomer.awaited[..] {
            [] => !newcomer.essence.is_empty(),
            awaited => {
                !is_first_round
                    && awaited
                        .iter()
                        .flat_map(|(_, suppliers)| suppliers)
                        .all(|id| self.old_of.contains_key(id))
            }
        };
        let deleted: HashMap<_, _> =
            bucket(self.deleted.iter().map(|&id| (type_of(id), id))).into_iter().collect();
        let mut pairs = Vec::new();
        for (resource_type, newcomers) in bucket(
            self.created.iter().filter(is_ready).map(|newcomer| (type_of(newcomer.id), newcomer)),
        ) {
            let mut yardsticks = bucket(newcomers.into_iter().map(|newcomer| {
                ((&newcomer.yardstick, newcomer.awaited.first().map(|(path, _)| path)), newcomer)
            }));
            yardsticks.sort_by_key(|(_, newcomers)| std::cmp::Reverse(newcomers.len()));
            for ((yardstick, awaited), newcomers) in yardsticks.into_iter().take(MOST_YARDSTICKS) {
                let offers = deleted.get(resource_type).into_iter().flatten().flat_map(|&id| {
                    let before = self.graph.objects[id].change.before();
                    let essence = yardstick.measure(before);
                    let parents = awaited.map_or_else(
                        || vec![None],
                        |path| self.owners(before.at(path)).into_iter().map(Some).collect(),
                    );
                    parents.into_iter().map(move |parent| ((essence.clone(), parent), id))
                });
                let offers: HashMap<_, _> = bucket(offers).into_iter().collect();
                let parent = |newcomer: &Newcomer<'p>| {
                    newcomer.awaited.first().map(|(_, suppliers)| self.old_of[&suppliers[0]])
                };
                for (key, wanting) in
                    bucket(newcomers.into_iter().map(|newcomer| {
                        ((newcomer.essence.clone(), parent(newcomer)), newcomer.id)
                    }))
                {
                    let offered = offers.get(&key).map_or(&[][..], Vec::as_slice);
                    let basis = if yardstick.identity.is_some() {
                        Basis::Identity
                    } else {
                        Basis::Settings
                    };
                    pairs.extend(self.untangle(offered, &wanting).into_iter().map(|(old, new)| {
                        Pair { old, new, basis, parents: key.1.into_iter().collect() }
                    }));
                }
            }
        }
        pairs
    }

    /// The paired objects whose ids or the like an old value holds, whole or as a word.
    fn owners(&self, value: crate::plan::Json<'_>) -> Vec<ObjectId> {
        let values = texts(value);
        let words = values.iter().flat_map(|text| {
            text.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).chain([&**text])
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
        let mut pairs = match (old, new) {
            ([old], [new]) => vec![(*old, *new)],
            ([], _) => Vec::new(),
            _ => {
                let is_one_block = |ids: &[ObjectId]| {
                    ids.iter().all(|&id| {
                        objects[id].change.address.block() == objects[ids[0]].change.address.block()
                    })
                };
                let place = |id: ObjectId| {
                    (
                        if is_one_block(&old[..old.len().min(64)])
                            && is_one_block(&new[..new.len().min(64)])
                        {
                            0
                        } else {
                            objects[id].scope
                        },
                        objects[id].change.address.key_text(),
                    )
                };
                sole_matches(
                    old.iter().map(|&id| (place(id), id)),
                    new.iter().map(|&id| (place(id), id)),
                )
            }
        };
        pairs.retain(|&(old, new)| {
            is_same_place(objects[old].change.before(), objects[new].change.after())
        });
        pairs
    }

    /// A renamed module call pairs its objects by their address inside it.
    fn by_module(&self) -> Vec<Pair> {
        let graph = self.graph;
        let in_modules = |id: &ObjectId| graph.objects[*id].scope != crate::review::graph::ROOT;
        let deleted: HashMap<ScopeId, Vec<ObjectId>> = bucket(
            self.deleted
                .iter()
                .copied()
                .filter(in_modules)
                .filter(|&id| !graph.scopes[graph.objects[id].scope].remains)
                .map(|id| (graph.objects[id].scope, id)),
        )
        .into_iter()
        .collect();
        if deleted.is_empty() {
            return Vec::new();
        }
        let created: HashMap<(ScopeId, &str), &Newcomer<'p>> = self
            .created
            .iter()
            .map(|newcomer| {
                (
                    (
                        graph.objects[newcomer.id].scope,
                        graph.objects[newcomer.id].change.address.local(),
                    ),
                    newcomer,
                )
            })
            .collect();
        let mut pairs = Vec::new();
        for ((old_scope, new_scope), vouchers) in self.module_pairs(&deleted) {
            let twin = |&old: &ObjectId| {
                Some((old, *created.get(&(new_scope, graph.objects[old].change.address.local()))?))
            };
            let twins = deleted.get(&old_scope).into_iter().flatten().filter_map(twin);
            let (mut alike, unlike): (Vec<_>, Vec<_>) = twins.partition(|(old, new)| {
                new.is_like(
                    graph.objects[new.id].change.after(),
                    graph.objects[*old].change.before(),
                )
            });
            let has_substance =
                vouchers > 0 || alike.iter().any(|(_, new)| !new.essence.is_empty());
            // An edit made along with the rename changes the settings of a few objects, but not their names.
            let is_renamed_call =
                graph.scopes[old_scope].unkeyed != graph.scopes[new_scope].unkeyed;
            let is_few = is_renamed_call && 2 * unlike.len() <= vouchers + alike.len();
            if !has_substance || unlike.len() > vouchers && !is_few {
                continue;
            }
            let (edited, unlike): (Vec<_>, Vec<_>) =
                unlike.into_iter().partition(|(_, new)| is_few && new.yardstick.identity.is_none());
            pairs.extend(edited.into_iter().map(|(old, new)| Pair {
                old,
                new: new.id,
                basis: Basis::Place,
                parents: Vec::new(),
            }));
            // What points at an object that is really new is new too.
            let mut strangers: HashSet<ObjectId> = unlike.iter().map(|(_, new)| new.id).collect();
            for _ in 0..MOST_ROUNDS.min(strangers.len() * MOST_ROUNDS) {
                alike.retain(|(_, new)| {
                    !(new
                        .awaited
                        .iter()
                        .flat_map(|(_, suppliers)| suppliers)
                        .any(|id| strangers.contains(id))
                        && strangers.insert(new.id))
                });
            }
            pairs.extend(alike.into_iter().map(|(old, new)| Pair {
                old,
                new: new.id,
                basis: Basis::Settings,
                parents: Vec::new(),
            }));
        }
        let sole = bucket(pairs.into_iter().map(|pair| (pair.new, pair)))
            .into_iter()
            .filter(|(_, claims)| claims.len() == 1);
        sole.flat_map(|(_, claims)| claims).collect()
    }

    /// Module instances that may be one, and how many pairs found so far vouch for that.
    fn module_pairs(
        &self,
        deleted: &HashMap<ScopeId, Vec<ObjectId>>,
    ) -> Vec<((ScopeId, ScopeId), usize)> {
        let graph = self.graph;
        let same_place =
            self.pairs.iter().map(|pair| [pair.old, pair.new].map(|id| &graph.objects[id]));
        let same_place = same_place.filter(|[old, new]| {
            old.scope != new.scope && old.change.address.local() == new.change.address.local()
        });
        let mut found: Vec<_> = bucket(same_place.map(|[old, new]| ((old.scope, new.scope), ())))
            .into_iter()
            .map(|(scopes, votes)| (scopes, votes.len()))
            .collect();
        let voted: HashSet<ScopeId> =
            found.iter().flat_map(|((old, new), _)| [*old, *new]).collect();

        // Failing votes: modules with the same contents, or the same contents and the same place in a paired module.
        let is_new = |id: &ObjectId| graph.objects[*id].action() == Action::Create;
        let created = bucket(
            self.created
                .iter()
                .map(|newcomer| newcomer.id)
                .filter(is_new)
                .map(|id| (graph.objects[id].scope, id)),
        );
        let contents = |ids: &[ObjectId]| {
            ids.iter().map(|&id| graph.objects[id].change.address.local()).collect::<Vec<_>>()
        };
        let unvoted = |modules: Vec<(ScopeId, &Vec<ObjectId>)>| {
            modules
                .into_iter()
                .filter(|(scope, _)| !voted.contains(scope))
                .map(|(scope, ids)| (contents(ids), scope))
                .collect::<Vec<_>>()
        };
        let mut old = unvoted(deleted.iter().map(|(scope, ids)| (*scope, ids)).collect());
        old.sort_by_key(|(_, scope)| *scope);
        let new = unvoted(created.iter().map(|(scope, ids)| (*scope, ids)).collect());
        let by_contents = sole_matches(old.iter().cloned(), new.iter().cloned());
        let new_of: HashMap<ScopeId, ScopeId> = found.iter().map(|(scopes, _)| *scopes).collect();
        let place = |scope: ScopeId, renamed: bool| {
            let scope = &graph.scopes[scope];
            match scope.parent.map(|parent| {
                if renamed { new_of.get(&parent).copied().unwrap_or(parent) } else { parent }
            }) {
                Some(parent) if scope.key.is_none() => (parent, scope.name, None),
                parent => (parent.unwrap_or_default(), "", scope.key.clone()),
            }
        };
        let by_place = sole_matches(
            old.into_iter().map(|(contents, scope)| ((contents, place(scope, true)), scope)),
            new.into_iter().map(|(contents, scope)| ((contents, place(scope, false)), scope)),
        );
        found.extend(
            bucket(by_contents.into_iter().chain(by_place).map(|scopes| (scopes, ())))
                .into_iter()
                .map(|(scopes, _)| (scopes, 0)),
        );
        found
    }
}

/// The pairs whose key occurs once on each side.
fn sole_matches<K: Hash + Eq + Clone>(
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
