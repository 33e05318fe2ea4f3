//! One object's before and after, with what forces its replacement first.

use askama::Template;

use super::view;
use crate::plan::{Change, Difference};

/// How much unchanged text stays on each side of what changed in a value.
const CONTEXT: usize = 160;
/// What a row costs beyond its text.
const ROW_COST: usize = 60;

#[derive(Debug, Template)]
#[template(path = "plan/diff.html")]
pub struct Diff {
    rows: Vec<Row>,
    moved_from: Option<String>,
    importing: bool,
    /// Where the rest is.
    pub links: Vec<(String, &'static str)>,
    /// The first row that did not fit.
    pub next: Option<usize>,
    /// Whether some value is not shown whole.
    pub is_cut: bool,
}

/// Before is `start`, `removed`, `end`; after is `start`, `added`, `end`.
#[derive(Debug)]
struct Row {
    path: String,
    forces: bool,
    is_pending: bool,
    start: String,
    removed: String,
    added: String,
    end: String,
}

impl Diff {
    pub fn whole(change: &Change) -> Self {
        Self::within(change, 0, usize::MAX)
    }

    /// The rows from `first` on, for as long as `budget` bytes of text last.
    pub fn within(change: &Change, first: usize, budget: usize) -> Self {
        let mut differences = change.differences();
        // A replacement resets most attributes, which says less than one that is given a value.
        let is_reset =
            |difference: &Difference| difference.after.is_none() || is_pending(difference);
        differences.sort_by_key(|difference| (!difference.forces, is_reset(difference)));
        let mut diff = Self {
            rows: Vec::new(),
            moved_from: change.previous_address.as_deref().map(view::text),
            importing: change.importing,
            links: Vec::new(),
            next: None,
            is_cut: false,
        };
        let mut spent = 0;
        for (position, difference) in differences.iter().enumerate().skip(first) {
            if spent > budget / 2 {
                diff.next = Some(position);
                break;
            }
            let (row, is_cut) = Row::of(difference, budget / 4);
            spent += ROW_COST + row.path.len() + row.removed.len() + row.added.len();
            spent += 2 * (row.start.len() + row.end.len());
            diff.is_cut |= is_cut;
            diff.rows.push(row);
        }
        diff
    }

    /// Leaves out the rest, if some attribute forces a replacement.
    pub fn keep_forcing(&mut self) {
        if let Some(others @ 1..) = self.rows.iter().position(|row| !row.forces) {
            self.rows.truncate(others);
            self.next = Some(others);
        }
    }
}

impl Row {
    fn of(difference: &Difference, most: usize) -> (Self, bool) {
        let (before, after) = (readable(&difference.before), readable(&difference.after));
        let (start, end) = shared_ends(&before, &after);
        let (head, tail) = (&before[..start], &before[before.len() - end..]);
        let context = if most > u32::MAX as usize { most } else { CONTEXT };
        let mut is_cut = false;
        let mut mark = |kept: &str, whole: &str| {
            is_cut |= kept.len() < whole.len();
            if kept.len() < whole.len() { "…" } else { "" }
        };
        let near = &head[head.ceil_char_boundary(start.saturating_sub(context))..];
        let shown_start = [mark(near, head), near].concat();
        let mut cut = |text: &str, most| {
            let kept = &text[..text.floor_char_boundary(most)];
            [kept, mark(kept, text)].concat()
        };
        let row = Self {
            path: view::text(&difference.path),
            forces: difference.forces,
            is_pending: is_pending(difference),
            start: shown_start,
            removed: cut(&before[start..before.len() - end], most),
            added: cut(&after[start..after.len() - end], most),
            end: cut(tail, context),
        };
        (row, is_cut)
    }
}

/// The new value is not known yet. A string that says so would have its quotation marks.
fn is_pending(difference: &Difference) -> bool {
    difference.after.as_deref() == Some("(known after apply)")
}

/// A string of several lines, such as a script or a policy, is shown as its lines.
fn readable(value: &Option<String>) -> String {
    let value = value.as_deref().unwrap_or_default();
    let lines = serde_json::from_str::<String>(value).ok().filter(|text| text.contains('\n'));
    view::lines(lines.as_deref().unwrap_or(value))
}

/// The lengths of the whole words that both texts start and end with.
fn shared_ends(before: &str, after: &str) -> (usize, usize) {
    fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
        text.split_inclusive(|c: char| !c.is_alphanumeric())
    }
    fn shared<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(word, _)| word.len()).sum()
    }
    let start = shared(words(before).zip(words(after)));
    let end = shared(words(&before[start..]).rev().zip(words(&after[start..]).rev()));
    // Marking all but a quotation mark would only look like a slip.
    if start + end < 4 { (0, 0) } else { (start, end) }
}
