//! One object and what the plan does to it.

use std::borrow::Cow;
use std::cmp::Ordering;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

use crate::plan::{Address, Json, JsonBuf, Path, Step};

/// An object's position among a plan's changes, which its unlisted objects follow.
pub type ObjectId = usize;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Change {
    pub address: Address,
    #[serde(rename = "type")]
    pub resource_type: CompactString,
    pub action: Action,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deposed: Option<String>,
    /// Set when a `moved` block, or adding or removing `count`, already moved the object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_address: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub importing: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tainted: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replace_paths: Vec<Path>,
    #[serde(default, skip_serializing_if = "JsonBuf::is_null")]
    pub(in crate::plan) before: JsonBuf,
    /// Left out of a no-op, where it would repeat `before`.
    #[serde(default, skip_serializing_if = "JsonBuf::is_null")]
    pub(in crate::plan) after: JsonBuf,
    #[serde(default, skip_serializing_if = "JsonBuf::is_null")]
    pub(in crate::plan) unknown: JsonBuf,
    #[serde(default, skip_serializing_if = "JsonBuf::is_null")]
    pub(in crate::plan) depends_on: JsonBuf,
    /// The identifiers inside each attribute whose value was not sent.
    #[serde(default, skip_serializing_if = "JsonBuf::is_null")]
    pub(in crate::plan) identifiers: JsonBuf,
    /// The masks of what is sensitive before and after, until redaction has put tokens there.
    #[serde(skip)]
    pub(in crate::plan) sensitive: [JsonBuf; 2],
}

impl Change {
    /// The address, and for a deposed object `(deposed KEY)` after it. Unique within a plan.
    pub fn key(&self) -> Cow<'_, str> {
        match &self.deposed {
            Some(key) => format!("{} (deposed {key})", self.address).into(),
            None => self.address.as_str().into(),
        }
    }

    /// Whether the plan does anything with it. A move or an import can come with no other action.
    pub fn matters(&self) -> bool {
        self.action != Action::NoOp || self.importing || self.previous_address.is_some()
    }

    /// The address that it moves from, or an empty one if it is imported.
    pub fn comes_from(&self) -> Option<&str> {
        self.previous_address.as_deref().or(self.importing.then_some(""))
    }

    pub(in crate::plan) fn order(&self, other: &Self) -> Ordering {
        (&self.address, &self.deposed).cmp(&(&other.address, &other.deposed))
    }

    /// The refreshed value. Null for a create or a read.
    pub fn before(&self) -> Json<'_> {
        self.before.view()
    }

    /// The planned value, less what is unknown. Null for a delete or a forget.
    pub fn after(&self) -> Json<'_> {
        if self.action == Action::NoOp && self.after.is_null() {
            self.before()
        } else {
            self.after.view()
        }
    }

    /// The mask of what is known only after the apply.
    pub fn unknown(&self) -> Json<'_> {
        self.unknown.view()
    }

    /// Whether the planned value at `path`, or a part of it, is unknown.
    pub fn is_unknown(&self, path: &[Step]) -> bool {
        !self.unknown.is_null() && self.unknown().select(path).into_iter().any(Json::marks_anything)
    }

    /// Whether it is replaced and the plan gives neither an attribute nor another reason, as before
    /// Terraform 0.15.3. Any difference may then be the one that forces.
    pub fn lacks_replace_paths(&self) -> bool {
        self.action.replaces()
            && self.replace_paths.is_empty()
            && matches!(
                self.reason,
                None | Some(Reason::ReplaceBecauseCannotUpdate | Reason::Other)
            )
    }

    /// The identifiers inside the values that were not sent, each after the name of its attribute.
    pub fn withheld_identifiers(&self) -> impl Iterator<Item = (Cow<'_, str>, Cow<'_, str>)> {
        self.identifiers.view().entries().flat_map(|(attribute, identifiers)| {
            identifiers
                .items()
                .filter_map(move |identifier| Some((attribute.clone(), identifier.as_str()?)))
        })
    }

    /// What the prior state says the object depends on: transitive, and without instance keys.
    pub fn depends_on(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.depends_on.view().items().filter_map(Json::as_str)
    }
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
    utoipa::ToSchema,
    Display,
    EnumIter,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    NoOp,
    Create,
    Read,
    Update,
    Delete,
    /// Delete, then create.
    Replace,
    /// Create, then delete.
    CreateBeforeDestroy,
    /// Leaves the state and stays alive.
    Forget,
    /// The old object is forgotten and a new one created.
    CreateAndForget,
    /// An action that this release does not know, which is never taken for harmless.
    #[default]
    Unknown,
    /// An unknown sequence of actions, one of which is `delete`.
    UnknownWithDelete,
}

impl Action {
    pub(in crate::plan) fn from_steps(steps: &[&str]) -> Self {
        match steps {
            // `open` starts an ephemeral resource, which has no object.
            ["no-op" | "open"] => Self::NoOp,
            ["create"] => Self::Create,
            ["read"] => Self::Read,
            ["update"] => Self::Update,
            ["delete"] => Self::Delete,
            ["delete", "create"] => Self::Replace,
            ["create", "delete"] => Self::CreateBeforeDestroy,
            ["forget"] => Self::Forget,
            ["create", "forget"] | ["forget", "create"] => Self::CreateAndForget,
            _ if steps.contains(&"delete") => Self::UnknownWithDelete,
            _ => Self::Unknown,
        }
    }

    pub fn replaces(self) -> bool {
        matches!(self, Self::Replace | Self::CreateBeforeDestroy)
    }

    pub fn destroys(self) -> bool {
        self.replaces() || matches!(self, Self::Delete | Self::UnknownWithDelete)
    }

    pub fn creates(self) -> bool {
        self.replaces() || matches!(self, Self::Create | Self::CreateAndForget)
    }

    pub fn forgets(self) -> bool {
        matches!(self, Self::Forget | Self::CreateAndForget)
    }

    pub fn is_unknown(self) -> bool {
        matches!(self, Self::Unknown | Self::UnknownWithDelete)
    }

    /// The action's name for people.
    pub fn label(self) -> &'static str {
        match self {
            Self::NoOp => "no change",
            Self::CreateBeforeDestroy => "replace, new one first",
            Self::CreateAndForget => "create and forget",
            Self::Unknown | Self::UnknownWithDelete => "unknown action",
            plain => plain.into(),
        }
    }
}

/// `action_reason`. It never decides what the action is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    ReplaceByTriggers,
    ReplaceBecauseTainted,
    ReplaceByRequest,
    ReplaceBecauseCannotUpdate,
    DeleteBecauseNoMoveTarget,
    DeleteBecauseNoResourceConfig,
    DeleteBecauseNoModule,
    DeleteBecauseEnabledFalse,
    DeleteBecauseWrongRepetition,
    DeleteBecauseCountIndex,
    DeleteBecauseEachKey,
    ReadBecauseConfigUnknown,
    ReadBecauseDependencyPending,
    ReadBecauseCheckNested,
    #[serde(other)]
    Other,
}
