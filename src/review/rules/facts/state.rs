//! What the state held before the refresh.

use super::context::RuleContext;
use crate::plan::{Action, Change, Plan};
use crate::review::Loss;
use crate::review::graph::Object;

/// An object that the refresh did not find, and that the plan creates again.
pub struct Vanished<'g, 'p> {
    pub object: &'g Object<'p>,
    pub loses: Loss,
}

impl Vanished<'_, '_> {
    /// Whether it held something that creating it does not bring back.
    pub fn took_data(&self) -> bool {
        self.loses.is_data_loss() && self.object.kind.is_some_and(|kind| !kind.refilled)
    }
}

pub fn vanished<'g, 'p>(context: &RuleContext<'g, 'p>) -> Vec<Vanished<'g, 'p>> {
    let graph = context.graph;
    let again = |drift: &Change| {
        let object = &graph.objects[graph.find(&drift.address)?];
        let loses = object.kind.map_or(Loss::Unknown, |kind| kind.loses(drift.before()));
        (object.action() == Action::Create).then_some(Vanished { object, loses })
    };
    graph
        .plan
        .drift
        .iter()
        .filter(|drift| drift.action == Action::Delete)
        .filter_map(again)
        .collect()
}

/// The managed objects, with those that vanished and without those that the plan imports.
pub fn objects_in_state(plan: &Plan) -> impl Iterator<Item = &Change> {
    let existing = plan.changes.iter().chain(&plan.unlisted);
    let existing = existing.filter(|change| change.action != Action::Create && !change.importing);
    let vanished = plan.drift.iter().filter(|drift| drift.action == Action::Delete);
    let is_managed = |change: &&Change| {
        !change.address.is_data() && !change.address.local_block().starts_with("ephemeral.")
    };
    existing.chain(vanished).filter(is_managed)
}
