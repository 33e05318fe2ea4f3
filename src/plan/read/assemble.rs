//! Builds a [`Plan`] in three phases: all of it in the clear, then its facts, then its redaction.
//! The plan in the clear never leaves this file.

use super::document::Document;
use super::state::Named;
use crate::plan::redact::{Found, Redactor, is_secret_name};
use crate::plan::wanted::Wishes;
use crate::plan::{Action, Ask, Diagnostic, Json, Plan, Source, arguments, facts, links, parallel};

/// What a plan is read with.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub source: Option<&'a Source>,
    pub ask: Ask<'a>,
}

/// A plan that no longer needs the text that it was read from.
pub struct Unfinished {
    plan: Plan,
    /// The secrets of those parts of the document that a plan does not keep. None for a plan that
    /// has been redacted before.
    found: Option<Found>,
}

pub fn failed_run(diagnostics: Vec<Diagnostic>) -> Unfinished {
    let plan = Plan { errored: true, diagnostics, ..Plan::default() };
    Unfinished { plan, found: Some(Found::default()) }
}

/// A plan in our own serial form, which anyone may have edited since.
pub fn redacted(mut plan: Plan, diagnostics: Vec<Diagnostic>) -> Unfinished {
    plan.errored |= !diagnostics.is_empty();
    plan.diagnostics.extend(diagnostics);
    Unfinished { plan, found: None }
}

pub fn in_the_clear(document: Document<'_>, diagnostics: Vec<Diagnostic>) -> Unfinished {
    let variables = document.variables.into_iter().flatten();
    let mut plan = Plan {
        json_format: document.format_version,
        tool_version: document.tool_version,
        timestamp: document.timestamp,
        errored: document.errored == Some(true) || !diagnostics.is_empty(),
        complete: document.complete,
        changes: document.changes.unwrap_or_default(),
        drift: document.drift.unwrap_or_default(),
        relevant_attributes: document.relevant_attributes.unwrap_or_default(),
        variables: variables.map(|(name, named)| (name, named.value)).collect(),
        configuration: document.configuration.unwrap_or_default(),
        diagnostics,
        ..Plan::default()
    };
    let state = document.prior_state.unwrap_or_default();
    plan.unlisted = state.join(&mut plan.changes);
    // Every plan but a refresh lists the objects that it leaves alone. Nothing else in JSON shows one.
    let has_objects = plan.unlisted.iter().any(|object| !object.address.is_data());
    if has_objects && plan.changes.is_empty() && !plan.errored {
        plan.complete = Some(false);
    }

    let mut found = Found::default();
    for change in document.deferred.into_iter().flatten() {
        found.add_change(&change);
        plan.deferred.push(change.address.to_string());
    }
    let outputs = document.outputs.unwrap_or_default();
    let takes_away = plan.destroy_count() > 0
        || outputs.values().any(|it| !matches!(it.action, Action::NoOp | Action::Create));
    for (name, mut output) in outputs {
        // Before 0.15 only the configuration says so.
        let declared = plan.configuration.root.as_ref().and_then(|root| root.outputs.get(&name));
        if declared.is_some_and(|output| output.sensitive) || is_secret_name(&name) {
            output.sensitive[1] = Json::TRUE.into();
        }
        if takes_away {
            plan.links.add_output(&name, &output);
        }
        if output.action == Action::NoOp {
            found.add_change(&output);
        } else {
            plan.outputs.push(output);
        }
    }
    for Named { value, .. } in state.outputs.values().filter(|output| output.sensitive) {
        found.add_all(value.view());
    }
    for invocation in document.invocations.into_iter().flatten() {
        found.add_marked(invocation.config_values.view(), invocation.config_sensitive.view());
        plan.invocations.push(invocation.address);
    }
    Unfinished { plan, found: Some(found) }
}

fn complete(plan: &mut Plan, source: Option<&Source>) {
    plan.configuration.root.iter_mut().for_each(|root| root.sort_blocks());
    source.into_iter().for_each(|source| source.add_to(plan));
    plan.sort();
}

/// What facts are derived from.
#[cfg(test)]
pub fn unredacted(json: &str, source: &Source) -> Plan {
    let (document, _) = Document::parse(json, 0, false).expect("plan JSON");
    let mut plan = in_the_clear(document, Vec::new()).plan;
    complete(&mut plan, Some(source));
    plan
}

pub fn finish(
    Unfinished { mut plan, found }: Unfinished,
    Inputs { source, ask }: Inputs<'_>,
) -> Plan {
    let (has_tokens, mut found) = (found.is_none(), found.unwrap_or_default());
    let source = source.filter(|_| !has_tokens);

    // Phase 1: the plan is made complete and put in order, and its secrets are learned.
    complete(&mut plan, source);
    source.into_iter().for_each(|source| found.extend(source.secrets.clone()));
    let wishes = Wishes::new(&plan, ask);
    let redactor = Redactor::new(&plan, found, &wishes);
    let redactor = if has_tokens { redactor.keeping_tokens_of(&plan) } else { redactor };

    // Phase 2: whatever needs the values in the clear is derived. A redacted plan brings its facts.
    let lacks_facts = plan.facts.nodes.is_empty()
        && !plan.facts.is_over_budget
        && (plan.facts.remedies.traps.is_empty() || plan.destroy_count() > 0)
        || !plan.facts.are_sound(plan.changes.len() + plan.unlisted.len());
    let (facts, searched) = parallel::join(
        plan.changes.len(),
        || lacks_facts.then(|| facts::derive(&plan, source, &wishes, &redactor)),
        || redactor.search_changes(&plan),
    );
    if let Some(facts) = facts {
        plan.facts = facts;
    }
    if !has_tokens {
        links::add_reads(&mut plan, source);
    }
    if plan.errored && plan.arguments.is_empty() {
        plan.arguments = arguments::resolve(&plan, &wishes);
    }

    // Phase 3: only what may leave the runner is kept.
    redactor.redact(&mut plan, searched);
    plan
}
