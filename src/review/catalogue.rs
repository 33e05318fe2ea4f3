//! What each resource type holds. The facts are in `catalogue/`, whose README defines the keys.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use serde::Deserialize;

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
    #[serde(default)]
    loses_only_with: Vec<String>,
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
}

impl ResourceType {
    pub fn plural(&self) -> Cow<'_, str> {
        self.plural.as_deref().map_or_else(|| format!("{}s", self.noun).into(), Cow::from)
    }

    /// What goes with an object that has this value.
    pub fn loses(&self, before: Json<'_>) -> Loss {
        let applies = |attribute: &String| before.dotted(attribute).is_set();
        if self.loses_only_with.is_empty() || self.loses_only_with.iter().any(applies) {
            self.loses
        } else {
            Loss::Uptime
        }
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

/// A type's table is parsed on first use: parsing them all would take longer than a small review.
type Entry = (&'static str, OnceLock<Box<ResourceType>>);

static TABLES: LazyLock<HashMap<&'static str, Entry>> = LazyLock::new(|| {
    let names = Files::iter().filter(|name| name.ends_with(".toml"));
    let files = names.filter_map(|name| match Files::get(&name)?.data {
        Cow::Borrowed(bytes) => std::str::from_utf8(bytes).ok(),
        Cow::Owned(_) => None,
    });
    files.flat_map(tables).map(|(name, table)| (name, (table, OnceLock::new()))).collect()
});

fn tables(file: &str) -> impl Iterator<Item = (&str, &str)> {
    let starts: Vec<usize> =
        memchr::memmem::find_iter(file.as_bytes(), b"\n[").chain([file.len()]).collect();
    (1..starts.len())
        .filter_map(move |next| file[starts[next - 1] + 2..starts[next]].split_once(']'))
}

pub fn lookup(resource_type: &str) -> Option<&'static ResourceType> {
    let (table, parsed) = TABLES.get(resource_type)?;
    Some(parsed.get_or_init(|| toml::from_str(table).expect("a test parses the whole catalogue")))
}

pub fn type_names() -> impl Iterator<Item = &'static str> {
    TABLES.keys().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_of_every_file_is_found_and_parses() {
        let files = Files::iter().filter(|name| name.ends_with(".toml"));
        let tables = files
            .map(|name| toml::from_slice::<toml::Table>(&Files::get(&name).unwrap().data).unwrap());
        let names: Vec<String> =
            tables.flat_map(|table| table.into_iter().map(|(name, _)| name)).collect();
        assert!(names.len() >= 400);
        assert_eq!(names.len(), type_names().count(), "a type is listed twice");
        for name in names {
            for parent in &lookup(&name).expect(&name).parents {
                assert!(lookup(&parent.resource_type).is_some(), "{name} has an unknown parent");
            }
        }
    }
}
