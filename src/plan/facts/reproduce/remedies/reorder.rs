//! Gives the items of a shifted list their old places back, so that new ones come last.

use std::rc::Rc;
use std::sync::Arc;

use super::TrialContext;
use super::definitions::Definitions;
use super::shifts::Shift;
use super::trial::Candidate;
use crate::config::rewrite::{Editor, File};
use crate::config::syntax::{Document, Expr, Op, parse_document_within};
use crate::config::{Location, Number};
use crate::plan::facts::{Tried, Way};
use crate::plan::graph::ROOT;
use crate::plan::{Action, differing_leaves};

/// So many of the lists behind a block are tried.
const MAX_LISTS: usize = 6;

pub fn remedy(context: &TrialContext<'_, '_, '_>, shift: &Shift) -> Option<Tried> {
    let order = order(&shift.old_indexes)?;
    let arguments = &context.block(shift.scope, &shift.block)?.arguments;
    let counted = arguments.get("count")?;
    let behind =
        context.definitions_behind(shift.scope, [counted].into_iter().chain(arguments.values()));
    let is_new = |&id: &usize| context.graph.objects[id].action() == Action::Create;
    let (has_new_items, moves_a_number) =
        (shift.objects.iter().any(is_new), moves_a_number(context, shift));
    let (sources, mut candidates) = (sources(context, &behind), Vec::new());
    for (file, expr) in &sources {
        for list in expr.walk().filter(|it| it.op == Op::Tuple && it.operands.len() > 1) {
            // The list may be joined to others, as the first or the last of them.
            let length = list.operands.len();
            let Some(last) = order.len().checked_sub(length) else { continue };
            let window = [0, last].into_iter().find_map(|start| within(&order, start, length));
            let editors = window.into_iter().flat_map(|order| editors(file, list, &order));
            candidates.extend(editors.map(|editor| (last, file, list.line, editor)));
        }
    }
    candidates.sort_by_key(|(missing_items, ..)| *missing_items);
    candidates.dedup_by_key(|(_, file, line, editor)| {
        (file.path.clone(), *line, editor.clone().finish())
    });
    let mut edits = Vec::from_iter(candidates.iter().take(MAX_LISTS).map(|it| vec![it]));
    // Lists that are read side by side, such as names and their sizes, must move together.
    let whole = Vec::from_iter(candidates.iter().filter(|(missing_items, ..)| *missing_items == 0));
    edits.extend((whole.len() > 1).then_some(whole));
    let tried = edits.into_iter().filter_map(|lists| {
        let places = lists
            .iter()
            .map(|(_, file, line, _)| Location { file: file.path.clone(), line: *line });
        let mut parallel = Vec::from_iter(places);
        parallel.dedup();
        let list = parallel.remove(0);
        let way =
            Way::Reorder { list, parallel, has_new_items, moves_a_number, is_order_read: false };
        let mut editor = Editor::default();
        lists.into_iter().for_each(|(.., other)| editor.include(other));
        context.trial(Candidate {
            is_secret: behind.is_sensitive && is_sensitive(context, shift),
            order: Some(order.clone()),
            ..Candidate::new(way, editor, has_new_items && !moves_a_number)
        })
    });
    let mut first = None;
    for tried in tried.filter(|it| !it.spares.is_empty()) {
        if matches!(tried.way, Way::Reorder { is_order_read: false, .. }) {
            return Some(tried);
        }
        first.get_or_insert(tried);
    }
    first
}

/// Whether the items themselves may be secrets. The block's other arguments say nothing of that.
fn is_sensitive(context: &TrialContext<'_, '_, '_>, shift: &Shift) -> bool {
    let counted = context.block(shift.scope, &shift.block).and_then(|it| it.arguments.get("count"));
    context.definitions_behind(shift.scope, counted).is_sensitive
}

