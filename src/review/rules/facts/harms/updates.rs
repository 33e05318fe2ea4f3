//! Attributes that do harm when they change in one direction.

use super::direction::{Movement, movements, size};
use crate::plan::Json;
use crate::review::Risk;
use crate::review::catalogue::{Direction, Harm, Update, may_hold, top_level};
use crate::review::prose::{code, names};
use crate::review::rules::facts::harmed::{Harmed, HarmfulChange, shown};
use crate::review::rules::facts::transition::Transition;

/// Of the catalogue's entries for one attribute, only the first that applies counts. Once an entry
/// for the items of a list has applied, one of the same harm for the whole list is skipped too.
pub fn judge(transition: &Transition<'_, '_>, harmed: &mut Harmed<'_, '_>) {
    let mut judged = Vec::new();
    let present = if transition.after.is_null() { transition.before } else { transition.after };
    for update in &transition.kind.updates {
        for path in &update.attributes {
            let moved = movements(transition, update, path);
            let is_judged = |&(earlier, harm): &(&String, Harm)| {
                let rest = earlier.strip_prefix(path.as_str());
                rest.is_some_and(|it| it.is_empty() || it.starts_with(".*") && harm == update.harm)
            };
            if moved.is_empty()
                || judged.iter().any(is_judged)
                || !may_hold(&update.only_if, present, transition.unknown)
            {
                continue;
            }
            judged.push((path, update.harm));
            let is_sure =
                update.only_if.iter().all(|it| it.holds(present, transition.unknown).is_some());
            for movement in moved {
                match describe(transition, update, path, movement, is_sure) {
                    Some(change) => harmed.changes.push(change),
                    None => harmed.unreadable.push(top_level(path)),
                }
            }
        }
    }
}

/// `None` if the movement cannot be read.
fn describe(
    transition: &Transition<'_, '_>,
    update: &'static Update,
    path: &'static str,
    movement: Movement,
    is_sure: bool,
) -> Option<HarmfulChange> {
    let steps = path.split('.').filter(|step| *step != "*" && step.parse::<usize>().is_err());
    let mut name = code(&steps.collect::<Vec<_>>().join("."));
    let mut risk = update.risk;
    let mut effect = match update.effect.strip_prefix("it ") {
        Some(rest) => format!("the {} {rest}", transition.kind.noun),
        None => update.effect.clone(),
    };
    let (cause, facts) = match movement {
        Movement::Unreadable => return None,
        Movement::Drops(items) => {
            let list = path.split(".*").next().unwrap_or(path).replace(".0", "");
            (format!("{} loses {}", code(&list), names(&items, 5)), items)
        }
        Movement::Unknown(old) => {
            if !update.unknown_is_new {
                // It is often a deferred read, after which the value comes out as it was.
                risk = Some(if update.harm == Harm::Data { Risk::Medium } else { Risk::Low });
                effect = format!("it may be that {effect}");
            }
            (format!("{name} is known only after the apply"), vec![old.view().to_string()])
        }
        Movement::Changes { old, new, item } => {
            name.extend(item.iter().map(|item| format!(" of {}", code(item))));
            let cause = match [old.view(), new.view()].map(|value| value_text(update, value)) {
                [Some(old), _] if transition.after.is_null() => {
                    format!("the delete ends {name} = {old}")
                }
                [_, Some(new)] if transition.before.is_null() => {
                    format!("{name} becomes {new} on something that exists already")
                }
                [Some(old), Some(new)] => format!("{name} goes from {old} to {new}"),
                _ if new.view().is_empty() => format!("{name} is removed"),
                _ if old.view().is_empty() => format!("{name} is added"),
                _ => format!("{name} changes"),
            };
            (cause, item.into_iter().chain([old, new].map(|it| it.view().to_string())).collect())
        }
    };
    if !is_sure {
        let paths = update.only_if.iter().flat_map(|test| test.paths());
        effect = format!("{effect}, unless {} rules that out", names(paths, 2));
    }
    let id_facts = [path.to_owned()].into_iter().chain(facts).collect();
    let (harm, attribute, fix) = (update.harm, top_level(path), update.fix.as_deref());
    Some(HarmfulChange { harm, risk, attribute, cause, effect, fix, id_facts })
}

fn value_text(update: &Update, value: Json<'_>) -> Option<String> {
    let is_forever = update.when == Direction::Lower && size(update, value) == Some(f64::INFINITY);
    let text = if value.is_empty() { "unset".into() } else { shown(value)? };
    Some(if is_forever { format!("{text} (no limit)") } else { text })
}
