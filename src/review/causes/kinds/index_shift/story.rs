//! Which item really left, which instances are only collateral, and the moves that spare them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::family::{Family, cuts};
use crate::plan::{Action, Json, Step, Target, has_secret};
use crate::review::Remedy;
use crate::review::causes::kinds::{Scene, Story};
use crate::review::causes::phrases::{advice, at, hcl, old_name, shell};
use crate::review::causes::sets::bucket;
use crate::review::causes::symbol::Symbol;
use crate::review::graph::{Graph, ObjectId};
use crate::review::prose::{and, code, count, names};
use crate::review::snippets::{moved_block, state_move};

/// A block or module call whose instances move.
struct List<'p> {
    family: Family<'p>,
    /// New index by old.
    moves: BTreeMap<usize, usize>,
}

pub fn tell(scene: &Scene<'_, '_>) -> Story {
    let graph = scene.graph;
    let mut lists = lists(scene);
    lists.sort_by_key(|list| {
        !list.family.slots.values().any(|id| scene.group.roots.binary_search(id).is_ok())
    });
    let Some(first) = lists.first() else {
        let block = code(&scene.root().change.address.unkeyed());
        return Story {
            summary: format!(
                "The list under the `count` of {block} changed, so its instances take their neighbours' values.",
            ),
            location: scene.root().location(""),
            remedies: vec![advice(
                "Part of each object's identity comes from its index, so no move can spare them. Keep the list's order, and add or remove only at its end.",
            )],
            ..Story::default()
        };
    };
    let repeated = first.family.repeated(graph);
    let location = repeated
        .expression(graph)
        .and_then(|(_, expression, origin)| Some(origin?.at(expression.line)));
    let leavers = first.leavers(graph);
    let (old, new) = first.family.lengths(graph);
    let item = |index: &usize| {
        let object = |index: &usize| &graph.objects[first.family.slots[index]];
        let name = first
            .moves
            .keys()
            .next()
            .and_then(|mover| old_name(object(index), object(mover)))
            .map(|name| format!(" ({})", code(&name)));
        code(&format!("[{index}]")) + &name.unwrap_or_default()
    };
    let more =
        leavers.get(3..).filter(|rest| !rest.is_empty()).map(|rest| format!("{} more", rest.len()));
    let left = and(&leavers.iter().take(3).map(item).chain(more).collect::<Vec<_>>());
    let event = match (leavers.len(), new > old) {
        (0, true) => "gained an item before its end".into(),
        (0, false) => "is in a new order".into(),
        (1, _) => format!("lost the item at {left}"),
        _ => format!("lost the items at {left}"),
    };
    let movers: HashSet<ObjectId> = scene.group.moves.iter().map(|(from, _)| *from).collect();
    let collateral: Vec<ObjectId> =
        scene.group.members.iter().copied().filter(|id| movers.contains(id)).collect();
    let spared = match collateral.len() {
        0 => String::new(),
        number => {
            let destroys = count(number, "destroy is", "destroys are");
            format!(" {destroys} only collateral: {}.", scene.names(&collateral))
        }
    };
    let summary = format!(
        "The list under the `count` of {}{} {event}, so later instances take their neighbours' values.{spared}",
        code(&repeated.name(graph)),
        at(location.as_ref()),
    );
    // Other instances of the same code would need moves too, and this plan does not show their keys.
    let is_editable = lists.iter().all(|list| {
        let scope = list.family.repeated(graph).scope;
        graph.is_editable(scope) && graph.is_only_use(scope)
    });
    let remedies = is_editable
        .then(|| switch_to_for_each(graph, &lists))
        .into_iter()
        .chain([state_moves(graph, &lists)])
        .collect();
    Story { summary, location, remedies, ..Story::default() }
}

