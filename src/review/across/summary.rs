//! All that other workspaces' reviews need of one plan. It is made of a redacted plan, and holds
//! neither a secret's token nor its hash.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::movable::{self, Arrival, Departure};
use super::state::StateClues;
use super::{keys, uses};
use crate::plan::{Action, Address, Path, Plan};
use crate::review::graph::Graph;
use crate::review::{Loss, catalogue};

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

/// One tie of one resource to an object or a state.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Use {
    /// What to find it by: an identifier in its one spelling, or `outputs of` and a sign of the state.
    pub key: String,
    pub address: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    /// The top-level attribute that has the tie.
    pub attribute: String,
    pub how: How,
    /// What goes with the user, if it is replaced.
    pub loses: Loss,
    pub tense: Tense,
}

impl Use {
    /// The key of an object in the workspace that this depends on, if it has one.
    pub fn object(&self) -> Option<&str> {
        match &self.how {
            How::Manages => None,
            How::Reads { state, .. } => state.identifier(),
            _ => Some(&self.key),
        }
    }

    /// Whether it reads the state of `workspace`, going by names alone. It is a use in `reader`.
    pub fn reads_state_of(&self, reader: &str, workspace: &str) -> bool {
        matches!(&self.how, How::Reads { state, .. } if state.names(reader, workspace))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum How {
    /// The resource is that object.
    Manages,
    /// It is inside that object, and goes with it.
    LivesIn,
    /// The attribute holds the identifier.
    Holds,
    /// Likewise, by way of this root variable, which may be the output of a dependency.
    IsGiven(String),
    /// It is a data source that finds the object, or takes a value from one.
    LooksUp,
    /// The attribute is made of another state's output.
    Reads {
        /// The output's name, and the part of it.
        path: Path,
        state: StateClues,
        /// The attribute shows an identifier from there, which says exactly what it uses.
        shows_identifier: bool,
    },
}

/// What the summarised plan does to a use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tense {
    Stays,
    Begins,
    /// The value that holds it is known only after the apply.
    MayEnd,
    /// The user is deleted or repointed.
    Ends,
}

impl Use {
    pub fn is_data(&self) -> bool {
        Address::from(self.address.clone()).is_data()
    }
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
            summary.places =
                uses.iter().filter(is_own).flat_map(|it| keys::places(&it.key)).collect();
            let kept =
                plan.changes.iter().filter(|it| matches!(it.action, Action::NoOp | Action::Update));
            summary.blocks = kept.map(|change| change.address.config_address()).collect();
        }
        Self { uses, departures, arrivals, ..summary }
    }
}
