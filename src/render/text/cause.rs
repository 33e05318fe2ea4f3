//! One cause on a terminal: its answers, its code, and its members or its chain.

use super::blocks::{Block, Priority};
use super::layout::{DIM, labelled, listing, style};
use crate::render::answers::{self, Answer};
use crate::render::sections::Detail;
use crate::render::{tree, wording};
use crate::review::prose::visible;
use crate::review::{Cause, Impact};

const MAX_ROWS: usize = 200;
const SHORT_ROWS: usize = 4;

pub fn blocks(cause: &Cause, detail: Detail) -> Vec<Block> {
    let always = |answer: Answer| Block::always(labelled(answer.label, &answer.text));
    let opening = answers::before_remedy(cause).into_iter().chain(answers::remedy(cause));
    let mut blocks = Vec::from_iter(opening.map(always));
    if let Some(best) = cause.remedies.first() {
        blocks.extend(best.code.iter().map(|code| Block::code(Priority::Code, code)));
        blocks.extend(
            best.reasoning.iter().map(|why| Block::new(Priority::Verbose, labelled("Why", why))),
        );
    }
    for it in &cause.consequences {
        blocks.extend(answers::side_effect(it).map(always));
        blocks.extend(it.code.iter().map(|code| Block::code(Priority::Extra, code)));
    }
    let notes = cause.impacts.iter().flat_map(|it| it.remarks().map(move |note| (note, it)));
    let notes = answers::notes(cause, notes).into_iter();
    blocks.extend(notes.map(|note| Block::new(Priority::Note, labelled("Note", &note))));
    for remedy in cause.remedies.iter().skip(1) {
        let code = remedy.code.as_deref().map(listing).unwrap_or_default();
        blocks.push(Block::new(Priority::Verbose, labelled("Or", &remedy.in_full()) + &code));
    }
    let members = if detail == Detail::Full { chain(cause) } else { gravest(cause) };
    if !members.is_empty() {
        blocks.push(Block::new(Priority::Members, format!("\n{members}")));
    }
    blocks
}

fn fate(impact: &Impact) -> String {
    let style = style(impact.risk).effects(anstyle::Effects::new());
    format!("  {style}{}{style:#}", wording::fate(impact))
}

/// Without those that an answer has just listed.
fn gravest(cause: &Cause) -> String {
    let (mut impacts, named) = (cause.gravest_first(), answers::named_losses(cause));
    impacts.retain(|impact| !named.contains(&&*impact.address));
    let shown = if impacts.len() > SHORT_ROWS + 1 { SHORT_ROWS } else { impacts.len() };
    let row = |impact: &&Impact| format!("  {}{}\n", visible(&impact.address), fate(impact));
    let more = (impacts.len() > shown)
        .then(|| format!("  {DIM}… and {} more{DIM:#}\n", impacts.len() - shown));
    impacts[..shown].iter().map(row).chain(more).collect()
}

fn chain(cause: &Cause) -> String {
    let (rows, left_out) = tree::rows(cause, MAX_ROWS);
    let line = |row: &tree::Row<'_>| {
        let route = row.route().map(|route| format!("  {DIM}{}{DIM:#}", visible(&route)));
        let [fate, route] = [row.impact.map(fate), route].map(Option::unwrap_or_default);
        format!("  {DIM}{}{DIM:#}{}{fate}{route}\n", row.branches, visible(row.address))
    };
    let more = (left_out > 0)
        .then(|| format!("  {DIM}… and {left_out} more; --format json lists all{DIM:#}\n"));
    rows.iter().map(line).chain(more).collect()
}
