//! Finds the lists under `count` whose items have changed places, and tries both ways out.

use foldhash::{HashMap, HashSet};

use super::TrialContext;
use super::judge::within_attribute;
use crate::plan::facts::differences::{forcing_leaves, is_derived};
use crate::plan::facts::reproduce::compare::{agrees, is_unset, select, to_value};
use crate::plan::facts::{Moves, Tried};
use crate::plan::graph::{ModuleId, ObjectId};
use crate::plan::{Action, Path, bucket};

pub struct Shift {
    /// The block or module call that has the `count`, and the module that it is in.
    pub scope: ModuleId,
    pub block: String,
    /// The objects that show the shift, by index.
    pub objects: Vec<ObjectId>,
    /// The old index of each item of the new list, if it had one.
    pub old_indexes: Vec<Option<usize>>,
}

/// Tries one way to undo a shift.
type Remedy = fn(&TrialContext<'_, '_, '_>, &Shift) -> Option<Tried>;

pub fn remedies(context: &TrialContext<'_, '_, '_>, ways: [Remedy; 2]) -> Vec<Tried> {
    let graph = context.graph;
    let destroyed = graph.changes().filter(|(_, object)| object.action().destroys());
    let cuts = destroyed.flat_map(|(id, it)| {
        it.change.address.cuts().map(move |(prefix, _, rest)| ((prefix, rest), id))
    });
    let shifts = Vec::from_iter(
        bucket(cuts).into_iter().filter_map(|(cut, ids)| shift(context, cut, ids[0])),
    );
    let mut all = Vec::new();
    for way in ways {
        let (mut spared, mut seen) = (HashSet::default(), HashSet::default());
        for shift in shifts.iter().take_while(|_| !context.is_out_of_steps()) {
            if !shift.objects.iter().any(|id| spared.contains(id))
                && seen.insert((shift.scope, &shift.block, &shift.old_indexes))
                && let Some(tried) = way(context, shift).filter(|it| !it.spares.is_empty())
            {
                spared.extend(tried.spares.iter().copied());
                all.push(tried);
            }
        }
    }
    all
}

/// The shift among the instances whose addresses differ only between `prefix` and `rest`.
fn shift(
    context: &TrialContext<'_, '_, '_>,
    (prefix, rest): (&str, &str),
    one: ObjectId,
) -> Option<Shift> {
    let graph = context.graph;
    let objects =
        Vec::from_iter((0..).map_while(|index| graph.find(&format!("{prefix}[{index}]{rest}"))));
    let all = || objects.iter().map(|&id| &graph.objects[id]);
    let replaced = all().filter(|it| it.action().replaces()).flat_map(|it| forcing_leaves(it).0);
    let mut leaves = Vec::from_iter(replaced);
    if leaves.is_empty() {
        leaves.extend(
            all()
                .filter(|it| it.action() == Action::Update)
                .flat_map(|it| it.change.leaves_at(&[])),
        );
    }
    leaves.retain(|leaf| leaf.after.is_some() && !is_derived(leaf.path.attribute()));
    let instances = all().map(|it| it.change).enumerate();
    let Moves { paths, pairs, touched } = Moves::find(instances, leaves.iter().map(|it| &it.path))?;
    let origins: HashMap<usize, usize> = pairs.into_iter().map(|(from, to)| (to, from)).collect();
    let old_index = |index| match touched.contains(&index) {
        true => origins.get(&index).copied(),
        false => Some(index),
    };
    let length = all().take_while(|it| !it.change.after().is_null()).count();
    let old_indexes = Vec::from_iter((0..length).map(old_index));
    // A file that a function reads may have changed since the plan, and then its items are others.
    let is_reproduced = |path: &&Path| {
        all().filter(|it| it.remains()).all(|it| {
            let (name, within) = (path.attribute(), within_attribute(path));
            let value = select(&context.planned().argument(&it.change.address, name), &within);
            let planned = select(&to_value(it.change.after().get(name)), &within);
            agrees(&value, &planned) && is_unset(&value) == is_unset(&planned)
        })
    };
    paths.iter().find(|path| is_reproduced(path))?;
    let object = &graph.objects[one];
    let (scope, block) = match rest {
        "" => (object.scope, object.local_block().into()),
        _ => {
            let mut calls = graph.enclosing(object.scope).map(|scope| &graph.scopes[scope]);
            let call = calls.find(|call| call.path.len() + rest.len() == object.address().len())?;
            (call.parent?, format!("module.{}", call.name))
        }
    };
    Some(Shift { scope, block, objects, old_indexes })
}
