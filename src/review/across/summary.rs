//! All that other workspaces' reviews need of one plan. It is made of a redacted plan, and holds
//! neither a secret's token nor its hash.

use std::collections::BTreeSet;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::movable::{self, Arrival, Departure};
use super::usage::{How, Use};
use super::{keys, uses};
use crate::plan::{Action, Plan};
use crate::review::catalogue;
use crate::review::graph::Graph;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// Sorted, without repeats.
    pub uses: Vec<Use>,
    /// False for a failed or partial run, which says nothing of the uses that it lacks.
    pub is_whole: bool,
    /// Making it passed the budget of work, so it is empty, and the plan must not pass.
    #[serde(skip)]
    pub is_over_budget: bool,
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

    pub fn of(plan: &Plan) -> Self {
        let over_budget = Self { is_over_budget: true, ..Self::default() };
        if plan.facts.is_over_budget {
            return over_budget;
        }
        let graph = Graph::new(plan, catalogue::lookup);
        let uses = uses::of(&graph);
        let (departures, arrivals) = (movable::departures(&graph), movable::arrivals(&graph));
        if graph.budget.is_exceeded() {
            return over_budget;
        }
        let mut summary =
            Self { is_whole: !plan.errored && plan.complete != Some(false), ..Self::default() };
        if !departures.is_empty() || !arrivals.is_empty() {
            // A data source that finds no other object, such as the caller, tells the account too.
            let is_own = |it: &&Use| it.how == How::Manages || it.resource_type == keys::CALLER;
            let places = uses.iter().filter(is_own).flat_map(|it| keys::places(&it.key));
            summary.places = HashSet::from_iter(places).into_iter().map(keys::place).collect();
            let kept =
                plan.changes.iter().filter(|it| matches!(it.action, Action::NoOp | Action::Update));
            summary.blocks = kept.map(|change| change.address.config_address()).collect();
        }
        Self { uses, departures, arrivals, ..summary }
    }
}
