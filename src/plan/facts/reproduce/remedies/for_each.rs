//! Switches the blocks that count a list, a set or a map to `for_each`, with their references and `moved` blocks.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::TrialContext;
use super::counts::Count;
use super::forecast::Slot;
use super::keying::{Collection, Keying};
use super::shifts::Shift;
use super::trial::Candidate;
use crate::config::rewrite::Editor;
use crate::config::syntax::parse_expression;
use crate::config::{Data, Value, is_traversal};
use crate::plan::facts::{Tried, Way};
use crate::plan::graph::{ROOT, join};
use crate::plan::{Action, Step};

/// The attributes of an item that make the best keys.
const KEY_NAMES: [&str; 3] = ["name", "key", "id"];
const MAX_KEY_BYTES: usize = 200;

pub fn remedy(context: &TrialContext<'_, '_, '_>, shift: &Shift) -> Option<Tried> {
    let (graph, scope) = (context.graph, &context.graph.scopes[shift.scope]);
    // Other instances of the same code would need moves of their own, with other keys.
    let (module, files) = context.folder(shift.scope).filter(|_| graph.is_only_use(shift.scope))?;
    let count = Count::of(context, shift.scope, &shift.block)?;
    let behind = context.definitions_behind(
        shift.scope,
        context.block(shift.scope, &shift.block)?.arguments.get("count"),
    );
    // Keys must be known in a new environment too, and Terraform refuses sensitive ones.
    let list = parse_expression(count.list.text())
        .filter(|_| !behind.reads_a_resource && !behind.is_sensitive)?;
    let (collection, attribute, keys) = keys(&context.planned().evaluate_in(&scope.path, &list))?;

    let calls = module.calls.keys().map(|name| format!("module.{name}"));
    let addresses = module.resources.keys().map(|it| it.to_string()).chain(calls);
    let mut counts: BTreeMap<_, _> = addresses
        .filter_map(|it| Some((it.clone(), Count::of(context, shift.scope, &it)?)))
        .collect();
    let mut blocks: BTreeMap<_, _> = counts.extract_if(.., |_, it| it.is_like(&count)).collect();
    let counts_a_block =
        |_: &String, it: &mut Count| it.condition.is_none() && blocks.contains_key(it.list.text());
    let followers = Vec::from_iter(counts.extract_if(.., counts_a_block));
    blocks.extend(followers);

    let (keying, mut editor) =
        (Keying { count: &count, collection, attribute, blocks: &blocks }, Editor::default());
    for file in files.iter().map(|file| crate::config::join_paths(&module.dir, &file.name)) {
        let file = context.file(shift.scope, &file)?;
        context
            .budget
            .spend(file.all().len() * blocks.len())
            .then(|| keying.rewrite(&file, &mut editor))??;
    }
    let mut moved = Vec::new();
    for (address, count) in &blocks {
        let slots = slots(context, &scope.absolute(address), shift, &keys)
            .filter(|_| keys.len() == shift.old_indexes.len())?;
        let has_state = |slot: &Slot| slot.old.is_some_and(|id| !graph.objects[id].is_data());
        let pairs =
            shift.old_indexes.iter().zip(&keys).filter_map(|(old, key)| Some(((*old)?, key)));
        let texts = pairs.filter(|_| slots.iter().any(has_state)).map(|(old, key)| {
            format!("moved {{\n  from = {address}[{old}]\n  to   = {address}{key}\n}}")
        });
        let texts = Vec::from_iter(texts);
        if !texts.is_empty() {
            editor.add_after(&count.file, count.file.partner(count.body.0), &texts.join("\n\n"));
        }
        moved.extend(slots);
    }
    // A list from outside the repository is another one in the next run, which these moves do not fit.
    let variables = context.reproducer.configuration.variables;
    let is_external =
        behind.variables.iter().any(|(scope, name)| *scope == ROOT && variables.is_external(name));
    let is_shorter = shift.old_indexes.len() < shift.objects.len();
    // Other root modules are likely to call a module outside this one's folder, with other lists.
    let is_shared = module.dir.starts_with("..");
    let keeps_intent = !is_shared && (is_shorter || !is_external);
    let way =
        Way::ForEach { blocks: blocks.keys().map(|it| join(&scope.config_address, it)).collect() };
    context.trial(Candidate { moved, ..Candidate::new(way, editor, keeps_intent) })
}

/// The attribute that tells the items apart, if they are objects, and each item's key in brackets.
fn keys(counted: &Value) -> Option<(Collection, Option<String>, Vec<String>)> {
    let (collection, items) = match &counted.data {
        Data::List(items) => (Collection::List, items.clone()),
        Data::Set(items) => (Collection::Set, items.clone()),
        Data::Map(members) => {
            (Collection::Map, members.keys().map(|key| (&**key).into()).collect())
        }
        _ => return None,
    };
    let by = |attribute: Option<&str>| {
        let key = |item: &Value| {
            let key = match (&item.data, attribute) {
                (Data::Map(members), Some(name)) => members.get(name)?.as_str(),
                _ => item.as_str(),
            };
            key.filter(|key| key.len() <= MAX_KEY_BYTES)
                .map(|key| Step::Key(key.into()).bracketed())
        };
        let keys: Vec<String> = items.iter().map(key).collect::<Option<_>>()?;
        (keys.iter().collect::<HashSet<_>>().len() == keys.len())
            .then(|| (collection, attribute.map(String::from), keys))
    };
    let Data::Map(members) = &items.first()?.data else { return by(None) };
    let is_usable = |name: &&str| {
        is_traversal(name)
            && !name.contains(['.', '['])
            && !crate::plan::redact::is_secret_name(name)
    };
    let mut names =
        KEY_NAMES.into_iter().chain(members.keys().map(|name| &**name).filter(is_usable));
    names.find_map(|name| by(Some(name)))
}

/// Where the objects of a block or a call are after the switch.
fn slots(
    context: &TrialContext<'_, '_, '_>,
    prefix: &str,
    shift: &Shift,
    keys: &[String],
) -> Option<Vec<Slot>> {
    let graph = context.graph;
    let (mut slots, mut taken) = (Vec::new(), HashSet::default());
    let inside = graph.objects.iter().zip(0..).filter_map(|(object, id)| {
        let (_, index, rest) = object
            .address()
            .starts_with(prefix)
            .then(|| object.change.address.cuts().find(|cut| cut.0 == prefix))??;
        Some((id, object, index, rest))
    });
    let inside = Vec::from_iter(context.budget.spend(graph.objects.len()).then_some(inside)?);
    for &(id, object, index, rest) in &inside {
        let change = object.change;
        if change.previous_address.is_some() || change.importing || change.deposed.is_some() {
            return None;
        }
        if object.remains() {
            let old = shift
                .old_indexes
                .get(index)?
                .and_then(|old| graph.find(&format!("{prefix}[{old}]{rest}")));
            let old = old.filter(|&old| graph.objects[old].action() != Action::Create);
            let address = format!("{prefix}{}{rest}", keys[index]).into();
            slots.push(Slot {
                address,
                old: if object.is_data() { Some(id) } else { old },
                new: Some(id),
            });
            taken.extend(old);
        }
    }
    let left = inside
        .into_iter()
        .filter(|(id, it, ..)| !taken.contains(id) && it.action() != Action::Create);
    slots.extend(left.map(|(id, it, ..)| Slot {
        address: it.change.address.clone(),
        old: Some(id),
        new: None,
    }));
    Some(slots)
}
