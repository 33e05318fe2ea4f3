//! Which of a plan's values a sentence may quote. A comment lives on in mail, and providers leave
//! secrets unmarked, so most values are shown only on the page.

use std::borrow::Cow;

use crate::plan::{Json, Leaf, has_secret, quote};
use crate::review::graph::Object;
use crate::review::prose::code;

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

/// A value as a code span. One that is blank gets quotation marks, so that it can be seen.
pub fn quoted(value: &str) -> String {
    if value.trim().is_empty() { code(&format!("\"{value}\"")) } else { code(value) }
}

/// Two texts that differ only in white space, as code spans in which that can be seen.
pub fn spaced(sides: [&str; 2]) -> Option<[String; 2]> {
    let [old, new] = sides.map(|text| String::from_iter(text.split_whitespace()));
    let are_quoted = sides.iter().all(|text| text.starts_with('"') && text.ends_with('"'));
    let shown = |text: &str| {
        let escaped = |c: char| match c.is_whitespace() && !c.is_ascii() {
            true => format!("\\u{:04x}", u32::from(c)),
            false => c.into(),
        };
        let text = if are_quoted { text.into() } else { quote(text) };
        code(&String::from_iter(text.chars().map(escaped)))
    };
    (old == new && sides[0] != sides[1]).then(|| sides.map(shown))
}

/// " from `a` to `b`", or nothing. The values must be short and identify the object, unless they
/// come from text that is committed anyway.
pub fn from_to(object: &Object<'_>, leaf: &Leaf<'_>, is_committed: bool) -> String {
    let (attribute, Some(after)) = (leaf.path.attribute(), leaf.after) else {
        return String::new();
    };
    if leaf.before.is_empty() && after.is_empty() {
        let [old, new] = [leaf.before, after].map(|value| code(&value.to_string()));
        return if old != new { format!(" from {old} to {new}") } else { String::new() };
    }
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
        Some(text) => {
            (identifies || is_committed) && text.len() <= MAX_SHOWN_VALUE && !has_secret(&text)
        }
        None => !value.is_collection() && value.raw().len() <= 5,
    };
    if [leaf.before, after].iter().all(is_shown) {
        let plain = |value: Json<'_>| match value.is_empty() {
            true => "no value".into(),
            false => quoted(&value.text()),
        };
        let [old, new] = spaced([&leaf.before.text(), &after.text()])
            .unwrap_or_else(|| [leaf.before, after].map(plain));
        format!(" from {old} to {new}")
    } else {
        String::new()
    }
}

/// The part of an object's old identity that tells it from another, if it is short.
pub fn old_name<'p>(object: &Object<'p>, other: &Object<'p>) -> Option<Cow<'p, str>> {
    let [own, others] = [object, other].map(|object| object.change.before());
    let tells = |name: &&String| !name.ends_with("_id") && own.dotted(name) != others.dotted(name);
    let name = own.dotted(object.kind?.identity.iter().find(tells)?).as_str()?;
    (!name.is_empty() && name.len() <= MAX_SHOWN_VALUE && !has_secret(&name)).then_some(name)
}
