//! Groups every destroy by its root cause.
//!
//! Deletes, renames and shifted lists are recognised by comparing objects, and [`Placed`] into
//! groups. Every other replacement is traced upstream until it meets one of those or an event of
//! its own. Each kind then words its group and gives its remedies.

mod chain;
mod doubt;
mod gather;
mod group;
mod kinds;
mod phrases;
mod sets;
mod symbol;
mod text;
mod trace;

use std::cmp::Reverse;

use rayon::prelude::*;

use super::graph::{Graph, ObjectId};
use super::{Cause, CauseKind, Move};
use group::{Group, Placed};
use kinds::{index_shift, leftover, removed, renamed, scaled_down};
use trace::{Suppliers, Trace};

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
    let groups = gather::groups(&suppliers, &trace, placed, &destroyed);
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
