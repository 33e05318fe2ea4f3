//! An attribute that cannot change in place gets a known new value. On a grant, that is an `iam_replacement`.

use super::context::{Context, Explanation};
use super::phrases::at;
use super::remedy::advice;
use super::values::from_to;
use crate::config::{Edit, Side};
use crate::plan::facts::{Because, Way};
use crate::review::graph::ObjectId;
use crate::review::prose::{code, names, sentences};
use crate::review::{CauseKind, Hop, Loss, Remedy, impact};

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let (graph, group) = (context.graph, context.group);
    let leading = example_root(context);
    let (root, leaves) = (&graph.objects[leading], context.leaves_of(leading));
    let mut attributes: Vec<&str> =
        context.reasons(leading).iter().map(|reason| &*reason.attribute).collect();
    attributes.dedup();
    let location = group
        .suspect
        .and_then(|suspect| suspect.location.clone())
        .or_else(|| context.location(leading, attributes.first().unwrap_or(&"")));
    let (address, place) =
        (code(root.address()), at(location.as_ref().filter(|_| context.edits.is_empty())));
    let (what, values) = match &leaves[..] {
        [leaf] => (
            code(&leaf.path.to_string()),
            from_to(
                root,
                leaf,
                context.is_unapplied()
                    || !context.edits.is_empty()
                        && context
                            .edits
                            .iter()
                            .all(|edit| edit.old.is_some() || edit.new.is_some()),
            ),
        ),
        _ => (names(&attributes, 3), String::new()),
    };
    let is_said = |edit: &&Edit| {
        let sides = edit.old.as_deref().zip(edit.new.as_deref());
        sides.is_some_and(|(old, new)| values == format!(" from {} to {}", code(old), code(new)))
    };
    let values = if matches!(&context.edits[..], [edit] if is_said(edit)) { "" } else { &values };
    let is_the_edit = |attribute: &&str| {
        context.edits.iter().any(|edit| {
            edit.block == root.local_block()
                && edit.name.split(['.', '[']).next() == Some(attribute)
        })
    };
    let input = group.suspect.and_then(|suspect| suspect.name.as_deref());
    let others: Vec<_> = group.roots.iter().copied().filter(|&id| id != leading).collect();
    let alike = context.likewise(leading, &others);
    let change = match input {
        _ if attributes.iter().all(is_the_edit) && others.is_empty() => {
            "That forces replacement: the provider cannot update it in place.".into()
        }
        _ if attributes.iter().all(is_the_edit) => format!("That forces replacement of {address}."),
        _ if !context.edits.is_empty() => {
            format!("That changes {what} of {address}{values}, which forces replacement.")
        }
        Some(input) => format!(
            "{what} of {address}{place} changes{values}. That forces replacement. The value comes from {}.",
            code(input)
        ),
        None => format!("{what} of {address}{place} changes{values}. That forces replacement."),
    };

    let remedies = remedies(context, &attributes);
    let hop = |&id: &ObjectId| {
        let (object, reason) = (
            &graph.objects[id],
            context.reasons(id).iter().find(|reason| reason.edge().is_none())?,
        );
        let edit = reason
            .edits
            .first()
            .map(|&edit| &graph.plan.facts.edits[edit])
            .filter(|edit| edit.block != object.local_block());
        let line = edit.and_then(|edit| edit.place()).map(|(line, side)| {
            format!("{line}{}", if side == Side::Base { " (base)" } else { "" })
        });
        let from = line.or(input.map(String::from))?;
        let inferred = group.evidence.is_guessed();
        Some(Hop {
            from,
            to: object.address().into(),
            attribute: reason.attribute.to_string(),
            location: object.location(&reason.attribute),
            inferred,
        })
    };
    let first_hops = group.roots.iter().filter_map(hop).collect();
    Explanation {
        summary: change + &alike,
        location,
        remedies,
        first_hops,
        ..Explanation::default()
    }
}

/// The root that the sentence is about: one that loses data, or else one that others follow.
fn example_root(context: &Context<'_, '_>) -> ObjectId {
    let roots = &context.group.roots;
    let followed = context.chain.iter().map(|link| link.from);
    let candidates =
        followed.filter(|id| roots.binary_search(id).is_ok()).chain(roots.iter().copied());
    let best = candidates.min_by_key(|&id| !impact::loses_data(&context.graph.objects[id]));
    best.unwrap_or(context.root_id())
}

fn remedies(context: &Context<'_, '_>, attributes: &[&str]) -> Vec<Remedy> {
    let (graph, group) = (context.graph, context.group);
    let sparing_all = context.tried().filter(|(_, spared)| spared.len() == group.members.len());
    let mut ways = sparing_all.map(|(tried, _)| &tried.way);
    if ways.any(|way| !matches!(way, Way::Ignore { .. })) {
        return Vec::new();
    }
    let losers = group.members.iter().map(|&id| &graph.objects[id]);
    let losses = Vec::from_iter(losers.filter(|it| impact::loses_data(it)).map(impact::loss));
    let loses_data = !losses.is_empty();
    let loses_only_keys = loses_data && losses.iter().all(|loss| *loss == Loss::Keys);
    let scope = context.root().scope;
    let outside = group.blame.outside.map(|reason| &reason.because);
    let is_unsearched = !graph.is_editable(scope) && !graph.scopes[scope].has_source();
    let hint = match is_unsearched && outside.is_none() && group.kind == CauseKind::ForcedAttribute
    {
        true => {
            "Given the saved plan as `--source`, plancause looks for a module input that keeps the old value."
        }
        false => "",
    };
    let way = match outside {
        _ if group.kind == CauseKind::IamReplacement => {
            "To avoid a gap in access, add the new grant as a resource of its own, apply, and then remove the old one."
        }
        Some(Because::Unapplied) => "Unless the earlier change is meant to do this, revert it.",
        Some(Because::Variable(_)) => {
            "Unless its new value is meant, give the variable the old one."
        }
        Some(Because::ProviderDefault | Because::Import) => {
            "To keep the object, set the argument to the value that it has."
        }
        _ if loses_only_keys => {
            "If the new value is needed, add a second key, and keep the old one until nothing uses it."
        }
        _ if loses_data => {
            "If the new value is needed, first back up the data or move it to a new object."
        }
        _ => "If the new value is needed, apply when the replacement does least harm.",
    };
    // With a second forcing argument, ignoring one spares nothing, and ignoring both drops the change.
    let ignoring = (group.kind == CauseKind::ForcedAttribute && attributes.len() == 1).then(|| {
        context.ignoring("To give only new objects the new value", &group.roots, attributes)
    });
    [advice(sentences([way, hint]))].into_iter().chain(ignoring.flatten()).collect()
}
