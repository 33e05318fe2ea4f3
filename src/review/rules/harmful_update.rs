//! The check that `update-deletes-data`, `recovery-given-up` and `service-stops` share.

use super::facts::harmed::{Harmed, HarmfulChange};
use super::facts::harms::harmed;
use super::{Advice, Hit, Rule, RuleContext};
use crate::plan::without_secret_numbers;
use crate::review::catalogue::Harm;
use crate::review::prose::{and, capitalised};

/// How many changes a finding spells out before it counts the rest.
const MAX_LISTED: usize = 4;

/// One finding for each object that suffers this kind of harm.
pub(super) fn hits(context: &RuleContext<'_, '_>, harm: Harm, rule: &Rule) -> Vec<Hit> {
    let hit = |harmed: &Harmed<'_, '_>| {
        let mut changes: Vec<_> = harmed.changes.iter().filter(|it| it.harm == harm).collect();
        changes.sort_by_key(|change| std::cmp::Reverse(change.risk.unwrap_or(rule.risk)));
        let worst = changes.first()?;
        let listed = &changes[..changes.len().min(MAX_LISTED)];
        let mut sentences: Vec<_> =
            listed.chunk_by(|a, b| a.effect == b.effect).map(sentence).collect();
        if changes.len() > MAX_LISTED {
            sentences
                .push(format!("The plan has {} more of the kind.", changes.len() - MAX_LISTED));
        }
        let advice = Advice::new(sentences.join(" "), worst.fix.unwrap_or(rule.fix));
        let facts = changes.iter().flat_map(|change| &change.id_facts);
        Some(
            Hit::on(harmed.object, worst.attribute, advice)
                .following(harmed.object)
                .with_id_facts(facts.map(|fact| without_secret_numbers(fact)))
                .with_risk(worst.risk.unwrap_or(rule.risk)),
        )
    };
    harmed(context).iter().filter_map(hit).collect()
}

fn sentence(changes: &[&HarmfulChange]) -> String {
    let causes: Vec<_> = changes.iter().map(|change| &change.cause).collect();
    capitalised(format!("{}, so {}.", and(&causes), changes[0].effect))
}
