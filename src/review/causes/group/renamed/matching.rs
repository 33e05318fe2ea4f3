//! Pairs deleted with created objects, by hashing what identifies them. An ambiguous match is none.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::likeness::{Created, MatchKey, is_same_place};
use super::pair::{MAX_ROUNDS, Match, Pair, Proposal, sole_matches};
use super::{by_edit, modules};
use crate::plan::facts::BaseCommit;
use crate::plan::{Json, Path, bucket};
use crate::review::causes::group::sparing::{Sparing, sparing};
use crate::review::causes::trace::{Blame, Reasons};
use crate::review::graph::{Graph, ObjectId};

/// An unpaired object is compared with this many created ones. With more, it may be any of them.
const MAX_RIVALS: usize = 16;
/// Each way of comparing costs a pass over the type's deleted objects, so only the commonest are tried.
const MAX_KEYS: usize = 32;
/// A value that more objects had than this, such as a region, tells nothing of which is meant.
const MAX_OWNERS: usize = 8;

/// What is known of the deleted objects that are no rename.
pub struct Unpaired<'p> {
    /// Those that a created object may be all the same, and those created objects.
    pub doubtful: HashSet<ObjectId>,
    /// For one whose block or key was renamed, the edits that make it another object.
    pub forcing: HashMap<ObjectId, Blame<'p>>,
}

pub struct Matcher<'g, 'p> {
    reasons: &'g Reasons<'g, 'p>,
    graph: &'g Graph<'p>,
    deleted: Vec<ObjectId>,
    created: Vec<Created<'p>>,
    pairs: Vec<Pair>,
    old_of: HashMap<ObjectId, ObjectId>,
    /// The old values that are now unknown, such as ids, and the paired objects that had them.
    old_ids: HashMap<String, Vec<ObjectId>>,
}

impl<'g, 'p> Matcher<'g, 'p> {
    pub fn new(
        reasons: &'g Reasons<'g, 'p>,
        mut deleted: Vec<ObjectId>,
        mut created: Vec<ObjectId>,
    ) -> Self {
        let graph = reasons.graph;
        let types = |ids: &[ObjectId]| {
            ids.iter()
                .map(|&id| &*graph.objects[id].change.resource_type)
                .collect::<HashSet<&str>>()
        };
        let (old_types, new_types) = (types(&deleted), types(&created));
        deleted.retain(|&id| new_types.contains(&*graph.objects[id].change.resource_type));
        created.retain(|&id| old_types.contains(&*graph.objects[id].change.resource_type));
        let created = created.into_iter().map(|id| Created::new(reasons, id)).collect();
        Self {
            reasons,
            graph,
            deleted,
            created,
            pairs: Vec::new(),
            old_of: HashMap::default(),
            old_ids: HashMap::default(),
        }
    }

    pub fn pairs(mut self) -> (Vec<Pair>, Unpaired<'p>) {
        let by_edit = |this: &Self, only_equal| {
            by_edit::proposals(this.reasons, &this.deleted, &this.created, &this.pairs, only_equal)
        };
        for _ in 0..MAX_ROUNDS {
            let mut found = self.accept(by_edit(&self, true));
            let is_tentative =
                |proposal: &Proposal| modules::needs_its_module(self.graph, proposal);
            let (tentative, by_values): (Vec<_>, _) =
                self.by_values().into_iter().partition(is_tentative);
            found += self.accept(by_values);
            found += self.accept(modules::proposals(
                self.graph,
                &self.deleted,
                &self.created,
                &self.pairs,
                &tentative,
            ));
            if found == 0 && self.accept(by_edit(&self, false)) == 0 {
                break;
            }
        }
        self.pairs.sort_by_key(|pair| pair.old);
        let unpaired = self.unpaired();
        (self.pairs, unpaired)
    }

