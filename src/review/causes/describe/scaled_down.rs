//! `count` or `for_each` no longer has the key.

use super::context::{Context, Explanation};
use super::phrases::at;
use super::remedy::{WHEN_TO_RUN, advice, shell};
use crate::plan::{Reason, Target, bucket};
use crate::review::graph::{ObjectId, Symbol};
use crate::review::impact::loss;
use crate::review::prose::{code, names};
use crate::review::snippets::shell_word;

/// An input is named if all the blocks read it. Only so many of them are checked.
const MAX_COMPARED: usize = 8;

pub fn explain<'p>(context: &Context<'_, 'p>) -> Explanation {
    let graph = context.graph;
    let mut blocks = bucket(
        context
            .group
            .roots
            .iter()
            .map(|&id| (Symbol::losing(graph, &graph.objects[id]).first_instance(graph), id)),
    );
    // The sentence is about the block that loses most.
    blocks.sort_by_cached_key(|(_, ids)| loss(&graph.objects[ids[0]]));
    let (first, ids) = &blocks[0];
    let key_of = |&id: &ObjectId| match first.target {
        Target::Module(name) => graph.objects[id]
            .change
            .address
            .calls()
            .find(|call| call.name == name)
            .map_or("", |call| call.key_text),
        _ => graph.objects[id].change.address.key_text(),
    };
    let keys = bucket(ids.iter().map(|id| (key_of(id), ())));
    let keys = if keys[0].0.is_empty() {
        "its instance without a key".into()
    } else {
        let is_index = !keys[0].0.starts_with("[\"");
        let noun = match (is_index, keys.len()) {
            (true, 1) => "index",
            (true, _) => "indexes",
            (false, 1) => "key",
            (false, _) => "keys",
        };
        let bare =
            keys.iter().map(|(key, _)| key.get(1..key.len().saturating_sub(1)).unwrap_or(key));
        format!("the {noun} {}", names(bare, 3))
    };
    let expression = first.expression(graph);
    let argument = expression.map_or("`count` or `for_each`".into(), |(name, ..)| code(name));
    let location = context.location_of_keys(*first).filter(|_| context.edits.is_empty());
    let inputs = |block: Symbol<'p>| {
        context.trace.reasons.repetition(block).map_or(&[][..], |repetition| &repetition.inputs)
    };
    let block_of = |id: ObjectId| Symbol::losing(graph, &graph.objects[id]);
    let is_shared = |input: &&String| {
        blocks.iter().take(MAX_COMPARED).all(|(_, ids)| inputs(block_of(ids[0])).contains(input))
    };
    let input = match inputs(block_of(ids[0])).iter().filter(is_shared).collect::<Vec<_>>()[..] {
        [only] if context.edits.is_empty() => format!(", which reads {},", code(only)),
        _ => String::new(),
    };
    let others = match &blocks[1..] {
        [] => String::new(),
        others => format!(
            " {} {} instances too.",
            names(others.iter().map(|(block, _)| block.name(graph)), 2),
            if others.len() == 1 { "loses" } else { "lose" }
        ),
    };
    let (block, place) = (code(&first.name(graph)), at(location.as_ref()));
    // A module call that is switched off gives no reason of its own, and plan JSON omits `enabled`.
    let is_switched_off = context.root().change.reason == Some(Reason::DeleteBecauseEnabledFalse)
        || match expression {
            Some((.., origin)) => origin.is_some_and(|origin| origin.has_enabled),
            None => {
                matches!(first.target, Target::Module(_))
                    && key_of(&ids[0]).is_empty()
                    && graph.scopes[context.root().scope].module.is_some()
            }
        };
    let event = if is_switched_off {
        format!("{block}{place} is switched off: its `enabled`{input} is false.")
    } else if matches!(expression, Some(("for_each", ..))) && !key_of(&ids[0]).starts_with("[\"") {
        format!("{block}{place} has `for_each` now, and no key takes the place of {keys}.")
    } else {
        format!("The {argument} of {block}{place}{input} no longer has {keys}.")
    };
    let keep = match is_switched_off {
        true => "If it should stay, make `enabled` true again.",
        false if key_of(&ids[0]).starts_with("[\"") => {
            "To keep what is deleted, restore the old keys of the `for_each`."
        }
        false if matches!(expression, Some(("count", ..))) => {
            "To keep what is deleted, restore the old `count`."
        }
        false => "To keep what is deleted, restore the old `count` or `for_each`.",
    };
    let in_state = |&id: &ObjectId| {
        let change = graph.objects[id].change;
        shell_word(change.previous_address.as_deref().unwrap_or(&change.address))
    };
    let words: Option<Vec<_>> = context.group.roots.iter().map(in_state).collect();
    Explanation {
        summary: format!("{event}{others}"),
        location: context.location_of_keys(*first),
        remedies: vec![
            advice(keep),
            shell(
                format!(
                    "To stop managing them and leave them in place, take them out of the state. {WHEN_TO_RUN}"
                ),
                words.map(|words| format!("terraform state rm \\\n  {}", words.join(" \\\n  "))),
            ),
        ],
        ..Explanation::default()
    }
}
