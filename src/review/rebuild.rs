//! Whether a plan builds the whole state again under other names, as the wrong variables,
//! workspace or account make it do.

use foldhash::{HashMap, HashSet};

use super::Loss;
use super::graph::{Graph, Object};
use super::impact::loss;
use crate::plan::facts::is_equivalent;
use crate::plan::{Action, Json, SourceFile, is_identifier};

/// Fewer objects than this are easily all replaced by one ordinary edit.
const MIN_OBJECTS: usize = 3;
const MIN_RENAMED: usize = 2;
const LOCATING: [&str; 3] = ["project", "region", "location"];

/// The destroyed objects that come back under another name or in another place, if the plan is one.
/// At least three in four objects must go, since shared ones stay the same in every environment.
pub fn rebuild<'g, 'p>(graph: &'g Graph<'p>) -> Option<Vec<&'g Object<'p>>> {
    // Where an edit of the code is known to be guilty, the inputs are not.
    let is_code = |path: &str| path.rsplit('/').next().is_some_and(SourceFile::is_configuration);
    let mut edited = graph.plan.facts.edits.iter().filter_map(|edit| edit.place());
    if edited.any(|(location, _)| is_code(&location.file)) {
        return None;
    }
    let existing = graph.objects.iter().filter(|object| {
        let is_current = object.action() != Action::Create && object.change.deposed.is_none();
        is_current && !object.is_data() && loss(object) != Loss::Nothing
    });
    let (destroyed, kept): (Vec<_>, Vec<_>) = existing.partition(|it| it.action().destroys());
    if destroyed.len() < MIN_OBJECTS || destroyed.len() < 3 * kept.len() {
        return None;
    }
    let created = graph.objects.iter().filter(|object| object.action() == Action::Create);
    let mut new_names = HashMap::<_, HashSet<_>>::default();
    for object in created {
        let names = new_names.entry(object.change.address.config_address()).or_default();
        names.insert(name_of(object, object.change.after()));
    }
    // Where the environment is a key of `for_each`, the objects are deleted and others created.
    let has_other_key = |object: &Object<'_>| {
        let own = name_of(object, object.change.before());
        let others = new_names.get(&object.change.address.config_address());
        !own.is_empty() && others.is_some_and(|it| !it.contains(&own) && !it.contains(""))
    };
    let comes_back = |object: &&&Object<'_>| {
        object.action().replaces()
            || new_names.contains_key(&object.change.address.config_address())
    };
    let taken =
        destroyed.iter().map(|it| (&*it.change.resource_type, name_of(it, it.change.before())));
    let taken: HashSet<_> = taken.collect();
    let is_renamed = |object: &&Object<'_>| match object.action() {
        Action::Delete => has_other_key(object),
        _ => takes_another_name(object, &taken),
    };
    let renamed: Vec<_> = destroyed.iter().copied().filter(is_renamed).collect();
    let returning = destroyed.iter().filter(comes_back).count();
    (renamed.len() >= MIN_RENAMED && 2 * returning > destroyed.len()).then_some(renamed)
}

/// `taken` are the names that each type has now. An object that gets one of those has only shifted.
fn takes_another_name(object: &Object<'_>, taken: &HashSet<(&str, String)>) -> bool {
    let (before, after) = (object.change.before(), object.change.after());
    let moves = |attribute: &&str| {
        let (was, is) = (before.get(attribute), after.get(attribute));
        was.is_set() && is.is_set() && !is_equivalent(is, was)
    };
    let (old, new) = (name_of(object, before), name_of(object, after));
    LOCATING.iter().any(moves)
        || !old.is_empty()
            && !new.is_empty()
            && !taken.contains(&(&*object.change.resource_type, new))
}

/// The first part of its identity, unless that is an address range or only points at another object.
fn name_of(object: &Object<'_>, value: Json<'_>) -> String {
    let attribute = object.kind.and_then(|kind| kind.identity.first()).map_or("name", |it| it);
    let name = value.dotted(attribute).as_str().unwrap_or_default();
    let is_name = name.starts_with(char::is_alphabetic) && !is_identifier(&name);
    if is_name { name.to_lowercase() } else { String::new() }
}
