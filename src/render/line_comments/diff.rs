//! Where a plan's lines are in a pull request's diff.
//!
//! The diff goes from the merge base to the head. A plan is often of the head merged with the base
//! branch, so its line numbers hold only above the first place where that branch moved any lines.

use std::collections::HashMap;

use crate::config::{Hunk, Side};

/// What a comment is attached to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Anchor {
    pub path: String,
    /// `None` for the file as a whole.
    pub lines: Option<Lines>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lines {
    pub side: Side,
    pub first: u32,
    pub last: u32,
}

impl Anchor {
    /// Whether they share a line, or both are about the same whole file.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.path == other.path
            && match (self.lines, other.lines) {
                (Some(a), Some(b)) => a.side == b.side && a.first <= b.last && b.first <= a.last,
                (a, b) => a == b,
            }
    }
}

/// One file of a comparison between two commits.
#[derive(Debug, Clone, serde::Deserialize)]
pub struct ChangedFile {
    pub filename: String,
    pub previous_filename: Option<String>,
    /// Its hunks. A binary file, a very large change and a mere rename have none.
    pub patch: Option<String>,
}

impl ChangedFile {
    fn name_on(&self, side: Side) -> &str {
        self.previous_filename.as_ref().filter(|_| side == Side::Base).unwrap_or(&self.filename)
    }

    fn rows(&self) -> Vec<Row<'_>> {
        let (mut rows, mut base, mut head) = (Vec::new(), 0_u32, 0_u32);
        for line in self.patch.iter().flat_map(|patch| patch.lines()) {
            let (only_in, text) = match line.split_at_checked(1) {
                Some(("+", text)) => (Some(Side::Head), text),
                Some(("-", text)) => (Some(Side::Base), text),
                Some((" ", text)) => (None, text),
                Some(("\\", _)) => continue,
                _ => match first_lines(line) {
                    Some(firsts) => {
                        (base, head) = firsts;
                        continue;
                    }
                    None => return Vec::new(),
                },
            };
            let text = text.trim_end_matches('\r').trim_start_matches('\u{feff}');
            rows.push(Row { only_in, base, head, text });
            base += u32::from(only_in != Some(Side::Head));
            head += u32::from(only_in != Some(Side::Base));
        }
        rows
    }

    /// The first old line from which the numbers on the two sides differ.
    fn first_shift(&self) -> u32 {
        let rows = self.rows();
        let shifts = |run: &&[Row]| {
            let count = |side| run.iter().filter(|row| row.only_in == Some(side)).count();
            count(Side::Base) != count(Side::Head)
        };
        match rows.chunk_by(|a, b| a.only_in.is_some() && b.only_in.is_some()).find(shifts) {
            Some(run) => run[0].base,
            None if rows.is_empty() => 0,
            None => u32::MAX,
        }
    }
}

/// Reads `@@ -3,7 +3,9 @@`.
fn first_lines(header: &str) -> Option<(u32, u32)> {
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" +")?;
    let first = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    first(old).zip(first(new))
}

/// On a side that lacks the line, its number is that of the next line there.
struct Row<'a> {
    only_in: Option<Side>,
    base: u32,
    head: u32,
    text: &'a str,
}

impl Row<'_> {
    fn is(&self, side: Side, line: u32) -> bool {
        self.only_in.is_none_or(|own| own == side)
            && line == if side == Side::Base { self.base } else { self.head }
    }
}

pub struct PullDiff {
    files: Vec<ChangedFile>,
    /// By the file's name at the merge base.
    shifts: HashMap<String, u32>,
    knows_every_shift: bool,
}

impl PullDiff {
    /// `on_base` is what the base branch has changed since the merge base, or only a part of it.
    pub fn new(files: Vec<ChangedFile>, on_base: &[ChangedFile], is_whole: bool) -> Self {
        let shifts = on_base.iter().map(|it| (it.name_on(Side::Base).into(), it.first_shift()));
        Self { files, shifts: shifts.collect(), knows_every_shift: is_whole }
    }

    /// The file, with those of its rows whose numbers are surely the plan's too.
    fn sure_rows(&self, path: &str, side: Side) -> Option<(&ChangedFile, Vec<Row<'_>>)> {
        let file = self.files.iter().find(|file| file.name_on(side) == path)?;
        let unlisted = if self.knows_every_shift { u32::MAX } else { 0 };
        let shift = self.shifts.get(file.name_on(Side::Base)).copied().unwrap_or(unlisted);
        Some((file, file.rows().into_iter().take_while(|row| row.base < shift).collect()))
    }

    /// The line if the diff surely shows it, or else its file if the diff has that.
    pub(super) fn line(&self, path: &str, side: Side, line: u32) -> Option<Anchor> {
        let (file, rows) = self.sure_rows(path, side)?;
        let lines = rows.iter().find(|row| row.is(side, line)).map(|row| match row.only_in {
            Some(Side::Base) => Lines { side, first: line, last: line },
            // GitHub counts an unchanged line to the head's side.
            _ => Lines { side: Side::Head, first: row.head, last: row.head },
        });
        Some(Anchor { path: file.filename.clone(), lines })
    }

    /// The lines that the hunk replaces, if the diff shows them as they were planned. GitHub
    /// applies no suggestion whose range holds a removed line or spans two of its hunks.
    pub(super) fn replaced_by(&self, hunk: &Hunk) -> Option<Anchor> {
        let (file, rows) = self.sure_rows(&hunk.file, Side::Head)?;
        let (first, last) = (hunk.first_line, hunk.last_line);
        let start = rows.iter().position(|row| row.is(Side::Head, first))?;
        let rows = rows[start..].get(..=last.checked_sub(first)? as usize)?;
        let is_as_planned = rows.iter().zip(first..).all(|(row, line)| row.is(Side::Head, line))
            && rows.iter().map(|row| row.text).eq(hunk.old_text.lines());
        let lines = Some(Lines { side: Side::Head, first, last });
        is_as_planned.then(|| Anchor { path: file.filename.clone(), lines })
    }
}
