//! Expiry rules that delete something which no earlier rule did.

use super::expiration::{Expiration, expirations};
use crate::plan::Json;
use crate::review::Risk;
use crate::review::catalogue::{Expiry, Harm, is_hidden, select, select_one};
use crate::review::prose::code;
use crate::review::rules::facts::harmed::{Harmed, HarmfulChange, shown};
use crate::review::rules::facts::transition::Transition;

const FIX: &str = "If that is more than you mean, narrow the rule's filter or raise its limit. Copy what must be kept before the apply.";

pub fn judge(
    transition: &Transition<'_, '_>,
    expiry: &'static Expiry,
    harmed: &mut Harmed<'_, '_>,
) {
    let attribute = expiry.attribute();
    let mut switches = expiry.only_if.iter().flat_map(|test| test.paths());
    if !transition.touches(attribute) && !switches.any(|switch| transition.touches(switch)) {
        return;
    }
    if transition.unknown.get(attribute).is_true() {
        return harmed
            .changes
            .extend(transition.is_derived(attribute).then(|| unknown(transition, expiry)));
    }
    if select(transition.after, &expiry.rules).iter().any(|rule| is_hidden(rule.view())) {
        return harmed.unreadable.push(attribute);
    }
    let mut old = expirations(expiry, transition.before, Json::NULL, &|_| false);
    // A bucket's own attributes show the rules that it has, whoever put them there.
    if let Some(parent) = transition.parent
        && let Some(own) = parent.kind.and_then(|kind| kind.expiry.as_ref())
    {
        old.extend(expirations(own, parent.change.before(), Json::NULL, &|_| false));
    }
    let new =
        expirations(expiry, transition.after, transition.unknown, &|it| transition.is_derived(it));
    for expiration in &new {
        let is_unchanged = old.iter().any(|old| old.rule.view() == expiration.rule.view());
        if is_unchanged && !expiration.has_unknown_limit {
            continue;
        } else if !old.iter().any(|old| old.covers(expiration)) {
            harmed.changes.push(wider(transition, expiry, &old, expiration));
        } else if expiration.has_hidden_limit {
            harmed.unreadable.push(attribute);
        } else if expiration.has_unknown_limit {
            harmed.changes.push(unknown(transition, expiry));
        }
    }
}

fn unknown(transition: &Transition<'_, '_>, expiry: &'static Expiry) -> HarmfulChange {
    let attribute = expiry.attribute();
    HarmfulChange {
        harm: Harm::Data,
        risk: Some(Risk::Medium),
        attribute,
        cause: format!("{} is not fully known until the apply", code(attribute)),
        effect: "the plan cannot show what its rules will delete".into(),
        fix: Some("Check what the value will be, or apply what it depends on first."),
        id_facts: [transition.before, transition.after]
            .map(|it| it.get(attribute).to_string())
            .into(),
    }
}

fn wider(
    transition: &Transition<'_, '_>,
    expiry: &'static Expiry,
    old: &[Expiration],
    new: &Expiration,
) -> HarmfulChange {
    let name = |expiration: &Expiration| {
        shown(select_one(expiration.rule.view(), expiry.name.as_ref()?).view())
    };
    let is_namesake = |old: &&Expiration| {
        name(old).is_some() && name(old) == name(new) && old.deletes == new.deletes
    };
    let rule = name(new).map_or("a rule".into(), |name| format!("the rule {name}"));
    let cause = match old.iter().find(is_namesake) {
        Some(old) => {
            format!("{rule} deleted {}, and now deletes {}", old.describe(), new.describe())
        }
        None => format!("{rule} now deletes {}", new.describe()),
    };
    let (harm, effect) = if new.is_of_leftovers {
        (Harm::Recovery, "nobody can go back to those any more".into())
    } else {
        let target = transition.target();
        (Harm::Data, format!("what {target} holds already goes as soon as it matches"))
    };
    let id_facts =
        old.iter().chain([new]).map(Expiration::fact).chain([transition.target()]).collect();
    let attribute = expiry.attribute();
    HarmfulChange { harm, risk: None, attribute, cause, effect, fix: Some(FIX), id_facts }
}
