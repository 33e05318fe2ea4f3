//! A row for each of several workspaces, with the outcome of its plan.

use super::layout::{DIM, style};
use crate::plan::bucket;
use crate::render::report::Planned;
use crate::render::sections::Detail;
use crate::render::wording;
use crate::review::Review;
use crate::review::prose::visible;

/// A longer name does not widen the column.
const MAX_NAME: usize = 48;
/// Of more workspaces than this, the short form gives those that read the same one row.
const MAX_ROWS: usize = 8;

pub fn overview(plans: &[Planned<'_>], detail: Detail) -> String {
    let is_merged = detail == Detail::Short && plans.len() > MAX_ROWS;
    let rows = plans.iter().enumerate().map(|(position, plan)| {
        (((!is_merged).then_some(position), outcome(plan.review)), plan.workspace)
    });
    let named = bucket(rows).into_iter().map(|((_, outcome), workspaces)| match workspaces.len() {
        1 => (visible(workspaces[0]).into_owned(), outcome),
        all => (format!("{} and {} more", visible(workspaces[0]), all - 1), outcome),
    });
    let rows = Vec::from_iter(named);
    let widths = rows.iter().map(|(name, _)| name.chars().count());
    let width = widths.filter(|width| *width <= MAX_NAME).max().unwrap_or(0);
    rows.iter().map(|(name, outcome)| format!("{name:width$}  {outcome}\n")).collect()
}

fn outcome(review: &Review) -> String {
    let (heading, actions) = (style(review.risk), wording::actions(&review.counts));
    let actions = (!actions.is_empty()).then(|| format!("  {DIM}{actions}{DIM:#}"));
    format!("{heading}{}{heading:#}{}", wording::headline(review), actions.unwrap_or_default())
}