fn lists<'p>(scene: &Scene<'_, 'p>) -> Vec<List<'p>> {
    let graph = scene.graph;
    let cut = |&(from, to): &(ObjectId, ObjectId)| {
        let pairs =
            cuts(&graph.objects[from].change.address).zip(cuts(&graph.objects[to].change.address));
        pairs
            .filter(|(from, to)| from.1 != to.1)
            .map(|((prefix, from, rest), (_, to, _))| (prefix, (rest, from, to)))
            .next()
    };
    let list = |(prefix, moves): (&'p str, Vec<(&str, usize, usize)>)| {
        let slot =
            |index: usize| Some((index, graph.find(&format!("{prefix}[{index}]{}", moves[0].0))?));
        let slots = (0..)
            .map_while(slot)
            .chain(moves.iter().flat_map(|&(_, from, to)| [from, to]).filter_map(slot))
            .collect();
        List {
            family: Family { prefix, slots },
            moves: moves.iter().map(|&(_, from, to)| (from, to)).collect(),
        }
    };
    bucket(scene.group.moves.iter().filter_map(cut)).into_iter().map(list).collect()
}

impl<'p> List<'p> {
    /// Old indexes whose object has no place in the new list.
    fn leavers(&self, graph: &Graph<'p>) -> Vec<usize> {
        let taken: BTreeSet<usize> = self.moves.values().copied().collect();
        let leaves = |(index, id): &(&usize, &ObjectId)| match graph.objects[**id].action() {
            Action::Create => false,
            action => {
                !self.moves.contains_key(index)
                    && (action == Action::Delete || taken.contains(index))
            }
        };
        self.family.slots.iter().filter(leaves).map(|(index, _)| *index).collect()
    }

    /// Moves in an order in which each target is free. A leaver waits past the end, to be deleted there.
    fn ordered_moves(&self, graph: &Graph<'p>) -> Vec<(usize, usize)> {
        let mut spare = self.family.slots.keys().next_back().map_or(0, |last| last + 1)..;
        let mut source_of: BTreeMap<usize, usize> =
            self.moves.iter().map(|(from, to)| (*to, *from)).collect();
        let displaced =
            self.leavers(graph).into_iter().filter(|index| source_of.contains_key(index));
        let mut steps: Vec<(usize, usize)> = displaced.zip(&mut spare).collect();
        let (free, in_circles): (Vec<usize>, Vec<usize>) =
            source_of.keys().partition(|to| !self.moves.contains_key(to));
        for start in free.into_iter().chain(in_circles) {
            if let Some(&target) = self.moves.get(&start).filter(|_| source_of.contains_key(&start))
            {
                let parked = spare.next().unwrap_or_default();
                steps.push((start, parked));
                source_of.insert(target, parked);
            }
            let mut to = start;
            while let Some(from) = source_of.remove(&to) {
                steps.push((from, to));
                to = from;
            }
        }
        steps
    }

    /// A key for each new index: the list's own items where the plan has them, or else the part of a value that differs.
    fn keys(&self, graph: &Graph<'p>) -> Option<Vec<String>> {
        let length = self.family.lengths(graph).1;
        let repeated: Symbol<'p> = self.family.repeated(graph);
        let is_usable = |keys: &Vec<String>| {
            keys.len() == length
                && keys.iter().collect::<HashSet<_>>().len() == length
                && keys.iter().all(|key| !key.is_empty() && key.len() <= 60 && !has_secret(key))
        };
        let strings = |values: Vec<Json<'p>>| {
            values
                .into_iter()
                .map(|value| value.as_str().map(String::from))
                .collect::<Option<Vec<_>>>()
        };
        let inputs = repeated
            .expression(graph)
            .map(|(_, expression, _)| graph.sources(repeated.scope, expression).inputs)
            .unwrap_or_default();
        let lists = inputs
            .iter()
            .filter(|input| matches!(input.target, Target::Variable(_)))
            .filter_map(|input| strings(input.value?.items().collect()));
        let remaining: Vec<_> = self
            .family
            .slots
            .values()
            .map(|&id| &graph.objects[id])
            .filter(|object| object.remains())
            .collect();
        let mover = &graph.objects[self.family.slots[self.moves.values().next()?]];
        // Only what identifies an object is safe to show.
        let identity = mover.kind.into_iter().flat_map(|kind| &kind.identity);
        let values = identity
            .filter_map(|name| {
                strings(remaining.iter().map(|object| object.change.after().dotted(name)).collect())
            })
            .map(distinct_parts);
        lists.chain(values).find(is_usable)
    }
}

