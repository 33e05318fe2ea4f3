//! Edits of the user's own files, and what evaluating the edited configuration showed of them.

use serde::{Deserialize, Serialize};

use super::Barrier;
use crate::config::{Hunk, Location};
use crate::plan::model::ObjectId;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tried {
    pub way: Way,
    /// Empty where it would show a secret, or is only a part of what the user has to do.
    pub patch: Vec<Hunk>,
    /// The objects that are no longer destroyed, in order.
    pub spares: Vec<ObjectId>,
    /// False where that rests on a value that could not be evaluated, such as a data source's next result.
    pub is_certain: bool,
    /// Whether all that the author meant to change still changes.
    pub keeps_intent: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    /// Lets data sources be read while planning.
    Rewire(Rewiring),
    /// Gives the items of a list their old positions, and new items the free ones.
    Reorder {
        list: Location,
        /// The lists that go with it item by item, and get the same order.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        parallel: Vec<Location>,
        has_new_items: bool,
        moves_a_number: bool,
        /// Another value would change with the order, as one that takes the first item does.
        #[serde(default)]
        is_order_read: bool,
    },
    /// Switches these blocks from `count` to `for_each`.
    ForEach { blocks: Vec<String> },
    /// Writes a list's old length in place of a call of `length`.
    KeepLength { place: Location, old: usize },
    /// Sets these inputs of a module call.
    Inputs { call: String, names: Vec<String>, after_upgrade: bool },
    /// Adds these attributes to `ignore_changes`.
    Ignore { attributes: Vec<String> },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rewiring {
    pub steps: Vec<(Barrier, Rewired)>,
    /// The data sources that stop waiting and have arguments, so that they may look for something
    /// that a new environment does not have yet.
    pub early_reads: Vec<ObjectId>,
    /// One of them has the type of a resource that it waited for.
    pub finds_what_it_awaited: bool,
}

/// What becomes of a place that makes reads wait.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rewired {
    /// A module's `depends_on` goes, since its inputs already make every resource wait.
    Redundant,
    /// It becomes this new variable, for which the module's resources wait.
    Variable(String),
    /// Its targets are named in this input, which every resource reads.
    Input(String),
    /// It goes, and the ordering with it.
    Dropped,
    /// A data source's `depends_on` moves to what uses the result.
    Users,
    /// A data source's reference to a resource goes through a local.
    Local,
}

/// A `depends_on` by which the next harmless edit would replace objects that hold data.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trap {
    pub barrier: Barrier,
    /// The data sources behind it whose results those objects read.
    pub reads: Vec<ObjectId>,
    /// The objects, each with the argument that would be unknown.
    pub victims: Vec<(ObjectId, String)>,
    pub remedy: Option<Tried>,
}

impl Tried {
    pub(in crate::plan) fn objects(&self) -> impl Iterator<Item = ObjectId> {
        let reads = match &self.way {
            Way::Rewire(rewiring) => &rewiring.early_reads[..],
            _ => &[],
        };
        self.spares.iter().chain(reads).copied()
    }
}

impl Trap {
    pub(in crate::plan) fn objects(&self) -> impl Iterator<Item = ObjectId> {
        let own = self.victims.iter().map(|(id, _)| *id).chain(self.reads.iter().copied());
        own.chain(self.remedy.iter().flat_map(Tried::objects))
    }
}
