//! One use of an object or a state by a resource of another workspace.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::state::StateClues;
use crate::plan::{Address, Path};
use crate::review::Loss;

/// One tie of one resource to an object or a state.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Use {
    /// What to find it by: an identifier in its one spelling, or `outputs of` and a sign of the state.
    pub key: String,
    pub address: String,
    #[serde(rename = "type")]
    pub resource_type: CompactString,
    /// The top-level attribute that has the tie.
    pub attribute: CompactString,
    pub how: How,
    /// What goes with the user, if it is replaced.
    pub loses: Loss,
    pub tense: Tense,
}

impl Use {
    pub fn is_data(&self) -> bool {
        Address::from(self.address.clone()).is_data()
    }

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

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tense {
    Stays,
    Begins,
    /// The value that holds it is known only after the apply.
    MayEnd,
    /// The user is deleted or repointed.
    Ends,
}
