//! A whole review on a terminal: its head, each cause and finding, and its notes.

use super::blocks::{Block, Priority, shorten};
use super::cause;
use super::layout::{DIM, labelled, paragraph, style, title, wrapped};
use crate::render::paths::{shown_cause, shown_findings};
use crate::render::report::Part;
use crate::render::sections::{Detail, Section};
use crate::review::Finding;
use crate::review::prose::visible;

/// The short form of a review with one cause has at most so many lines.
const SCREEN: usize = 40;
/// Among several causes, each has so many.
const SHARED_SCREEN: usize = 26;
const HINT: &str = "--verbose shows each chain, the other remedies and the diffs.";

pub fn page(
    head: Vec<Block>,
    sections: &[Section<'_>],
    notes: impl Iterator<Item = String>,
    detail: Detail,
) -> String {
    let is_cause = |section: &Section<'_>| matches!(section.part, Part::Cause(_));
    let causes = sections.iter().filter(|it| is_cause(it)).count();
    let is_short = causes > 0 && detail == Detail::Short;
    let mut all = head;
    for (section, divider) in sections.iter().zip(Section::dividers(sections)) {
        all.extend(divider.map(|divider| Block::always(title(&divider))));
        let mut blocks = blocks(section, detail);
        if is_short && causes > 1 && is_cause(section) {
            shorten(&mut blocks, SHARED_SCREEN);
        }
        all.extend(blocks);
    }
    all.extend(notes.map(|note| Block::always(format!("\n{}", paragraph(0, &note)))));
    all.extend(is_short.then(|| Block::always(format!("\n{DIM}{HINT}{DIM:#}\n"))));
    if is_short && causes == 1 {
        shorten(&mut all, SCREEN);
    }
    all.into_iter().map(|block| block.text).collect()
}

fn blocks(section: &Section<'_>, detail: Detail) -> Vec<Block> {
    let (asides, body) = match section.part {
        Part::Cause(it) => {
            let blocks = cause::blocks(&shown_cause(it, section.directory), detail);
            (vec![format!("{}  {}", it.kind.label(), it.id)], blocks)
        }
        Part::Partial(it) => (vec![it.id.clone()], vec![Block::always(paragraph(2, &it.summary))]),
        Part::Finding(_) => {
            let all = shown_findings(&section.findings, section.directory);
            let it = &all[0];
            let told = Block::always(paragraph(2, &it.summary) + &labelled("Fix", &it.fix));
            let code = it.code.iter().map(|code| Block::code(Priority::Extra, code));
            let places = all.iter().map(|it| place(it, all.len() > 1));
            (places.collect(), [told].into_iter().chain(code).collect())
        }
    };
    let style = style(section.part.risk());
    let mut opening = format!("\n{style}●{style:#} {}", wrapped(&section.heading(), 2, 2, style));
    opening.extend(asides.iter().map(|text| format!("  {DIM}{}{DIM:#}\n", visible(text))));
    opening.extend(section.in_workspaces.iter().map(|in_workspaces| paragraph(2, in_workspaces)));
    [Block::always(opening)].into_iter().chain(body).collect()
}

fn place(finding: &Finding, with_address: bool) -> String {
    let address = with_address.then(|| finding.address.clone());
    let location = finding.location.as_ref().map(ToString::to_string);
    Vec::from_iter(address.into_iter().chain(location).chain([finding.id.clone()])).join("  ")
}
