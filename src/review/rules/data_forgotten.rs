//! Data that no configuration looks after any more.

use super::facts::noun;
use super::{Advice, Hit, Rule, RuleContext};
use crate::review::impact::{is_abandoned, loss};
use crate::review::{Loss, Risk};

pub(super) const RULE: Rule = Rule {
    id: "data-forgotten",
    title: "An object that holds data leaves the state",
    risk: Risk::Medium,
    explanation: &[
        "A `removed` block or `destroy = false` drops an object from the state and leaves it alive, and so does a delete under `skip_destroy` or `deletion_policy = \"ABANDON\"`. \
         Its data stays, but no plan guards it, shows its drift or deletes it any more. A type that the catalogue lacks may hold data, so it counts too.",
    ],
    fix: "Import the object into the configuration that takes it over, or record who now looks after it.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let at_stake = context.changing.iter().filter(|object| match loss(object) {
        // Abandoning a secret's old version is how it is rotated safely.
        Loss::Keys | Loss::Unknown => object.action().forgets(),
        Loss::Data => object.action().forgets() || is_abandoned(object),
        _ => false,
    });
    at_stake
        .map(|object| {
            let noun = noun(object);
            let successor = if object.action().creates() { " A new, empty one takes its address." } else { "" };
            let summary = format!("This {noun} leaves the state and lives on unmanaged, with whatever it holds.{successor}");
            Hit::on(object, "", Advice::new(summary, RULE.fix)).following(object)
        })
        .collect()
}