/// For each place, the index of the item that should have it. None if an old place is gone.
fn order(old_indexes: &[Option<usize>]) -> Option<Vec<usize>> {
    let mut places = vec![None; old_indexes.len()];
    for (old, index) in
        old_indexes.iter().zip(0..).filter_map(|(old, index)| Some(((*old)?, index)))
    {
        *places.get_mut(old)? = Some(index);
    }
    let mut new = (0..).zip(old_indexes).filter(|(_, old)| old.is_none()).map(|(index, _)| index);
    places.into_iter().map(|index| index.or_else(|| new.next())).collect()
}

/// The order of some consecutive items, if all that move are among them.
fn within(order: &[usize], start: usize, length: usize) -> Option<Vec<usize>> {
    let window = start..start + length;
    let is_closed = order.iter().zip(0..).all(|(&from, to)| from == to || window.contains(&from));
    is_closed.then(|| order[window].iter().map(|from| from - start).collect())
}

/// Whether a number such as a priority goes with the position, so that the order may be meant.
fn moves_a_number(context: &TrialContext<'_, '_, '_>, shift: &Shift) -> bool {
    let change = |index: usize| context.graph.objects[shift.objects[index]].change;
    let moves = shift.old_indexes.iter().zip(0..).filter_map(|(old, new)| Some(((*old)?, new)));
    moves.filter(|(old, new)| old != new).any(|(old, new)| {
        let leaves =
            differing_leaves(&[], change(old).before(), change(new).after(), change(new).unknown());
        let is_number = |it: crate::plan::Json<'_>| it.raw().parse::<Number>().is_ok();
        leaves.iter().any(|leaf| {
            let stays_in_place = change(old).after().at(&leaf.path) == leaf.before
                || change(new).before().at(&leaf.path) == change(new).after().at(&leaf.path);
            is_number(leaf.before) && leaf.after.is_some_and(is_number) && stays_in_place
        })
    })
}

/// The user's own expressions that the values may come from, each with its file.
fn sources(
    context: &TrialContext<'_, '_, '_>,
    behind: &Definitions<'_>,
) -> Vec<(Rc<File>, Arc<Expr>)> {
    let variables = context.reproducer.configuration.variables;
    let of_root =
        behind.variables.iter().filter(|(scope, _)| *scope == ROOT && !variables.is_ambiguous);
    let assigned = of_root.filter_map(|(_, name)| {
        let file = context.other_file(&variables.assignment(name)?.file)?;
        let mut body =
            crate::config::syntax::parse_arguments(&file.path, file.text.as_bytes()).ok()?;
        Some((file, body.arguments.remove(name)?.value))
    });
    let mut sources = Vec::from_iter(assigned);
    let room = context.reproducer.configuration.tree.commits.budget.rest();
    for &(scope, definition) in &behind.definitions {
        sources.extend(
            context.file(scope, &definition.file).map(|file| (file, definition.value.clone())),
        );
        let reads = definition
            .value
            .walk()
            .filter(|it| matches!(&it.op, Op::Call { name, .. } if name == "file"));
        sources.extend(reads.filter(|_| context.is_editable(scope)).filter_map(|call| {
            let path = context
                .planned()
                .evaluate_in(&context.graph.scopes[scope].path, call.operands.first()?);
            let file = context.other_file(path.as_str()?)?;
            let form = if file.is_json { Document::Json } else { Document::Yaml };
            parse_document_within(file.text.as_bytes(), form, &room).map(|expr| (file, expr.into()))
        }));
    }
    sources
}

fn editors(file: &Rc<File>, list: &Expr, order: &[usize]) -> Vec<Editor> {
    let mut editor = Editor::default();
    let starts = Vec::from_iter(list.operands.iter().map(|item| item.line));
    if file.all().is_empty() && editor.reorder_yaml(file, &starts, order).is_some() {
        return vec![editor];
    }
    let reordered = |opening| {
        let mut editor = Editor::default();
        editor.reorder(file, opening, order);
        editor
    };
    file.lists_on(list.line, order.len()).into_iter().take(MAX_LISTS).map(reordered).collect()
}
