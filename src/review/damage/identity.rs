//! What tells one real object from another at the same address.

use super::hash::{FactHash, hash};
use crate::plan::{Change, has_secret};
use crate::review::catalogue::{self, ResourceType};

/// Attributes that the provider fills in when it creates an object.
pub const GENERATED: [&str; 15] = [
    "id",
    "cluster_resource_id",
    "create_date",
    "create_time",
    "created_at",
    "created_time",
    "creation_date",
    "creation_time",
    "creation_timestamp",
    "generated_id",
    "metadata.0.uid",
    "resource_id",
    "time_created",
    "uid",
    "unique_id",
];
/// Attributes that tell namesakes in two accounts, projects or regions apart.
const LOCATING: [&str; 4] = ["arn", "project", "region", "self_link"];
/// What providers give as the id of an object that has none.
const NO_ID: [&str; 3] = ["none", "static", "-"];

pub struct Identity {
    pub hashes: Vec<FactHash>,
    /// Whether a name or an id is among the hashes.
    pub is_known: bool,
    /// Whether its name is sensitive, and no id stands in for it.
    pub is_hidden: bool,
}

impl Identity {
    pub fn of(change: &Change) -> Self {
        let of = |attribute: &str| {
            let value = change.before().dotted(attribute);
            let tells = !value.is_empty() && !value.is_withheld() && !has_secret(value.raw());
            let text = value.text();
            (tells && !NO_ID.contains(&&*text)).then(|| hash(&[attribute, &text]))
        };
        let kind = catalogue::lookup(&change.resource_type);
        let named = || kind.into_iter().flat_map(|kind| &kind.identity).map(String::as_str);
        let mut hashes: Vec<FactHash> = GENERATED.into_iter().filter_map(of).collect();
        let is_hidden =
            hashes.is_empty() && named().any(|it| has_secret(change.before().dotted(it).raw()));
        hashes.extend(named().filter_map(of));
        let is_known = !hashes.is_empty() && !is_hidden;
        hashes.extend(LOCATING.into_iter().filter_map(of));
        Self { hashes, is_known, is_hidden }
    }
}

/// Whether the new object is sure to differ from the old one in this attribute.
pub fn is_generated_anew(change: &Change, kind: Option<&ResourceType>, attribute: &str) -> bool {
    let (before, after) = (change.before(), change.after());
    let value = before.dotted(attribute);
    if value.is_empty() || has_secret(value.raw()) || after.dotted(attribute) == value {
        return false;
    }
    // Many ids are only the name, or a path that is made of names.
    let text = value.text();
    let identifying = kind.into_iter().flat_map(|kind| &kind.identity).map(|it| before.dotted(it));
    let forcing = change.forced_from();
    let configured = after.entries().map(|(_, value)| value);
    let mut names = identifying.chain(forcing).chain(configured).filter_map(|it| it.as_str());
    !NO_ID.contains(&&*text)
        && !text.contains('/')
        && !names.any(|name| name == text || name.len() > 2 && text.contains(&*name))
}
