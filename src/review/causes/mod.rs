//! Groups every destroy by its root cause, from the facts that the plan brings.
//!
//! `trace` follows the facts upstream, `group` decides which objects share a cause, and `describe`
//! words each group. Each of them imports only those before it.

mod describe;
mod group;
mod trace;

use std::cmp::Reverse;

use rayon::prelude::*;

use super::across::Relocation;
use super::graph::{Graph, ObjectId};
use super::{Cause, Move};
use group::Group;
use trace::Reasons;

/// Fewer causes than this are not worth starting threads for.
const PARALLEL_CAUSES: usize = 200;

/// About what a hop, a root or an edit takes in a cause.
const BYTES_PER_LINE: usize = 250;

pub struct Explained {
    pub causes: Vec<Cause>,
    pub moved: Vec<Move>,
}

pub fn explain<'p>(graph: &Graph<'p>, leaving: &[&Relocation]) -> Explained {
    let destroyed = graph.changes().filter(|(_, object)| object.action().destroys());
    let destroyed: Vec<ObjectId> = destroyed.map(|(id, _)| id).collect();
    if destroyed.is_empty() {
        return Explained { causes: Vec::new(), moved: Vec::new() };
    }
    let reasons = Reasons::new(graph);
    let (groups, trace) = group::groups(&reasons, &destroyed, leaving);
    let address = |id: ObjectId| graph.objects[id].address().to_owned();
    let moves = groups.iter().flat_map(|group| &group.moves);
    let relocations = groups
        .iter()
        .flat_map(|group| &group.relocations)
        .map(|(_, it)| Move { workspace: Some(it.target.clone()), ..Move::new(&it.from, &it.to) });
    let moves = moves.map(|&(from, to)| Move::new(address(from), address(to)));
    let moved = moves.chain(relocations).collect();

    let describe = |group: &Group<'p>| {
        let cause = (!graph.budget.is_exceeded()).then(|| describe::cause(&trace, group))?;
        let lines = cause.chain.len() + cause.roots.len() + cause.edits.len();
        graph.budget.keep(BYTES_PER_LINE * lines).then_some(cause)
    };
    let mut causes: Vec<Cause> = if groups.len() < PARALLEL_CAUSES {
        groups.iter().filter_map(describe).collect()
    } else {
        groups.par_iter().filter_map(describe).collect()
    };
    causes.sort_by_key(|cause| (Reverse(cause.risk), Reverse(cause.members.len())));
    Explained { causes, moved }
}