    fn unpaired(&self) -> Unpaired<'p> {
        let (reasons, graph) = (self.reasons, self.graph);
        let type_of = |id: ObjectId| &*graph.objects[id].change.resource_type;
        // With the base, only what the same edit brings can be the same object.
        let edit_of = |id: ObjectId| {
            reasons
                .blame_for(id)
                .edits
                .first()
                .copied()
                .filter(|_| reasons.facts.base == BaseCommit::Used)
        };
        let rivals: HashMap<_, _> =
            bucket(self.created.iter().map(|new| ((type_of(new.id), edit_of(new.id)), new)))
                .into_iter()
                .collect();
        let may_be = |old: ObjectId, new: &Created<'p>| {
            let is_named_otherwise = new.key.identity.is_some()
                && !new.is_like(
                    graph.objects[new.id].change.after(),
                    graph.objects[old].change.before(),
                );
            !is_named_otherwise && matches!(sparing(reasons, old, new.id, &[]), Sparing::Spared(_))
        };
        let with_rival = |&old: &ObjectId| {
            let rivals = rivals.get(&(type_of(old), edit_of(old))).map_or(&[][..], Vec::as_slice);
            let compared = rivals.iter().take(MAX_RIVALS).find(|new| may_be(old, new));
            let rival =
                compared.or(rivals.get(MAX_RIVALS).filter(|new| new.key.identity.is_none()));
            rival.map(|new| [old, new.id])
        };
        // A renamed block has the edits of its arguments at the new object, and a renamed key at the old.
        let in_place = reasons.facts.predecessors.iter().map(|&(new, old)| (old, new, new));
        let has_edits = |id: &ObjectId| reasons.of_arguments(*id).next().is_some();
        let rekeyed = self
            .deleted
            .iter()
            .any(has_edits)
            .then(|| by_edit::rekeyed(reasons, &self.deleted, &self.created));
        let rekeyed = rekeyed.into_iter().flatten().filter(|(old, _)| has_edits(old));
        let forcing = in_place
            .chain(rekeyed.map(|(old, new)| (old, new, old)))
            .filter(|(_, new, _)| !self.old_of.contains_key(new))
            .filter_map(|(old, new, with_edits)| {
                let Sparing::Forced(attributes) = sparing(reasons, old, new, &[]) else {
                    return None;
                };
                let edited = reasons.of_arguments(with_edits).filter(|reason| {
                    reason.is_own_edit() && attributes.iter().any(|name| *name == reason.attribute)
                });
                Some((old, Blame::all(edited.map(|reason| reasons.blame_of(reason)))))
            });
        Unpaired {
            doubtful: self.deleted.iter().filter_map(with_rival).flatten().collect(),
            forcing: forcing.collect(),
        }
    }

    /// Takes the proposals that are unambiguous, and whose object a move would spare.
    fn accept(&mut self, proposals: Vec<Proposal>) -> usize {
        // Two ways of comparing can claim one object.
        let unique = bucket(proposals.into_iter().map(|(old, new, matched)| ((old, new), matched)));
        let proposals =
            unique.into_iter().map(|((old, new), matched)| (old, new, matched[0])).collect();
        let spared = |(old, new, matched): Proposal| match sparing(self.reasons, old, new, &[]) {
            Sparing::Spared(evidence) => Some(Pair { old, new, matched, evidence }),
            Sparing::Forced(_) => None,
        };
        let found: Vec<Pair> = sole_claims(sole_claims(proposals, |it| it.0), |it| it.1)
            .into_iter()
            .filter_map(spared)
            .collect();
        let paired: HashSet<ObjectId> =
            found.iter().flat_map(|pair| [pair.old, pair.new]).collect();
        self.deleted.retain(|id| !paired.contains(id));
        self.created.retain(|new| !paired.contains(&new.id));
        for pair in &found {
            self.old_of.insert(pair.new, pair.old);
        }
        for pair in found.iter().filter(|_| self.created.iter().any(|new| !new.awaited.is_empty()))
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
                .flat_map(|(_, value)| value.texts())
            {
                self.old_ids.entry(value.into()).or_default().push(pair.old);
            }
        }
        self.pairs.extend(found);
        paired.len()
    }

    fn by_values(&self) -> Vec<Proposal> {
        let type_of = |id: ObjectId| &*self.graph.objects[id].change.resource_type;
        let is_ready = |new: &&Created<'p>| match &new.awaited[..] {
            [] => !new.settings.is_empty(),
            _ => new.suppliers().all(|id| self.old_of.contains_key(&id)),
        };
        let deleted: HashMap<_, _> =
            bucket(self.deleted.iter().map(|&id| (type_of(id), id))).into_iter().collect();
        let ready = self.created.iter().filter(is_ready);
        let mut pairs = Vec::new();
        for (resource_type, created) in bucket(ready.map(|new| (type_of(new.id), new))) {
            let Some(deleted) = deleted.get(resource_type) else { continue };
            let ways = created
                .into_iter()
                .map(|new| ((&new.key, new.awaited.first().map(|(path, _)| path)), new));
            let mut ways = bucket(ways);
            ways.sort_by_key(|(_, created)| Reverse(created.len()));
            for ((key, awaited), created) in ways.into_iter().take(MAX_KEYS) {
                pairs.extend(self.compare(deleted, &created, key, awaited));
            }
        }
        pairs
    }

    /// Pairs objects that have the same settings and, at `awaited`, point at the same renamed object.
    fn compare(
        &self,
        deleted: &[ObjectId],
        created: &[&Created<'p>],
        key: &MatchKey<'p>,
        awaited: Option<&Path>,
    ) -> Vec<Proposal> {
        let mut offers: HashMap<_, Vec<ObjectId>> = HashMap::default();
        for &id in deleted {
            let before = self.graph.objects[id].change.before();
            let canonical = key.settings_of(before);
            let parents = match awaited {
                Some(path) => self.owners(before.at(path)).into_iter().map(Some).collect(),
                None => vec![None],
            };
            for parent in parents {
                offers.entry((canonical.clone(), parent)).or_default().push(id);
            }
        }
        let parent = |new: &Created<'p>| new.suppliers().next().map(|id| self.old_of[&id]);
        let wants = created.iter().map(|new| ((new.settings.clone(), parent(new)), new.id));
        let mut pairs = Vec::new();
        for (wanted, wanting) in bucket(wants) {
            let offered = offers.get(&wanted).map_or(&[][..], Vec::as_slice);
            for (old, new) in self.disambiguate(offered, &wanting) {
                pairs.push((
                    old,
                    new,
                    if key.identity.is_some() { Match::Identity } else { Match::Settings },
                ));
            }
        }
        pairs
    }

    /// The paired objects whose ids or the like an old value holds, whole or as a word.
    fn owners(&self, value: Json<'_>) -> Vec<ObjectId> {
        let values = value.texts();
        let words = values.iter().flat_map(|text| {
            let ids = text.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
            ids.chain(text.split(|c: char| !c.is_alphanumeric())).chain([&**text])
        });
        let mut owners: Vec<ObjectId> = words
            .filter_map(|word| self.old_ids.get(word))
            .flat_map(|owners| owners.iter().take(MAX_OWNERS))
            .copied()
            .collect();
        owners.sort_unstable();
        owners.dedup();
        owners
    }

    /// Among objects that are all alike, only the same module instance and key tell which is which.
    fn disambiguate(&self, old: &[ObjectId], new: &[ObjectId]) -> Vec<(ObjectId, ObjectId)> {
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

fn sole_claims(pairs: Vec<Proposal>, claimed: fn(&Proposal) -> ObjectId) -> Vec<Proposal> {
    let claims = bucket(pairs.into_iter().map(|pair| (claimed(&pair), pair)));
    claims.into_iter().filter(|(_, pairs)| pairs.len() == 1).flat_map(|(_, pairs)| pairs).collect()
}
