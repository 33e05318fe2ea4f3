//! Which item really left, which instances only change their index, and the moves that spare them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::context::{Context, Explanation};
use super::phrases::at;
use super::remedy::{WHEN_TO_RUN, advice};
use super::values::old_name;
use crate::plan::bucket;
use crate::plan::facts::Way;
use crate::plan::{Action, Json, Path, Step, has_secret};
use crate::review::causes::group::Family;
use crate::review::graph::{Graph, ObjectId};
use crate::review::prose::{code, count, listed, names};
use crate::review::snippets::Snippet;
use crate::review::{Move, Remedy};

/// A block or module call whose instances move.
struct List<'p> {
    family: Family<'p>,
    /// New index by old.
    moves: BTreeMap<usize, usize>,
}

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let graph = context.graph;
    let mut lists = lists(context);
    lists.sort_by_key(|list| {
        !list.family.slots.values().any(|id| context.group.roots.binary_search(id).is_ok())
    });
    let Some(first) = lists.first() else { return Explanation::default() };
    let repeated = first.family.repeated(graph);
    let location = context.location_of_keys(repeated);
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
    let left = listed(&leavers, 3, item);
    let event = match (leavers.len(), new > old) {
        (0, true) => "gained an item before its end".into(),
        (0, false) => "is in a new order".into(),
        (1, _) => format!("lost the item at {left}"),
        _ => format!("lost the items at {left}"),
    };
    let movers: HashSet<ObjectId> = context.group.moves.iter().map(|(from, _)| *from).collect();
    let spared = match context.group.members.iter().filter(|id| movers.contains(id)).count() {
        0 => String::new(),
        number => format!(
            " {} destroyed only because of a new index.",
            count(number, "object is", "objects are")
        ),
    };
    let summary = format!(
        "The list under the `count` of {}{} {event}, so later instances take their neighbours' values.{spared}",
        code(&repeated.name(graph)),
        at(location.as_ref().filter(|_| context.edits.is_empty())),
    );
    // Other instances of the same code would need moves too, and this plan does not show their keys.
    let is_editable = lists.iter().all(|list| {
        let scope = list.family.repeated(graph).scope;
        graph.is_editable(scope) && graph.is_only_use(scope)
    });
    let is_reordered = context.has_tried(|way| matches!(way, Way::Reorder { .. }));
    let append = (leavers.is_empty() && new > old && !is_reordered).then(|| {
        advice("Put what is new last in the list if you can, so that the other items keep their places.")
    });
    let is_switched = context.has_tried(|way| matches!(way, Way::ForEach { .. }));
    let switch = (is_editable && !is_switched).then(|| switch_to_for_each(graph, &lists));
    let remedies = append.into_iter().chain(switch).chain([state_moves(graph, &lists)]).collect();
    Explanation { summary, location, remedies, ..Explanation::default() }
}

fn lists<'p>(context: &Context<'_, 'p>) -> Vec<List<'p>> {
    let graph = context.graph;
    let cut = |&(from, to): &(ObjectId, ObjectId)| {
        let pairs =
            graph.objects[from].change.address.cuts().zip(graph.objects[to].change.address.cuts());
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
    bucket(context.group.moves.iter().filter_map(cut)).into_iter().map(list).collect()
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

    /// A key for each new index: the part that differs of a value that identifies the objects.
    fn keys(&self, graph: &Graph<'p>) -> Option<Vec<String>> {
        let length = self.family.lengths(graph).1;
        let is_usable = |keys: &Vec<String>| {
            keys.len() == length
                && keys.iter().collect::<HashSet<_>>().len() == length
                && keys.iter().all(|key| !key.is_empty() && key.len() <= 60 && !has_secret(key))
        };
        let strings = |values: Vec<Json<'p>>| {
            values
                .into_iter()
                .map(|value| value.as_str().filter(|_| !value.is_withheld()).map(String::from))
                .collect::<Option<Vec<_>>>()
        };
        let remaining: Vec<_> = self
            .family
            .slots
            .values()
            .map(|&id| &graph.objects[id])
            .filter(|object| object.remains())
            .collect();
        let mover = &graph.objects[self.family.slots[self.moves.values().next()?]];
        let identity =
            mover.kind.into_iter().flat_map(|kind| &kind.identity).map(|name| Path::dotted(name));
        let forcing = self
            .family
            .slots
            .values()
            .flat_map(|&id| &graph.objects[id].change.replace_paths)
            .take(1)
            .cloned();
        let values = |path: Path| {
            strings(remaining.iter().map(|object| object.change.after().at(&path)).collect())
        };
        identity.chain(forcing).filter_map(values).map(distinct_parts).find(is_usable)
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

/// For when the switch could not be written and tried, so that the user has to.
fn switch_to_for_each<'p>(graph: &Graph<'p>, lists: &[List<'p>]) -> Remedy {
    let blocks = bucket(lists.iter().map(|list| (list.family.repeated(graph).name(graph), ())));
    let switch =
        format!("Switch {} from `count` to `for_each`", names(blocks.iter().map(|it| &it.0), 3));
    let why = "`moved` cannot shift indexes that still exist, and with keys no later edit shifts them again.";
    let Some(keys) = lists[0].keys(graph) else {
        let fix = format!(
            "{switch}, and give each item that stays a `moved` block from its old index to its key."
        );
        return advice(fix).because(why);
    };
    let blocks_of = |list: &List<'p>| {
        let (prefix, leavers) = (list.family.prefix, list.leavers(graph));
        let staying = list.family.slots.iter().filter(|(index, id)| {
            graph.objects[**id].action() != Action::Create && leavers.binary_search(index).is_err()
        });
        let block = |(old, _): (&usize, _)| {
            let key = Step::Key(keys.get(*list.moves.get(old).unwrap_or(old))?.into());
            Some(Move::new(format!("{prefix}[{old}]"), format!("{prefix}{}", key.bracketed())))
        };
        staying.filter_map(block).collect::<Vec<_>>()
    };
    Remedy::new(
        format!("{switch} with the keys below, and add these blocks to the root module."),
        Snippet::MovedBlocks(lists.iter().flat_map(blocks_of).collect()),
    )
    .because(why)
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
        moves.map(move |(from, to)| Move::new(address(from), address(to)))
    });
    Remedy::new(
        format!("Keep `count`, and move the instances in the state, in this order. {WHEN_TO_RUN}"),
        Snippet::StateMoves(commands.collect()),
    )
    .because("Only what really left the list is then destroyed.")
}
