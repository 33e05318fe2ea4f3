//! One resource type's table in the catalogue.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::Deserialize;

use super::replacements::{KnownDifference, Rotation, Successor};
use super::select::Test;
use super::updates::{Expiry, OwnedList, Update};
use crate::plan::Json;
use crate::review::Loss;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ResourceType {
    pub noun: String,
    plural: Option<String>,
    loses: Loss,
    /// A better word than "data" for what it loses.
    pub holds: Option<String>,
    #[serde(default)]
    loses_only_with: Vec<String>,
    #[serde(default)]
    loses_if: Vec<LossIf>,
    /// What a delete for good means, for a type whose replacement nobody notices.
    pub when_gone: Option<String>,
    #[serde(default)]
    pub identity: Vec<String>,
    #[serde(default)]
    pub unique: bool,
    #[serde(default)]
    pub guards: Vec<Guard>,
    #[serde(default)]
    pub parents: Vec<Parent>,
    pub grant: Option<Grant>,
    #[serde(default)]
    pub reaches_beyond_state: bool,
    #[serde(default)]
    pub namespaced: bool,
    #[serde(default)]
    pub cluster: bool,
    /// Creating it again brings back all that it held, since that comes from the configuration.
    #[serde(default)]
    pub refilled: bool,
    #[serde(default)]
    pub successors: Vec<Successor>,
    #[serde(default)]
    pub known_differences: Vec<KnownDifference>,
    /// Top-level attributes in which letter case and order mean something to the API.
    #[serde(default)]
    pub exact: Vec<String>,
    pub rotation: Option<Rotation>,
    /// Attributes whose change always replaces the object, as dotted paths without indexes. A path
    /// covers everything below it. `None` means that it is not known which attributes do.
    pub forces: Option<Vec<String>>,
    /// Attributes whose change may replace the object, in the same form. A path that both lists
    /// cover always does.
    #[serde(default)]
    pub may_force: Vec<String>,
    /// It is one setting of its first parent, so creating or deleting it updates that.
    #[serde(default)]
    pub setting: bool,
    /// Under this test a create takes over something that its first parent already has.
    pub setting_if: Option<Test>,
    #[serde(default)]
    pub updates: Vec<Update>,
    pub expiry: Option<Expiry>,
    #[serde(default)]
    pub owns: Vec<OwnedList>,
    #[serde(skip)]
    expiry_paths: OnceLock<Vec<String>>,
}

/// For a type that can be any kind of object, such as a Kubernetes manifest.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct LossIf {
    test: Test,
    loses: Loss,
    noun: Option<String>,
}

impl ResourceType {
    pub fn plural(&self) -> Cow<'_, str> {
        self.plural.as_deref().map_or_else(|| format!("{}s", self.noun).into(), Cow::from)
    }

    /// Every attribute whose value the entry speaks of. Only these are sent for an unchanged object.
    pub fn attributes(&self) -> impl Iterator<Item = &str> {
        let granted =
            self.grant.iter().flat_map(|grant| [&grant.target, &grant.role, &grant.member]);
        let listed = [&self.identity, &self.loses_only_with].into_iter().chain(granted).flatten();
        let guards = self.guards.iter().map(|guard| &guard.attribute);
        let links = self.parents.iter().map(|parent| &parent.attribute);
        let condition = self.grant.as_ref().map(|_| "condition.0.title");
        let tests = self.loses_if.iter().map(|case| &case.test).chain(&self.setting_if);
        let tested = tests.flat_map(Test::paths);
        listed.chain(guards).chain(links).map(String::as_str).chain(condition).chain(tested)
    }

    /// The paths that are read of its expiry rules.
    pub fn expiry_paths(&self) -> impl Iterator<Item = &str> {
        let paths = || self.expiry.as_ref().map(Expiry::paths).unwrap_or_default();
        self.expiry_paths.get_or_init(paths).iter().map(String::as_str)
    }

    /// Whether an object with this value is one setting of its parent.
    pub fn is_setting(&self, value: Json<'_>) -> bool {
        self.setting || self.setting_if.iter().any(|it| it.holds(value, Json::NULL) == Some(true))
    }

    /// Whether data or keys go with some objects of this type.
    pub fn may_hold_data(&self) -> bool {
        matches!(self.loses, Loss::Data | Loss::Keys)
    }

    /// What goes with an object that has this value.
    pub fn loses(&self, before: Json<'_>) -> Loss {
        let applies = |attribute: &String| before.dotted(attribute).is_set();
        if let Some(case) = self.case(before) {
            case.loses
        } else if self.loses_only_with.is_empty() || self.loses_only_with.iter().any(applies) {
            self.loses
        } else {
            Loss::Uptime
        }
    }

    /// What an object with this value is called, where that says more than the type's noun.
    pub fn special_noun(&self, value: Json<'_>) -> Option<&str> {
        self.case(value)?.noun.as_deref()
    }

    fn case(&self, value: Json<'_>) -> Option<&LossIf> {
        self.loses_if.iter().find(|case| case.test.holds(value, Json::NULL) == Some(true))
    }

    pub fn active_guards<'a>(&'a self, value: Json<'a>) -> impl Iterator<Item = &'a Guard> {
        self.guards.iter().filter(move |guard| guard.is_active(value))
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    pub attribute: String,
    pub when: Condition,
    pub effect: Effect,
}

impl Guard {
    pub fn is_active(&self, object: Json<'_>) -> bool {
        let value = object.dotted(&self.attribute);
        match &self.when {
            Condition::True => value.is_true(),
            // A provider version without the attribute has no such guard.
            Condition::False if value.is_null() => {
                object.entries().any(|(name, _)| name == self.attribute)
            }
            Condition::False => value.raw() == "false",
            Condition::Set => value.is_set(),
            Condition::Equals(text) => value.text() == *text,
        }
    }
}

#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Condition {
    True,
    False,
    Set,
    Equals(String),
}

impl TryFrom<String> for Condition {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.as_str() {
            "true" => Ok(Self::True),
            "false" => Ok(Self::False),
            "set" => Ok(Self::Set),
            _ => text
                .strip_prefix('=')
                .map(|text| Self::Equals(text.into()))
                .ok_or("expected true, false, set or =TEXT"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Blocks,
    BlocksUnlessEmpty,
    KeepsCopy,
    Recoverable,
    Abandons,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parent {
    #[serde(rename = "type")]
    pub resource_type: String,
    pub attribute: String,
    pub matches: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    pub scope: GrantScope,
    pub target: Vec<String>,
    pub role: Vec<String>,
    pub member: Vec<String>,
    #[serde(default)]
    pub shared: bool,
    /// Shared by types that can hold the same grant.
    pub family: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GrantScope {
    Member,
    Binding,
    Policy,
}
