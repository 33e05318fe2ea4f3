//! The targets on which a plan changes access, each with all of its grants.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::context::{Producer, RuleContext};
use super::grant_set::{GrantSet, GrantTarget, texts};
use crate::plan::{Json, Path};
use crate::review::catalogue::Grant;
use crate::review::graph::Object;
use crate::review::impact::{Name, is_deleted};

/// Google's types for the policies that everything below them inherits.
pub const INHERITED: [&str; 3] = ["google_project", "google_folder", "google_organization"];

/// The type whose IAM policy a Google grant edits.
pub fn iam_owner(resource_type: &str) -> Option<&str> {
    let mut suffixes = ["_iam_member", "_iam_binding", "_iam_policy"].into_iter();
    let owner = suffixes.find_map(|suffix| resource_type.strip_suffix(suffix))?;
    owner.starts_with("google_").then_some(owner)
}

fn grant(object: &Object<'_>) -> Option<&'static Grant> {
    object.kind?.grant.as_ref()
}

fn members(object: &Object<'_>, value: Json<'_>) -> impl Iterator<Item = String> {
    let attributes = grant(object).into_iter().flat_map(|grant| &grant.member);
    attributes.flat_map(move |attribute| texts(value.dotted(attribute)))
}

/// Types of one family can hold the same grant, as a member and a binding of one bucket can.
fn family<'p>(object: &Object<'p>) -> Option<&'p str> {
    let (grant, resource_type) = (grant(object)?, &object.change.resource_type);
    Some(grant.family.as_deref().or_else(|| iam_owner(resource_type)).unwrap_or(resource_type))
}

pub fn grant_targets<'c, 'g, 'p>(context: &'c RuleContext<'g, 'p>) -> &'c [GrantTarget<'g, 'p>] {
    context.grant_targets.get_or_init(|| find(context))
}

fn find<'g, 'p>(context: &RuleContext<'g, 'p>) -> Vec<GrantTarget<'g, 'p>> {
    // By family, and then by the last part of the target's name.
    let mut touched: BTreeMap<&str, BTreeMap<String, Vec<_>>> = BTreeMap::new();
    let mut revoked_from = HashSet::default();
    for &object in &context.changing {
        let Some(family) = family(object) else { continue };
        // Outside Google, grants only interfere when one is deleted.
        if iam_owner(&object.change.resource_type).is_some() || is_deleted(object) {
            revoked_from.extend(members(object, object.change.before()));
            let leaves = touched.entry(family).or_default();
            names(context, object)
                .into_iter()
                .flatten()
                .for_each(|name| _ = leaves.entry(name.leaf).or_default());
        }
    }
    if touched.is_empty() {
        return Vec::new();
    }
    for objects in context.by_type().values() {
        let family =
            objects.iter().find(|object| !object.is_data()).and_then(|first| family(first));
        let Some(leaves) = family.and_then(|family| touched.get_mut(family)) else { continue };
        let is_google = iam_owner(&objects[0].change.resource_type).is_some();
        for &object in objects {
            // Most grants are unchanged, and one attribute shows that they play no part.
            let value = object.change.after();
            let may_matter = || match grant(object).and_then(|grant| grant.target.first()) {
                Some(target) if is_google => {
                    let name = value.dotted(target).text();
                    name.rsplit('/')
                        .find(|leaf| !leaf.is_empty())
                        .is_some_and(|leaf| leaves.contains_key(leaf))
                }
                _ => members(object, value).any(|member| revoked_from.contains(&member)),
            };
            if !object.is_pending() && !may_matter() {
                continue;
            }
            for (name, is_after) in names(context, object).into_iter().zip([false, true]) {
                if let Some(name) = name
                    && let Some(found) = leaves.get_mut(&name.leaf)
                {
                    found.extend(GrantSet::of(object, is_after).map(|held| (name, is_after, held)));
                }
            }
        }
    }
    let namesakes = touched
        .into_iter()
        .flat_map(|(family, leaves)| leaves.into_values().map(move |found| (family, found)));
    namesakes.flat_map(|(family, found)| tell_apart(family, found)).collect()
}

/// Groups grants whose targets have the same last part, such as topics of one name in two projects.
/// A name without its project joins a full one if only one fits.
fn tell_apart<'g, 'p>(
    family: &'p str,
    mut found: Vec<(Name, bool, GrantSet<'g, 'p>)>,
) -> Vec<GrantTarget<'g, 'p>> {
    found.sort_by_key(|(name, ..)| std::cmp::Reverse(name.within.len()));
    let mut targets: Vec<GrantTarget<'_, '_>> = Vec::new();
    let mut positions = HashMap::default();
    for (name, is_after, set) in found {
        let position = *positions.entry(name).or_insert_with_key(|name| {
            let longer =
                targets.iter().take_while(|long| long.name.within.len() > name.within.len());
            let mut fitting = longer.enumerate().filter(|(_, long)| long.name.fits(name));
            if let (Some((only, _)), None) = (fitting.next(), fitting.next()) {
                return only;
            }
            let has_iam_policy = iam_owner(&set.object.change.resource_type).is_some();
            targets.push(GrantTarget {
                family,
                name: name.clone(),
                has_iam_policy,
                before: vec![],
                after: vec![],
            });
            targets.len() - 1
        });
        let target = &mut targets[position];
        if is_after { &mut target.after } else { &mut target.before }.push(set);
    }
    targets
}

/// The target that a changing grant leaves, and the one that a grant will be on.
fn names<'p>(context: &RuleContext<'_, 'p>, object: &Object<'p>) -> [Option<Name>; 2] {
    let Some(grant) = grant(object) else { return [None, None] };
    let change = object.change;
    let is_left = object.is_pending() && !change.before().is_null() && !change.action.forgets();
    let old = is_left.then(|| name_in(&change.resource_type, grant, change.before()));
    let unknown = grant.target.first().filter(|first| change.is_unknown(&Path::dotted(first)));
    let new = match unknown.map(|attribute| context.producer(object, attribute)) {
        _ if !object.remains() => None,
        None => Some(name_in(&change.resource_type, grant, change.after())),
        Some(Producer::None) => old.clone(),
        Some(Producer::One(id)) => Some(name_of_new(&context.graph.objects[id])),
        Some(Producer::Several) => None,
    };
    let is_same = old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| old.fits(new));
    [old.clone(), if is_same { old } else { new }]
}

fn name_in(resource_type: &str, grant: &Grant, value: Json<'_>) -> Name {
    let parts = grant.target.iter().map(|attribute| value.dotted(attribute));
    let mut parts = parts.filter(|part| !part.is_empty()).map(Json::text);
    let mut name = Name::read(resource_type, &parts.next().unwrap_or_default());
    parts.for_each(|outer| name.place_within(&Name::read(resource_type, &outer).leaf));
    name
}

/// An id that is not known yet still means the object that will have it.
fn name_of_new(target: &Object<'_>) -> Name {
    let attribute = target.kind.and_then(|kind| kind.identity.first());
    let name = attribute.and_then(|attribute| target.change.after().dotted(attribute).as_str());
    Name::read(&target.change.resource_type, name.as_deref().unwrap_or(target.address()))
}
