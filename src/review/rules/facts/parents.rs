//! Which object another one lives inside.

use foldhash::HashMap;

use super::blocks::same_provider;
use crate::plan::Json;
use crate::review::catalogue::ResourceType;
use crate::review::graph::Object;
use crate::review::impact::{Name, is_deleted};

type ByLeaf<'g, 'p> = HashMap<String, Namesakes<'g, 'p>>;

/// Some objects, to be found by what their children call them.
pub struct Parents<'g, 'p> {
    by_type: HashMap<&'p str, Vec<&'g Object<'p>>>,
    by_attribute: HashMap<(&'static str, &'static str), ByLeaf<'g, 'p>>,
}

impl<'g, 'p> Parents<'g, 'p> {
    pub fn new(objects: impl IntoIterator<Item = &'g Object<'p>>) -> Self {
        let mut by_type: HashMap<_, Vec<_>> = HashMap::default();
        for object in objects {
            by_type.entry(object.change.resource_type.as_str()).or_default().push(object);
        }
        Self { by_type, by_attribute: HashMap::default() }
    }

    /// Those of `objects` whose delete really takes them away.
    pub fn destroyed(objects: &[&'g Object<'p>]) -> Self {
        let is_current = |object: &&Object<'_>| object.change.deposed.is_none();
        Self::new(objects.iter().copied().filter(|object| is_deleted(object)).filter(is_current))
    }

    /// Whether any of them has a type that objects of the type `child` live in.
    pub fn may_hold(&self, child: &ResourceType) -> bool {
        child.parents.iter().any(|parent| self.by_type.contains_key(parent.resource_type.as_str()))
    }

    /// The object that holds `child` as it is now, and the child's attribute that says so.
    pub fn around(&mut self, child: &Object<'p>) -> Option<(&'g Object<'p>, &'static str)> {
        self.around_value(child, present_value(child))
    }

    /// The same for one side of the child's change.
    pub fn around_value(
        &mut self,
        child: &Object<'p>,
        value: Json<'_>,
    ) -> Option<(&'g Object<'p>, &'static str)> {
        for link in &child.kind?.parents {
            let Some(candidates) = self.by_type.get(link.resource_type.as_str()) else { continue };
            let Some(name) = name_at(child, value, &link.attribute) else { continue };
            for attribute in &link.matches {
                let index = self.by_attribute.entry((&link.resource_type, attribute));
                let named = index.or_insert_with(|| by_leaf(candidates, attribute)).get(&name.leaf);
                if let Some(parent) = named.and_then(|named| named.around(child, &name)) {
                    return Some((parent, &link.attribute));
                }
            }
        }
        None
    }
}

/// Objects of one type and one name, such as a network `main` in each resource group.
#[derive(Default)]
struct Namesakes<'g, 'p> {
    all: Vec<(Name, &'g Object<'p>)>,
    /// Their positions, by the value of each attribute that tells them apart. Empty for one alone.
    by_place: HashMap<&'static str, HashMap<Option<String>, Vec<usize>>>,
}

impl<'g, 'p> Namesakes<'g, 'p> {
    fn index(&mut self) {
        for (position, (_, object)) in self.all.iter().enumerate() {
            for attribute in locating(object) {
                let by_value = self.by_place.entry(attribute).or_default();
                by_value.entry(place(object, attribute)).or_default().push(position);
            }
        }
    }

    /// The first that `child`, which calls its parent `name`, may be in.
    fn around(&self, child: &Object<'_>, name: &Name) -> Option<&'g Object<'p>> {
        let holds = |position: &usize| {
            let (own, parent) = &self.all[*position];
            own.fits(name) && shares_place(parent, child)
        };
        // For each attribute, those that agree with the child and those that have no value.
        let candidates = self.by_place.iter().filter_map(|(attribute, by_value)| {
            let values = [Some(place(child, attribute)?), None];
            Some(values.map(|value| by_value.get(&value).map_or(&[][..], Vec::as_slice)))
        });
        let position = match candidates.min_by_key(|[same, open]| same.len() + open.len()) {
            Some(lists) => lists.iter().filter_map(|it| it.iter().copied().find(holds)).min(),
            None => (0..self.all.len()).find(holds),
        };
        Some(self.all[position?].1)
    }
}

fn present_value<'p>(object: &Object<'p>) -> Json<'p> {
    Some(object.change.before()).filter(|before| !before.is_null()).unwrap_or(object.change.after())
}

fn name_at(object: &Object<'_>, value: Json<'_>, attribute: &str) -> Option<Name> {
    let value = Some(value.dotted(attribute)).filter(|value| !value.is_empty())?;
    Some(Name::read(&object.change.resource_type, &value.text()))
}

fn by_leaf<'g, 'p>(objects: &[&'g Object<'p>], attribute: &str) -> ByLeaf<'g, 'p> {
    let mut index = ByLeaf::default();
    for &object in objects {
        if let Some(name) = name_at(object, present_value(object), attribute) {
            index.entry(name.leaf.clone()).or_default().all.push((name, object));
        }
    }
    index.values_mut().filter(|named| named.all.len() > 1).for_each(Namesakes::index);
    index
}

/// The attributes that say where a parent is, such as its project.
fn locating(parent: &Object<'_>) -> impl Iterator<Item = &'static str> + use<> {
    let identity = parent.kind.into_iter().flat_map(|kind| &kind.identity).map(String::as_str);
    identity.skip(1).filter(|name| *name != "name").chain(["region"])
}

fn place(object: &Object<'_>, attribute: &str) -> Option<String> {
    Some(name_at(object, present_value(object), attribute)?.leaf.to_ascii_lowercase())
}

/// A name can repeat in another project, resource group, region or account.
fn shares_place(parent: &Object<'_>, child: &Object<'_>) -> bool {
    let agrees = |attribute| {
        let [outer, inner] = [parent, child].map(|side| place(side, attribute));
        outer.zip(inner).is_none_or(|(outer, inner)| outer == inner)
    };
    let depends = || {
        let parent = parent.change.address.config_address();
        child.change.depends_on().any(|address| address == parent)
    };
    locating(parent).all(agrees) && (same_provider(parent.block, child.block) || depends())
}
