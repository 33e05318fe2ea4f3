//! Actions newer than this release.

use super::{Advice, Hit, Rule, RuleContext};
use crate::review::Risk;

pub(super) const RULE: Rule = Rule {
    id: "unknown-action",
    title: "The plan holds an action that this release does not know",
    risk: Risk::Medium,
    explanation: &[
        "Terraform and OpenTofu add actions from time to time. One that plancause does not know is never taken for harmless.",
    ],
    fix: "Read what the plan's own output says about this address, and upgrade plancause.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let summary = "The plan does something to this object that this release of plancause does not know, so it cannot say what is at stake.";
    let unknown = context.changing.iter().filter(|object| object.action().is_unknown());
    unknown
        .map(|object| {
            Hit::on(object, "", Advice::new(summary, RULE.fix))
                .with_id_facts([object.change.after()])
                .following(object)
        })
        .collect()
}
