//! Builds a [`Plan`]: first every secret is collected, then each value is copied without them.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::document::Document;
use super::wire::{Entry, Named, Raw, StateObject, Values};
use crate::plan::redact::{Found, Marked, Redactor, is_secret_name};
use crate::plan::{Action, Change, Diagnostic, Json, JsonBuf, Plan, Reason, Source};

/// Fewer objects than this are not worth starting threads for.
const PARALLEL_OBJECTS: usize = 500;

/// A change whose values are still the input's.
struct Draft<'a> {
    change: Change,
    values: Values<'a>,
    depends_on: Raw<'a>,
}

pub fn plan(document: Document<'_>, diagnostics: Vec<Diagnostic>, source: Option<&Source>) -> Plan {
    let mut plan = Plan {
        json_format: document.format_version,
        tool_version: document.tool_version,
        errored: document.errored == Some(true) || !diagnostics.is_empty(),
        complete: document.complete,
        relevant_attributes: document.relevant_attributes.unwrap_or_default(),
        configuration: document.configuration.unwrap_or_default(),
        diagnostics,
        ..Plan::default()
    };
    plan.configuration.root.iter_mut().for_each(|root| root.sort_blocks());
    let variables = document.variables.into_iter().flatten();
    plan.variables =
        variables.map(|(name, variable)| (name, JsonBuf::copy_of(variable.value))).collect();

    let state = document.prior_state.unwrap_or_default().values;
    let mut objects = Vec::new();
    state.root_module.flatten(&mut objects);
    let mut changes = drafts(document.changes.unwrap_or_default());
    let unlisted = join_state(&mut changes, objects);
    let drift = drafts(document.drift.unwrap_or_default());
    let deferred = drafts(
        document.deferred.into_iter().flatten().map(|entry| entry.resource_change).collect(),
    );
    plan.deferred = deferred.iter().map(|draft| draft.change.address.to_string()).collect();
    let mut outputs: Vec<_> = document
        .outputs
        .into_iter()
        .flatten()
        .map(|(name, values)| output(&name, values, &plan))
        .collect();

    let mut found = Found::default();
    for list in [&changes, &unlisted, &drift, &deferred, &outputs] {
        map(list.iter().collect(), Draft::secrets).into_iter().for_each(|more| found.extend(more));
    }
    for Named { value, .. } in state.outputs.values().filter(|output| output.sensitive) {
        found.add_all(Json::from(*value));
    }
    for invocation in document.invocations.into_iter().flatten() {
        found
            .add_marked(Marked::new(invocation.config_values, [invocation.config_sensitive, None]));
        plan.invocations.push(invocation.address);
    }
    let mut redactor = redact_rest(&mut plan, found, source);
    outputs.retain(|draft| draft.change.action != Action::NoOp);
    [plan.changes, plan.unlisted, plan.drift, plan.outputs] =
        [changes, unlisted, drift, outputs].map(|list| finish(list, &mut redactor));
    if redactor.touched_an_address() {
        plan.sort();
    }
    plan
}

pub fn failed_run(diagnostics: Vec<Diagnostic>, source: Option<&Source>) -> Plan {
    let mut plan = Plan { errored: true, diagnostics, ..Plan::default() };
    redact_rest(&mut plan, Found::default(), source);
    plan
}

/// A plan in our own serial form, which anyone may have edited since.
pub fn redacted(mut plan: Plan, diagnostics: Vec<Diagnostic>) -> Plan {
    plan.errored |= !diagnostics.is_empty();
    plan.diagnostics.extend(failed_run(diagnostics, None).diagnostics);
    plan.configuration.root.iter_mut().for_each(|root| root.sort_blocks());
    plan.sort();
    plan
}

/// Adds the source, and redacts all but the lists of changes.
fn redact_rest(plan: &mut Plan, mut found: Found, source: Option<&Source>) -> Redactor {
    if let Some(source) = source {
        source.add_to(plan);
        found.extend(source.secrets.clone());
    }
    found.add_from_context(plan);
    let mut redactor = Redactor::new(found);
    redactor.redact_context(plan);
    redactor.keep_late_numbers();
    plan.sort();
    redactor
}

fn finish(drafts: Vec<Draft<'_>>, redactor: &mut Redactor) -> Vec<Change> {
    let mut values = map(drafts.iter().collect(), |draft| draft.redacted_values(redactor));
    // Threads would number the texts that they come upon differently each time.
    if redactor.forget_late_numbers() {
        values = drafts.iter().map(|draft| draft.redacted_values(redactor)).collect();
    }
    let changes =
        drafts.into_iter().zip(values).map(|(draft, [before, after, unknown, depends_on])| {
            let mut change = Change { before, after, unknown, depends_on, ..draft.change };
            redactor.redact_names(&mut change);
            change
        });
    let changes = changes.collect();
    redactor.keep_late_numbers();
    changes
}

