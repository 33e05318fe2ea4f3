//! Lets the data sources on the way to a destroy be read while planning, and keeps the ordering.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::TrialContext;
use super::trial::Candidate;
use super::wiring::Wiring;
use crate::plan::facts::{Barrier, Deferral, Rewired, Rewiring, Subject, Tried, Way};
use crate::plan::graph::{Graph, ModuleId, ObjectId};

/// So many of a call's inputs are tried as the carrier of its ordering.
const MAX_INPUTS: usize = 8;

/// Places that make reads wait, each with the reads that must stop waiting there.
pub type Places = Vec<(Barrier, Vec<ObjectId>)>;

pub fn remedies(context: &TrialContext<'_, '_, '_>) -> Vec<Tried> {
    let tried = groups(context)
        .into_iter()
        .filter_map(|places| context.trial(candidate(context, &places)?));
    let mut tried = Vec::from_iter(tried.filter(|it| !it.spares.is_empty()));
    tried.sort_by_key(|it| std::cmp::Reverse(it.spares.len()));
    tried
}

/// The barriers to fix together. Any one defers a read, so all the places on the way to an object must be fixed at once.
fn groups(context: &TrialContext<'_, '_, '_>) -> Vec<Places> {
    let (nodes, objects) = (&context.facts.nodes, &context.graph.objects);
    let mut places: IndexMap<Barrier, Vec<ObjectId>> = IndexMap::new();
    for node in nodes {
        for edge in node.reasons.iter().filter_map(|reason| reason.edge()) {
            if let (Subject::Barrier(barrier), Subject::Object(read)) =
                (&nodes[edge.from].subject, &node.subject)
            {
                places.entry(Barrier { beside: None, ..barrier.clone() }).or_default().push(*read);
            }
        }
    }
    let (mut groups, mut group_of) = (Vec::<(Places, Vec<ObjectId>)>::new(), HashMap::default());
    for (barrier, mut reads) in places {
        let mut destroyed = Vec::new();
        reads.dedup();
        reads.retain(|&read| {
            let (known, mut found) = (destroyed.len(), context.downstream(&[read], false));
            destroyed.extend(found.extract_if(.., |id| objects[*id].action().destroys()));
            destroyed.len() > known
        });
        let mut group = (vec![(barrier, reads)], destroyed);
        for position in Vec::from_iter(group.1.iter().filter_map(|id| group_of.get(id).copied())) {
            let (places, destroyed): (Places, _) = std::mem::take(&mut groups[position]);
            group.0.splice(0..0, places);
            group.1.extend(destroyed);
        }
        context.budget.spend(group.1.len());
        group_of.extend(group.1.iter().map(|&id| (id, groups.len())));
        groups.push(group);
        if context.is_out_of_steps() {
            break;
        }
    }
    groups.into_iter().filter(|(_, destroyed)| !destroyed.is_empty()).map(|it| it.0).collect()
}

pub fn candidate(context: &TrialContext<'_, '_, '_>, places: &Places) -> Option<Candidate> {
    let graph = context.graph;
    let reads = Vec::from_iter(places.iter().flat_map(|(_, reads)| reads).copied());
    let (mut wiring, mut rewiring) = (Wiring::new(context, &reads), Rewiring::default());
    let mut early = Vec::new();
    for (barrier, own) in places.iter().take_while(|_| !context.is_out_of_steps()) {
        let scope = barrier.scope(graph);
        let step = match barrier.deferral {
            Deferral::ModuleDependsOn => of_module(context, &wiring, barrier),
            Deferral::OwnDependsOn => wiring.with(|it| it.move_to_users(scope, &barrier.block)),
            Deferral::Reference => wiring.with(|it| it.through_locals(scope, &barrier.block)),
            Deferral::Condition | Deferral::HiddenCondition => None,
        };
        let Some((next, rewired)) = step else { continue };
        let releases_all =
            matches!(rewired, Rewired::Redundant | Rewired::Input(_) | Rewired::Dropped);
        let mut released = if releases_all { reads_in(graph, scope) } else { own.clone() };
        released
            .retain(|&id| graph.objects[id].block.is_some_and(|it| !it.arguments.parts.is_empty()));
        let awaited: HashSet<&str> =
            barrier.resources(graph).iter().filter_map(|it| it.block.split('.').next()).collect();
        let is_awaited =
            |id: &ObjectId| awaited.contains(&*graph.objects[*id].change.resource_type);
        early.extend(released.iter().map(|id| (!is_awaited(id), *id)));
        rewiring.steps.push((barrier.clone(), rewired));
        wiring = next;
    }
    early.sort_unstable();
    rewiring.finds_what_it_awaited = early.first().is_some_and(|(is_other, _)| !is_other);
    let mut blocks = HashSet::default();
    early.retain(|(_, id)| blocks.insert(graph.objects[*id].change.address.config_address()));
    rewiring.early_reads = early.into_iter().map(|(_, id)| id).collect();
    let keeps_order = rewiring.steps.iter().all(|(_, step)| *step != Rewired::Dropped);
    let candidate = Candidate::new(Way::Rewire(rewiring), wiring.editor()?, keeps_order);
    Some(Candidate { reach: Some(reads), ..candidate })
}

