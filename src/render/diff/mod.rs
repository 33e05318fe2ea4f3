//! What a change does to one object's value, for the page, the report and the terminal.
//!
//! [`edits`] compares the two values. [`Diff`] lays the edits out as lines of inert text.

mod align;
mod compare;
mod document;
mod forcing;
mod layout;
mod line;
mod strings;
pub mod terminal;
mod value;
mod whole;

use std::fmt;

pub use compare::{Edit, Node, Place, edits};
pub use document::Format;
pub use line::{Force, Line, Sign, Span, Tone};
pub use value::Value;

use self::layout::{Layout, Weight};
use crate::plan::{Action, Change};
use crate::review::prose::{code, visible};

/// How many attributes a fold names, and how much of each name.
const NAMES: usize = 6;
const NAME_BYTES: usize = 80;

#[derive(Debug, Default)]
pub struct Diff {
    /// Sentences of prose about the object as a whole.
    pub notes: Vec<String>,
    /// What forces the replacement comes first.
    pub lines: Vec<Line>,
    /// How many of the lines that is.
    pub forcing: usize,
    pub folds: Vec<Fold>,
}

/// Lines that say little, under a summary that names their attributes.
#[derive(Debug)]
pub struct Fold {
    pub summary: String,
    pub lines: Vec<Line>,
}

impl Diff {
    pub fn of(change: &Change) -> Self {
        let mut nodes = edits(change);
        let layout = |weight| Layout { weight, replaces: change.action.replaces() };
        let unchanged = forcing::mark(change, &mut nodes);
        let mut diff = Self { notes: notes(change, &nodes), ..Self::default() };
        let shown = layout(Weight::Shown);
        let (forcing, mut others): (Vec<_>, Vec<_>) = nodes.iter().partition(|it| it.has_force());
        shown.write(&mut diff.lines, &forcing);
        diff.lines.extend(unchanged);
        diff.forcing = diff.lines.len();
        // A replacement unsets many attributes, which says less than one that is given a value.
        others.sort_by_key(|node| matches!(node.edit, Edit::Set(_, Value::Null)));
        shown.write(&mut diff.lines, &others);
        // A fold names first the attributes that have a value to lose.
        let mut all = Vec::from_iter(&nodes);
        all.sort_by_key(|node| matches!(&node.edit, Edit::Set(old, _) if old.is_empty()));
        for (weight, label) in
            [(Weight::Unknown, "known after apply"), (Weight::Blank, "empty or unset")]
        {
            let mut lines = Vec::new();
            let names = layout(weight).write(&mut lines, &all);
            if diff.lines.is_empty() && change.action == Action::Update {
                diff.lines = lines;
            } else if !names.is_empty() {
                diff.folds.push(Fold { summary: summary(label, &names), lines });
            }
        }
        diff
    }
}

/// Without colour, and with the folds open.
impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        let folded = self.folds.iter().flat_map(|fold| &fold.lines);
        self.lines.iter().chain(folded).try_for_each(|line| writeln!(f, "{line}"))
    }
}

fn summary(label: &str, names: &[String]) -> String {
    let short = |name: &String| {
        let kept = &name[..name.floor_char_boundary(NAME_BYTES)];
        [&*visible(kept), if kept.len() < name.len() { "…" } else { "" }].concat()
    };
    let listed = Vec::from_iter(names.iter().take(NAMES).map(short)).join(", ");
    match names.len().saturating_sub(NAMES) {
        0 => format!("{label}: {listed}"),
        more => format!("{label}: {listed} and {more} more"),
    }
}

fn notes(change: &Change, nodes: &[Node]) -> Vec<String> {
    let mut notes = Vec::new();
    notes.extend(change.previous_address.iter().map(|old| format!("Moved from {}.", code(old))));
    notes.extend(change.importing.then(|| match change.action.destroys() {
        true => "Imported into the state, and then destroyed.".into(),
        false => "Imported into the state.".into(),
    }));
    notes.extend(change.action.forgets().then(|| "Leaves the state, and is not destroyed.".into()));
    notes.extend(forcing::note(change).map(String::from));
    if nodes.is_empty() && notes.is_empty() {
        notes.push("No attribute changes.".into());
    }
    notes
}
