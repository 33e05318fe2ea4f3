//! Builds a [`Plan`] in three phases: all of it in the clear, then its facts, then its redaction.
//! The plan in the clear never leaves this file.

use super::document::Document;
use super::objects::{changes, join_state, output};
use super::wire::Named;
use crate::plan::redact::{Found, Redactor};
use crate::plan::wanted::Wishes;
use crate::plan::{Action, Ask, Diagnostic, Json, JsonBuf, Plan, Source, arguments, facts, links};

/// What a plan is read with.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub source: Option<&'a Source>,
    pub ask: Ask<'a>,
}

pub fn plan(document: Document<'_>, diagnostics: Vec<Diagnostic>, inputs: Inputs<'_>) -> Plan {
    let (plan, found) = in_the_clear(document, diagnostics);
    finish(plan, Some(found), inputs)
}

pub fn failed_run(diagnostics: Vec<Diagnostic>, inputs: Inputs<'_>) -> Plan {
    finish(Plan { errored: true, diagnostics, ..Plan::default() }, Some(Found::default()), inputs)
}

/// A plan in our own serial form, which anyone may have edited since.
pub fn redacted(mut plan: Plan, diagnostics: Vec<Diagnostic>, ask: Ask<'_>) -> Plan {
    plan.errored |= !diagnostics.is_empty();
    plan.diagnostics.extend(diagnostics);
    finish(plan, None, Inputs { source: None, ask })
}

/// The whole plan, and the secrets of those parts of the document that a plan does not keep.
fn in_the_clear(document: Document<'_>, diagnostics: Vec<Diagnostic>) -> (Plan, Found) {
    let variables = document.variables.into_iter().flatten();
    let mut plan = Plan {
        json_format: document.format_version,
        tool_version: document.tool_version,
        timestamp: document.timestamp,
        errored: document.errored == Some(true) || !diagnostics.is_empty(),
        complete: document.complete,
        changes: changes(document.changes.unwrap_or_default()),
        drift: changes(document.drift.unwrap_or_default()),
        relevant_attributes: document.relevant_attributes.unwrap_or_default(),
        variables: variables.map(|(name, named)| (name, JsonBuf::copy_of(named.value))).collect(),
        configuration: document.configuration.unwrap_or_default(),
        diagnostics,
        ..Plan::default()
    };
    let state = document.prior_state.unwrap_or_default().values;
    plan.unlisted = join_state(&mut plan.changes, state.root_module);
    // Every plan but a refresh lists the objects that it leaves alone. Nothing else in JSON shows one.
    let has_objects = plan.unlisted.iter().any(|object| !object.address.is_data());
    if has_objects && plan.changes.is_empty() && !plan.errored {
        plan.complete = Some(false);
    }

    let mut found = Found::default();
    let deferred = document.deferred.into_iter().flatten().map(|entry| entry.resource_change);
    for change in changes(deferred.collect()) {
        found.add_change(&change);
        plan.deferred.push(change.address.to_string());
    }
    let outputs = document.outputs.unwrap_or_default();
    let takes_away = plan.destroy_count() > 0
        || outputs.values().any(|it| !matches!(it.actions, Action::NoOp | Action::Create));
    for (name, values) in outputs {
        let output = output(&name, values, &plan.configuration);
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
        found.add_all(Json::from(*value));
    }
    for invocation in document.invocations.into_iter().flatten() {
        found.add_marked(invocation.config_values.into(), invocation.config_sensitive.into());
        plan.invocations.push(invocation.address);
    }
    (plan, found)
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
    let (mut plan, _) = in_the_clear(document, Vec::new());
    complete(&mut plan, Some(source));
    plan
}

/// `found` is none for a plan that has been redacted before.
fn finish(mut plan: Plan, found: Option<Found>, Inputs { source, ask }: Inputs<'_>) -> Plan {
    let (has_tokens, mut found) = (found.is_none(), found.unwrap_or_default());

    // Phase 1: the plan is made complete and put in order, and its secrets are learned.
    complete(&mut plan, source);
    source.into_iter().for_each(|source| found.extend(source.secrets.clone()));
    let wishes = Wishes::new(&plan, ask);
    let redactor = Redactor::new(&plan, found, &wishes);
    let redactor = if has_tokens { redactor.keeping_tokens_of(&plan) } else { redactor };

    // Phase 2: whatever needs the values in the clear is derived. A redacted plan brings its facts.
    if plan.facts.nodes.is_empty()
        && !plan.facts.is_over_budget
        && (plan.facts.remedies.traps.is_empty() || plan.destroy_count() > 0)
        || !plan.facts.are_sound(plan.changes.len() + plan.unlisted.len())
    {
        plan.facts = facts::derive(&plan, source, &wishes, &redactor);
    }
    if !has_tokens {
        links::add_reads(&mut plan, source);
    }
    if plan.errored && plan.arguments.is_empty() {
        plan.arguments = arguments::resolve(&plan, &wishes);
    }

    // Phase 3: only what may leave the runner is kept.
    redactor.redact(&mut plan);
    plan
}
