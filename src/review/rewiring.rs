//! Words an edit that lets data sources be read while planning, and what it costs.

use super::graph::{Graph, join};
use super::prose::{code, count, names, sentences};
use crate::plan::facts::{Barrier, Deferral, Rewired, Rewiring};

/// More steps than this are only counted.
const MAX_DESCRIBED: usize = 3;
pub const EARLY_READ: &str =
    "In a new environment, check that the data source can be read before the first apply.";

/// What to do, and what can then go wrong.
pub fn instruction(graph: &Graph<'_>, rewiring: &Rewiring) -> String {
    let steps = rewiring.steps.iter().take(MAX_DESCRIBED);
    let steps = steps.map(|(barrier, step)| self::step(graph, barrier, step).0);
    let more = rewiring.steps.get(MAX_DESCRIBED..).filter(|more| !more.is_empty());
    let more =
        more.map(|it| format!("Do the same in {}.", count(it.len(), "more place", "more places")));
    let danger = if rewiring.finds_what_it_awaited {
        "In a new environment, first `apply -target` what the data source reads, or the plan fails."
    } else if !rewiring.early_reads.is_empty() {
        EARLY_READ
    } else {
        ""
    };
    sentences(steps.chain(more).chain([danger.into()]))
}

/// Why the steps are these, and which data sources they affect.
pub fn reasoning(graph: &Graph<'_>, rewiring: &Rewiring) -> String {
    let steps = rewiring.steps.iter().take(MAX_DESCRIBED);
    let mut all = Vec::from_iter(steps.map(|(barrier, step)| self::step(graph, barrier, step).1));
    all.dedup();
    let keeps_an_order = |(_, step): &(Barrier, Rewired)| {
        matches!(step, Rewired::Variable(_) | Rewired::Input(_) | Rewired::Users)
    };
    if rewiring.steps.iter().any(keeps_an_order) {
        all.push("Do not simply remove the `depends_on`, which would lose that order.".into());
    }
    if !rewiring.early_reads.is_empty() {
        let address = |&id: &usize| graph.objects[id].change.address.config_address();
        let reads = names(rewiring.early_reads.iter().map(address), 2);
        all.push(format!(
            "After the fix, every plan reads {reads}, also before anything is applied."
        ));
    }
    sentences(all)
}

/// The block that makes reads wait.
pub fn owner(barrier: &Barrier) -> String {
    match barrier.deferral {
        Deferral::ModuleDependsOn => barrier.module.clone(),
        _ => join(&barrier.module, &barrier.block),
    }
}

/// The instruction and the reasoning for one place.
fn step(graph: &Graph<'_>, barrier: &Barrier, step: &Rewired) -> (String, String) {
    let owner = code(&owner(barrier));
    let targets = names(barrier.targets(graph).iter().map(|target| target.text()), 2);
    match step {
        Rewired::Redundant => (
            format!("Remove `depends_on` from {owner}."),
            format!("Through its inputs, every resource there already waits for {targets}."),
        ),
        Rewired::Variable(name) => (
            format!(
                "Move the `depends_on` of {owner} to its resources, through a variable {}.",
                code(name)
            ),
            format!("The resources still wait for {targets}, and the data source does not."),
        ),
        Rewired::Input(name) => (
            format!(
                "In place of the `depends_on` of {owner}, name {targets} in its input {}.",
                code(name)
            ),
            "The input keeps its value, and every resource there still waits.".into(),
        ),
        Rewired::Dropped => (
            format!(
                "Unless the order matters, remove `depends_on` from {owner}. Some of its resources are then applied without waiting for {targets}."
            ),
            String::new(),
        ),
        Rewired::Users => (
            format!("Move the `depends_on` of {owner} to the blocks that use its result."),
            format!("Those still wait for {targets}."),
        ),
        Rewired::Local => (
            format!("Let {owner} refer to resources through a local."),
            "It then waits only while the value is unknown.".into(),
        ),
    }
}
