//! The identifiers in an object, and which of them are its own.

use std::borrow::Cow;

use super::keys::{is_host, key, key_in, project_of};
use crate::plan::{Change, Json, MIN_IDENTIFIER, has_secret, identifiers_of};
use crate::review::catalogue;
use crate::review::graph::Object;

/// An identifier's key, and the top-level attribute that has it.
#[derive(Clone)]
pub struct Held<'p> {
    pub attribute: Cow<'p, str>,
    pub key: Cow<'p, str>,
}

/// The keys in some attributes of one side of a change, and in those whose values were not sent.
pub fn held<'p>(
    change: &'p Change,
    side: Json<'p>,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<Held<'p>> {
    let mut held = Vec::with_capacity(4);
    for (attribute, value) in side.sent_entries(MIN_IDENTIFIER).filter(|it| is_wanted(&it.0)) {
        // Only at the top is `id` sure to be the provider's.
        let name = if attribute == "id" { "own_id" } else { &attribute };
        let keys = identifiers_of(name, value).into_iter().map(key_in);
        held.extend(keys.map(|key| Held { attribute: attribute.clone(), key }));
    }
    let withheld =
        change.withheld_identifiers().filter(|it| is_wanted(&it.0) && !has_secret(&it.1));
    held.extend(withheld.map(|(attribute, identifier)| match identifier {
        Cow::Borrowed(identifier) => Held { attribute, key: key_in(identifier) },
        Cow::Owned(identifier) => Held { attribute, key: key(&identifier).into() },
    }));
    held
}

pub fn own_keys(object: &Object<'_>) -> Vec<String> {
    let known_by = catalogue::across().known_by(&object.change.resource_type);
    let (change, is_own) = (object.change, |name: &str| known_by.iter().any(|it| it == name));
    let held = held(change, change.before(), |name| is_own(name) || is_argument(object, name));
    own(object, &held).into_iter().map(|it| it.key.into()).collect()
}

/// Many a policy, attachment or association has the id of what it is set on. That one is not its own.
pub fn own<'p>(object: &Object<'_>, held: &[Held<'p>]) -> Vec<Held<'p>> {
    if held.is_empty() || object.kind.is_some_and(|kind| kind.setting || kind.grant.is_some()) {
        return Vec::new();
    }
    let known_by = catalogue::across().known_by(&object.change.resource_type);
    let project = stated_project(object);
    let mut own = Vec::<Held<'p>>::with_capacity(2);
    for it in held.iter().filter(|it| known_by.iter().any(|name| *name == it.attribute)) {
        // A DNS zone or a record may be named after any host.
        let is_foreign = matches!(&*it.attribute, "id" | "name") && is_host(&it.key)
            || project.as_deref() == Some(&*it.key);
        own.extend((!is_foreign).then(|| it.clone()));
    }
    own.sort_by(|a, b| a.key.cmp(&b.key));
    own.dedup_by(|a, b| a.key == b.key);
    own.retain(|it| {
        !held.iter().any(|other| other.key == it.key && is_argument(object, &other.attribute))
    });
    own
}

/// The key of the Google project that the object is in, by its attribute or else by its own keys.
pub fn project(object: &Object<'_>, own: &[Held<'_>]) -> Option<String> {
    let named = || own.iter().find_map(|it| project_of(&it.key));
    stated_project(object).or_else(|| named().map(|name| format!("projects/{name}")))
}

fn stated_project(object: &Object<'_>) -> Option<String> {
    let is_googles = object.change.resource_type.starts_with("google_");
    let name = is_googles.then(|| object.change.before().get("project").as_str())??;
    let name = name.trim_start_matches("projects/");
    (!name.is_empty() && !has_secret(name)).then(|| format!("projects/{name}"))
}

/// Whether the attribute is one by which the object is set on another.
fn is_argument(object: &Object<'_>, attribute: &str) -> bool {
    if attribute == "name" || object.is_data() {
        return false;
    }
    match object.kind.and_then(|kind| Some((kind, kind.forces.as_ref()?))) {
        Some((kind, forces)) => (forces.iter().chain(&kind.identity))
            .chain(kind.parents.iter().map(|parent| &parent.attribute))
            .any(|it| it == attribute),
        None if attribute.starts_with("member") => true,
        // `bar_id` of a `foo_bar` is only another name for its id.
        None => attribute.rsplit_once('_').is_some_and(|(stem, end)| {
            matches!(end, "id" | "arn" | "url") && !object.change.resource_type.ends_with(stem)
        }),
    }
}
