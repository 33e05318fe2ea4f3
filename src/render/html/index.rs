//! The list of causes at the top of a plan's page.

use super::Pages;
use crate::render::acquittal::Acquittal;
use crate::render::diagram::shorten;
use crate::review::{Cause, CauseKind, Risk};

const LONGEST_START: usize = 54;

#[derive(Default)]
pub struct Index {
    pub lines: Vec<Line>,
    pub pages: Pages,
    /// The one kind that the page is narrowed to.
    pub kind: Option<CauseKind>,
}

pub struct Line {
    pub id: String,
    pub risk: Risk,
    pub kind: CauseKind,
    pub title: String,
    pub acquittal: Option<Acquittal>,
    /// Its first edited line, or else its first root.
    pub start: Option<String>,
}

impl Index {
    pub fn of<'a>(causes: impl IntoIterator<Item = &'a Cause>) -> Self {
        let line = |cause: &Cause| Line {
            id: cause.id.clone(),
            risk: cause.risk,
            kind: cause.kind,
            title: cause.title.clone(),
            acquittal: Acquittal::of(cause),
            start: (cause.edits.first().map(|edit| edit.location.to_string()))
                .or_else(|| cause.roots.first().cloned())
                .map(|start| shorten(&start, LONGEST_START)),
        };
        Self { lines: causes.into_iter().map(line).collect(), ..Self::default() }
    }
}
