//! A `depends_on` that destroys nothing today, and will with the next harmless edit.

use std::collections::BTreeSet;

use super::{Advice, Hit, Rule, RuleContext};
use crate::plan::Action;
use crate::plan::facts::{Trap, Way};
use crate::review::impact::loss;
use crate::review::prose::{code, names};
use crate::review::snippets::Snippet;
use crate::review::{Risk, rewiring};

pub(super) const RULE: Rule = Rule {
    id: "deferrable-read",
    title: "The next harmless edit could replace data",
    risk: Risk::Low,
    explanation: &[
        "A data source under a `depends_on` is read only during the apply whenever anything that it waits for has \
         a pending change, even of a tag. Its result is then unknown, and an object that is named after it is replaced.",
        "The change that adds the `depends_on`, or a data source under one, often destroys nothing. This finding is \
         raised in that change, if the result reaches an argument that replaces an object which holds data. It takes \
         the source and the base commit.",
    ],
    fix: "Let the resources wait, and not the data source: move the `depends_on` to them.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    context.graph.plan.facts.remedies.traps.iter().filter_map(|trap| hit(context, trap)).collect()
}

fn hit(context: &RuleContext<'_, '_>, trap: &Trap) -> Option<Hit> {
    let graph = context.graph;
    let victims = trap.victims.iter().map(|(id, attribute)| (&graph.objects[*id], attribute));
    let victims = Vec::from_iter(
        victims.filter(|(it, _)| it.action() == Action::Create || loss(it).is_data_loss()),
    );
    victims.first()?;
    let reads = trap.reads.iter().map(|&id| graph.objects[id].change.address.config_address());
    let attributes = victims.iter().map(|(_, attribute)| attribute);
    let addresses = || victims.iter().map(|(object, _)| object.address());
    let summary = format!(
        "Through the `depends_on` of {}, any later change of {}, even of a tag, defers the read of {}. That leaves {} unknown, which replaces {} and loses the data.",
        code(&rewiring::owner(&trap.barrier)),
        names(trap.barrier.targets(graph).iter().map(|target| target.text()), 2),
        names(reads.collect::<BTreeSet<_>>(), 3),
        names(attributes.collect::<BTreeSet<_>>(), 3),
        names(addresses(), 5),
    );
    let advice = match trap.remedy.as_ref().map(|tried| (tried, &tried.way)) {
        Some((tried, Way::Rewire(steps))) => Advice {
            code: Snippet::Patch(tried.patch.clone()).written(),
            ..Advice::new(summary, rewiring::instruction(graph, steps))
        },
        _ => Advice::new(summary, RULE.fix),
    };
    let patch = trap.remedy.iter().filter(|it| it.keeps_intent).flat_map(|it| it.patch.clone());
    let hit = Hit::at(rewiring::owner(&trap.barrier), trap.barrier.location(graph, ""), advice);
    Some(Hit { patch: patch.collect(), ..hit.with_id_facts(addresses()) })
}
