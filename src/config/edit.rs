//! Changes of meaning between two commits. One line is one edit.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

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

impl Edit {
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

#[derive(Default)]
pub struct Edits {
    all: Vec<Edit>,
    by_place: HashMap<(Location, Side), EditId>,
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
