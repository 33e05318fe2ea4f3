//! All that other workspaces' reviews need of one plan. It is made of a redacted plan, and holds
//! neither a secret's token nor its hash.

use std::collections::BTreeSet;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::keys;
use super::movable::{self, Arrival, Departure};
use super::usage::Use;
use super::uses::{self, Identifiers};
use crate::plan::Action;
use crate::review::graph::Graph;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// Its ties to what lies outside the workspace. Sorted, without repeats.
    pub uses: Vec<Use>,
    /// One for each key of each of its own objects, in the plan's order. They are many and seldom
    /// matter, so the serial form leaves them out. Whoever needs them outlines the plan again.
    #[serde(skip)]
    pub managed: Vec<Use>,
    /// False for a failed or partial run, which says nothing of the uses that it lacks.
    pub is_whole: bool,
    pub(super) departures: Vec<Departure>,
    pub(super) arrivals: Vec<Arrival>,
    /// The accounts, regions, projects and subscriptions that it works in.
    pub(super) places: BTreeSet<keys::Place>,
    /// The blocks that it has objects of, if it creates or deletes any. Environments share those.
    pub(super) blocks: BTreeSet<String>,
}

impl Summary {
    /// Whether it deletes anything that another workspace could create.
    pub fn departs(&self) -> bool {
        !self.departures.is_empty()
    }

    pub fn arrives(&self) -> bool {
        !self.arrivals.is_empty()
    }

    pub(super) fn of<'p>(graph: &Graph<'p>, identifiers: &[Identifiers<'p>]) -> Self {
        let (plan, (uses, managed)) = (graph.plan, uses::of(graph, identifiers));
        let (departures, arrivals) =
            (movable::departures(graph, identifiers), movable::arrivals(graph, identifiers));
        let mut summary =
            Self { is_whole: !plan.errored && plan.complete != Some(false), ..Self::default() };
        if !departures.is_empty() || !arrivals.is_empty() {
            // A data source that finds no other object, such as the caller, tells the account too.
            let callers = uses.iter().filter(|it| it.resource_type == keys::CALLER);
            let places = managed.iter().chain(callers).flat_map(|it| keys::places(&it.key));
            summary.places = HashSet::from_iter(places).into_iter().map(keys::place).collect();
            let kept =
                plan.changes.iter().filter(|it| matches!(it.action, Action::NoOp | Action::Update));
            summary.blocks = kept.map(|change| change.address.config_address()).collect();
        }
        Self { uses, managed, departures, arrivals, ..summary }
    }
}
