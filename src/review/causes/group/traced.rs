//! Puts each destroyed object into the group of its origin, and joins the origins of one edit.

use std::sync::Arc;

use foldhash::HashSet;

use super::model::Group;
use super::sets::Sets;
use crate::plan::facts::{Basis, Because, Evidence, Reason};
use crate::plan::{Target, bucket};
use crate::review::CauseKind;
use crate::review::causes::trace::{Blame, Origin, Trace, Traced};
use crate::review::graph::{Graph, ModuleId, ObjectId};

/// What the origins of one cause have in common, besides their kind.
#[derive(PartialEq, Eq, Hash)]
enum Key<'p> {
    Edit(usize),
    Edits(Arc<[usize]>),
    Suspect(usize),
    Block(ModuleId, &'p str),
    Roots(Arc<[ObjectId]>),
}

pub fn gather<'p>(
    trace: &Trace<'_, 'p>,
    mut groups: Vec<Group<'p>>,
    destroyed: &[ObjectId],
) -> Vec<Group<'p>> {
    let graph = trace.reasons.graph;
    let unexplained =
        |id| Traced::end(Origin::new(CauseKind::Unexplained, id), Blame::none(), Evidence::Exact);
    let mut open = Vec::new();
    for &id in destroyed {
        let traced = trace.of(id).cloned().unwrap_or_else(|| unexplained(id));
        match traced.origin.group {
            Some(position) => {
                groups[position].members.push(id);
                groups[position].evidence = groups[position].evidence.and(traced.evidence);
            }
            None => open.push((id, traced)),
        }
    }
    // Thousands of members can share one long list of roots, which is then looked at once.
    let origins = bucket(open.iter().map(|member @ (_, Traced { origin, .. })| {
        ((origin.kind, origin.avoidable, origin.roots.as_ptr()), member)
    }));
    let mut sets = Sets::new(origins.len());
    for (position, ((kind, avoidable, _), members)) in origins.iter().enumerate() {
        keys(trace, members)
            .into_iter()
            .for_each(|key| sets.share(position, (*kind, *avoidable, key)));
    }
    for set in sets.into_sets() {
        let members: Vec<_> = set.iter().flat_map(|&position| &origins[position].1).collect();
        let origin = &members[0].1.origin;
        let evidence =
            members.iter().fold(Evidence::Exact, |all, (_, traced)| all.and(traced.evidence));
        let mut group = Group::new(
            origin.kind,
            Blame::all(members.iter().map(|(_, traced)| traced.blame.clone())),
            evidence,
        );
        group.avoidable = origin.avoidable;
        group.roots = set
            .iter()
            .flat_map(|&position| origins[position].1[0].1.origin.roots.iter().copied())
            .collect();
        group.members = members.iter().map(|(id, _)| *id).collect();
        groups.push(group);
    }
    groups.retain(|group| !group.members.is_empty());
    let claimed: HashSet<usize> =
        groups.iter().flat_map(|group| group.blame.edits.iter().copied()).collect();
    for group in &mut groups {
        for ids in [&mut group.roots, &mut group.members] {
            ids.sort_unstable();
            ids.dedup();
        }
        match group.kind {
            CauseKind::ForcedAttribute => finish_forced(trace, group, &claimed),
            CauseKind::UnknownValue | CauseKind::DataChanged | CauseKind::Triggered
                if group.blame.edits.is_empty() =>
            {
                let is_function =
                    group.blame.outside.is_some_and(|reason| reason.because == Because::Function);
                group.evidence = group.evidence.and(Evidence::guessed_if(
                    !is_function && !have_one_value(graph, &group.roots),
                    Basis::SharedInput,
                ));
            }
            _ => {}
        }
    }
    groups.sort_by_key(|group| group.members[0]);
    groups
}

