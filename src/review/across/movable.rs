//! The objects that may leave a workspace or arrive in one, with what it takes to compare them.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::keys::{self, Place};
use super::uses::Identifiers;
use crate::plan::{Action, Change, Json, Path, Step, has_secret, is_identifier};
use crate::review::Loss;
use crate::review::catalogue::{self, PLACING};
use crate::review::fingerprint::Fingerprint;
use crate::review::graph::{Graph, Object, Read};
use crate::review::impact::{Name, loss};

/// Of the instances that one reference may mean, so many are kept.
const MAX_SUPPLIERS: usize = 32;

/// The hash of each plain value, by its attribute. A value with a secret in it has none.
pub type Marks = BTreeMap<String, u64>;

/// An object that a plan deletes for good.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Departure {
    pub address: String,
    pub resource_type: String,
    pub marks: Marks,
    pub places: Vec<Place>,
    pub keys: Vec<String>,
}

/// An object that a plan creates or imports.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    pub address: String,
    pub resource_type: String,
    pub marks: Marks,
    /// Where its own attributes say that it is.
    pub places: Vec<Place>,
    /// The arguments that are unknown, each with the new objects and their attributes that supply it.
    pub awaited: BTreeMap<String, Vec<(String, String)>>,
    /// Its name holds an identifier, which no other environment has.
    pub is_anchored: bool,
    /// Only an import has these.
    pub keys: Option<Vec<String>>,
}

pub fn departures(graph: &Graph<'_>, identifiers: &[Identifiers<'_>]) -> Vec<Departure> {
    let departure = |(object, identifiers): (&Object<'_>, &Identifiers<'_>)| {
        let keys = Vec::from_iter(identifiers.own_keys());
        let mut places =
            Vec::from_iter(keys.iter().flat_map(|key| keys::places(key)).map(keys::place));
        places.extend(stated_places(object.change.before()));
        places.sort();
        places.dedup();
        let (address, resource_type) = names(object.change);
        Departure {
            address,
            resource_type,
            marks: marks(object, object.change.before()),
            places,
            keys,
        }
    };
    graph
        .objects
        .iter()
        .zip(identifiers)
        .filter(|(it, _)| is_departing(it))
        .map(departure)
        .collect()
}

fn is_departing(object: &Object<'_>) -> bool {
    object.action() == Action::Delete && object.change.deposed.is_none() && is_real(object)
}

pub fn arrivals<'p>(graph: &Graph<'p>, identifiers: &[Identifiers<'_>]) -> Vec<Arrival> {
    let new = graph
        .objects
        .iter()
        .zip(identifiers)
        .filter(|(it, _)| it.action() == Action::Create || it.change.importing);
    let mut known = HashMap::default();
    let arrival = |(object, identifiers): (&Object<'p>, &Identifiers<'_>)| {
        let (change, after) = (object.change, object.change.after());
        let mut identity = object.kind.into_iter().flat_map(|kind| &kind.identity);
        let (address, resource_type) = names(change);
        Arrival {
            address,
            resource_type,
            marks: marks(object, after),
            places: stated_places(after).collect(),
            awaited: awaited(graph, object, &mut known),
            is_anchored: identity.any(|it| is_identifier(&after.dotted(it).text())),
            keys: change.importing.then(|| identifiers.own_keys().collect()),
        }
    };
    new.filter(|(it, _)| is_real(it) && !it.action().destroys()).map(arrival).collect()
}

/// A local file or a pause is made anew wherever it is needed.
fn is_real(object: &Object<'_>) -> bool {
    let is_missed = object.kind.is_some_and(|it| it.when_gone.is_some() || !it.parents.is_empty());
    let is_importable = catalogue::across().is_importable(&object.change.resource_type);
    !object.is_data() && (loss(object) != Loss::Nothing || is_missed || is_importable)
}

fn names(change: &Change) -> (String, String) {
    (change.address.to_string(), change.resource_type.to_string())
}

fn stated_places(value: Json<'_>) -> impl Iterator<Item = Place> {
    ["region", "project"].into_iter().filter_map(move |kind| {
        let name = value.get(kind).as_str().filter(|it| !it.is_empty() && !has_secret(it))?;
        Some((kind.into(), name.rsplit('/').next()?.to_lowercase()))
    })
}

fn marks(object: &Object<'_>, value: Json<'_>) -> Marks {
    let identity = object.kind.into_iter().flat_map(|kind| &kind.identity);
    let nested = identity.filter(|it| it.contains('.')).map(|it| (it.into(), value.dotted(it)));
    let mark = |(attribute, value): (std::borrow::Cow<'_, str>, Json<'_>)| {
        // A provider fills in nested blocks and rewrites documents, so their two sides differ.
        let is_plain = value.children().all(|(_, it)| !it.is_collection())
            && !value.raw().starts_with("\"{")
            && !(value.is_collection() && object.change.is_unknown(&Path::dotted(&attribute)));
        if !value.is_set() || value.is_withheld() || has_secret(value.raw()) || !is_plain {
            return None;
        }
        let leaf = |it: Json<'_>| Name::read(&object.change.resource_type, &it.text()).leaf;
        let mut parts = match value.is_collection() {
            true => value
                .children()
                .map(|(step, it)| step.as_key().unwrap_or_default().to_owned() + &leaf(it))
                .collect(),
            false => vec![leaf(value)],
        };
        parts.sort();
        // Providers respell a location, and Azure every id.
        let ignores_case =
            PLACING.contains(&&*attribute) || value.raw().starts_with("\"/subscriptions/");
        let text = parts.join("\n");
        let text = if ignores_case { text.to_lowercase().replace(' ', "") } else { text };
        Some((attribute.into_owned(), Fingerprint::of(&text).number()))
    };
    value.entries().chain(nested).filter_map(mark).collect()
}

/// `known` remembers the suppliers of the reads that may mean many objects.
fn awaited<'p>(
    graph: &Graph<'p>,
    object: &Object<'p>,
    known: &mut HashMap<Read<'p>, Vec<(String, String)>>,
) -> BTreeMap<String, Vec<(String, String)>> {
    let (Some(block), mut awaited) = (object.block, BTreeMap::new()) else {
        return BTreeMap::new();
    };
    let own_key = object.change.address.key();
    for (name, _) in &block.arguments.parts {
        let path = [Step::Key(name.clone())];
        if !object.change.unknown().mask_at(&path).is_true() {
            continue;
        }
        let mut suppliers = Vec::new();
        for read in graph.sources_of(object.scope, block, &path).reads {
            let find = |read: &Read<'p>| {
                let (ids, path) = graph.objects_read_by(read, own_key.as_ref());
                let attribute = path.first().and_then(Step::as_key).unwrap_or_default();
                let objects = ids.into_iter().map(|id| &graph.objects[id]);
                let new = objects.filter(|it| it.action() == Action::Create).take(MAX_SUPPLIERS);
                Vec::from_iter(new.map(|it| (it.address().into(), attribute.into())))
            };
            if read.is_by_key() || graph.max_objects_read(&read) <= MAX_SUPPLIERS {
                suppliers.extend(find(&read));
            } else {
                suppliers.extend_from_slice(known.entry(read).or_insert_with_key(find));
            }
        }
        awaited.insert(name.to_string(), suppliers);
    }
    awaited
}
