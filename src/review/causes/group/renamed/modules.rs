//! A renamed module call pairs its objects by their address inside it.

use foldhash::{HashMap, HashSet};

use super::likeness::Created;
use super::pair::{MAX_ROUNDS, Match, Pair, Proposal, sole_matches};
use crate::plan::Step;
use crate::plan::bucket;
use crate::review::graph::{Graph, ModuleId, ObjectId, ROOT};

/// The unpaired objects of each module instance.
type Contents = Vec<(ModuleId, Vec<ObjectId>)>;

/// Two module instances that may be one.
struct Candidate {
    old: ModuleId,
    new: ModuleId,
    /// How many of their objects are paired already.
    votes: usize,
}

/// Every use of a module has the same nameless objects, such as a password of 20 characters. They
/// are one only if the modules are.
pub fn needs_its_module(graph: &Graph<'_>, &(old, new, matched): &Proposal) -> bool {
    matched == Match::Settings
        && scopes_of(graph, old, new).is_some_and(|(old, _)| !graph.scopes[old].remains)
}

/// The two module instances, if the pair has the same address inside both.
fn scopes_of(graph: &Graph<'_>, old: ObjectId, new: ObjectId) -> Option<(ModuleId, ModuleId)> {
    let [old, new] = [old, new].map(|id| &graph.objects[id]);
    let is_same_inside = old.change.address.local() == new.change.address.local();
    (old.scope != new.scope && is_same_inside).then_some((old.scope, new.scope))
}

pub fn proposals<'p>(
    graph: &Graph<'p>,
    deleted: &[ObjectId],
    created: &[Created<'p>],
    paired: &[Pair],
    tentative: &[Proposal],
) -> Vec<Proposal> {
    let by_scope = |id: ObjectId| (graph.objects[id].scope, id);
    let mut gone: Contents = bucket(deleted.iter().copied().map(by_scope));
    gone.retain(|(scope, _)| !graph.scopes[*scope].remains);
    if gone.is_empty() {
        return Vec::new();
    }
    let arriving: Contents = bucket(created.iter().map(|new| by_scope(new.id)));
    let mut candidates = by_votes(graph, paired, tentative);
    candidates.extend(by_contents(graph, &gone, &arriving, &candidates));

    let local = |id: ObjectId| graph.objects[id].change.address.local();
    let created: HashMap<_, _> =
        created.iter().map(|new| ((graph.objects[new.id].scope, local(new.id)), new)).collect();
    let gone: HashMap<_, _> = gone.into_iter().collect();
    let pair_up = |candidate: &Candidate| {
        let twin = |&old: &ObjectId| Some((old, *created.get(&(candidate.new, local(old)))?));
        judge(
            graph,
            candidate,
            gone.get(&candidate.old).into_iter().flatten().filter_map(twin).collect(),
        )
    };
    candidates.iter().flat_map(pair_up).collect()
}

/// The twins that are one object, or none if the modules are too unlike.
fn judge<'p>(
    graph: &Graph<'p>,
    candidate: &Candidate,
    twins: Vec<(ObjectId, &Created<'p>)>,
) -> Vec<Proposal> {
    let is_alike = |(old, new): &(ObjectId, &Created<'p>)| {
        new.is_like(graph.objects[new.id].change.after(), graph.objects[*old].change.before())
    };
    let (mut alike, unlike): (Vec<_>, Vec<_>) = twins.into_iter().partition(is_alike);
    let evidence =
        candidate.votes + alike.iter().filter(|(_, new)| !new.settings.is_empty()).count();
    // An edit made along with the rename changes the settings of a few objects, but not their names.
    let is_renamed_call =
        graph.scopes[candidate.old].config_address != graph.scopes[candidate.new].config_address;
    let other_names = unlike.iter().filter(|(_, new)| new.key.identity.is_some()).count();
    let are_edits =
        is_renamed_call && 2 * unlike.len() <= evidence && other_names <= candidate.votes;
    if evidence == 0 || unlike.len() > candidate.votes && !are_edits {
        return Vec::new();
    }
    let (edited, others): (Vec<_>, Vec<_>) =
        unlike.into_iter().partition(|(_, new)| are_edits && new.key.identity.is_none());

    // What points at an object that is really new is new too.
    let mut unmatched: HashSet<ObjectId> = others.iter().map(|(_, new)| new.id).collect();
    for _ in 0..if unmatched.is_empty() { 0 } else { MAX_ROUNDS } {
        let points_at_one = |(_, new): &mut (ObjectId, &Created<'p>)| {
            new.suppliers().any(|id| unmatched.contains(&id))
        };
        let more: Vec<_> = alike.extract_if(.., points_at_one).collect();
        unmatched.extend(more.iter().map(|(_, new)| new.id));
    }
    let pair = |matched| {
        move |(old, new): (ObjectId, &Created<'p>)| {
            (old, new.id, if new.key.identity.is_some() { Match::Identity } else { matched })
        }
    };
    alike
        .into_iter()
        .map(pair(Match::Settings))
        .chain(edited.into_iter().map(pair(Match::Place)))
        .collect()
}

fn by_votes(graph: &Graph<'_>, paired: &[Pair], tentative: &[Proposal]) -> Vec<Candidate> {
    let weighed = paired
        .iter()
        .map(|pair| (pair.old, pair.new, 1))
        .chain(tentative.iter().map(|&(old, new, _)| (old, new, 0)));
    let tallies = bucket(
        weighed.filter_map(|(old, new, weight)| Some((scopes_of(graph, old, new)?, weight))),
    );
    let candidate =
        |((old, new), votes): (_, Vec<usize>)| Candidate { old, new, votes: votes.iter().sum() };
    tallies.into_iter().map(candidate).collect()
}

/// Modules with the same contents, if that is unique or they also have the same key or place.
fn by_contents<'p>(
    graph: &Graph<'p>,
    gone: &Contents,
    arriving: &Contents,
    voted: &[Candidate],
) -> Vec<Candidate> {
    let new_of: HashMap<ModuleId, ModuleId> =
        voted.iter().map(|found| (found.old, found.new)).collect();
    let taken: HashSet<ModuleId> = voted.iter().flat_map(|found| [found.old, found.new]).collect();
    let [old, new] = [gone, arriving].map(|modules| {
        let inside = |ids: &[ObjectId]| -> Vec<&str> {
            ids.iter().map(|&id| graph.objects[id].change.address.local()).collect()
        };
        let free = modules.iter().filter(|(scope, _)| !taken.contains(scope));
        free.map(|(scope, ids)| (inside(ids), *scope)).collect::<Vec<_>>()
    });
    let with_place = |(contents, id): &(Vec<&'p str>, ModuleId)| {
        let scope = &graph.scopes[*id];
        let parent = scope.parent.unwrap_or(ROOT);
        let name = scope.key.clone().unwrap_or_else(|| Step::Key(scope.name.into()));
        ((contents.clone(), *new_of.get(&parent).unwrap_or(&parent), name), *id)
    };
    let mut found = sole_matches(old.iter().cloned(), new.iter().cloned());
    found.extend(sole_matches(old.iter().map(with_place), new.iter().map(with_place)));
    found.sort_unstable();
    found.dedup();
    found.into_iter().map(|(old, new)| Candidate { old, new, votes: 0 }).collect()
}