fn map<T: Send, U: Send>(items: Vec<T>, convert: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < PARALLEL_OBJECTS {
        items.into_iter().map(convert).collect()
    } else {
        items.into_par_iter().map(convert).collect()
    }
}

/// In address order, so that secrets get the same numbers however the input was arranged.
fn drafts(entries: Vec<Entry<'_>>) -> Vec<Draft<'_>> {
    let mut drafts = map(entries, |mut entry| {
        let address = entry.take_address();
        if entry.resource_type.is_empty() {
            entry.resource_type =
                address.local_block().rsplit('.').nth(1).unwrap_or_default().into();
        }
        let Values { actions, before, after, .. } = &mut entry.change;
        if *actions == Action::NoOp && Json::from(*before).raw() == Json::from(*after).raw() {
            *after = None;
        }
        let change = Change {
            address,
            resource_type: entry.resource_type,
            action: entry.change.actions,
            reason: entry.action_reason,
            deposed: entry.deposed.filter(|key| !key.is_empty()),
            previous_address: entry.previous_address,
            importing: entry.change.importing.is_some(),
            replace_paths: entry.change.replace_paths.take().unwrap_or_default(),
            ..Change::default()
        };
        Draft { change, values: entry.change, depends_on: None }
    });
    sort(&mut drafts);
    drafts
}

fn sort(drafts: &mut [Draft<'_>]) {
    drafts.sort_by(|a, b| a.change.order(&b.change));
}

/// Gives each change what the prior state knows of it, and returns the objects that have no change.
fn join_state<'a>(changes: &mut [Draft<'a>], objects: Vec<StateObject<'a>>) -> Vec<Draft<'a>> {
    let current = objects.iter().enumerate().filter(|(_, object)| object.deposed_key.is_none());
    let positions: HashMap<&str, usize> =
        current.map(|(position, object)| (&*object.address, position)).collect();
    let mut listed = HashSet::default();
    for draft in changes.iter_mut().filter(|draft| draft.change.deposed.is_none()) {
        let Some(&position) = positions.get(draft.change.address.as_str()) else { continue };
        listed.insert(position);
        draft.depends_on = objects[position].depends_on;
        draft.change.tainted = objects[position].tainted;
        // Before 0.15 only the state says so, and since then a trigger can hide it.
        if objects[position].tainted && draft.change.action.replaces() {
            draft.change.reason = Some(Reason::ReplaceBecauseTainted);
        }
    }
    let unlisted = objects.into_iter().enumerate();
    let unlisted = unlisted
        .filter(|(position, object)| object.deposed_key.is_none() && !listed.contains(position));
    let mut unlisted: Vec<_> = unlisted.map(|(_, object)| at_rest(object)).collect();
    sort(&mut unlisted);
    unlisted
}

fn at_rest(object: StateObject<'_>) -> Draft<'_> {
    let change = Change {
        address: object.address.into(),
        resource_type: object.resource_type,
        action: Action::NoOp,
        ..Change::default()
    };
    let mut values = Values::default();
    (values.before, values.before_sensitive) = (object.values, object.sensitive_values);
    Draft { change, values, depends_on: object.depends_on }
}

fn output<'a>(name: &str, mut values: Values<'a>, plan: &Plan) -> Draft<'a> {
    // Before 0.15 only the configuration says so.
    let declared = plan.configuration.root.as_ref().and_then(|root| root.outputs.get(name));
    if declared.is_some_and(|output| output.sensitive) || is_secret_name(name) {
        values.after_sensitive = Some(serde_json::value::RawValue::TRUE);
    }
    let change = Change {
        address: format!("output.{name}").into(),
        resource_type: "output".into(),
        action: values.actions,
        ..Change::default()
    };
    Draft { change, values, depends_on: None }
}

impl<'a> Draft<'a> {
    /// Both values under both masks: a path is hidden if either side marks it.
    fn sides(&self) -> [Marked<'a>; 2] {
        let Values { before, after, before_sensitive, after_sensitive, .. } = self.values;
        let before = Marked::new(before, [before_sensitive, after_sensitive]);
        [before, before.with_value(after)]
    }

    fn secrets(&self) -> Found {
        let mut found = Found::default();
        self.sides().into_iter().for_each(|side| found.add_marked(side));
        found
    }

    fn redacted_values(&self, redactor: &Redactor) -> [JsonBuf; 4] {
        let [before, after] = self.sides().map(|side| redactor.value(side));
        let unknown =
            self.values.after_unknown.filter(|mask| Json::from(Some(*mask)).marks_anything());
        [before, after, redactor.mask(unknown), JsonBuf::copy_of(self.depends_on)]
    }
}
