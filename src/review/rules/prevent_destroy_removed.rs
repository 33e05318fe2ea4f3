//! Terraform's own guard, lifted by the change that needs it gone.

use super::facts::noun;
use super::{Advice, Hit, Rule, RuleContext};
use crate::review::Risk;
use crate::review::graph::ObjectId;

pub(super) const RULE: Rule = Rule {
    id: "prevent-destroy-removed",
    title: "The change that destroys an object also takes away its `prevent_destroy`",
    risk: Risk::High,
    explanation: &[
        "Somebody marked the object as one that must never go. `prevent_destroy` holds only while it stands in the configuration, \
         so deleting that line, or the whole block, lets the plan pass without a word. This needs the base commit.",
    ],
    fix: "Put `prevent_destroy` back and remove the cause of the destroy, unless whoever set it agrees that the object goes.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let graph = context.graph;
    let hit = |id: &ObjectId| {
        let object = graph.objects.get(*id)?;
        let summary = format!(
            "The base commit guards this {} with `prevent_destroy`. This change takes that guard off its address, and destroys it.",
            noun(object)
        );
        Some(Hit::on(object, "", Advice::new(summary, RULE.fix)).following(object))
    };
    graph.plan.facts.unguarded.iter().filter_map(hit).collect()
}
