//! Finds the transitions of a plan. Besides updates, these are the creates and deletes of *settings*:
//! resources such as `aws_s3_bucket_versioning`, which only configure their parent.

use foldhash::HashMap;

use super::blocks::same_provider;
use super::context::{Producer, RuleContext};
use super::parents::Parents;
use super::transition::Transition;
use crate::plan::{Action, Json, Path};
use crate::review::catalogue::ResourceType;
use crate::review::graph::Object;
use crate::review::impact::{Name, is_deleted};

pub fn transitions<'c, 'g, 'p>(context: &'c RuleContext<'g, 'p>) -> &'c [Transition<'g, 'p>] {
    context.transitions.get_or_init(|| find(context))
}

fn find<'g, 'p>(context: &RuleContext<'g, 'p>) -> Vec<Transition<'g, 'p>> {
    let (mut found, mut settings) = (Vec::new(), Vec::new());
    for &object in context.changing.iter().filter(|object| object.change.deposed.is_none()) {
        let sides = [object.change.before(), object.change.after()];
        match object.kind {
            Some(kind) if object.action() == Action::Update => {
                found.push(Transition::new(object, kind, object.change.before()));
            }
            Some(kind) if sides.iter().any(|side| kind.is_setting(*side)) => {
                settings.push((object, kind));
            }
            _ => {}
        }
    }
    if !settings.is_empty() {
        found.extend(of_settings(context, &settings));
    }
    found
}

/// Old and new settings are paired by their parent, so one that is only renamed changes nothing.
fn of_settings<'g, 'p>(
    context: &RuleContext<'g, 'p>,
    settings: &[(&'g Object<'p>, &'static ResourceType)],
) -> Vec<Transition<'g, 'p>> {
    let (mut created, mut destroyed) =
        (Parents::new(context.created()), Parents::destroyed(&context.changing));
    let mut links: Vec<_> = settings.iter().flat_map(|(_, kind)| &kind.parents).collect();
    links.sort_by_key(|link| &link.resource_type);
    links.dedup_by_key(|link| &link.resource_type);
    let parents = links.iter().flat_map(|link| context.of_type(&link.resource_type));
    let mut existing = Parents::new(parents.copied().filter(|it| it.kind.is_some()));

    let mut old: HashMap<_, Vec<_>> = HashMap::default();
    for &(object, kind) in settings.iter().filter(|(it, _)| it.action() != Action::Create) {
        old.entry(place(object, kind, object.change.before())).or_default().push(object);
    }
    let mut found = Vec::new();
    for &(object, kind) in settings.iter().filter(|(it, _)| it.action().creates()) {
        let (change, link) = (object.change, &kind.parents[0].attribute);
        let named = match change.is_unknown(&Path::dotted(link)) {
            false => change.after(),
            true if change.action.replaces()
                && context.producer(object, link) == Producer::None =>
            {
                change.before()
            }
            true => continue,
        };
        let previous = old.get_mut(&place(object, kind, named)).and_then(|holders| {
            let at = holders.iter().position(|it| same_provider(it.block, object.block))?;
            Some(holders.swap_remove(at).change.before())
        });
        if created.around_value(object, named).is_none() {
            let parent = existing.around_value(object, named).map(|(parent, _)| parent);
            let before = previous.unwrap_or(Json::NULL);
            found.push(Transition { parent, ..Transition::new(object, kind, before) });
        }
    }
    for object in old.into_values().flatten().filter(|object| is_deleted(object)) {
        let kind = object.kind.filter(|kind| kind.setting);
        if let (Some(kind), None) = (kind, destroyed.around(object)) {
            let left = Transition::new(object, kind, object.change.before());
            found.push(Transition { after: Json::NULL, unknown: Json::NULL, ..left });
        }
    }
    found
}

/// Which setting of which parent this is. The project is left out, since a new object often has none until the apply.
fn place<'p>(object: &Object<'p>, kind: &ResourceType, value: Json<'_>) -> (&'p str, Vec<String>) {
    let resource_type = object.change.resource_type.as_str();
    let names = kind.identity.iter().filter(|attribute| *attribute != "project");
    let leaf = |attribute: &String| Name::read(resource_type, &value.dotted(attribute).text()).leaf;
    (resource_type, names.map(leaf).collect())
}
