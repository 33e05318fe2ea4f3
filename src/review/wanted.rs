//! The values that a review needs of a plan, besides those that Terraform prints.

use foldhash::HashMap;

use super::catalogue::{self, ResourceType, Test, Update};
use super::rules::{Need, RULES};
use crate::plan::{self, Plan, ReadError, Source, Wanted};

/// Reads a plan for a review. See [`plan::read`].
pub fn read(bytes: &[u8], source: Option<&Source>) -> Result<Vec<Plan>, ReadError> {
    read_with_log(bytes, None, source)
}

pub fn read_with_log(
    bytes: impl AsRef<[u8]>,
    log: Option<&[u8]>,
    source: Option<&Source>,
) -> Result<Vec<Plan>, ReadError> {
    plan::read(bytes, log, source, &wanted)
}

/// What the catalogue and the rules read of each of a plan's resource types.
pub fn wanted(types: &[&str]) -> Vec<Wanted> {
    let kinds: Vec<_> = types.iter().map(|name| catalogue::lookup(name)).collect();
    // What objects of other types read of each type, such as the name by which a child knows its parent.
    let mut by_others: HashMap<&str, Vec<&'static str>> = HashMap::default();
    for link in kinds.iter().flatten().flat_map(|kind| &kind.parents) {
        by_others
            .entry(&link.resource_type)
            .or_default()
            .extend(link.matches.iter().map(String::as_str));
    }
    for kind in kinds.iter().flatten() {
        for owned in &kind.owns {
            by_others.entry(&owned.holder).or_default().extend(owned.holder_attributes());
        }
        // New expiry rules are compared with those that their bucket has.
        for link in kind.parents.iter().filter(|_| kind.expiry.is_some()) {
            let paths = catalogue::lookup(&link.resource_type).map(ResourceType::expiry_paths);
            by_others.entry(&link.resource_type).or_default().extend(paths.into_iter().flatten());
        }
    }
    let of_type = |(name, kind): (&&str, Option<&'static ResourceType>)| {
        let mut wanted = kind.map(of_catalogue).unwrap_or_default();
        wanted.names.extend(by_others.get(name).into_iter().flatten());
        // A child is compared with its parent on the parent's identity, such as its project.
        let parents =
            kind.into_iter().flat_map(|kind| &kind.parents).map(|link| &*link.resource_type);
        let parents = parents.filter(|parent| types.contains(parent)).filter_map(catalogue::lookup);
        wanted.names.extend(parents.flat_map(|parent| &parent.identity).map(String::as_str));
        for reads in
            RULES.iter().flat_map(|rule| rule.reads).filter(|reads| name.starts_with(reads.types))
        {
            let list = match reads.need {
                Need::Names => &mut wanted.names,
                Need::Texts => &mut wanted.texts,
                Need::Arguments => &mut wanted.arguments,
            };
            list.extend(reads.attributes);
        }
        wanted
    };
    types.iter().zip(kinds).map(of_type).collect()
}

fn of_catalogue(kind: &'static ResourceType) -> Wanted {
    let identity: Vec<&str> = kind.identity.iter().map(String::as_str).chain(["region"]).collect();
    let mut names: Vec<&str> = kind.attributes().chain(["region"]).collect();
    // The id of an object with a name is made from that. Without one, it may be a secret.
    names.extend((!kind.identity.is_empty()).then_some("id"));
    names.extend(kind.owns.iter().map(|owned| owned.link.1.as_str()));

    // What changes is sent anyway. What decides whether a change does harm may not change.
    let tests = kind.updates.iter().flat_map(|update| &update.only_if);
    let switches = kind.expiry.iter().flat_map(|expiry| &expiry.only_if);
    let mut texts: Vec<&str> = tests.chain(switches.clone()).flat_map(Test::paths).collect();
    texts.extend(switches.take(1).flat_map(|_| kind.expiry_paths()));
    let values = kind.updates.iter().flat_map(Update::values_read).map(String::as_str);
    let settings = values.chain(kind.expiry_paths()).chain(texts.iter().copied()).collect();
    let forcing = || kind.identity.iter().chain(kind.forces.iter().flatten());
    let outermost = forcing().chain(&kind.may_force).filter_map(|path| path.split('.').next());
    Wanted {
        names,
        texts,
        settings,
        arguments: identity,
        forcing: forcing().map(String::as_str).collect(),
        may_force: kind.forces.is_some().then(|| outermost.collect()),
        holds_data: kind.may_hold_data(),
    }
}
