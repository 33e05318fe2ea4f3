//! A root cause and the destroys that follow from it.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};
use utoipa::ToSchema;

use super::{Language, Loss, Remedy, Risk};
use crate::config::Side;
use crate::plan::{Action, Location};

/// One root event and every destroy that follows from it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Cause {
    /// Fingerprint of the kind, members, actions, guards and known forcing values.
    pub id: String,
    pub kind: CauseKind,
    /// The greatest of its impacts' and its consequences'.
    pub risk: Risk,
    pub avoidable: bool,
    pub confidence: Confidence,
    /// Unless proven: what the answer rests on, and which input would settle it.
    pub caveat: Option<String>,
    /// Whether the change under review brings it. Null where that cannot be told.
    #[serde(default)]
    pub introduced: Option<bool>,
    /// The guilty lines. Needs the base commit.
    #[serde(default)]
    pub edits: Vec<EditedLine>,
    pub roots: Vec<String>,
    pub members: Vec<String>,
    /// What is lost, by name and weightiest first.
    pub title: String,
    /// What was edited, how it travels, what is lost. It needs no title.
    pub summary: String,
    /// What is told below the title. Absent from reviews of earlier releases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<Account>,
    /// The first guilty line, or without one the line most at fault. Needs the source.
    #[schema(value_type = Option<String>)]
    pub location: Option<Location>,
    /// Hops from the roots to the members, upstream first.
    pub chain: Vec<Hop>,
    /// Best first.
    pub remedies: Vec<Remedy>,
    /// One for each member, in the same order.
    pub impacts: Vec<Impact>,
    /// The findings that follow from it, once for each rule, riskiest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub consequences: Vec<Consequence>,
}

impl Cause {
    pub fn gravest_first(&self) -> Vec<&Impact> {
        let mut impacts = Vec::from_iter(&self.impacts);
        let roots = foldhash::HashSet::from_iter(&self.roots);
        impacts.sort_by_cached_key(|Impact { risk, loses, address, .. }| {
            (std::cmp::Reverse(*risk), !loses.is_data_loss(), !roots.contains(address), *loses)
        });
        impacts
    }
}

/// A cause in parts that repeat neither its title nor each other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = CauseAccount)]
pub struct Account {
    /// Which line did it, or that no line of this change did. Empty where that is not known.
    pub edit: String,
    /// How that leads to the destroys. Empty where the edit says it all.
    pub effect: String,
    /// Whether they have to happen.
    pub avoidable: String,
}

/// The findings of one rule that follow from one cause, told once. The riskiest speaks for all.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Consequence {
    pub rule: String,
    pub risk: Risk,
    /// The summary is about the first.
    pub addresses: Vec<String>,
    pub summary: String,
    pub fix: String,
    /// The code for all the addresses that have this fix.
    pub code: Option<String>,
    pub language: Option<Language>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    EnumString,
    EnumIter,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CauseKind {
    DeferredRead,
    UnknownValue,
    ForcedAttribute,
    IamReplacement,
    DataChanged,
    Drift,
    Triggered,
    Tainted,
    Requested,
    Renamed,
    Relocated,
    IndexShift,
    Removed,
    ScaledDown,
    DestroyPlan,
    Deposed,
    Unexplained,
}

impl CauseKind {
    /// The kind's name for people.
    pub fn label(self) -> &'static str {
        match self {
            Self::DeferredRead => "Deferred read",
            Self::UnknownValue => "Unknown value",
            Self::ForcedAttribute => "Forced attribute",
            Self::IamReplacement => "Grant replaced",
            Self::DataChanged => "Data source changed",
            Self::Drift => "Drift",
            Self::Triggered => "Triggered",
            Self::Tainted => "Tainted",
            Self::Requested => "Requested",
            Self::Renamed => "Renamed",
            Self::Relocated => "Relocated",
            Self::IndexShift => "Index shift",
            Self::Removed => "Removed",
            Self::ScaledDown => "Scaled down",
            Self::DestroyPlan => "Destroy plan",
            Self::Deposed => "Deposed",
            Self::Unexplained => "Unexplained",
        }
    }
}

/// Surest first, so the greatest of several is the weakest.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Confidence {
    Proven,
    Inferred,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct EditedLine {
    /// Relative to the root module.
    #[schema(value_type = String)]
    pub location: Location,
    /// `base` for a line that was removed.
    pub side: Side,
}

/// One step from an edit towards its damage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Hop {
    pub from: String,
    pub to: String,
    /// The argument of `to` that carries the effect, such as `name` or `depends_on`.
    pub attribute: String,
    #[schema(value_type = Option<String>)]
    pub location: Option<Location>,
    /// The input does not show this hop; it follows from other signals.
    pub inferred: bool,
}

/// What destroying one member costs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Impact {
    pub address: String,
    /// Where it was, if this plan also moves it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub action: Action,
    pub loses: Loss,
    /// What its data is, where there is a better word for it, such as "queued messages".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holds: Option<String>,
    /// Of the destroy alone, without the findings that follow from it.
    pub risk: Risk,
    /// Paths of the attributes that force the replacement.
    pub forced_by: Vec<String>,
    /// Guards and ordering, a sentence each.
    pub notes: Vec<String>,
}