fn keys<'p>(trace: &Trace<'_, 'p>, members: &[&(ObjectId, Traced<'p>)]) -> Vec<Key<'p>> {
    let (graph, origin) = (trace.reasons.graph, &members[0].1.origin);
    let mut keys = vec![Key::Roots(origin.roots.clone())];
    let Some(&root) = origin.roots.first() else { return keys };
    let edits = match origin.kind {
        CauseKind::ForcedAttribute => {
            trace.of(root).map(|traced| traced.blame.edits.clone()).unwrap_or_default()
        }
        _ => Blame::all(members.iter().map(|(_, traced)| traced.blame.clone())).edits,
    };
    let block = Key::Block(
        graph.scopes[graph.objects[root].scope].first_instance,
        graph.objects[root].local_block(),
    );
    match origin.kind {
        // Reads that wait for different changes need different fixes, even if one change is the same.
        CauseKind::DeferredRead => keys.extend((!edits.is_empty()).then_some(Key::Edits(edits))),
        _ if !edits.is_empty() => keys.extend(edits.iter().copied().map(Key::Edit)),
        CauseKind::ForcedAttribute => {
            keys.push(suspect_of(trace, root).map_or(block, Key::Suspect))
        }
        CauseKind::UnknownValue
        | CauseKind::DataChanged
        | CauseKind::Triggered
        | CauseKind::Unexplained => keys.push(block),
        _ => {}
    }
    keys
}

fn suspect_of(trace: &Trace<'_, '_>, id: ObjectId) -> Option<usize> {
    trace.of(id)?.via.iter().find_map(|reason| reason.suspect)
}

fn finish_forced<'p>(trace: &Trace<'_, 'p>, group: &mut Group<'p>, claimed: &HashSet<usize>) {
    let (reasons, graph) = (trace.reasons, trace.reasons.graph);
    if group.roots.iter().all(|&id| graph.objects[id].kind.is_some_and(|kind| kind.grant.is_some()))
    {
        group.kind = CauseKind::IamReplacement;
    }
    if group.blame.edits.is_empty() {
        group.suspect =
            suspect_of(trace, group.roots[0]).map(|position| &reasons.facts.suspects[position]);
        group.evidence = group
            .evidence
            .and(Evidence::guessed_if(!have_one_value(graph, &group.roots), Basis::SharedInput));
        return;
    }
    // Correcting `moved` blocks spares the roots, unless they have other reasons too.
    let is_of_moves = |reason: &Reason| {
        let is_of_a_move = |&edit: &usize| reasons.facts.edits[edit].is_of_a_move();
        !reason.edits.is_empty() && reason.edits.iter().all(is_of_a_move)
    };
    let has_only_such = |&id: &ObjectId| {
        reasons.of_object(id).next().is_some() && reasons.of_object(id).all(is_of_moves)
    };
    group.avoidable |= group.roots.iter().all(has_only_such);
    // Another edit that would also replace a root is told here, unless it has a cause of its own.
    let others = group
        .roots
        .iter()
        .flat_map(|&id| reasons.of_object(id))
        .map(|reason| reasons.blame_of(reason));
    let others = others.filter(|blame| {
        !blame.edits.is_empty()
            && !blame.evidence.is_guessed()
            && blame.edits.iter().all(|edit| !claimed.contains(edit))
    });
    group.blame = Blame::all([group.blame.clone()].into_iter().chain(others));
}

/// Whether the objects are instances of one block that cannot tell them apart, so that no edit can
/// have changed only some of them.
fn have_one_value(graph: &Graph<'_>, ids: &[ObjectId]) -> bool {
    let [first, others @ ..] = ids else { return true };
    let first = &graph.objects[*first];
    let is_same_block = |id: &ObjectId| {
        (graph.objects[*id].scope, graph.objects[*id].local_block())
            == (first.scope, first.local_block())
    };
    let is_forcing = |name: &str| {
        first.change.replace_paths.is_empty()
            || first.change.replace_paths.iter().any(|path| path.attribute() == name)
    };
    let arguments = first
        .block
        .into_iter()
        .flat_map(|block| &block.arguments.parts)
        .filter(|(name, _)| is_forcing(name));
    let mut targets = arguments
        .flat_map(|(_, argument)| argument.all_references())
        .map(|reference| reference.target());
    others.is_empty()
        || first.block.is_some()
            && others.iter().all(is_same_block)
            && !targets.any(|target| {
                matches!(target, Target::EachKey | Target::EachValue | Target::CountIndex)
            })
}
