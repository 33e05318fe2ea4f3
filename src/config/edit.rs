//! Changes of meaning between two commits. One line is one edit.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::syntax::{Argument, Expr};
use super::{EditId, Location};

/// One of the two commits, or of the two states that they were planned against.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Base,
    Head,
}

/// How much of a named value an edit's text is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    #[default]
    Whole,
    /// One item of a list.
    Item,
    /// A line of a text, or an operand.
    Part,
    /// The key of one of its members.
    Key,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edit {
    /// Where it was. None for an addition.
    pub base: Option<Location>,
    /// Where it is. None for a removal.
    pub head: Option<Location>,
    /// The block that holds it, such as `aws_vpc.main`. Empty outside a block.
    pub block: String,
    /// What is edited, such as `tags.Team` or `local.zones`. Empty for a whole block or a line of text.
    pub name: String,
    pub extent: Extent,
    /// The text on each side. None where there is none, or where it must not be shown.
    pub old: Option<String>,
    pub new: Option<String>,
    /// For a new module call that takes the place of a call of another version: both versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub versions: Option<[String; 2]>,
}

/// How the [`Edit::block`] of a `moved` block starts.
const MOVED: &str = "moved { from = ";

impl Edit {
    /// The line that gives a `moved` block its target.
    pub(super) fn of_move(from: &str, to: &str, line: &Location) -> Self {
        let (block, name) = (format!("{MOVED}{from} }}"), "to".into());
        Self { head: Some(line.clone()), block, name, new: Some(to.into()), ..Self::default() }
    }

    pub fn is_of_a_move(&self) -> bool {
        self.block.starts_with(MOVED)
    }

    /// Whether it adds, removes or renames a whole block or file, so that its texts are only names.
    pub fn is_block(&self) -> bool {
        self.name.is_empty()
            && !self.block.is_empty()
            && self.new.as_ref().or(self.old.as_ref()).is_none_or(|text| *text == self.block)
    }

    /// The line that stands for it: the new one, unless it is a removal.
    pub fn place(&self) -> Option<(&Location, Side)> {
        let head = self.head.as_ref().map(|location| (location, Side::Head));
        head.or(self.base.as_ref().map(|location| (location, Side::Base)))
    }
}

/// A value that holds edits, or that only one commit has.
pub struct ChangedCode {
    /// In the base and in the head.
    pub files: [Arc<str>; 2],
    /// These two are as in [`Edit`].
    pub block: String,
    pub name: String,
    pub value: Arc<Expr>,
    pub only_in: Option<Side>,
}

impl ChangedCode {
    pub(super) fn of(block: &str, name: &str, argument: &Argument) -> Self {
        let (files, value) =
            ([argument.file.clone(), argument.file.clone()], argument.value.clone());
        Self { files, block: block.into(), name: name.into(), value, only_in: None }
    }
}

#[derive(Default)]
pub struct Edits {
    all: Vec<Edit>,
    by_place: HashMap<(Location, Side), EditId>,
    /// The edits that stand for a line of new code, which no world can undo.
    in_new_code: HashMap<Location, EditId>,
    /// The edits that bring a reference, a file or a block, from which a value may now come.
    pub(super) forwarding: HashSet<EditId>,
    /// The edits that write a value of several lines as a whole, as a new row or a map for a list.
    pub(super) rewriting: HashSet<EditId>,
    /// What has not been searched for terms yet.
    pub(super) changed_code: Vec<ChangedCode>,
}

impl Edits {
    pub fn get(&self, id: EditId) -> &Edit {
        &self.all[id.0]
    }

    pub(super) fn count(&self) -> usize {
        self.all.len()
    }

    pub(super) fn add(&mut self, edit: Edit) -> EditId {
        let next = EditId(self.all.len());
        let place = edit.place().map(|(location, side)| (location.clone(), side));
        let id = place.map_or(next, |place| *self.by_place.entry(place).or_insert(next));
        self.put(id, edit)
    }

    pub(super) fn add_in_new_code(&mut self, line: &Location, edit: Edit) -> EditId {
        let id = *self.in_new_code.entry(line.clone()).or_insert(EditId(self.all.len()));
        self.put(id, edit)
    }

    fn put(&mut self, id: EditId, edit: Edit) -> EditId {
        match self.all.get_mut(id.0) {
            None => self.all.push(edit),
            // One of several changes on a line would tell only a part of the story.
            Some(first) if (&first.old, &first.new) != (&edit.old, &edit.new) => {
                (first.old, first.new) = (None, None)
            }
            Some(_) => {}
        }
        id
    }
}
