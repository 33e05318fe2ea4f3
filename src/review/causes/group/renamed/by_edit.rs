//! Pairs objects without a name by the edit that takes one away and brings the other.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::likeness::Created;
use super::pair::{Match, Pair, Proposal, sole_matches};
use crate::config::Extent;
use crate::plan::{Action, Path, bucket, differing_leaves};
use crate::review::causes::trace::Reasons;
use crate::review::graph::{Graph, ObjectId};

/// With `only_equal`, just the pairs whose settings are the same.
pub fn proposals<'p>(
    reasons: &Reasons<'_, 'p>,
    deleted: &[ObjectId],
    created: &[Created<'p>],
    paired: &[Pair],
    only_equal: bool,
) -> Vec<Proposal> {
    let graph = reasons.graph;
    if reasons.facts.edits.is_empty() {
        return Vec::new();
    }
    let edit_of = |id: ObjectId| reasons.blame_for(id).edits.first().copied();
    let by_id: HashMap<ObjectId, &Created<'p>> = created.iter().map(|new| (new.id, new)).collect();
    let is_deleted: HashSet<ObjectId> = deleted.iter().copied().collect();
    let in_place = reasons
        .facts
        .predecessors
        .iter()
        .filter(|(new, old)| by_id.contains_key(new) && is_deleted.contains(old));
    let rekeyed = rekeyed(reasons, deleted, created);
    // An entry whose key alone is edited on its line stays in its place, as a renamed block does.
    let renames_a_key =
        |id| edit_of(id).is_some_and(|edit| reasons.facts.edits[edit].extent == Extent::Key);
    let candidates = in_place
        .map(|&(new, old)| (old, new, true))
        .chain(rekeyed.into_iter().map(|(old, new)| (old, new, renames_a_key(new))));

    let confirmed: HashSet<usize> = paired
        .iter()
        .filter(|pair| matches!(pair.matched, Match::Identity | Match::Settings))
        .filter_map(|pair| edit_of(pair.new))
        .collect();
    let is_paired: HashSet<ObjectId> = paired.iter().map(|pair| pair.new).collect();
    let followers: LazyCell<HashMap<ObjectId, Vec<ObjectId>>, _> = LazyCell::new(|| {
        let kept = graph.changes().filter(|(_, object)| object.action() != Action::Create);
        let edges = kept.flat_map(|(id, _)| reasons.suppliers(id).map(move |from| (from, id)));
        bucket(edges).into_iter().collect()
    });
    let takes_over = |old: ObjectId, new: ObjectId| {
        let before = |id: ObjectId| graph.objects[id].change.before();
        let old_id = before(old).get("id").as_str().filter(|id| !id.is_empty());
        let held_it =
            |&id: &ObjectId| old_id.as_ref().is_some_and(|it| before(id).raw().contains(&**it));
        followers.get(&new).is_some_and(|ids| ids.iter().any(held_it))
    };
    let mut proposals = Vec::new();
    for (edit, candidates) in bucket(candidates.map(|candidate| (edit_of(candidate.1), candidate)))
    {
        let is_like = |old: ObjectId, new: ObjectId| {
            by_id[&new]
                .is_like(graph.objects[new].change.after(), graph.objects[old].change.before())
        };
        let is_confirmed = edit.is_some_and(|edit| confirmed.contains(&edit));
        // Two uses of one module have the same nameless objects, and their other objects tell them apart.
        let unlike = candidates.iter().filter(|&&(old, new, _)| !is_like(old, new)).count();
        let is_other_use = !is_confirmed
            && candidates.len() > 1
            && 2 * unlike
                >= candidates
                    .iter()
                    .filter(|(_, new, _)| !by_id[new].settings.is_empty())
                    .count()
                    .max(1);
        for (old, new, is_in_place) in candidates.iter().copied().filter(|_| !is_other_use) {
            let is_named = by_id[&new].key.identity.is_some();
            if by_id[&new].suppliers().any(|id| by_id.contains_key(&id) && !is_paired.contains(&id))
            {
                continue;
            } else if is_like(old, new) {
                proposals.push((
                    old,
                    new,
                    if is_named { Match::Identity } else { Match::Settings },
                ));
            } else if !only_equal
                && !is_named
                && (is_confirmed || is_in_place && keeps_its_essentials(graph, old, new))
            {
                proposals.push((old, new, Match::Place));
            } else if !only_equal && !is_named && is_in_place && takes_over(old, new) {
                proposals.push((old, new, Match::Followed));
            }
        }
    }
    proposals
}

/// The old and the new object, where one edit takes one instance from a block and gives it one.
pub fn rekeyed(
    reasons: &Reasons<'_, '_>,
    deleted: &[ObjectId],
    created: &[Created<'_>],
) -> Vec<(ObjectId, ObjectId)> {
    let key = |id: ObjectId| {
        let edit = *reasons.blame_for(id).edits.first()?;
        Some(((edit, reasons.graph.objects[id].change.address.config_address()), id))
    };
    sole_matches(
        deleted.iter().copied().filter_map(key),
        created.iter().filter_map(|new| key(new.id)),
    )
}

/// Whether it has a forcing argument to be known by, or else keeps most of its arguments.
fn keeps_its_essentials(graph: &Graph<'_>, old: ObjectId, new: ObjectId) -> bool {
    let (before, object) = (graph.objects[old].change.before(), &graph.objects[new]);
    let is_kept = |name: &str| {
        let path = Path::dotted(name);
        differing_leaves(
            &path,
            before.at(&path),
            object.change.after().at(&path),
            object.change.unknown().mask_at(&path),
        )
        .iter()
        .all(|leaf| leaf.after.is_none())
    };
    let forces = |name: &str| {
        object
            .kind
            .and_then(|kind| kind.forces.as_ref())
            .is_some_and(|forces| forces.iter().any(|other| other == name))
    };
    let names = object
        .block
        .into_iter()
        .flat_map(|block| &block.arguments.parts)
        .map(|(name, _)| name.as_str());
    let (kept, edited): (Vec<&str>, Vec<&str>) = names.partition(|name| is_kept(name));
    kept.iter().any(|name| forces(name)) || kept.len() >= edited.len()
}
