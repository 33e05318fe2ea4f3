//! Diffs in colour. Whoever prints them strips it where it is not wanted.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{Diff, Line, Sign, Tone};
use crate::plan::{Change, Plan};
use crate::render::text::{BOLD, DIM, paragraph};
use crate::review::prose::visible;

const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();

/// The diff of each object and output that changes, each after an empty line. Destroys come first.
pub fn diffs(plan: &Plan) -> String {
    let changes = plan.changes.iter().chain(&plan.outputs);
    let mut changes = Vec::from_iter(changes.filter(|change| change.matters()));
    changes.sort_by_key(|change| !change.action.destroys());
    let mut out = String::new();
    changes.iter().try_for_each(|change| write_change(&mut out, change)).expect("a string grows");
    out
}

fn write_change(out: &mut String, change: &Change) -> fmt::Result {
    let diff = Diff::of(change);
    let style = if change.action.destroys() { RED.bold() } else { BOLD };
    let (address, action) = (change.key(), change.action.label());
    writeln!(out, "\n{BOLD}{}{BOLD:#}: {style}{action}{style:#}", visible(&address))?;
    diff.notes.iter().for_each(|note| out.push_str(&paragraph(2, note)));
    diff.lines.iter().try_for_each(|line| write_line(out, line))?;
    diff.folds.iter().try_for_each(|fold| writeln!(out, "    {DIM}# {}{DIM:#}", fold.summary))
}

fn write_line(out: &mut String, line: &Line) -> fmt::Result {
    let (sign, plain) = match line.sign {
        Sign::Added => (GREEN, GREEN),
        Sign::Removed => (RED, RED),
        Sign::Changed => (AnsiColor::Yellow.on_default(), Style::new()),
        Sign::Same => (Style::new(), Style::new()),
    };
    write!(out, "{}{sign}{}{sign:#} ", "  ".repeat(line.depth + 1), line.sign)?;
    for span in &line.spans {
        let style = match span.tone {
            Tone::Plain => plain,
            Tone::Removed => RED.bold(),
            Tone::Added => GREEN.bold(),
            Tone::Aside => DIM,
        };
        write!(out, "{style}{}{style:#}", span.text)?;
    }
    let style = RED.bold();
    line.force.iter().try_for_each(|force| write!(out, "  {style}# {force}{style:#}"))?;
    writeln!(out)
}
