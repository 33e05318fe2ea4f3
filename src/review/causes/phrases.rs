//! Pieces of wording that several kinds of cause use.

use std::borrow::Cow;

use crate::plan::{Action, Json, Leaf, Location, has_secret};
use crate::review::graph::Object;
use crate::review::prose::{code, names};
use crate::review::{Language, Remedy};

const MAX_SHOWN_VALUE: usize = 60;
/// Attributes with these endings say what or where an object is, and never hold a secret.
const PLAIN_ENDINGS: [&str; 12] = [
    "name",
    "location",
    "region",
    "zone",
    "ami",
    "image",
    "type",
    "version",
    "cidr_block",
    "hash_key",
    "range_key",
    "class",
];

/// " (`main.tf:14`)", or nothing.
pub fn at(location: Option<&Location>) -> String {
    location.map(|location| format!(" ({})", code(&location.to_string()))).unwrap_or_default()
}

/// " from `a` to `b`" for short values that identify the object. A comment lives on in mail, and
/// providers leave secrets unmarked, so any other value is left to the page.
pub fn from_to(object: &Object<'_>, leaf: &Leaf<'_>) -> String {
    let (attribute, Some(after)) = (leaf.path.attribute(), leaf.after) else {
        return String::new();
    };
    let grant = object
        .kind
        .and_then(|kind| kind.grant.as_ref())
        .into_iter()
        .flat_map(|grant| grant.role.iter().chain(&grant.member));
    let identifies = object
        .kind
        .into_iter()
        .flat_map(|kind| &kind.identity)
        .chain(grant)
        .any(|name| name == attribute)
        || PLAIN_ENDINGS.iter().any(|ending| attribute.ends_with(ending));
    let is_shown = |value: &Json<'_>| match value.as_str() {
        Some(text) => identifies && text.len() <= MAX_SHOWN_VALUE && !has_secret(&text),
        None => !value.is_collection() && value.raw().len() <= 5,
    };
    if [leaf.before, after].iter().all(is_shown) {
        format!(" from {} to {}", code(&leaf.before.text()), code(&after.text()))
    } else {
        String::new()
    }
}

/// Attributes that providers fill from others, so that they change without being edited.
pub fn is_mirror(attribute: &str) -> bool {
    attribute.ends_with("_all")
        || attribute.starts_with("effective_")
        || attribute == "terraform_labels"
}

/// "A change of `tags` on `aws_vpc.main`", "Creating `aws_subnet.a`".
pub fn pending_change(object: &Object<'_>) -> String {
    let address = code(object.address());
    match object.action() {
        Action::Update => {
            let leaves = object.change.leaves_at(&[]);
            let mut edited: Vec<&str> = leaves
                .iter()
                .filter(|leaf| leaf.after.is_some())
                .map(|leaf| leaf.path.attribute())
                .collect();
            edited.dedup();
            edited.retain(|attribute| !is_mirror(attribute));
            if edited.is_empty() {
                format!("An update of {address}")
            } else {
                format!("A change of {} on {address}", names(edited, 2))
            }
        }
        Action::Create => format!("Creating {address}"),
        action if action.replaces() => format!("Replacing {address}"),
        Action::Delete => format!("Deleting {address}"),
        _ => format!("A pending change of {address}"),
    }
}

pub fn advice(summary: impl Into<String>) -> Remedy {
    Remedy { summary: summary.into(), code: None, language: None }
}

pub fn hcl(summary: impl Into<String>, code: Option<String>) -> Remedy {
    Remedy { summary: summary.into(), language: code.is_some().then_some(Language::Hcl), code }
}

pub fn shell(summary: impl Into<String>, code: Option<String>) -> Remedy {
    Remedy { summary: summary.into(), language: code.is_some().then_some(Language::Shell), code }
}

/// The most telling part of what identified the object, if it is short.
pub fn old_name<'p>(object: &Object<'p>) -> Option<Cow<'p, str>> {
    let is_name = |attribute: &&String| !attribute.ends_with("_id");
    let mut values = object
        .kind?
        .identity
        .iter()
        .filter(is_name)
        .filter_map(|name| object.change.before().dotted(name).as_str());
    values
        .next()
        .filter(|name| !name.is_empty() && name.len() <= MAX_SHOWN_VALUE && !has_secret(name))
}