/// The least invasive way to do without a call's `depends_on`.
fn of_module<'w, 'b, 'a, 'p>(
    context: &TrialContext<'b, 'a, 'p>,
    wiring: &Wiring<'w, 'b, 'a, 'p>,
    barrier: &Barrier,
) -> Option<(Wiring<'w, 'b, 'a, 'p>, Rewired)> {
    let scope = barrier.scope(context.graph);
    let (caller, call) =
        context.call_of(scope).filter(|(caller, _)| context.is_editable(*caller))?;
    let keeps_order =
        |(wiring, _): &(Wiring<'_, '_, '_, '_>, Rewired)| keeps_order(context, wiring, barrier);
    let dropped = |rewired| wiring.with(|it| it.drop_depends_on(caller, &call).map(|_| rewired));
    // Other data sources of the module may need to wait, and a variable lets them.
    let releases_all = reads_in(context.graph, scope).iter().all(|&id| wiring.releases(id));
    let redundant = || dropped(Rewired::Redundant).filter(keeps_order);
    let through_input = || {
        let inputs = &context.graph.scopes[scope].call?.arguments.parts;
        let tried = inputs.iter().take(MAX_INPUTS);
        tried
            .filter_map(|(name, _)| wiring.with(|it| it.through_input(scope, name)))
            .find(keeps_order)
    };
    (releases_all.then(redundant).flatten())
        .or_else(|| wiring.with(|it| it.through_variable(scope)))
        .or_else(|| (!releases_all).then(redundant).flatten())
        .or_else(through_input)
        .or_else(|| dropped(Rewired::Dropped))
}

fn is_inside(graph: &Graph<'_>, inner: ModuleId, module: ModuleId) -> bool {
    graph.enclosing(inner).any(|scope| graph.scopes[scope].first_instance == module)
}

pub fn reads_in(graph: &Graph<'_>, module: ModuleId) -> Vec<ObjectId> {
    let is_read = |&id: &ObjectId| {
        graph.objects[id].is_data() && is_inside(graph, graph.objects[id].scope, module)
    };
    (0..graph.objects.len()).filter(is_read).collect()
}

/// Whether every resource of the module still comes after all that its `depends_on` stood for.
fn keeps_order(
    context: &TrialContext<'_, '_, '_>,
    wiring: &Wiring<'_, '_, '_, '_>,
    barrier: &Barrier,
) -> bool {
    let edited = wiring.editor().and_then(|editor| context.edited(editor));
    let Some(root) = edited.and_then(|edited| context.rewired(&edited)) else { return false };
    let graph = context.graph.with_root(&root);
    let (module, awaited) = (barrier.scope(&graph), barrier.resources(context.graph));
    let mut seen = HashSet::default();
    let inside = graph
        .objects
        .iter()
        .filter(|it| !it.is_data() && it.remains() && is_inside(&graph, it.scope, module));
    let mut blocks =
        inside.filter(|it| seen.insert((graph.scopes[it.scope].first_instance, it.local_block())));
    blocks.all(|object| {
        let upstream = object.block.map(|block| graph.upstream_of_block(object.scope, block));
        let sure = upstream.into_iter().flatten().filter(|it| !it.inferred);
        let upstream: HashSet<_> = sure.map(|it| (it.scope, it.block)).collect();
        context.budget.spend(upstream.len())
            && awaited.iter().all(|it| upstream.contains(&(it.scope, it.block)))
    })
}
