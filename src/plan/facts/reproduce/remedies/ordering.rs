//! Lets the data sources on the way to a destroy be read while planning, and keeps the ordering.

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::TrialContext;
use super::trial::Candidate;
use super::wiring::Wiring;
use crate::plan::bucket;
use crate::plan::facts::{Barrier, Deferral, Rewired, Rewiring, Subject, Tried, Way};
use crate::plan::graph::{Graph, ModuleId, ObjectId};

/// So many of a call's inputs are tried as the carrier of its ordering.
const MAX_INPUTS: usize = 8;

/// More calls of one module with one `depends_on` get one edit, since each trial reads the whole plan.
const MAX_APART: usize = 8;

/// Places that make reads wait, each with the reads that must stop waiting there.
pub type Places = Vec<(Barrier, Vec<ObjectId>)>;

/// Module calls, each by its first instance.
type Modules = IndexSet<ModuleId>;

pub fn remedies(context: &TrialContext<'_, '_, '_>) -> Vec<Tried> {
    let trial = |places: &Places| {
        context.trial(candidate(context, places)?).filter(|it| !it.spares.is_empty())
    };
    let keyed = groups(context).into_iter().enumerate().map(|(position, places)| {
        let call =
            if let [(barrier, _)] = &places[..] { call_text(context, barrier) } else { None };
        (call.ok_or(position), places)
    });
    let mut tried = Vec::new();
    for (_, alike) in bucket(keyed) {
        let together = (alike.len() > MAX_APART).then(|| trial(&alike.concat())).flatten();
        match together.filter(|it| it.keeps_intent) {
            Some(together) => tried.push(together),
            None => tried.extend(alike.iter().filter_map(trial)),
        }
    }
    tried.sort_by_key(|it| std::cmp::Reverse(it.spares.len()));
    tried
}

/// For a call's `depends_on`, what it has in common with the calls that can be edited alike.
fn call_text(
    context: &TrialContext<'_, '_, '_>,
    barrier: &Barrier,
) -> Option<(ModuleId, [Option<String>; 3])> {
    let is_call = barrier.deferral == Deferral::ModuleDependsOn;
    let (caller, call) = context.call_of(barrier.scope(context.graph)).filter(|_| is_call)?;
    let arguments = &context.block(caller, &call)?.arguments;
    let text = |name: &str| arguments.get(name).map(|it| it.value.to_string());
    Some((caller, ["source", "version", "depends_on"].map(text)))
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
    let runs = places.chunk_by(|(a, _), (b, _)| {
        let call = (places.len() > MAX_APART).then(|| call_text(context, a)).flatten();
        call.is_some() && call == call_text(context, b)
    });
    for alike in runs.take_while(|_| !context.is_out_of_steps()) {
        let barrier = &alike[0].0;
        let modules = Modules::from_iter(alike.iter().map(|(it, _)| it.scope(graph)));
        let scope = barrier.scope(graph);
        let step = match barrier.deferral {
            Deferral::ModuleDependsOn => of_modules(context, &wiring, barrier, &modules),
            Deferral::OwnDependsOn => wiring.with(|it| it.move_to_users(scope, &barrier.block)),
            Deferral::Reference => wiring.with(|it| it.through_locals(scope, &barrier.block)),
            Deferral::Condition | Deferral::HiddenCondition => None,
        };
        let Some((next, rewired)) = step else { continue };
        let releases_all =
            matches!(rewired, Rewired::Redundant | Rewired::Input(_) | Rewired::Dropped);
        let mut released = if releases_all {
            reads_in(graph, &modules)
        } else {
            Vec::from_iter(alike.iter().flat_map(|(_, own)| own).copied())
        };
        released
            .retain(|&id| graph.objects[id].block.is_some_and(|it| !it.arguments.parts.is_empty()));
        let awaited: HashSet<&str> =
            barrier.resources(graph).iter().filter_map(|it| it.block.split('.').next()).collect();
        let is_awaited =
            |id: &ObjectId| awaited.contains(&*graph.objects[*id].change.resource_type);
        early.extend(released.iter().map(|id| (!is_awaited(id), *id)));
        rewiring.steps.extend(alike.iter().map(|(it, _)| (it.clone(), rewired.clone())));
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

/// The least invasive way to do without the `depends_on` of some calls, which all have the barrier's.
fn of_modules<'w, 'b, 'a, 'p>(
    context: &TrialContext<'b, 'a, 'p>,
    wiring: &Wiring<'w, 'b, 'a, 'p>,
    barrier: &Barrier,
    modules: &Modules,
) -> Option<(Wiring<'w, 'b, 'a, 'p>, Rewired)> {
    let scope = barrier.scope(context.graph);
    context.call_of(scope).filter(|(caller, _)| context.is_editable(*caller))?;
    let for_each = |step: &dyn Fn(&mut Wiring<'w, 'b, 'a, 'p>, ModuleId) -> Option<Rewired>| {
        wiring.with(|it| modules.iter().try_fold(None, |_, &module| step(it, module).map(Some))?)
    };
    let keeps_order = |(wiring, _): &(Wiring<'_, '_, '_, '_>, Rewired)| {
        keeps_order(context, wiring, barrier, modules)
    };
    let dropped = |rewired: Rewired| {
        for_each(&|it, module| {
            let (caller, call) = context.call_of(module)?;
            it.drop_depends_on(caller, &call).map(|_| rewired.clone())
        })
    };
    // Other data sources of the module may need to wait, and a variable lets them.
    let releases_all = reads_in(context.graph, modules).iter().all(|&id| wiring.releases(id));
    let redundant = || dropped(Rewired::Redundant).filter(keeps_order);
    let through_input = || {
        let inputs = &context.graph.scopes[scope].call?.arguments.parts;
        let tried = inputs.iter().take(MAX_INPUTS);
        tried
            .filter_map(|(name, _)| for_each(&|it, module| it.through_input(module, name)))
            .find(keeps_order)
    };
    (releases_all.then(redundant).flatten())
        .or_else(|| for_each(&|it, module| it.through_variable(module)))
        .or_else(|| (!releases_all).then(redundant).flatten())
        .or_else(through_input)
        .or_else(|| dropped(Rewired::Dropped))
}

fn is_inside(graph: &Graph<'_>, inner: ModuleId, modules: &Modules) -> bool {
    graph.enclosing(inner).any(|scope| modules.contains(&graph.scopes[scope].first_instance))
}

fn reads_in(graph: &Graph<'_>, modules: &Modules) -> Vec<ObjectId> {
    let is_read = |&id: &ObjectId| {
        graph.objects[id].is_data() && is_inside(graph, graph.objects[id].scope, modules)
    };
    (0..graph.objects.len()).filter(is_read).collect()
}

/// Whether every resource of the modules still comes after all that their `depends_on` stood for.
fn keeps_order(
    context: &TrialContext<'_, '_, '_>,
    wiring: &Wiring<'_, '_, '_, '_>,
    barrier: &Barrier,
    modules: &Modules,
) -> bool {
    let edited = wiring.editor().and_then(|editor| context.edited(editor));
    let Some(root) = edited.and_then(|edited| context.rewired(&edited)) else { return false };
    let graph = context.graph.with_root(&root);
    let awaited = barrier.resources(context.graph);
    let mut seen = HashSet::default();
    let inside = graph
        .objects
        .iter()
        .filter(|it| !it.is_data() && it.remains() && is_inside(&graph, it.scope, modules));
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