/// Strips the leading and trailing words that all values share.
fn distinct_parts(values: Vec<String>) -> Vec<String> {
    let Some(first) = values.first().filter(|_| values.len() > 1) else { return values };
    let breaks = || first.match_indices(['-', '_', '/', ':']).map(|(at, _)| at);
    let start = breaks()
        .rfind(|&at| values.iter().all(|value| value.starts_with(&first[..=at])))
        .map_or(0, |at| at + 1);
    let tail = breaks()
        .filter(|&at| at >= start)
        .map(|at| &first[at..])
        .find(|tail| values.iter().all(|value| value[start..].ends_with(tail)))
        .unwrap_or("");
    values.iter().map(|value| value[start..value.len() - tail.len()].into()).collect()
}

fn switch_to_for_each<'p>(graph: &Graph<'p>, lists: &[List<'p>]) -> Remedy {
    let keys = lists[0].keys(graph);
    let blocks_of = |list: &List<'p>| {
        let (prefix, leavers) = (list.family.prefix, list.leavers(graph));
        let staying = list.family.slots.iter().filter(|(index, id)| {
            graph.objects[**id].action() != Action::Create && leavers.binary_search(index).is_err()
        });
        let block = |(old, _): (&usize, _)| {
            let new = *list.moves.get(old).unwrap_or(old);
            let key = keys
                .as_ref()
                .and_then(|keys| keys.get(new).cloned())
                .unwrap_or_else(|| format!("KEY OF ITEM {new}"));
            moved_block(
                &format!("{prefix}[{old}]"),
                &format!("{prefix}{}", Step::Key(key.into()).bracketed()),
            )
        };
        staying.map(block).collect::<Vec<_>>()
    };
    let blocks: Option<Vec<String>> = lists.iter().flat_map(blocks_of).collect();
    let blocks_named = names(
        bucket(lists.iter().map(|list| (list.family.repeated(graph).name(graph), ())))
            .iter()
            .map(|(name, _)| name),
        3,
    );
    let with_keys = if keys.is_some() {
        "with the keys below"
    } else {
        "keyed by item (write each key in below)"
    };
    hcl(
        format!(
            "Switch {blocks_named} from `count` to `for_each`, {with_keys}, and add these blocks to the root module. `moved` cannot shift \
             indexes that still exist, and with keys no later edit shifts them again."
        ),
        blocks.map(|blocks| blocks.join("\n\n")),
    )
}

fn state_moves<'p>(graph: &Graph<'p>, lists: &[List<'p>]) -> Remedy {
    let mut objects = lists.iter().flat_map(|list| list.family.slots.values());
    if objects.any(|&id| graph.objects[id].change.previous_address.is_some()) {
        return advice(
            "This plan also moves these objects. Apply that move without the list's edit, and plan again: the `state mv` commands that spare them need the new addresses.",
        );
    }
    let commands = lists.iter().flat_map(|list| {
        let address = |index: usize| format!("{}[{index}]", list.family.prefix);
        let moves = list.ordered_moves(graph).into_iter();
        moves.map(move |(from, to)| state_move(&address(from), &address(to)))
    });
    shell(
        "Keep `count`, and move the instances in the state in this order, just before you plan and apply. Only what really left is then destroyed.",
        commands.collect::<Option<Vec<_>>>().map(|commands| commands.join("\n")),
    )
}
