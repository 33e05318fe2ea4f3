//! Reviews for a terminal. Whoever prints them strips the colour where it is not wanted.

mod blocks;
mod cause;
mod failure;
mod layout;
mod overview;
mod page;

use self::blocks::Block;
pub(super) use self::layout::{BOLD, DIM};
pub use self::layout::{paragraph, style, title};
use self::page::page;
use super::report::Planned;
use super::sections::{Detail, Section, failures, notes};
use super::wording;
use crate::review::Review;

pub fn review(review: &Review, detail: Detail) -> String {
    let (heading, actions) = (style(review.risk), wording::actions(&review.counts));
    let mut headline = format!("{heading}{}{heading:#}\n", wording::headline(review));
    headline.extend((!actions.is_empty()).then(|| format!("{DIM}{actions}{DIM:#}\n")));
    let mut head = vec![Block::always(headline)];
    head.extend(review.failure.iter().flat_map(failure::blocks));
    let notes = review.notes.iter().map(|note| format!("Note: {note}"));
    page(head, &Section::all_in(review), notes, detail)
}

/// Several workspaces' reviews. What they have in common is told once.
pub fn reviews(plans: &[Planned<'_>], detail: Detail) -> String {
    let heading = style(plans.iter().map(|plan| plan.review.risk).max().unwrap_or_default());
    let headline = format!(
        "{heading}{}{heading:#}\n",
        wording::joint_headline(plans.iter().map(|plan| plan.review))
    );
    let mut head = vec![Block::always(headline + &overview::overview(plans, detail))];
    for (failure, workspaces) in failures(plans) {
        head.push(Block::always(title(&workspaces.join(", "))));
        head.extend(failure::blocks(failure));
    }
    page(head, &Section::all_among(plans, detail), notes(plans).into_iter(), detail)
}
