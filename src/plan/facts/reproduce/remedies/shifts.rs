//! Finds the lists under `count` whose items have changed places, and tries both ways out.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::TrialContext;
use super::judge::within_attribute;
use crate::plan::facts::Tried;
use crate::plan::facts::differences::{forcing_leaves, is_derived};
use crate::plan::facts::reproduce::compare::{agrees, is_unset, select, to_value};
use crate::plan::graph::{ModuleId, ObjectId};
use crate::plan::{Action, Json, Path, bucket};

/// This many differing paths tell instances apart well enough.
const MAX_PATHS: usize = 16;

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

/// Matches each instance's new values, where they differ, with another's old ones.
fn shift<'p>(
    context: &TrialContext<'_, '_, 'p>,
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
    let paths: BTreeSet<&Path> = leaves.iter().map(|leaf| &leaf.path).collect();
    let is_known = |path: &&Path| all().all(|it| !it.change.is_unknown(path));
    let paths = Vec::from_iter(paths.into_iter().take(MAX_PATHS).filter(is_known));
    let values = |side: Json<'p>| {
        let value = |path: &&Path| Some(side.at(path)).filter(|it| it.is_set()).map(Json::text);
        (!side.is_null()).then(|| Vec::from_iter(paths.iter().map(value)))
    };
    let sides = Vec::from_iter(all().map(|it| [it.change.before(), it.change.after()].map(values)));
    let changed = sides.iter().zip(0..).filter(|([was, is], _)| was != is);
    let mut owners: HashMap<_, Vec<usize>> =
        bucket(changed.filter_map(|([was, _], index)| Some((was.as_ref()?, index))))
            .into_iter()
            .collect();
    let old_indexes = Vec::from_iter(sides.iter().zip(0..).map_while(|([was, is], index)| {
        let sole = owners.remove(is.as_ref().filter(|_| was != is).unwrap_or(&Vec::new()));
        is.as_ref().map(|_| {
            if was == is { Some(index) } else { sole.filter(|it| it.len() == 1).map(|it| it[0]) }
        })
    }));
    old_indexes.iter().zip(0..).find(|(old, new)| old.is_some_and(|old| old != *new))?;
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
