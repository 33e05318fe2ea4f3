//! A block or a module call is gone from the configuration.

use super::context::{Context, Explanation};
use super::remedy::{advice, hcl};
use crate::plan::facts::{Basis, Evidence};
use crate::plan::{Action, Path, Reason, natural_order};
use crate::review::causes::group::what_is_gone;
use crate::review::graph::{Object, ObjectId, join};
use crate::review::impact::is_abandoned;
use crate::review::prose::{code, names};
use crate::review::snippets::{REMOVED_NEEDS, removed_block};

/// So many of the objects of its type in its module are compared with a removed one.
const MAX_COMPARED: usize = 256;

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let absolute = |&id: &ObjectId| {
        let (scope, name) = what_is_gone(context.graph, &context.graph.objects[id]);
        join(&context.graph.scopes[scope].config_address, &name)
    };
    let mut gone: Vec<String> = context.group.roots.iter().map(absolute).collect();
    gone.sort();
    gone.dedup();
    let blocks = gone
        .iter()
        .map(|address| removed_block(address))
        .collect::<Option<Vec<_>>>()
        .filter(|_| !context.root().is_data());
    let cause = match context.root().change.reason {
        Some(Reason::DeleteBecauseNoMoveTarget) => {
            "the target of a `moved` block, but not in the configuration"
        }
        _ => "no longer in the configuration",
    };
    let is_said = |address: &String| {
        context.edits.iter().any(|edit| edit.head.is_none() && edit.block == *address)
    };
    let verb = if gone.len() == 1 { "is" } else { "are" };
    Explanation {
        summary: if gone.iter().all(is_said) {
            String::new()
        } else {
            format!("{} {verb} {cause}.", names(&gone, 2))
        },
        location: context.graph.call_site(context.root().scope, []),
        remedies: vec![if let Some(new) = namesake(context) {
            advice(format!(
                "{} takes its name, so the old one cannot stay. To keep it, give the new one another name, and then forget the old one with a `removed` block.",
                code(new)
            ))
        } else if context.group.members.iter().all(|&id| is_abandoned(&context.graph.objects[id])) {
            advice(
                "The provider only drops this from the state. If the real object should go too, delete it yourself.",
            )
        } else if may_have_a_successor(context) {
            advice(
                "This plan may create the same object at another address. Fix the other causes and plan again, to see whether it can be moved there.",
            )
            .because("A `removed` block is not advised, as it could leave you with two objects.")
        } else {
            hcl(
                format!(
                    "To stop managing this and leave it in place, add a `removed` block to the root module ({REMOVED_NEEDS})."
                ),
                blocks.map(|blocks| blocks.join("\n\n")),
            )
        }],
        ..Explanation::default()
    }
}

/// A module's new version often has the same objects in blocks of other names. And an object of a
/// newer type is not paired with the old one while its parent is unknown.
fn may_have_a_successor(context: &Context<'_, '_>) -> bool {
    let (graph, root) = (context.graph, context.root());
    let is_of_its_type = |&id: &ObjectId| {
        let other = graph.objects[id].change;
        other.action == Action::Create && other.resource_type == root.change.resource_type
    };
    let awaits_its_parent = |new: &Object<'_>| {
        let mut parents = new.kind.into_iter().flat_map(|kind| &kind.parents);
        parents.any(|link| new.change.is_unknown(&Path::dotted(&link.attribute)))
    };
    let successors = root.kind.into_iter().flat_map(|kind| &kind.successors);
    context.group.evidence == Evidence::Guessed(Basis::MayBeRenamed)
        || graph.downloaded_call(root.scope).is_some()
            && graph.under(&graph.scopes[root.scope].path).iter().any(is_of_its_type)
        || successors.flat_map(|it| created(context, &it.resource_type)).any(awaits_its_parent)
}

/// A new object that could not be created while the removed one is there.
fn namesake<'p>(context: &Context<'_, 'p>) -> Option<&'p str> {
    let old = context.root().change;
    let kind = context.root().kind.filter(|kind| kind.unique && !kind.identity.is_empty())?;
    let has_its_name = |new: &&Object<'p>| {
        let sides = [old.before(), new.change.after()];
        let mut values = kind.identity.iter().map(|it| sides.map(|side| side.dotted(it)));
        values.all(|[was, is]| was.is_set() && was == is)
    };
    created(context, &old.resource_type).find(has_its_name).map(Object::address)
}

/// The new objects of a type in the removed one's module.
fn created<'c, 'p>(
    context: &'c Context<'_, 'p>,
    resource_type: &'c str,
) -> impl Iterator<Item = &'c Object<'p>> {
    let graph = context.graph;
    let start = join(context.root().change.address.module(), resource_type);
    let first = graph.plan.changes.partition_point(|it| natural_order(&it.address, &start).is_lt());
    let near = graph.objects[first..].iter().take(MAX_COMPARED);
    near.filter(move |it| it.action() == Action::Create && it.change.resource_type == resource_type)
}
