//! Where changes come from, as a graph. It holds positions, names and lines, and no values but
//! those of the guilty edits and the remedies.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::{Evidence, Trap, Tried};
use crate::config::Edit;
use crate::plan::graph::ObjectId;

/// Position in [`Facts::nodes`].
pub type NodeId = usize;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    /// Each destroyed object, and all that its reasons lead to.
    pub nodes: Vec<Node>,
    pub base: BaseCommit,
    /// The edits that some reason blames.
    pub edits: Vec<Edit>,
    /// What may have been edited, where no edit is known.
    pub suspects: Vec<Suspect>,
    pub repetitions: Vec<Repetition>,
    /// A created object, and the deleted one whose block or module call stood in its place.
    pub predecessors: Vec<(ObjectId, ObjectId)>,
    /// The provider configuration that a deleted object was made with, such as `aws.prod`.
    pub old_providers: Vec<(ObjectId, CompactString)>,
    /// The destroyed objects that have `prevent_destroy` in the base commit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unguarded: Vec<ObjectId>,
    pub remedies: Remedies,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Remedies {
    /// The least invasive first.
    pub tried: Vec<Tried>,
    /// Whether every edit that is known was tried. That takes the source, and a plan of bounded size.
    pub is_exhaustive: bool,
    pub traps: Vec<Trap>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BaseCommit {
    #[default]
    NotGiven,
    Used,
    /// Why not, as the end of a sentence.
    NotUsed(String),
}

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

/// A place in the configuration that makes reads wait.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Barrier {
    pub deferral: Deferral,
    /// The read's module, without keys. For a module's `depends_on`, that module.
    pub module: String,
    /// The data block. Empty for a module's `depends_on`, which all its reads share.
    pub block: CompactString,
    /// In the read's own module, only its own instance counts, and this is one of its objects.
    /// Elsewhere every instance counts, so that part is worked out once for all reads.
    pub beside: Option<ObjectId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deferral {
    /// `depends_on` on an enclosing module call: its targets and all upstream of them.
    ModuleDependsOn,
    /// Its own `depends_on`: a resource alone, or a module and all upstream of it.
    OwnDependsOn,
    /// A resource that it refers to directly, even for a known attribute.
    Reference,
    /// A precondition or postcondition: all that it depends on, through variables and locals too.
    Condition,
    /// As `Condition`, assumed because plan JSON omits `lifecycle` and nothing else explains the wait.
    HiddenCondition,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reason {
    pub because: Because,
    /// The argument that it explains or arrives at. Empty where it is about the whole object.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub attribute: CompactString,
    pub evidence: Evidence,
    /// Positions in [`Facts::edits`]: those without which this reason would not hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<usize>,
    /// Position in [`Facts::suspects`].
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

/// A place that several objects' new values may come from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Suspect {
    /// The variable, local or resource, where there is one.
    pub name: Option<String>,
    /// For objects in a downloaded module, the argument of the user's call that sets it.
    pub location: Option<crate::plan::Location>,
}

/// What decides the instances of a block or module call that gains, loses or replaces some.
/// All are named by their address without keys.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Repetition {
    /// With the keys of its module instance.
    pub address: String,
    /// The variables, locals and blocks behind its `count` or `for_each`.
    pub inputs: Vec<String>,
    /// Those of them that decide no block which keeps its instances.
    pub suspects: Vec<String>,
    /// The lists that its forcing values read.
    pub lists: Vec<String>,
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

    pub(super) fn weakened(self, evidence: Evidence) -> Self {
        Self { evidence: self.evidence.and(evidence), ..self }
    }

    pub(super) fn blaming(self, edits: Vec<usize>) -> Self {
        Self { edits, ..self }
    }
}

impl Facts {
    /// Whether every position points at something. Anyone may have edited a redacted plan.
    pub(in crate::plan) fn are_sound(&self, objects: usize) -> bool {
        let is_sound = |reason: &Reason| {
            reason.edge().is_none_or(|edge| edge.from < self.nodes.len())
                && reason.edits.iter().all(|&edit| edit < self.edits.len())
                && reason.suspect.is_none_or(|suspect| suspect < self.suspects.len())
        };
        let subjects = self.nodes.iter().filter_map(|node| match &node.subject {
            Subject::Barrier(barrier) => barrier.beside,
            subject => subject.object(),
        });
        let pairs = self.predecessors.iter().flat_map(|&(new, old)| [new, old]);
        let tried = self.remedies.tried.iter().flat_map(Tried::objects);
        let traps = self.remedies.traps.iter().flat_map(Trap::objects);
        subjects.chain(pairs).chain(tried).chain(traps).all(|id| id < objects)
            && self.nodes.iter().flat_map(|node| &node.reasons).all(is_sound)
    }
}
