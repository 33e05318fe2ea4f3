//! Expiry rules that delete something which no earlier rule did.

use foldhash::HashSet;

use super::expiration::{Expiration, expirations};
use crate::plan::Json;
use crate::review::Risk;
use crate::review::catalogue::{Expiry, Harm, is_hidden, select};
use crate::review::fingerprint::Fingerprint;
use crate::review::prose::code;
use crate::review::rules::facts::harmed::{Harmed, HarmfulChange};
use crate::review::rules::facts::transition::Transition;

/// Each new rule is compared with the old ones. S3 allows a bucket 1,000, each with a few actions.
/// Those past this limit cover nothing, which can only add to a finding.
const MAX_COMPARED: usize = 4000;
/// A finding's id takes in all the rules once for each harmful change. After this many, it takes
/// in a digest of them.
const MAX_REPEATS: usize = 100;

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
    let sides = [transition.before, transition.after].map(|it| it.get(attribute).to_string());
    if transition.unknown.get(attribute).is_true() {
        let change = transition.is_derived(attribute).then(|| unknown(attribute, sides.into()));
        return harmed.changes.extend(change);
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
    let unchanged: HashSet<_> = old.iter().map(|old| &old.rule).collect();
    let old = &old[..old.len().min(MAX_COMPARED)];
    let (old_facts, target) =
        (Vec::from_iter(old.iter().map(Expiration::fact)), transition.target());
    let digest = [Fingerprint::of(&sides.concat()).id()];
    for new in new.iter().filter(|new| new.has_unknown_limit || !unchanged.contains(&new.rule)) {
        let is_early = harmed.changes.len() < MAX_REPEATS;
        let repeated = |facts: &[String]| if is_early { facts } else { &digest[..] }.to_vec();
        if !old.iter().any(|old| old.covers(new)) {
            let id_facts = [repeated(&old_facts), vec![new.fact(), target.clone()]].concat();
            harmed.changes.push(wider(attribute, &target, old, new, id_facts));
        } else if new.has_hidden_limit {
            harmed.unreadable.push(attribute);
        } else if new.has_unknown_limit {
            harmed.changes.push(unknown(attribute, repeated(&sides)));
        }
    }
}

fn unknown(attribute: &'static str, id_facts: Vec<String>) -> HarmfulChange {
    HarmfulChange {
        harm: Harm::Data,
        risk: Some(Risk::Medium),
        attribute,
        cause: format!("{} is not fully known until the apply", code(attribute)),
        effect: "the plan cannot show what its rules will delete".into(),
        fix: Some("Check what the value will be, or apply what it depends on first."),
        id_facts,
    }
}

fn wider(
    attribute: &'static str,
    target: &str,
    old: &[Expiration],
    new: &Expiration,
    id_facts: Vec<String>,
) -> HarmfulChange {
    let is_namesake = |old: &&Expiration| {
        old.name.is_some() && (&old.name, old.deletes) == (&new.name, new.deletes)
    };
    let rule = new.name.as_ref().map_or("a rule".into(), |name| format!("the rule {name}"));
    let cause = match old.iter().find(is_namesake) {
        Some(old) => {
            format!("{rule} deleted {}, and now deletes {}", old.describe(), new.describe())
        }
        None => format!("{rule} now deletes {}", new.describe()),
    };
    let (harm, effect) = if new.is_of_leftovers {
        (Harm::Recovery, "nobody can go back to those any more".into())
    } else {
        (Harm::Data, format!("what {target} holds already goes as soon as it matches"))
    };
    HarmfulChange { harm, risk: None, attribute, cause, effect, fix: Some(FIX), id_facts }
}
