//! What the catalogue knows of objects across workspaces, from `catalogue/across.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;

use super::files::{ACROSS, Files};
use crate::plan::{Json, has_secret};

/// Parts of an identity that a provider fills in from its own settings when they are left out.
pub const PLACING: [&str; 8] = [
    "project",
    "region",
    "zone",
    "location",
    "account_id",
    "catalog_id",
    "namespace",
    "metadata.0.namespace",
];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Across {
    global: BTreeSet<String>,
    principals: BTreeSet<String>,
    encrypts: BTreeSet<String>,
    stands_for: BTreeMap<String, Vec<String>>,
    publishes: ByType<Vec<String>>,
    known_by: ByType<Vec<String>>,
    held_by: ByType<Vec<String>>,
    import: ByType<Templates>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Templates {
    One(String),
    /// The first whose attributes are all set is the right one.
    Several(Vec<String>),
}

/// A name may have one `*`. A type's own entry wins, and then the longest pattern.
#[derive(Debug, Deserialize)]
#[serde(from = "BTreeMap<String, T>")]
struct ByType<T> {
    exact: HashMap<String, T>,
    /// By what stands before and after the `*`.
    patterns: Vec<([String; 2], T)>,
}

impl<T> From<BTreeMap<String, T>> for ByType<T> {
    fn from(mut exact: BTreeMap<String, T>) -> Self {
        let mut patterns = Vec::from_iter(exact.extract_if(.., |name, _| name.contains('*')));
        patterns.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.len()));
        let split = |(pattern, value): (String, T)| {
            let (start, end) = pattern.split_once('*')?;
            Some(([start.into(), end.into()], value))
        };
        Self {
            exact: exact.into_iter().collect(),
            patterns: patterns.into_iter().filter_map(split).collect(),
        }
    }
}

impl<T> ByType<T> {
    fn get(&self, name: &str) -> Option<&T> {
        let is_for_it = |[start, end]: &[String; 2]| name.starts_with(start) && name.ends_with(end);
        let by_pattern = || self.patterns.iter().find(|it| is_for_it(&it.0)).map(|it| &it.1);
        self.exact.get(name).or_else(by_pattern)
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => pattern == name,
    }
}

/// Parsed on first use, which the review of a single plan never makes.
pub fn across() -> &'static Across {
    static PARSED: LazyLock<Across> = LazyLock::new(|| {
        let file = Files::get(ACROSS).and_then(|file| toml::from_slice(&file.data).ok());
        file.expect("a test parses the whole catalogue")
    });
    &PARSED
}

impl Across {
    pub fn is_global(&self, resource_type: &str) -> bool {
        self.global.contains(resource_type)
    }

    pub fn is_principal(&self, resource_type: &str) -> bool {
        self.principals.contains(resource_type)
    }

    pub fn encrypts(&self, resource_type: &str) -> bool {
        self.encrypts.contains(resource_type)
    }

    pub fn stands_for(&self, resource_type: &str) -> Option<&[String]> {
        self.stands_for.get(resource_type).map(Vec::as_slice)
    }

    pub fn publishes(&self, resource_type: &str) -> &[String] {
        self.publishes.get(resource_type).map_or(&[], Vec::as_slice)
    }

    pub fn known_by(&self, resource_type: &str) -> &[String] {
        self.known_by.get(resource_type).map_or(&[], Vec::as_slice)
    }

    pub fn is_held_by(&self, resource_type: &str, user: &str) -> bool {
        self.held_by.get(resource_type).is_some_and(|all| all.iter().any(|it| fits(it, user)))
    }

    pub fn is_importable(&self, resource_type: &str) -> bool {
        self.import.get(resource_type).is_some()
    }

    /// The id that imports an object with this value. None if that is not known.
    pub fn import_id(&self, resource_type: &str, object: Json<'_>) -> Option<String> {
        let templates = match self.import.get(resource_type)? {
            Templates::One(template) => std::slice::from_ref(template),
            Templates::Several(templates) => templates,
        };
        templates.iter().find_map(|it| filled(it, object)).filter(|id| !has_secret(id))
    }
}

/// A template with the object's attributes in the place of their names in braces. None if one of
/// them is empty. `{NAME:last}` is what follows the value's last slash.
pub fn filled(template: &str, object: Json<'_>) -> Option<String> {
    let mut id = String::new();
    // Every other piece is an attribute's name.
    for (position, piece) in template.split(['{', '}']).enumerate() {
        match position % 2 {
            0 => id += piece,
            _ => {
                let shortened = piece.strip_suffix(":last");
                let value = object.dotted(shortened.unwrap_or(piece));
                let value = value.as_str().filter(|it| !it.is_empty())?;
                id += if shortened.is_some() { value.rsplit('/').next()? } else { &value };
            }
        }
    }
    Some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_is_in_the_catalogue() {
        let Across {
            global,
            principals,
            encrypts,
            stands_for,
            publishes,
            known_by,
            held_by,
            import,
        } = across();
        let users = held_by.exact.values().flatten().filter(|it| !it.contains('*'));
        let names =
            [&publishes.exact, &known_by.exact, &held_by.exact].into_iter().flat_map(HashMap::keys);
        let names = names
            .chain(stands_for.keys())
            .chain(global)
            .chain(principals)
            .chain(encrypts)
            .chain(users)
            .chain(import.exact.keys());
        let unknown = Vec::from_iter(names.filter(|it| super::super::lookup(it).is_none()));
        assert!(unknown.is_empty(), "{unknown:?}");
    }
}
