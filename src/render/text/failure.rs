//! A failed run on a terminal, with the errors of its log.

use super::blocks::{Block, Priority};
use super::layout::{DIM, labelled, paragraph, style};
use crate::plan::Diagnostic;
use crate::review::prose::{count, visible};
use crate::review::{Failure, Risk};

pub fn blocks(failure: &Failure) -> Vec<Block> {
    let told = format!("\n{}{}", paragraph(2, &failure.summary), labelled("Fix", &failure.fix));
    let mut blocks = vec![Block::always(told)];
    blocks.extend(failure.code.iter().map(|code| Block::code(Priority::Code, code)));
    if !failure.diagnostics.is_empty() {
        let errors = count(failure.diagnostics.len(), "error", "errors");
        let text = failure.diagnostics.iter().map(diagnostic).collect();
        blocks.push(Block::or_mention(Priority::Note, text, &errors));
    }
    blocks
}

fn diagnostic(error: &Diagnostic) -> String {
    let place = error.address.iter().cloned().chain(error.location.iter().map(ToString::to_string));
    let (place, style) = (Vec::from_iter(place).join("  "), style(Risk::High));
    let mut out = format!(
        "\n{style}● {}{style:#}  {DIM}{}{DIM:#}\n",
        visible(&error.summary),
        visible(&place)
    );
    let lines = error.values.iter().map(String::as_str).chain(error.detail.lines());
    out.extend(lines.map(|line| format!("  {}\n", visible(line))));
    out
}
