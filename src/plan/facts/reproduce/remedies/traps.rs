//! Finds the `depends_on` that this change brings, by which a later edit would destroy data.

use foldhash::HashSet;

use super::forecast::{Fate, Forecast, Outlook, Slot, Slots};
use super::{TrialContext, ordering};
use crate::config::{Configuration, Data, Evaluator, Read, Reads, RootCode, Tree, Value, World};
use crate::plan::bucket;
use crate::plan::facts::reproduce::compare::to_value;
use crate::plan::facts::reproduce::modules::planned_module;
use crate::plan::facts::{Barrier, Deferral, Trap};
use crate::plan::graph::ObjectId;

/// How many data sources in a row a result is followed through.
const MAX_HOPS: usize = 4;
/// No switch of the plan has a number this large, so the rest of one can name a data source.
const FIRST_MARK: usize = usize::MAX / 2;

pub fn find(context: &TrialContext<'_, '_, '_>) -> Vec<Trap> {
    let graph = context.graph;
    let is_at_stake = |id: &ObjectId| {
        let object = &graph.objects[*id];
        let holds_data =
            !object.is_data() && !context.wishes.of(&object.change.resource_type).vital.is_empty();
        holds_data && object.remains() && !object.action().destroys()
    };
    let at_stake = Vec::from_iter((0..graph.objects.len()).filter(is_at_stake));
    if at_stake.is_empty() || !context.reproducer.has_base() {
        return Vec::new();
    }
    let reads = graph.objects.iter().zip(0..).filter(|(it, _)| it.is_data() && it.remains());
    let waits = reads.flat_map(|(read, id)| {
        let barriers = Barrier::before(graph, read).into_iter().filter(|it| it.beside.is_none());
        barriers
            .filter(|it| matches!(it.deferral, Deferral::ModuleDependsOn | Deferral::OwnDependsOn))
            .map(move |it| (it, id))
    });
    let trap = |(barrier, mut reads): (Barrier, Vec<ObjectId>)| {
        let place = match barrier.deferral {
            Deferral::ModuleDependsOn => context.call_of(barrier.scope(graph))?,
            _ => (barrier.scope(graph), barrier.block.to_string()),
        };
        let module = &graph.scopes[place.0].config_address;
        if context.reproducer.new_references(module, &place.1, "depends_on").is_empty() {
            reads.retain(|&id| is_new(context, id));
        }
        if reads.is_empty() || barrier.resources(graph).is_empty() {
            return None;
        }
        let (reads, victims) = victims(context, &reads, &at_stake).filter(|it| !it.1.is_empty())?;
        let places = vec![(barrier.clone(), reads.clone())];
        let remedy = ordering::candidate(context, &places).and_then(|it| context.trial(it));
        Some(Trap { barrier, reads, victims, remedy })
    };
    bucket(waits).into_iter().take_while(|_| !context.is_out_of_steps()).filter_map(trap).collect()
}

/// Whether the base commit does not make this read, at this address or the one that it had.
fn is_new(context: &TrialContext<'_, '_, '_>, id: ObjectId) -> bool {
    let (reproducer, address) = (context.reproducer, &context.graph.objects[id].change.address);
    let old = reproducer.configuration.tree.address_in_base(address).map(Into::into);
    let exists = reproducer.world(&World::BASE).exists(old.as_ref().unwrap_or(address));
    // Of an upgraded module only the new version is at hand, but the state has its old reads.
    let is_upgrade =
        |read| matches!(read, Read::Edit(edit) if reproducer.configuration.tree.is_upgrade(edit));
    let is_unread = reproducer.state.previous.is_some() && reproducer.state.old_value(id).is_none();
    exists.data == Data::Bool(false) || is_unread && exists.reads.iter().any(is_upgrade)
}

type Victims = Vec<(ObjectId, String)>;

/// The vital arguments that are unknown while these reads wait, and the reads that they come from.
fn victims(
    context: &TrialContext<'_, '_, '_>,
    reads: &[ObjectId],
    at_stake: &[ObjectId],
) -> Option<(Vec<ObjectId>, Victims)> {
    let graph = context.graph;
    let unknown =
        |id: &ObjectId| (*id, Data::Unknown.reading(Read::External(FIRST_MARK + id).into()));
    let mut deferred: Vec<(ObjectId, Value)> = reads.iter().map(unknown).collect();
    let variables =
        graph.plan.variables.iter().map(|(name, it)| (name.clone(), to_value(it.view()))).collect();
    for hop in 1..=MAX_HOPS {
        let mut slots = Slots::default();
        let outlook = |(id, value): &(ObjectId, Value)| {
            slots.add(Slot::of(*id, &graph.objects[*id]));
            Outlook { value: Some(value.clone()), ..Fate::New.into() }
        };
        let outlooks = Vec::from_iter(deferred.iter().map(outlook));
        let forecast = Forecast {
            state: context.reproducer.state,
            slots: &slots,
            outlooks: &outlooks,
            variables: &variables,
        };
        let Configuration { tree, variables, .. } = context.reproducer.configuration;
        let modules = |key: &str| planned_module(graph, context.source, key);
        let tree = Tree::new(tree.commits, &modules, RootCode::Downloaded(Reads::NONE));
        let configuration =
            Configuration { tree: &tree, variables, externals: &forecast, budget: &context.budget };
        let evaluator = Evaluator::new(configuration, World::HEAD);
        let marks = |id: ObjectId, name: &str| {
            let value = evaluator.argument(&graph.objects[id].change.address, name);
            let parts =
                value.walk().filter(|it| it.data == Data::Unknown).flat_map(|it| it.reads.iter());
            Vec::from_iter(
                parts.filter(|read| matches!(read, Read::External(mark) if *mark >= FIRST_MARK)),
            )
        };
        let names = |id: ObjectId| {
            graph.objects[id]
                .block
                .into_iter()
                .flat_map(|it| &it.arguments.parts)
                .map(|it| it.0.as_str())
        };
        let others = (0..graph.objects.len())
            .filter(|&id| hop < MAX_HOPS && graph.objects[id].is_data() && !slots.has(id));
        let further = others.filter_map(|id| {
            let marks = Vec::from_iter(names(id).flat_map(|name| marks(id, name)));
            (!marks.is_empty()).then(|| (id, Data::Unknown.reading(marks.into_iter().collect())))
        });
        let further = Vec::from_iter(further);
        if !further.is_empty() {
            deferred.extend(further);
            continue;
        }
        let mut found = HashSet::default();
        let victim = |&id: &ObjectId| {
            let vital = &context.wishes.of(&graph.objects[id].change.resource_type).vital;
            let hit = Vec::from_iter(
                names(id).filter(|name| vital.contains(name)).map(|name| (name, marks(id, name))),
            );
            found.extend(hit.iter().flat_map(|(_, marks)| marks).copied());
            hit.into_iter().find(|(_, marks)| !marks.is_empty()).map(|(name, _)| (id, name.into()))
        };
        let victims = at_stake.iter().filter_map(victim).collect();
        let reads =
            reads.iter().copied().filter(|id| found.contains(&Read::External(FIRST_MARK + id)));
        return Some((reads.collect(), victims));
    }
    None
}
