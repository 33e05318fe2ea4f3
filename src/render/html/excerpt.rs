//! As much of a diff as its place on a page has room for.

use askama::Template;

use crate::plan::Change;
use crate::render::diff::{Diff, Fold, Line, Sign, Tone};

/// What a line and a span cost beyond their text.
const LINE_COST: usize = 30;
const SPAN_COST: usize = 5;
/// The style sheet indents no further.
const DEEPEST: usize = 8;

#[derive(Debug, Template)]
#[template(path = "plan/diff.html")]
pub struct Excerpt {
    diff: Diff,
    /// Where the rest is.
    pub links: Vec<(String, &'static str)>,
    /// The first line that did not fit. Those of the folds count on from the others.
    pub next: Option<usize>,
    /// Whether some line is not shown whole.
    pub is_cut: bool,
}

impl Excerpt {
    pub fn whole(change: &Change) -> Self {
        Self::within(change, 0, usize::MAX)
    }

    /// The lines from `first` on, for as long as `budget` bytes of text last.
    pub fn within(change: &Change, first: usize, budget: usize) -> Self {
        let mut diff = Diff::of(change);
        let (mut position, mut spent, mut next, mut is_cut) = (0, 0, None, false);
        let mut fits = |line: &mut Line| {
            position += 1;
            if position <= first {
                return false;
            }
            if spent > budget / 2 {
                next.get_or_insert(position - 1);
                return false;
            }
            is_cut |= cut(line, budget / 2);
            spent += LINE_COST + line.length() + SPAN_COST * line.spans.len();
            true
        };
        diff.lines.retain_mut(&mut fits);
        diff.folds.retain_mut(|Fold { lines, .. }| {
            lines.retain_mut(&mut fits);
            !lines.is_empty()
        });
        Self { diff, links: Vec::new(), next, is_cut }
    }

    /// Leaves out the rest, if some attribute forces a replacement.
    pub fn keep_forcing(&mut self) {
        let Diff { lines, forcing, folds, .. } = &mut self.diff;
        if *forcing > 0 && (lines.len() > *forcing || !folds.is_empty()) {
            lines.truncate(*forcing);
            folds.clear();
            self.next = Some(*forcing);
        }
    }
}

/// Says whether the line was longer than `room`.
fn cut(line: &mut Line, mut room: usize) -> bool {
    for (position, span) in line.spans.iter_mut().enumerate() {
        if span.text.len() > room {
            span.text.truncate(span.text.floor_char_boundary(room));
            span.text.push('…');
            line.spans.truncate(position + 1);
            return true;
        }
        room = room.saturating_sub(span.text.len() + SPAN_COST);
    }
    false
}

fn classes(line: &Line) -> String {
    let sign = match line.sign {
        Sign::Added => "added",
        Sign::Removed => "removed",
        Sign::Changed => "changed",
        Sign::Same => "same",
    };
    let forces = if line.force.is_some() { " forces" } else { "" };
    format!("{sign} in{}{forces}", line.depth.min(DEEPEST))
}
