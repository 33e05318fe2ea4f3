//! Groups every destroy by its root cause.
//!
//! Deletes, renames and shifted lists are recognised by comparing objects, and [`Placed`] into
//! groups. Every other replacement is traced upstream until it meets one of those or an event of
//! its own. Each kind then words its group and gives its remedies.

mod chain;
mod doubt;
mod group;
mod kinds;
mod phrases;
mod sets;
mod trace;

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use super::graph::{Graph, ObjectId};
use super::{Cause, CauseKind, Move};
use group::{Group, Placed};
use kinds::{forced_attribute, index_shift, leftover, removed, renamed, scaled_down};
use trace::{Node, Origin, Suppliers, Trace};

/// Fewer causes than this are not worth starting threads for.
const PARALLEL_CAUSES: usize = 200;

pub struct Explained {
    pub causes: Vec<Cause>,
    pub moved: Vec<Move>,
}

pub fn explain(graph: &Graph<'_>) -> Explained {
    let destroyed: Vec<ObjectId> = graph
        .changes()
        .filter(|(_, object)| object.action().destroys())
        .map(|(id, _)| id)
        .collect();
    if destroyed.is_empty() {
        return Explained { causes: Vec::new(), moved: Vec::new() };
    }
    let mut suppliers = Suppliers::new(graph);
    let mut placed = Placed::default();
    leftover::place(graph, &destroyed, &mut placed);
    index_shift::place(&suppliers, &mut placed);
    renamed::place(&suppliers, &mut placed);
    let renames = placed
        .groups
        .iter()
        .filter(|group| group.kind == CauseKind::Renamed)
        .flat_map(|group| &group.moves);
    suppliers.predecessors = renames.map(|&(old, new)| (new, old)).collect();
    removed::place(graph, &destroyed, &mut placed);
    scaled_down::place(graph, &destroyed, &mut placed);

    let trace = Trace::of(&suppliers, &placed, &destroyed);
    let groups = gather(&suppliers, &trace, placed, &destroyed);
    let address = |id: ObjectId| graph.objects[id].address().to_owned();
    let moves = groups.iter().flat_map(|group| &group.moves);
    let moved = moves.map(|&(from, to)| Move { from: address(from), to: address(to) }).collect();

    let finish = |group: &Group| group.to_cause(graph, &trace);
    let mut causes: Vec<Cause> = if groups.len() < PARALLEL_CAUSES {
        groups.iter().map(finish).collect()
    } else {
        groups.par_iter().map(finish).collect()
    };
    causes.sort_by_key(|cause| (Reverse(cause.risk), Reverse(cause.members.len())));
    Explained { causes, moved }
}

/// What the members of one cause have in common.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Placed(usize),
    Edit(usize),
    Roots(CauseKind, bool, &'a [ObjectId]),
    Block(CauseKind, usize, &'a str),
}

/// Puts each destroyed object into the group of its origin.
fn gather<'p>(
    suppliers: &Suppliers<'_, 'p>,
    trace: &Trace<'p>,
    placed: Placed,
    destroyed: &[ObjectId],
) -> Vec<Group> {
    let graph = suppliers.graph;
    let origins: Vec<&Origin> =
        destroyed.iter().map(|&id| &trace[Node::Object(id)].origin).collect();
    let edits = forced_attribute::edits(suppliers, trace, &origins);
    let mut groups = placed.groups;
    let mut positions: HashMap<Key<'_>, usize> =
        (0..groups.len()).map(|position| (Key::Placed(position), position)).collect();
    for (&id, origin) in destroyed.iter().zip(origins) {
        let first = origin.roots.first().copied().unwrap_or(id);
        let root = &graph.objects[first];
        let key = match origin.kind {
            _ if let Some(group) = origin.group => Key::Placed(group),
            CauseKind::ForcedAttribute => Key::Edit(edits.of[&first]),
            CauseKind::UnknownValue
            | CauseKind::DataChanged
            | CauseKind::Triggered
            | CauseKind::Unexplained => {
                Key::Block(origin.kind, graph.scopes[root.scope].template, root.local_block())
            }
            kind => Key::Roots(kind, origin.avoidable, &origin.roots),
        };
        let is_new = !positions.contains_key(&key);
        let shares_roots =
            matches!(key, Key::Placed(_)) || !is_new && matches!(key, Key::Roots(..));
        let position = *positions.entry(key).or_insert(groups.len());
        if is_new {
            let edit =
                (origin.kind == CauseKind::ForcedAttribute).then(|| &edits.all[edits.of[&first]]);
            groups.push(Group {
                avoidable: origin.avoidable,
                input: edit.and_then(|edit| edit.input.clone()),
                doubt: edit.and_then(|edit| edit.doubt),
                ..Group::new(origin.kind)
            });
        }
        let group = &mut groups[position];
        group.members.push(id);
        group.doubt = group.doubt.or(trace[Node::Object(id)].doubt);
        if !shares_roots {
            group.roots.extend(origin.roots.iter());
        }
    }
    groups.retain(|group| !group.members.is_empty());
    for group in &mut groups {
        group.roots.sort_unstable();
        group.roots.dedup();
        forced_attribute::tell_grants_apart(graph, group);
    }
    groups.sort_by_key(|group| group.members[0]);
    groups
}
