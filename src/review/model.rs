//! The review as users and the store see it. Sentences in it are [`super::prose`].

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};
use utoipa::ToSchema;

pub use crate::config::Hunk;
use crate::config::Side;
use crate::plan::{Action, Diagnostic, Location};

/// What one plan destroys, why, and what else it breaks. It holds no policy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Review {
    pub status: Status,
    pub risk: Risk,
    pub counts: Counts,
    /// Riskiest first. Every delete and replace is a member of exactly one.
    pub causes: Vec<Cause>,
    /// Destroyed addresses whose data or key material goes with them.
    pub data_loss: Vec<String>,
    /// Objects that reappear under another address and have no `moved` block.
    pub moved: Vec<Move>,
    pub findings: Vec<Finding>,
    pub failure: Option<Failure>,
    /// Present when `status` is `partial`.
    pub partial: Option<Partial>,
    /// What the input could not tell. These never block.
    pub notes: Vec<String>,
}

impl Review {
    /// Why the plan was not reviewed, if it would have passed the budget of work.
    pub fn refusal(&self) -> Option<&Failure> {
        self.failure.as_ref().filter(|failure| failure.rule == Failure::OVER_BUDGET)
    }

    /// The findings that follow from no cause, so that each is told and decided by itself.
    pub fn separate_findings(&self) -> impl Iterator<Item = &Finding> + Clone {
        self.findings.iter().filter(|finding| finding.cause.is_none())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Complete,
    Partial,
    Failed,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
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
pub enum Risk {
    #[default]
    None,
    /// Rebuilt unnoticed.
    Low,
    /// An outage, an access gap, or something not understood.
    Medium,
    /// Data, keys or access lost, or a failed run.
    High,
}

/// Entries of `resource_changes`, by action.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub create: usize,
    pub update: usize,
    pub delete: usize,
    pub replace: usize,
    pub read: usize,
    pub forget: usize,
    pub noop: usize,
    /// Actions that this release does not know. Each is also a finding.
    pub unknown: usize,
    /// Imports and moves come on top of another action.
    pub import: usize,
    pub moved: usize,
    /// Root outputs that change.
    pub outputs: usize,
}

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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Remedy {
    /// What to do, and any danger in doing it.
    pub summary: String,
    /// Why it works. Short forms leave it out, so it never holds a warning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    /// Ready to paste, or the patch as a diff.
    pub code: Option<String>,
    pub language: Option<Language>,
    /// The `moved` blocks that the code holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moved_blocks: Vec<Move>,
    /// The `removed` and `import` blocks that the code holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handovers: Vec<Handover>,
    /// The code of a remedy that spans workspaces, in the order of their applies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub additions: Vec<Addition>,
    /// The whole remedy as an edit of the user's files. Empty where it is none, or would show a secret.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patch: Vec<Hunk>,
    /// The members that are no longer destroyed once it is followed, where that was worked out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spares: Vec<String>,
    /// Whether `plancause fix` makes it, since it keeps all that the author meant to change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub automatic: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Language {
    Hcl,
    Shell,
    Diff,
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

/// What goes with an object when it is destroyed.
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
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Loss {
    Data,
    Keys,
    /// All that is in a network, a DNS zone, a namespace, a resource group or a project.
    Contents,
    Address,
    Access,
    Uptime,
    /// What it did, such as a scheduled job, since nothing takes its place.
    Function,
    /// The catalogue lacks the type.
    Unknown,
    Nothing,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Move {
    pub from: String,
    pub to: String,
    /// Where `to` is, if that is another workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
}

impl Move {
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self { from: from.into(), to: to.into(), workspace: None }
    }
}

/// New blocks for one workspace's root module.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Addition {
    pub workspace: String,
    pub blocks: Vec<String>,
}

/// A block whose objects pass to another type where no `moved` block can take them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Handover {
    /// The old block, without keys. Its objects leave the state and stay alive.
    pub from: String,
    pub imports: Vec<Import>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Import {
    pub to: String,
    pub id: String,
}

/// Damage that the plan does not show as a destroy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    /// Fingerprint of the rule, the address and the facts that raised it.
    pub id: String,
    pub rule: String,
    pub address: String,
    /// The id of the cause that it follows from. It is told and decided with that cause.
    #[serde(default)]
    pub cause: Option<String>,
    pub risk: Risk,
    pub summary: String,
    pub fix: String,
    /// The fix as code, where it has one.
    pub code: Option<String>,
    pub language: Option<Language>,
    #[schema(value_type = Option<String>)]
    pub location: Option<Location>,
    /// The fix as an edit of the user's files, where `plancause fix` makes it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patch: Vec<Hunk>,
    /// For `used-elsewhere`, the resources that use it, riskiest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub users: Vec<User>,
    /// How many more there are, which the review's readers may not see.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub hidden_users: usize,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// A resource of another workspace.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = ResourceUser)]
pub struct User {
    pub workspace: String,
    pub address: String,
    pub attribute: String,
    /// Of what follows for this one.
    pub risk: Risk,
    /// Absent in the repository under review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// When it was last seen. Absent if a plan of the same commit shows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub as_of: Option<DateTime<Utc>>,
}

/// Why a run failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    /// A rule, `unexplained`, or `over-budget` for a plan that is too much work to review.
    pub rule: String,
    /// Never quotes the log, so it is safe in a comment.
    pub summary: String,
    pub fix: String,
    pub code: Option<String>,
    pub language: Option<Language>,
    /// Free text in which nothing marks secrets: for the terminal and the page, never a comment.
    pub diagnostics: Vec<Diagnostic>,
}

impl Failure {
    pub const OVER_BUDGET: &str = "over-budget";
}

/// The plan leaves changes out, so it needs approval of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Partial {
    pub id: String,
    pub summary: String,
}
