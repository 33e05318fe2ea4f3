//! Whether an attribute moves in the direction that does harm.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::amount::amount;
use crate::plan::{Json, JsonBuf, differing_leaves, has_secret};
use crate::review::catalogue::{
    Direction, Update, is_hidden, is_one_of, select, select_one, top_level,
};
use crate::review::rules::facts::transition::Transition;

pub enum Movement {
    /// The old and the new value, and the key of the item that has them.
    Changes { old: JsonBuf, new: JsonBuf, item: Option<String> },
    /// The items that a list loses.
    Drops(Vec<String>),
    /// The old value. The new one is known only after the apply.
    Unknown(JsonBuf),
    /// It changes, and one side is a secret.
    Unreadable,
}

/// The harmful movements of the values at one of the paths of `update`.
pub fn movements(transition: &Transition<'_, '_>, update: &Update, path: &str) -> Vec<Movement> {
    if !transition.touches(top_level(path)) {
        return Vec::new();
    }
    let sides = [transition.before, transition.after, transition.unknown];
    let known = match path.split_once(".*") {
        Some((list, inner)) => of_list(update, sides, list, inner),
        None => Vec::from_iter(compare(update, sides, path, None)),
    };
    let is_unknown = select(transition.unknown, path).iter().any(|it| it.view().marks_anything());
    let may_be_new = || update.unknown_is_new || !update.free_text && transition.is_derived(path);
    if !known.is_empty() || !is_unknown || !may_be_new() {
        return known;
    }
    let mut old = select(transition.before, path);
    old.resize_with(old.len().max(1), JsonBuf::default);
    Vec::from_iter(
        old.into_iter().find(|old| can_be_harmed(update, old.view())).map(Movement::Unknown),
    )
}

