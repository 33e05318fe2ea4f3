//! Data that the refresh did not find.

use super::facts::noun;
use super::facts::state::{Vanished, objects_in_state, vanished};
use super::{Advice, Hit, Rule, RuleContext};
use crate::review::prose::code;
use crate::review::{Loss, Risk};

pub(super) const RULE: Rule = Rule {
    id: "data-vanished",
    title: "An object that holds data has vanished, and comes back empty",
    risk: Risk::High,
    explanation: &[
        "When the refresh does not find an object, Terraform drops it from the state and plans a plain create. \
         Either it was deleted outside Terraform, or the provider now looks in another account, project, subscription, region or cluster. \
         In the second case the real object stays behind, unmanaged, and whatever uses it is pointed at the empty one.",
        "An object whose whole content comes from the configuration, such as a file in a bucket, does not count.",
    ],
    fix: "Check the provider's credentials, region and alias. If the object was really deleted, restore it from a backup and import it before you apply.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let all = vanished(context);
    let others = match all.len() {
        0 | 1 => String::new(),
        gone if gone >= objects_in_state(context.graph.plan).count() => {
            format!(
                " Every object of the state is missing, {gone} in all, which points to the provider."
            )
        }
        gone => format!(" In all, {gone} objects are missing."),
    };
    all.iter().filter(|it| it.took_data()).map(|it| hit(it, &others)).collect()
}

fn hit(vanished: &Vanished<'_, '_>, others: &str) -> Hit {
    let object = vanished.object;
    let noun = noun(object);
    let successor = if vanished.loses == Loss::Keys {
        "another, without the old key material"
    } else {
        "a new, empty one"
    };
    let key = object.block.and_then(|block| block.provider.rsplit(':').next());
    let provider = match key.filter(|key| key.contains('.')) {
        Some(alias) => format!("its provider, {},", code(alias)),
        None => "its provider".into(),
    };
    let is_in_cluster = object.kind.is_some_and(|kind| kind.namespaced);
    let place = if is_in_cluster { "cluster" } else { "account or region" };
    let summary = format!(
        "This {noun} is in the state, but the refresh did not find it, so the apply creates {successor}. \
         Either it was deleted outside Terraform, or {provider} now looks in another {place}, and the real one stays behind unmanaged.{others}"
    );
    let hit = Hit::on(object, "", Advice::new(summary, RULE.fix));
    // What is replaced because it vanished has it as the root of its cause.
    Hit { follows: Some(object.address().into()), ..hit }
}
