//! Replacements that nobody asked for. There is no edit to revert, so each has an explanation and
//! a fix of its own.

mod diagnosis;
mod recognise;

use std::mem::discriminant;

use self::diagnosis::Diagnosis;
use self::recognise::{Difference, Unasked, differences};
use super::context::{Context, Explanation};
use super::remedy::advice;
use crate::plan::facts::{BaseCommit, Because, Carries, Reason};
use crate::review::CauseKind;
use crate::review::graph::ObjectId;

/// Of an object with more such attributes, the others are only in the `ignore_changes`.
const MAX_DESCRIBED: usize = 3;

/// Replaces the usual explanation if nobody asked for the difference, and returns whether it did.
pub fn replace_explanation(context: &Context<'_, '_>, explanation: &mut Explanation) -> bool {
    let Some(diagnosis) = diagnosis(context) else { return false };
    let others = context.likewise(context.group.roots[0], &context.group.roots[1..]);
    explanation.summary = diagnosis.summary + &others;
    let mut attributes: Vec<&str> = (context.group.roots.iter())
        .flat_map(|&id| context.reasons(id))
        .map(|reason| &*reason.attribute)
        .collect();
    attributes.retain(|attribute| !attribute.is_empty());
    let ignoring =
        context.ignoring("To keep the object as it is", &context.group.roots, &attributes);
    let ignoring = ignoring.filter(|_| diagnosis.may_be_ignored);
    explanation.remedies = diagnosis.fixes.into_iter().map(advice).collect();
    if let Some(ignoring) = ignoring {
        let position = if diagnosis.ignores_first { 0 } else { explanation.remedies.len().min(1) };
        explanation.remedies.insert(position, ignoring);
    }
    if explanation.remedies.is_empty() {
        let fix = match context.graph.is_editable(context.root().scope) {
            true => "To keep the object, give the block the value that the object has.",
            false => {
                "Give the module the value that the object has. Its block is in a downloaded module, so `ignore_changes` cannot be added."
            }
        };
        explanation.remedies.push(advice(fix));
    }
    true
}

fn diagnosis(context: &Context<'_, '_>) -> Option<Diagnosis> {
    let (graph, group) = (context.graph, context.group);
    let is_own = matches!(
        group.kind,
        CauseKind::ForcedAttribute | CauseKind::IamReplacement | CauseKind::Drift
    );
    if !is_own || !group.roots.iter().all(|&id| is_forced_by_values_alone(context, id)) {
        return None;
    }
    if group.roots.iter().all(|&id| graph.objects[id].change.importing) {
        return Some(diagnosis::import(context));
    }
    let mut each = group.roots.iter().map(|&id| of_object(context, id));
    let first = each.next()??;
    let kinds =
        |all: &[Difference<'_>]| all.iter().map(|it| discriminant(&it.unasked)).collect::<Vec<_>>();
    if !each.all(|other| other.is_some_and(|other| kinds(&other) == kinds(&first))) {
        return None;
    }
    // Without the base, only the refresh can show that the configuration has not changed.
    let is_unedited = graph.plan.facts.base == BaseCommit::Used || group.kind == CauseKind::Drift;
    let diagnoses =
        first.iter().take(MAX_DESCRIBED).map(|it| diagnosis::of(context, it, is_unedited));
    diagnoses.reduce(Diagnosis::and)
}

fn is_forced_by_values_alone(context: &Context<'_, '_>, id: ObjectId) -> bool {
    let is_known = |reason: &Reason| match reason.edge() {
        Some(edge) => edge.carries == Carries::KnownValue,
        None => reason.because.is_own_value() || reason.because == Because::Drift,
    };
    context.graph.objects[id].action().replaces()
        && context.trace.reasons.of_object(id).all(is_known)
}

fn of_object<'p>(context: &Context<'_, 'p>, id: ObjectId) -> Option<Vec<Difference<'p>>> {
    let object = &context.graph.objects[id];
    let is_edited = !context.edits.is_empty();
    let holds = |difference: &Difference<'_>| match difference.unasked {
        // Whoever reorders a list does not mean to replace anything, but a new case may be a new name.
        Unasked::Order | Unasked::WhiteSpace | Unasked::Spelling => true,
        Unasked::Case => !is_edited || diagnosis::ignores_case(object, &difference.leaf),
        Unasked::Known(_) => !is_edited,
        Unasked::FromProvider => !is_edited && context.group.kind != CauseKind::Drift,
    };
    differences(context.graph, object).filter(|all| all.iter().all(holds))
}
