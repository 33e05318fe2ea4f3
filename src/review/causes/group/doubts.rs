//! Causes that may really be a rename, though no pair of objects could be made, or may lack objects.

use foldhash::{HashMap, HashSet};

use super::model::Group;
use super::renamed::is_one_object;
use crate::plan::facts::{Basis, Evidence};
use crate::plan::{Action, Path};
use crate::review::CauseKind;
use crate::review::causes::trace::Reasons;
use crate::review::graph::{Graph, ObjectId, Symbol};

/// Each forcing path costs a pass over the new objects of its type.
const MAX_PATHS: usize = 8;

/// Marks such causes as guessed. `doubtful` are the deleted and created objects that may be one another.
pub fn weaken(reasons: &Reasons<'_, '_>, doubtful: &HashSet<ObjectId>, groups: &mut [Group<'_>]) {
    let is_forced = |group: &&Group<'_>| {
        matches!(group.kind, CauseKind::ForcedAttribute | CauseKind::IamReplacement)
    };
    let forced = groups.iter().filter(is_forced).flat_map(|group| &group.roots);
    let displaced = displaced(reasons, forced.copied());
    let renames = groups.iter().filter(|group| group.kind == CauseKind::Renamed);
    let renaming: HashSet<usize> = renames.flat_map(|it| it.blame.edits.iter().copied()).collect();
    let unsettled = unsettled_blocks(reasons.graph, groups);
    for group in groups {
        let may_lack_objects = !unsettled.is_empty()
            && group.roots.iter().any(|&id| unsettled.contains(&block_of(reasons.graph, id)));
        // The switch to `for_each` deletes every index, and may hide the edit that dropped this item.
        let hides_an_edit = |&id: &ObjectId| {
            let edits = reasons.blame_for(id).edits;
            !edits.is_empty()
                && edits.iter().all(|edit| renaming.contains(edit))
                && has_index_of_for_each(reasons.graph, id)
        };
        let is_hidden =
            group.kind == CauseKind::ScaledDown && group.roots.iter().any(hides_an_edit);
        let has = |ids: &HashSet<ObjectId>| group.roots.iter().any(|id| ids.contains(id));
        let awaits_rival = group.kind == CauseKind::UnknownValue && has(doubtful);
        group.evidence = Evidence::guessed_if(has(&displaced), Basis::MayBeDisplaced)
            .and(group.evidence)
            .and(Evidence::guessed_if(is_hidden, Basis::SeveralCauses))
            .and(Evidence::guessed_if(awaits_rival, Basis::MayBeRenamed))
            .and(Evidence::guessed_if(may_lack_objects, Basis::Opaque));
    }
}

/// Whether a deleted object has no key where its block, or a call on its way, has `for_each` now.
fn has_index_of_for_each(graph: &Graph<'_>, id: ObjectId) -> bool {
    let object = &graph.objects[id];
    let block = Symbol::losing(graph, object);
    let rest = object.address().strip_prefix(&*block.address(graph));
    matches!(block.expression(graph), Some(("for_each", ..)))
        && rest.is_some_and(|rest| !rest.starts_with("[\""))
}

/// The blocks with objects whose edits were not found for lack of steps. Any edit may be theirs too.
fn unsettled_blocks(graph: &Graph<'_>, groups: &[Group<'_>]) -> HashSet<String> {
    let is_unsettled = |group: &&Group<'_>| {
        graph.plan.facts.is_out_of_steps
            && group.blame.edits.is_empty()
            && group.evidence.and(group.blame.evidence).is_guessed()
    };
    let roots = groups.iter().filter(is_unsettled).flat_map(|group| &group.roots);
    roots.map(|&id| block_of(graph, id)).collect()
}

fn block_of(graph: &Graph<'_>, id: ObjectId) -> String {
    graph.objects[id].change.address.config_address()
}

/// The replaced objects whose old settings go to another block, as when two blocks swap their names.
fn displaced(
    reasons: &Reasons<'_, '_>,
    replaced: impl Iterator<Item = ObjectId>,
) -> HashSet<ObjectId> {
    let graph = reasons.graph;
    let (mut paths, mut owners) = (HashMap::<_, Vec<&Path>>::default(), HashMap::default());
    for id in replaced {
        let change = graph.objects[id].change;
        let Some(path) = change.replace_paths.first() else { continue };
        let known = paths.entry(&*change.resource_type).or_default();
        if known.len() < MAX_PATHS && !known.contains(&path) {
            known.push(path);
        }
        owners.insert((&*change.resource_type, path, change.before().at(path).raw()), id);
    }
    let mut displaced = HashSet::default();
    for (new, object) in graph.changes() {
        let change = object.change;
        let is_made = change.action == Action::Create || change.action.replaces();
        for &path in paths.get(&*change.resource_type).filter(|_| is_made).into_iter().flatten() {
            let owner = owners.get(&(&*change.resource_type, path, change.after().at(path).raw()));
            displaced.extend(owner.filter(|&&old| {
                block_of(graph, old) != block_of(graph, new) && is_one_object(reasons, old, new)
            }));
        }
    }
    displaced
}