/// `sides` are the old value, the new one and its mask of what is unknown.
fn of_list(update: &Update, sides: [Json<'_>; 3], list: &str, inner: &str) -> Vec<Movement> {
    let [old, new, mask] = sides.map(|side| select_one(side, list));
    if mask.view().is_true() {
        return Vec::new();
    }
    if is_hidden(old.view()) || is_hidden(new.view()) {
        return Vec::from_iter((old.view() != new.view()).then_some(Movement::Unreadable));
    }
    let [old, new, masks] = [old, new, mask].map(|list| select(list.view(), "*"));
    // An item whose name is not known yet may be one that seems lost.
    let knows_all = |name| masks.iter().all(|mask| !select_one(mask.view(), name).view().is_true());
    let Some(key) = &update.key else {
        if update.when != Direction::Drops {
            return Vec::from_iter(of_layers(update, inner, [&old, &new]));
        }
        let lost = Some(dropped(update, inner, old, &new)).filter(|lost| !lost.is_empty());
        return Vec::from_iter(lost.filter(|_| knows_all(inner)).map(Movement::Drops));
    };
    let name = |item: &JsonBuf| select_one(item.view(), key).view().text().into_owned();
    let mask = |position: usize| masks.get(position).map_or(Json::NULL, JsonBuf::view);
    let [was, is] = [&old, &new].map(|side| HashMap::from_iter(side.iter().map(name).zip(0..)));
    if !update.items.is_empty() && is.keys().any(|name: &String| has_secret(name)) {
        let changes = !old.iter().map(JsonBuf::view).eq(new.iter().map(JsonBuf::view));
        return Vec::from_iter(changes.then_some(Movement::Unreadable));
    }
    let may_lack = !update.items.is_empty() && !update.free_text && knows_all(key);
    let pair = |name: String| {
        let (from, to): (Option<&usize>, Option<&usize>) = (was.get(&name), is.get(&name));
        let before = from.map(|&at| old[at].view()).or(may_lack.then_some(Json::NULL))?;
        let after = to.map(|&at| new[at].view()).or(may_lack.then_some(Json::NULL))?;
        compare(update, [before, after, to.map_or(Json::NULL, |&at| mask(at))], inner, Some(name))
    };
    match &update.items[..] {
        [] => old.iter().map(name).filter_map(pair).collect(),
        items => items.iter().cloned().filter_map(pair).collect(),
    }
}

/// For a list of documents, such as the `values` of a Helm release. The last one that has the
/// setting decides. Where none has it, its value is somebody else's default, which is not known.
fn of_layers(update: &Update, inner: &str, sides: [&[JsonBuf]; 2]) -> Option<Movement> {
    let setting = |layer: &JsonBuf| {
        let value = select_one(layer.view(), inner);
        let is_opened = value.view() != layer.view();
        (is_hidden(value.view()) || is_opened && !value.view().is_null()).then_some(value)
    };
    match sides.map(|layers| layers.iter().rev().find_map(setting)) {
        [Some(old), Some(new)] => compare(update, [old.view(), new.view(), Json::NULL], "", None),
        _ => None,
    }
}

/// Whether some new value would do harm after this one.
fn can_be_harmed(update: &Update, old: Json<'_>) -> bool {
    match &update.when {
        Direction::Lower => size(update, old).is_some_and(|size| size > 0.0),
        Direction::Set => !old.is_set(),
        Direction::Becomes(values) => !is_among(update, old, values),
        Direction::Leaves(values) => is_among(update, old, values),
        _ => old.is_set(),
    }
}

fn compare(
    update: &Update,
    sides: [Json<'_>; 3],
    path: &str,
    item: Option<String>,
) -> Option<Movement> {
    let [old, new, mask] = sides.map(|side| select_one(side, path));
    let (before, after) = (old.view(), new.view());
    if before == after || mask.view().is_true() {
        return None;
    }
    let sizes = size(update, before).zip(size(update, after));
    let does_harm = match &update.when {
        Direction::Changed => differs(before, after, mask.view()),
        Direction::Differs => before.is_set() && after.is_set(),
        Direction::Gains(phrases) => {
            let gained = gained(before, after);
            let says = |statement: &String| phrases.iter().any(|it| plain(statement).contains(it));
            let does_harm = gained.iter().any(says);
            if !does_harm && (is_hidden(after) || gained.iter().any(|it| has_secret(it))) {
                return Some(Movement::Unreadable);
            }
            does_harm
        }
        _ if is_hidden(before) || is_hidden(after) => return Some(Movement::Unreadable),
        Direction::Lower => sizes.is_some_and(|(old, new)| new < old),
        Direction::Higher => sizes.is_some_and(|(old, new)| new > old),
        Direction::Zero => sizes.is_some_and(|(old, new)| old > 0.0 && new == 0.0),
        Direction::Set => !before.is_set() && after.is_set(),
        Direction::Unset | Direction::Drops => before.is_set() && !after.is_set(),
        Direction::Becomes(values) => {
            can_be_harmed(update, before) && is_among(update, after, values)
        }
        Direction::Leaves(values) => {
            can_be_harmed(update, before) && !is_among(update, after, values)
        }
    };
    does_harm.then_some(Movement::Changes { old, new, item })
}

/// The statements that are new, in any case and spacing.
fn gained(before: Json<'_>, after: Json<'_>) -> Vec<String> {
    let old: BTreeSet<_> = before.scalars().iter().map(|it| plain(&it.text())).collect();
    let new = after.scalars().into_iter().map(|it| it.text().into_owned());
    new.filter(|statement| !old.contains(&plain(statement))).collect()
}

fn plain(statement: &str) -> String {
    Vec::from_iter(statement.split_whitespace()).join(" ").to_uppercase()
}

/// Providers write null, `false`, 0 and the empty string for one another.
fn differs(before: Json<'_>, after: Json<'_>, unknown: Json<'_>) -> bool {
    let leaves = differing_leaves(&[], before, after, unknown);
    leaves.iter().any(|leaf| leaf.after.is_some_and(|after| leaf.before.is_set() || after.is_set()))
}

fn is_among(update: &Update, value: Json<'_>, values: &[String]) -> bool {
    match &update.default {
        Some(default) if value.is_empty() => values.contains(default),
        _ => is_one_of(value, values),
    }
}

/// The value as an amount, which is infinite where it means "no limit".
pub fn size(update: &Update, value: Json<'_>) -> Option<f64> {
    if is_among(update, value, &update.forever) {
        Some(f64::INFINITY)
    } else if value.is_empty() {
        amount(update.default.as_deref()?)
    } else {
        amount(&value.text())
    }
}

/// The names of the items that a list loses. Case and spaces do not count, since clouds write both
/// `West Europe` and `westeurope`.
fn dropped(update: &Update, inner: &str, mut old: Vec<JsonBuf>, new: &[JsonBuf]) -> Vec<String> {
    if update.label {
        let label = inner.trim_start_matches('.');
        let labelled = new.iter().map(JsonBuf::view).filter(|item| item.get(label).is_set());
        let kept: BTreeSet<_> = labelled.map(|item| content(item, label)).collect();
        old.retain(|item| !kept.contains(&content(item.view(), label)));
    }
    let plain = |name: &str| name.to_lowercase().replace(' ', "");
    let [old, new] = [&old, new].map(|items| {
        let mut found = Vec::new();
        add_names(update, inner, items, "", &mut found);
        found
    });
    let kept: BTreeSet<_> = new.iter().map(|name| plain(name)).collect();
    let mut lost: Vec<_> = old.into_iter().filter(|name| !kept.contains(&plain(name))).collect();
    // What was inside a lost item follows it, and needs no mention.
    lost.dedup_by(|inside, outer| {
        update.nested.is_some() && inside.starts_with(&format!("{outer}."))
    });
    lost
}

/// All that is set in a value, apart from one member.
fn content(value: Json<'_>, without: &str) -> String {
    if !value.is_collection() {
        return value.to_string();
    }
    let set = value.children().filter(|(step, it)| it.is_set() && step.as_key() != Some(without));
    let parts =
        set.map(|(step, it)| format!("{}:{}", step.as_key().unwrap_or(""), content(it, "")));
    format!("({})", Vec::from_iter(parts).join(","))
}

fn add_names(update: &Update, inner: &str, items: &[JsonBuf], outer: &str, all: &mut Vec<String>) {
    for item in items {
        let name = select_one(item.view(), inner);
        if name.view().is_empty() {
            continue;
        }
        let name = format!("{outer}{}", name.view().text());
        let within = update.nested.iter().flat_map(|nested| item.view().get(nested).items());
        let within: Vec<_> = within.map(JsonBuf::from).collect();
        all.push(name.clone());
        add_names(update, inner, &within, &format!("{name}."), all);
    }
}
