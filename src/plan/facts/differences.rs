//! Which of an object's differences matter.

use foldhash::HashSet;

use super::{Basis, Evidence};
use crate::plan::graph::{Graph, Object, ObjectId};
use crate::plan::{self, Action, Json, Leaf, Path, Step};

/// Attributes by which other objects refer to an object.
pub const ID_ATTRIBUTES: [&str; 4] = ["id", "arn", "name", "self_link"];

/// The differences that force a replacement, and whether the plan really says so.
pub fn forcing_leaves<'p, K>(object: &Object<'p, K>) -> (Vec<Leaf<'p>>, Evidence) {
    let change = object.change;
    if change.replace_paths.is_empty() {
        let is_marked = !matches!(
            change.reason,
            None | Some(plan::Reason::ReplaceBecauseCannotUpdate | plan::Reason::Other)
        );
        let mut leaves = if is_marked { Vec::new() } else { change.leaves_at(&[]) };
        leaves.retain(|leaf| is_argument(object, leaf) && !is_default_noise(leaf));
        // Any of several differences may be the one that forces.
        let is_one = object.block.is_some()
            && leaves.iter().all(|leaf| leaf.path.attribute() == leaves[0].path.attribute());
        return (leaves, Evidence::guessed_if(!is_one, Basis::NoReplacePaths));
    }
    let (mut leaves, mut widened) = (Vec::new(), HashSet::default());
    let paths = &change.replace_paths;
    for (path, mut found) in paths.iter().zip(change.leaves_at_each(paths)) {
        // The path's own value can be equal when it lies in a set whose positions have moved.
        if found.is_empty() && widened.insert(path.attribute()) {
            found = change.leaves_at(&path[..path.len().min(1)]);
        }
        leaves.extend(found);
    }
    if leaves.iter().any(|leaf| !is_default_noise(leaf)) {
        leaves.retain(|leaf| !is_default_noise(leaf));
    }
    drop_reordered(&mut leaves);
    if leaves.is_empty() {
        leaves = change.slight_leaves(paths);
    }
    if leaves.is_empty() {
        // A write-only value.
        let leaf =
            |path: &Path| Leaf { path: path.clone(), before: Json::NULL, after: Some(Json::NULL) };
        leaves.extend(change.replace_paths.iter().map(leaf));
    }
    (leaves, Evidence::Exact)
}

/// Attributes that providers fill from others, so that they change without being edited.
pub fn is_derived(attribute: &str) -> bool {
    attribute.ends_with("_all")
        || attribute.starts_with("effective_")
        || attribute == "terraform_labels"
}

/// Whether the configuration sets the attribute. Without one, whatever is known counts as set.
pub fn is_argument<K>(object: &Object<'_, K>, leaf: &Leaf<'_>) -> bool {
    match object.block {
        Some(block) => block.arguments.part(leaf.path.attribute()).is_some(),
        None => leaf.after.is_some_and(|after| !after.is_null()),
    }
}

/// A state holds `false` or `0` where a new object has nothing.
pub fn is_default_noise(leaf: &Leaf<'_>) -> bool {
    leaf.after.is_some_and(|after| after.is_null() && !leaf.before.is_set())
}

/// Whether the plan only puts back what the state had before the refresh, or the default. Other
/// drift is noise, and with an edit on top the object would be replaced anyway.
pub fn undoes_drift<K: Copy>(graph: &Graph<'_, K>, id: ObjectId, leaf: &Leaf<'_>) -> bool {
    let Some((drift, after)) = graph.drift_of(id).zip(leaf.after) else { return false };
    let (saved, real) = (drift.before().at(&leaf.path), drift.after().at(&leaf.path));
    drift.action == Action::Update
        && saved != real
        && real == leaf.before
        && (saved == after || after.is_empty())
}

/// When the provider's default tags change, a refresh counts the old ones as the object's own tags.
/// That looks like drift, though the object has all the tags that it had.
pub fn is_former_default_tag<K: Copy>(graph: &Graph<'_, K>, id: ObjectId, leaf: &Leaf<'_>) -> bool {
    let keeps_its_tags = |drift: &plan::Change| {
        let [saved, real] = [drift.before(), drift.after()].map(|side| side.get("tags_all"));
        saved.is_set() && saved == real
    };
    leaf.path.attribute() == "tags"
        && graph.drift_of(id).is_some_and(keeps_its_tags)
        && undoes_drift(graph, id, leaf)
}

/// An unknown member of a set moves the others to new positions, and leaves a gap at an old one.
pub fn drop_reordered(leaves: &mut Vec<Leaf<'_>>) {
    let list_of = |path: &Path| {
        path.iter().position(|step| matches!(step, Step::Index(_))).map(|end| path[..end].to_vec())
    };
    let unknown_lists: HashSet<_> = leaves
        .iter()
        .filter(|leaf| leaf.after.is_none())
        .filter_map(|leaf| list_of(&leaf.path))
        .collect();
    if unknown_lists.is_empty() {
        return;
    }
    let old: HashSet<&str> = leaves.iter().map(|leaf| leaf.before.raw()).collect();
    leaves.retain(|leaf| {
        let is_new = leaf.after.is_none_or(|after| !after.is_null() && !old.contains(after.raw()));
        is_new || list_of(&leaf.path).is_none_or(|list| !unknown_lists.contains(&list))
    });
}
