//! Which object another one lives inside.

use foldhash::HashMap;

use super::blocks::same_provider;
use crate::plan::Json;
use crate::review::catalogue::ResourceType;
use crate::review::graph::Object;
use crate::review::impact::{Name, is_deleted};

type ByLeaf<'g, 'p> = HashMap<String, Vec<(Name, &'g Object<'p>)>>;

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
                let holds = |(own, parent): &&(Name, &Object<'_>)| {
                    own.fits(&name) && shares_scope(parent, child)
                };
                if let Some((_, parent)) = named.into_iter().flatten().find(holds) {
                    return Some((parent, &link.attribute));
                }
            }
        }
        None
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
            index.entry(name.leaf.clone()).or_default().push((name, object));
        }
    }
    index
}

/// A name can repeat in another project, resource group, region or account.
fn shares_scope(parent: &Object<'_>, child: &Object<'_>) -> bool {
    let identity = parent.kind.into_iter().flat_map(|kind| &kind.identity).map(String::as_str);
    let mut scope = identity.skip(1).filter(|name| *name != "name").chain(["region"]);
    let agrees = |attribute: &str| {
        let [outer, inner] =
            [parent, child].map(|side| name_at(side, present_value(side), attribute));
        outer.zip(inner).is_none_or(|(outer, inner)| outer.leaf.eq_ignore_ascii_case(&inner.leaf))
    };
    let depends = || {
        let parent = parent.change.address.config_address();
        child.change.depends_on().any(|address| address == parent)
    };
    scope.all(agrees) && (same_provider(parent.block, child.block) || depends())
}
