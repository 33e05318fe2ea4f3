//! All that is recorded of where a plan's changes come from. It holds positions, names and lines,
//! and no values but those of the guilty edits and the remedies.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::{Node, Reason, Subject, Trap, Tried};
use crate::config::{Edit, Location};
use crate::plan::model::ObjectId;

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
    /// Evaluation reached a limit, so some reasons lack their edits.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_out_of_steps: bool,
    /// Finding them passed the budget of work, so there are none, and the plan is not reviewed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_over_budget: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Remedies {
    /// The least invasive first.
    pub tried: Vec<Tried>,
    /// Whether every edit that is known was tried. That takes the source, and a plan of bounded size.
    pub is_exhaustive: bool,
    /// The search stopped at its limit, so an object without a remedy may have one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_out_of_steps: bool,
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

/// A place that several objects' new values may come from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Suspect {
    /// The variable, local or resource, where there is one.
    pub name: Option<String>,
    /// For objects in a downloaded module, the argument of the user's call that sets it.
    pub location: Option<Location>,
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

impl Facts {
    pub fn over_budget() -> Self {
        Self { is_over_budget: true, ..Self::default() }
    }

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
