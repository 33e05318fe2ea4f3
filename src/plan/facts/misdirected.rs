//! Objects that are replaced because they are moved to the wrong address: another one has their settings.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::differences::forcing_leaves;
use crate::plan::graph::{Graph, ObjectId};
use crate::plan::{Action, Change, Leaf, Path, differing_leaves};

/// Each path is looked up in every candidate, so only so many are.
const MAX_PATHS: usize = 32;
/// A value that more objects get does not tell one from another.
const MAX_ALIKE: usize = 8;

/// For each such object, the one at whose address it belongs. That one is created, or moved and replaced too.
pub fn misdirected<K: Copy>(graph: &Graph<'_, K>) -> HashMap<ObjectId, ObjectId> {
    let is_moved = |it: &Change| it.previous_address.is_some() && it.action.replaces();
    let moved = graph.changes().filter(|(_, object)| is_moved(object.change));
    let moved = Vec::from_iter(moved.map(|(id, object)| (id, forcing_leaves(object).0)));
    let known = moved.iter().flat_map(|(_, leaves)| leaves).filter(|leaf| leaf.after.is_some());
    let paths: IndexSet<&Path> = known.map(|leaf| &leaf.path).collect();

    let mut by_value = HashMap::<_, Vec<ObjectId>>::default();
    for (id, object) in graph.changes() {
        let change = object.change;
        let is_free = change.action == Action::Create || is_moved(change);
        for &path in paths.iter().take(if is_free { MAX_PATHS } else { 0 }) {
            let key = (change.resource_type.as_str(), path, change.after().at(path).to_string());
            by_value.entry(key).or_default().push(id);
        }
    }
    let place_of = |id: ObjectId, leaves: &[Leaf<'_>]| {
        let change = graph.objects[id].change;
        let with_old_value = leaves.iter().filter(|it| it.before.is_set()).filter_map(|leaf| {
            let path = *paths.get(&leaf.path)?;
            by_value.get(&(change.resource_type.as_str(), path, leaf.before.to_string()))
        });
        let mut others: IndexSet<ObjectId> =
            with_old_value.filter(|ids| ids.len() <= MAX_ALIKE).flatten().copied().collect();
        others.retain(|&other| fits_better(change, graph.objects[other].change));
        others.first().copied().filter(|_| others.len() == 1)
    };
    moved.iter().filter_map(|(id, leaves)| Some((*id, place_of(*id, leaves)?))).collect()
}

/// Whether an object would change less at the other's address, and no name speaks for its own.
fn fits_better(moved: &Change, other: &Change) -> bool {
    let differences = |place: &Change| {
        let leaves = differing_leaves(&[], moved.before(), place.after(), place.unknown());
        let known = leaves.into_iter().filter(|leaf| leaf.after.is_some());
        HashSet::from_iter(known.map(|leaf| leaf.path))
    };
    let old_names = names(moved.previous_address.as_deref().unwrap_or_default());
    let names_kept = |place: &Change| names(&place.address).intersection(&old_names).count();
    let [here, there] = [moved, other].map(differences);
    there.len() < here.len() && there.is_subset(&here) && names_kept(moved) <= names_kept(other)
}

/// The labels and keys of an address.
fn names(address: &str) -> HashSet<&str> {
    address.split(['.', '[', ']', '"']).filter(|name| !name.is_empty()).collect()
}
