//! Where changes come from, as a graph of subjects and their reasons.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::{Barrier, Evidence};
use crate::plan::model::ObjectId;

/// Position in [`super::Facts::nodes`].
pub type NodeId = usize;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Node {
    pub subject: Subject,
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// Why the object has its action, or why a data source has a new result.
    Object(ObjectId),
    /// Why one argument differs or is unknown, which may be for other reasons than the action.
    /// The number tells the parts of it apart that are read one by one. Zero is all of it.
    Argument(ObjectId, CompactString, usize),
    /// The pending changes that defer some reads.
    Barrier(Barrier),
}

impl Subject {
    pub fn object(&self) -> Option<ObjectId> {
        match self {
            Self::Object(id) | Self::Argument(id, ..) => Some(*id),
            Self::Barrier(_) => None,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reason {
    pub because: Because,
    /// The argument that it explains or arrives at. Empty where it is about the whole object.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub attribute: CompactString,
    pub evidence: Evidence,
    /// Positions in [`super::Facts::edits`]: those without which this reason would not hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<usize>,
    /// Position in [`super::Facts::suspects`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspect: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Because {
    Upstream(Edge),
    /// The configuration gives another value. Without edits, it is not known since when.
    Configuration,
    /// So does the base commit: a change was merged and not applied.
    Unapplied,
    /// This root variable's value comes from outside the repository.
    Variable(CompactString),
    /// Neither commit sets the argument.
    ProviderDefault,
    /// The object is imported, and is not as the configuration says.
    Import,
    /// `timestamp()`, `uuid()` or the like.
    Function,
    /// A data source returns something else for the same arguments.
    NewResult,
    Drift,
    Tainted,
    Requested,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub from: NodeId,
    pub carries: Carries,
    /// The upstream attribute that is read, where the input tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supplied: Option<CompactString>,
}

/// Strongest first: a known difference beats an unknown one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Carries {
    KnownValue,
    Trigger,
    UnknownValue,
    /// Only a pending dependency.
    Order,
}

impl Because {
    /// Whether the object's own configuration, or its lack, gives the value.
    pub fn is_own_value(&self) -> bool {
        matches!(
            self,
            Self::Configuration
                | Self::Unapplied
                | Self::Variable(_)
                | Self::ProviderDefault
                | Self::Import
        )
    }
}

impl Reason {
    pub fn new(because: Because, attribute: &str, evidence: Evidence) -> Self {
        Self { because, attribute: attribute.into(), evidence, edits: Vec::new(), suspect: None }
    }

    pub fn edge(&self) -> Option<&Edge> {
        match &self.because {
            Because::Upstream(edge) => Some(edge),
            _ => None,
        }
    }

    /// Whether edits bring it about without another object in between.
    pub fn is_own_edit(&self) -> bool {
        self.edge().is_none() && !self.edits.is_empty()
    }

    pub(in crate::plan) fn weakened(self, evidence: Evidence) -> Self {
        Self { evidence: self.evidence.and(evidence), ..self }
    }

    pub(in crate::plan) fn blaming(self, edits: Vec<usize>) -> Self {
        Self { edits, ..self }
    }
}
