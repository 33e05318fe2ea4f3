//! What each resource type holds. The facts are in `catalogue/`, whose README defines the keys.

mod across;
mod document;
mod replacements;
mod select;
mod updates;

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use memchr::memmem;
use serde::Deserialize;

pub use across::{PLACING, across, filled};
pub use replacements::{KnownDifference, Rotation, Shape, Successor};
pub use select::{Test, is_hidden, is_one_of, may_hold, select, select_one};
pub use updates::{Direction, Expiry, Harm, Limit, Match, OwnedList, Update, top_level};

use super::Loss;
use crate::plan::Json;

#[derive(rust_embed::Embed)]
#[folder = "catalogue"]
struct Files;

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

/// A provider's file is indexed, and a type's table parsed, on first use: parsing them all would
/// take many times as long as a small review.
pub fn lookup(resource_type: &str) -> Option<&'static ResourceType> {
    type Tables = HashMap<&'static [u8], (&'static [u8], OnceLock<Box<ResourceType>>)>;
    static PROVIDERS: LazyLock<HashMap<String, OnceLock<Tables>>> = LazyLock::new(|| {
        let names = Files::iter().filter(|name| name != across::FILE);
        let empty =
            |name: Cow<'_, str>| Some((name.strip_suffix(".toml")?.into(), OnceLock::new()));
        names.filter_map(empty).collect()
    });
    let provider = resource_type.split('_').next()?;
    let tables = PROVIDERS.get(provider)?.get_or_init(|| {
        let Some(Cow::Borrowed(file)) = Files::get(&format!("{provider}.toml")).map(|it| it.data)
        else {
            unreachable!("the catalogue is embedded in every build")
        };
        tables_in(file).map(|(name, table)| (name, (table, OnceLock::new()))).collect()
    });
    let (table, parsed) = tables.get(resource_type.as_bytes())?;
    Some(parsed.get_or_init(|| toml::from_slice(table).expect("a test parses the whole catalogue")))
}

/// The name and the text of each table.
fn tables_in(file: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut starts = memmem::find_iter(file, b"\n[").peekable();
    std::iter::from_fn(move || {
        let text = &file[starts.next()? + 2..starts.peek().copied().unwrap_or(file.len())];
        let end = memchr::memchr(b']', text)?;
        Some((&text[..end], &text[end + 1..]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_of_every_file_is_found_and_parses() {
        let files = Files::iter().filter(|name| name.ends_with(".toml") && name != across::FILE);
        let tables = files
            .map(|name| toml::from_slice::<toml::Table>(&Files::get(&name).unwrap().data).unwrap());
        let names: Vec<String> =
            tables.flat_map(|table| table.into_iter().map(|(name, _)| name)).collect();
        assert!(names.len() >= 400);

        for name in names {
            for parent in &lookup(&name).expect(&name).parents {
                assert!(lookup(&parent.resource_type).is_some(), "{name} has an unknown parent");
            }
        }
    }
}
