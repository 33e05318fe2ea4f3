//! What must be equal for a deleted and a created object to be one.

use crate::plan::facts::{Carries, Reason};
use crate::plan::{Json, Path, Step, bucket};
use crate::review::catalogue::PLACING;
use crate::review::causes::group::sparing::{Sparing, sparing};
use crate::review::causes::trace::Reasons;
use crate::review::graph::ObjectId;

/// How to compare other objects with a created one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MatchKey<'p> {
    /// The identifying attributes that are known. None means all known values.
    pub identity: Option<Vec<&'static str>>,
    /// Where the created object's values are unknown.
    unknown: Unknown<'p>,
}

#[derive(Clone, Copy)]
struct Unknown<'p>(Json<'p>);

impl PartialEq for Unknown<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.raw() == other.0.raw()
    }
}

impl Eq for Unknown<'_> {}

impl std::hash::Hash for Unknown<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.raw().hash(state);
    }
}

/// A created object, as far as the plan knows it.
pub struct Created<'p> {
    pub id: ObjectId,
    pub key: MatchKey<'p>,
    pub settings: String,
    /// Compared attributes that are unknown, each with the objects that supply it.
    pub awaited: Vec<(Path, Vec<ObjectId>)>,
}

impl<'p> Created<'p> {
    pub fn new(reasons: &Reasons<'_, 'p>, id: ObjectId) -> Self {
        let object = &reasons.graph.objects[id];
        let change = object.change;
        let names = object.kind.map_or(&[][..], |kind| &kind.identity).iter().map(String::as_str);
        let (unknown, known): (Vec<&'static str>, Vec<_>) =
            names.partition(|name| change.is_unknown(&Path::dotted(name)));
        let supplied = supplied_arguments(reasons, id);
        let with_suppliers = |path: Path| {
            let found = supplied.iter().find(|(name, _)| name.attribute() == path.attribute());
            (path, found.map(|(_, ids)| ids.clone()).unwrap_or_default())
        };
        let mut awaited: Vec<_> = unknown
            .iter()
            .filter(|name| !PLACING.contains(name))
            .map(|name| with_suppliers(Path::dotted(name)))
            .collect();
        let has_name = known
            .iter()
            .any(|name| !PLACING.contains(name) && change.after().dotted(name).is_set());
        let is_identified = awaited.iter().all(|(_, suppliers)| !suppliers.is_empty())
            && (has_name || !awaited.is_empty());
        if !is_identified {
            awaited = supplied;
        }
        let key = match is_identified {
            true => MatchKey { identity: Some(known), unknown: Unknown(Json::NULL) },
            false => MatchKey { identity: None, unknown: Unknown(change.unknown()) },
        };
        Self { id, settings: key.settings_of(change.after()), key, awaited }
    }

    pub fn suppliers(&self) -> impl Iterator<Item = ObjectId> {
        self.awaited.iter().flat_map(|(_, suppliers)| suppliers).copied()
    }

    /// Whether a deleted object has the same known values, and is in the same place.
    pub fn is_like(&self, new: Json<'_>, old: Json<'_>) -> bool {
        self.key.settings_of(old) == self.settings && is_same_place(old, new)
    }
}

/// Whether an object's old values are another's new ones, and a move would spare it.
pub fn is_one_object(reasons: &Reasons<'_, '_>, old: ObjectId, new: ObjectId) -> bool {
    let [was, is] = [old, new].map(|id| reasons.graph.objects[id].change);
    let created = Created::new(reasons, new);
    !created.settings.is_empty()
        && created.is_like(is.after(), was.before())
        && matches!(sparing(reasons, old, new, &[]), Sparing::Spared(_))
}

/// A created object's unknown arguments, each with the objects that supply it.
pub fn supplied_arguments(reasons: &Reasons<'_, '_>, id: ObjectId) -> Vec<(Path, Vec<ObjectId>)> {
    let is_unknown =
        |reason: &&Reason| reason.edge().is_some_and(|edge| edge.carries == Carries::UnknownValue);
    let edges = reasons
        .of_arguments(id)
        .filter(is_unknown)
        .filter_map(|reason| Some((&*reason.attribute, reasons.supplier(id, reason)?)));
    bucket(edges).into_iter().map(|(name, suppliers)| (Path::dotted(name), suppliers)).collect()
}

/// Whether the regions are the same, where both are known. An AWS identity leaves the region out.
pub fn is_same_place(old: Json<'_>, new: Json<'_>) -> bool {
    let [old, new] = [old, new].map(|object| object.get("region"));
    old.is_empty() || new.is_empty() || old == new
}

impl MatchKey<'_> {
    /// The compared values as one text, which is equal for objects that are alike. Empty when there is nothing to go by.
    pub fn settings_of(&self, object: Json<'_>) -> String {
        match &self.identity {
            Some(names) => labelled(
                names.iter().map(|name| (*name, canonical(object.dotted(name), Json::NULL))),
            ),
            None => canonical(object, self.unknown.0),
        }
    }
}

/// A value without its unknown parts, and without the empty ones that a state has and a plan lacks.
fn canonical(value: Json<'_>, unknown: Json<'_>) -> String {
    if unknown.is_true() || !value.is_set() {
        return String::new();
    }
    if !value.is_collection() {
        return value.to_string();
    }
    let masks: foldhash::HashMap<_, _> = unknown.children().collect();
    let child = |(step, child): (Step, Json<'_>)| {
        let inner = canonical(child, masks.get(&step).copied().unwrap_or(Json::NULL));
        // The items of a set are in no order.
        (step.as_key().unwrap_or_default().to_owned(), inner)
    };
    let mut children: Vec<_> = value.children().map(child).collect();
    children.sort_unstable();
    labelled(children.iter().map(|(name, inner)| (name.as_str(), inner.clone())))
}

fn labelled<'a>(parts: impl Iterator<Item = (&'a str, String)>) -> String {
    parts
        .filter(|(_, inner)| !inner.is_empty())
        .flat_map(|(name, inner)| [name.to_owned(), "(".into(), inner, ")".into()])
        .collect()
}
