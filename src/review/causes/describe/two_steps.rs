//! The way past a deferred read that needs no edit: apply what it waits for, and plan again.

use std::borrow::Cow;

use super::context::Context;
use super::remedy::shell;
use crate::plan::graph::Dependent;
use crate::plan::{Action, bucket};
use crate::review::Remedy;
use crate::review::graph::ObjectId;
use crate::review::prose::names;
use crate::review::snippets::shell_word;

/// The dependencies of so many destroyed objects are looked at.
const MAX_USERS: usize = 4;

/// Targeting a read also applies all that is pending upstream of it, so that must destroy nothing.
pub fn two_steps(context: &Context<'_, '_>, reads: &[ObjectId]) -> Option<Remedy> {
    let graph = context.graph;
    let mut applied = context.group.roots.clone();
    for (_, ids) in bucket(reads.iter().map(|&id| {
        (
            (graph.scopes[graph.objects[id].scope].first_instance, graph.objects[id].local_block()),
            id,
        )
    })) {
        let read = &graph.objects[ids[0]];
        let max = graph.max_awaited();
        let upstream = graph.pending_upstream(Dependent::Block(read.scope, read.block?), max + 1);
        let objects = upstream.iter().flat_map(|it| graph.pending_instances(it.scope, it.block));
        let known = applied.len();
        applied.extend(objects.take(max + 1));
        if applied.len() - known > max {
            return None;
        }
    }
    // Without source, a data source may depend on anything that its users do.
    for hit in context.first_hits().iter().take(MAX_USERS) {
        let user = &graph.objects[hit.to];
        for address in user
            .change
            .depends_on()
            .filter(|_| !graph.scopes[graph.objects[hit.from].scope].has_source())
        {
            let Cow::Borrowed(address) = address else { continue };
            let ids = graph
                .split(address)
                .map_or(&[][..], |(scope, block)| graph.all_instances(scope, block));
            let is_other_destroy = |id: &&ObjectId| {
                graph.objects[**id].action().destroys()
                    && context.group.members.binary_search(id).is_err()
            };
            applied.extend(ids.iter().filter(is_other_destroy));
        }
    }
    applied.retain(|&id| graph.objects[id].is_pending());
    applied.sort_unstable();
    applied.dedup();
    if applied
        .iter()
        .any(|&id| !matches!(graph.objects[id].action(), Action::Create | Action::Update))
    {
        return None;
    }
    let blocks = bucket(reads.iter().map(|&id| (graph.objects[id].change.address.block(), ())));
    let targets: Vec<String> = blocks
        .iter()
        .map(|(block, _)| Some(format!("-target={}", shell_word(block)?)))
        .collect::<Option<_>>()?;
    let applied = names(applied.iter().map(|&id| graph.objects[id].address()), 10);
    Some(shell(
        format!(
            "For today, apply in two steps. The first applies the pending change of {applied} and reads the data source; the second plan then knows its result."
        ),
        Some(format!("terraform apply {}\nterraform plan", targets.join(" \\\n  "))),
    ))
}
