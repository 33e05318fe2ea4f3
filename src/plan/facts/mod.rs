//! Works out where the changes on the way to each destroy come from. This needs every value, so it
//! runs before redaction, and only the resulting [`Facts`] go on.
//!
//! `reproduce` evaluates the configuration and checks it against the plan. Where it cannot, `guess`
//! goes by references and resemblance. Each fact says which of the two it rests on.

mod barrier;
mod differences;

mod guess;
mod misdirected;
mod moves;
mod reasons;
mod reproduce;
mod secrets;
mod slight;
mod subjects;

use foldhash::HashSet;

pub use differences::{ID_ATTRIBUTES, forcing_leaves, is_default_noise, is_derived, undoes_drift};

pub use super::model::facts::*;
pub use misdirected::misdirected;
pub use moves::Moves;
pub use reproduce::is_equivalent;

use super::graph::Graph;
use super::redact::Redactor;
use super::wanted::Wishes;
use super::{Action, Module, Plan, Source};
use crate::config::Base;
use guess::Guesser;
use reasons::Explainer;
use reproduce::Reproducer;
use subjects::Subjects;

pub(super) fn derive(
    plan: &Plan,
    source: Option<&Source>,
    wishes: &Wishes,
    redactor: &Redactor,
) -> Facts {
    let destroys = plan.changes.iter().any(|change| change.action.destroys());
    if !destroys && !may_set_a_trap(plan, source, wishes) {
        return Facts::default();
    }
    let graph = Graph::new(plan, |_| None);
    let mut facts = reproduce::with_reproducer(&graph, source, wishes, explain);
    if facts.is_over_budget {
        return Facts::over_budget();
    }
    if !destroys {
        facts = Facts { remedies: facts.remedies, ..Facts::default() };
    }
    secrets::hide(&mut facts, &graph, redactor);
    facts
}

/// Whether the plan has all that a [`Trap`] takes. Only then is the base commit looked for.
fn may_set_a_trap(plan: &Plan, source: Option<&Source>, wishes: &Wishes) -> bool {
    fn defers_a_read(module: &Module, is_waiting: bool) -> bool {
        let mut reads = module.blocks.iter().filter(|block| block.address.starts_with("data."));
        reads.any(|read| is_waiting || !read.depends_on.is_empty())
            || (module.calls.values())
                .any(|call| defers_a_read(&call.module, is_waiting || !call.depends_on.is_empty()))
    }
    let Some(checkout) = source.and_then(|source| source.checkout.as_ref()) else { return false };
    !plan.errored
        && plan.configuration.root.as_ref().is_some_and(|root| defers_a_read(root, false))
        && plan.changes.iter().any(|change| !wishes.of(&change.resource_type).vital.is_empty())
        && matches!(checkout.base(), Base::Found(_))
}

fn explain<'a, 'p>(
    subjects: &'a Subjects<'a, 'p>,
    reproducer: Option<&'a Reproducer<'a, 'p>>,
) -> Facts {
    let graph = subjects.graph;
    add_starts(subjects, reproducer);
    let guesser = Guesser::new(graph);
    let explainer = Explainer::new(subjects, &guesser, reproducer);
    let mut nodes = Vec::new();
    while let Some(subject) = subjects.get(nodes.len()) {
        let reasons = explainer.of(&subject);
        let bytes = |reason: &Reason| size_of::<Reason>() + size_of_val(&reason.edits[..]);
        if !graph.budget.keep(reasons.iter().map(bytes).sum()) {
            return Facts::over_budget();
        }
        nodes.push(Node { reasons, subject });
    }
    let (suspects, suspect_of) = guess::suspects(&guesser, explainer.own_values.take());
    for node in &mut nodes {
        if let Subject::Object(id) = node.subject {
            node.reasons
                .iter_mut()
                .for_each(|reason| reason.suspect = suspect_of.get(&id).copied());
        }
    }
    Facts {
        nodes,
        suspects,
        repetitions: guess::repetitions(&guesser),
        is_over_budget: graph.budget.is_exceeded(),
        ..reproducer.map(|it| it.facts(graph)).unwrap_or_default()
    }
}

/// Every destroyed object, and every created one that may be a deleted one under a new address.
fn add_starts(subjects: &Subjects<'_, '_>, reproducer: Option<&Reproducer<'_, '_>>) {
    let graph = subjects.graph;
    let destroyed = || graph.changes().filter(|(_, object)| object.action().destroys());
    destroyed().for_each(|(id, _)| _ = subjects.add(Subject::Object(id)));
    let deleted = destroyed().filter(|(_, object)| object.action() == Action::Delete);
    let deleted_types: HashSet<&str> =
        deleted.map(|(_, object)| &*object.change.resource_type).collect();
    let shifting_types: HashSet<&str> =
        destroyed().map(|(_, object)| &*object.change.resource_type).collect();
    for (id, object) in graph.changes().filter(|(_, object)| object.action() == Action::Create) {
        let resource_type = &*object.change.resource_type;
        if shifting_types.contains(resource_type) {
            subjects.add(Subject::Object(id));
        }
        if deleted_types.contains(resource_type) {
            let names = object
                .block
                .into_iter()
                .flat_map(|block| &block.arguments.parts)
                .map(|(name, _)| name.clone())
                .chain(reproducer.into_iter().flat_map(|it| it.dropped_arguments(id)));
            names.for_each(|name| _ = subjects.add(Subject::Argument(id, name, 0)));
        }
    }
}
