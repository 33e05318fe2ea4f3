//! Causes for which the usual advice, to migrate or to ignore the attribute, would mislead.

use super::context::{Context, Explanation};
use super::remedy::advice;
use crate::plan::bucket;
use crate::plan::facts::Because;
use crate::review::prose::names;
use crate::review::rebuild::rebuild;
use crate::review::{CauseKind, Remedy};

/// A cause with fewer than one in so many of the plan's changes is too small to be what replaces it all.
const MIN_SHARE: usize = 8;

pub fn replace_remedies(context: &Context<'_, '_>, explanation: &mut Explanation) {
    if !context.group.avoidable
        && let Some(remedies) = for_wrong_inputs(context).or_else(|| for_rotation(context))
    {
        explanation.remedies = remedies;
    }
}

fn for_wrong_inputs(context: &Context<'_, '_>) -> Option<Vec<Remedy>> {
    let (graph, group) = (context.graph, context.group);
    let may_be = matches!(
        group.kind,
        CauseKind::ForcedAttribute | CauseKind::DataChanged | CauseKind::ScaledDown
    );
    if !may_be || group.members.len() * MIN_SHARE < graph.plan.changes.len() {
        return None;
    }
    rebuild(graph)?;
    let reasons = group.roots.iter().flat_map(|&id| context.trace.reasons.of_object(id));
    let variables = reasons.filter_map(|reason| match &reason.because {
        Because::Variable(name) => Some(format!("var.{name}")),
        _ => graph.plan.facts.suspects[reason.suspect?].name.clone(),
    });
    let edited = context.edits.iter().map(|edit| edit.name.clone());
    let variables = variables.chain(edited).filter(|name| name.starts_with("var."));
    let variables = bucket(variables.map(|name| (name, ()))).into_iter().map(|(name, _)| name);
    let values = match names(variables, 3) {
        none if none.is_empty() => "Keep the old values".into(),
        variables => format!("Restore {variables}"),
    };
    // That these may be another environment's is left to the finding `everything-replaced`.
    Some(vec![
        advice(format!("{values}, unless you mean to rebuild this whole environment.")),
        advice(
            "If the new values are meant, apply them to a new workspace, move the data, and then destroy this one.",
        ),
    ])
}

fn for_rotation(context: &Context<'_, '_>) -> Option<Vec<Remedy>> {
    let root = context.root();
    let kind = root.kind.filter(|_| context.group.kind == CauseKind::ForcedAttribute)?;
    let rotation = kind.rotation.as_ref()?;
    let reasons = context.reasons(context.root_id());
    if !reasons.iter().all(|reason| rotation.attributes.iter().any(|it| *it == reason.attribute)) {
        return None;
    }
    let is_guarded = kind.active_guards(root.change.before()).next().is_some();
    let fix = if is_guarded { "`create_before_destroy` avoids a gap." } else { &rotation.fix };
    let fix = match context.graph.is_editable(root.scope) || !fix.contains("create_before_destroy")
    {
        true => fix,
        false if is_guarded => "Expect a gap between the old one and the new one.",
        false => "The old one is destroyed for good, unless the module has an input that keeps it.",
    };
    let reasoning = "This replacement is a rotation, which `ignore_changes` would silently stop.";
    Some(vec![advice(format!("Let it rotate. {fix}")).because(reasoning)])
}
