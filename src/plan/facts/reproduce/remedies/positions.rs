//! Whether a list's new order changes more than which instance each item has.

use super::forecast::Slot;
use super::judge::{EditedArgument, Judge};
use crate::config::convert::to_text;
use crate::config::{Evaluator, Value};
use crate::plan::facts::reproduce::compare::{agrees, to_value};
use crate::plan::graph::{Object, ROOT};

/// `order` has, for each place, the index that the plan gave its item.
pub fn is_order_read(
    judge: &Judge<'_, '_, '_, '_>,
    edited: &Evaluator<'_>,
    order: &[usize],
) -> bool {
    let mut slots = judge.forecast.slots.all.iter();
    slots.any(|slot| changes_an_object(judge, slot, order)) || changes_an_output(judge, edited)
}

fn changes_an_object(judge: &Judge<'_, '_, '_, '_>, slot: &Slot, order: &[usize]) -> bool {
    let (context, graph) = (judge.context, judge.context.graph);
    let Some(object) = slot.new.map(|id| &graph.objects[id]) else { return false };
    let sibling = |prefix: &str, index: usize, rest: &str| -> Option<&Object<'_>> {
        let id = graph.find(&format!("{prefix}[{index}]{rest}"))?;
        Some(&graph.objects[id]).filter(|it| it.remains())
    };
    let cuts = || object.change.address.cuts();
    let is_counted = cuts().any(|(prefix, _, rest)| sibling(prefix, 1, rest).is_some());
    // The instances that may have had this one's item in the plan.
    let owners = Vec::from_iter(cuts().filter_map(|(prefix, index, rest)| {
        sibling(prefix, order.len() - 1, rest)?;
        let is_as_long = sibling(prefix, order.len(), rest).is_none();
        sibling(prefix, *order.get(index)?, rest).filter(|_| is_as_long)
    }));
    let arguments = judge.arguments(slot, object);
    let is_changed = |it: &EditedArgument<'_>| it.edited != it.planned;
    if !is_counted {
        // What reads the instances by position changed only because they shifted.
        let block = context.block(object.scope, object.local_block());
        return arguments.iter().filter(|it| is_changed(it)).any(|it| {
            let written = block.and_then(|block| block.arguments.get(it.name));
            !context.definitions_behind(object.scope, written).reads_a_resource
        });
    }
    // An instance may keep a value or get its item's, but not that of another list's next item.
    let is_foreign = |it: &EditedArgument<'_>| {
        let is_its_items = |owner: &&Object<'_>| {
            let planned = judge.planned.argument(&owner.change.address, it.name);
            planned == it.edited || !planned.is_wholly_known()
        };
        (is_changed(it) || !owners.is_empty())
            && it.edited.is_wholly_known()
            && !agrees(&it.edited, &to_value(object.change.before().get(it.name)))
            && !owners.iter().any(is_its_items)
    };
    slot.old.is_some() && arguments.iter().any(is_changed) && arguments.iter().any(is_foreign)
}

/// An output may have the same parts in another order.
fn changes_an_output(judge: &Judge<'_, '_, '_, '_>, edited: &Evaluator<'_>) -> bool {
    let parts = |value: Value| {
        let texts = value.walk().filter_map(|part| Some(to_text(&part.data)?.to_string()));
        let mut texts = Vec::from_iter(texts);
        texts.sort();
        texts
    };
    let outputs = judge.context.module(ROOT).into_iter().flat_map(|it| it.outputs.values());
    outputs.filter_map(|output| output.arguments.get("value")).any(|written| {
        let [was, is] =
            [judge.planned.evaluate_in("", &written.value), edited.evaluate_in("", &written.value)];
        parts(was) != parts(is)
            && !judge.context.definitions_behind(ROOT, [written]).reads_a_resource
    })
}
