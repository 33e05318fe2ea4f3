//! What must be equal for a deleted and a created object to be one.

use crate::plan::{Json, Leaf, Path, Step, differing_leaves};
use crate::review::causes::trace::Suppliers;
use crate::review::graph::{Graph, ObjectId};

/// Parts of an identity that a provider fills in from its own settings when they are left out.
const DEFAULTED: [&str; 8] = [
    "project",
    "region",
    "zone",
    "location",
    "account_id",
    "catalog_id",
    "namespace",
    "metadata.0.namespace",
];

/// How sure a pair is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Identity,
    Settings,
    /// Some settings differ, and the plan cannot tell whether they can change in place.
    Edited,
}

/// How to compare other objects with a created one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Yardstick<'p> {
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
pub struct Newcomer<'p> {
    pub id: ObjectId,
    pub yardstick: Yardstick<'p>,
    pub essence: String,
    /// Compared attributes that are unknown, each with the objects that supply it.
    pub awaited: Vec<(Path, Vec<ObjectId>)>,
}

impl<'p> Newcomer<'p> {
    pub fn new(suppliers: &Suppliers<'_, 'p>, id: ObjectId) -> Self {
        let object = &suppliers.graph.objects[id];
        let change = object.change;
        let names = object.kind.map_or(&[][..], |kind| &kind.identity).iter().map(String::as_str);
        let (unknown, known): (Vec<&'static str>, Vec<_>) =
            names.partition(|name| change.is_unknown(&Path::dotted(name)));
        let mut awaited: Vec<_> = unknown
            .iter()
            .filter(|name| !DEFAULTED.contains(name))
            .map(|name| with_suppliers(suppliers, id, Path::dotted(name)))
            .collect();
        let has_name = known
            .iter()
            .any(|name| !DEFAULTED.contains(name) && change.after().dotted(name).is_set());
        let is_identified = awaited.iter().all(|(_, suppliers)| !suppliers.is_empty())
            && (has_name || !awaited.is_empty());
        if !is_identified {
            awaited = supplied_arguments(suppliers, id);
        }
        let yardstick = match is_identified {
            true => Yardstick { identity: Some(known), unknown: Unknown(Json::NULL) },
            false => Yardstick { identity: None, unknown: Unknown(change.unknown()) },
        };
        Self { id, essence: yardstick.measure(change.after()), yardstick, awaited }
    }

    pub fn suppliers(&self) -> impl Iterator<Item = ObjectId> {
        self.awaited.iter().flat_map(|(_, suppliers)| suppliers).copied()
    }

    /// Whether a deleted object has the same known values, and is in the same place.
    pub fn is_like(&self, new: Json<'_>, old: Json<'_>) -> bool {
        self.yardstick.measure(old) == self.essence && is_same_place(old, new)
    }
}

/// A created object's unknown arguments, each with the objects that supply it.
pub fn supplied_arguments(
    suppliers: &Suppliers<'_, '_>,
    id: ObjectId,
) -> Vec<(Path, Vec<ObjectId>)> {
    let object = &suppliers.graph.objects[id];
    let is_argument =
        |name: &str| object.block.is_some_and(|block| block.arguments.part(name).is_some());
    let unknown = object
        .change
        .unknown()
        .entries()
        .filter(|(name, mask)| is_argument(name) && mask.marks_anything());
    let leaves = unknown.flat_map(|(name, _)| object.change.leaves_at(&[Step::Key(name.into())]));
    let found = leaves
        .filter(|leaf| leaf.after.is_none())
        .map(|leaf| with_suppliers(suppliers, id, leaf.path));
    found.filter(|(_, suppliers)| !suppliers.is_empty()).collect()
}

fn with_suppliers(
    suppliers: &Suppliers<'_, '_>,
    id: ObjectId,
    path: Path,
) -> (Path, Vec<ObjectId>) {
    let leaf = Leaf { path, before: Json::NULL, after: None };
    let found = suppliers.visible_suppliers(id, &leaf);
    (leaf.path, found)
}

/// An AWS identity leaves the region out.
pub fn is_same_place(old: Json<'_>, new: Json<'_>) -> bool {
    let [old, new] = [old, new].map(|object| object.get("region"));
    old.is_empty() || new.is_empty() || old == new
}

impl Yardstick<'_> {
    /// For two objects that measure the same.
    pub fn basis(&self, graph: &Graph<'_>, old: ObjectId, new: ObjectId) -> Basis {
        if self.identity.is_none() {
            return Basis::Settings;
        }
        let (before, new) = (graph.objects[old].change.before(), graph.objects[new].change);
        let is_edit = |leaf: &Leaf<'_>| {
            let is_label =
                ["tags", "labels"].iter().any(|name| leaf.path.attribute().contains(name));
            leaf.path.len() == 1
                && !is_label
                && !leaf.before.is_empty()
                && leaf.after.is_some_and(|after| !after.is_empty())
        };
        if differing_leaves(&[], before, new.after(), new.unknown()).iter().any(is_edit) {
            Basis::Edited
        } else {
            Basis::Identity
        }
    }

    /// Equal for objects that are alike. Empty when there is nothing to go by.
    pub fn measure(&self, object: Json<'_>) -> String {
        match &self.identity {
            Some(names) => {
                labelled(names.iter().map(|name| (*name, essence(object.dotted(name), Json::NULL))))
            }
            None => essence(object, self.unknown.0),
        }
    }
}

/// A value without its unknown parts, and without the empty ones that a state has and a plan lacks.
fn essence(value: Json<'_>, unknown: Json<'_>) -> String {
    if unknown.is_true() || !value.is_set() {
        return String::new();
    }
    if !value.is_collection() {
        return value.to_string();
    }
    let masks: foldhash::HashMap<_, _> = unknown.children().collect();
    let child = |(step, child): (Step, Json<'_>)| {
        let inner = essence(child, masks.get(&step).copied().unwrap_or(Json::NULL));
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
