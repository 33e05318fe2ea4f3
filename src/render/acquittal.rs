//! How sure it is that the change under review did not bring a cause.

use crate::review::{Cause, Confidence};

/// In reading order. As an `Option`, the change's own causes come before both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Acquittal {
    Probable,
    Proven,
}

impl Acquittal {
    /// `None` if the change brought the cause, or if that cannot be told.
    pub fn of(cause: &Cause) -> Option<Self> {
        let is_proven = cause.confidence == Confidence::Proven;
        (cause.introduced == Some(false)).then_some(if is_proven {
            Self::Proven
        } else {
            Self::Probable
        })
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Probable => "Probably not caused by this change",
            Self::Proven => "Not caused by this change",
        }
    }

    /// For each entry of a sorted list, the heading above it if it differs from the one before.
    pub fn headings(all: impl IntoIterator<Item = Option<Self>>) -> Vec<Option<String>> {
        let mut previous = None;
        let heading = |entry: Option<Self>| {
            let differs = previous.replace(entry).is_some_and(|before| before != entry);
            entry.filter(|_| differs).map(|it| format!("{}, but applied with it", it.label()))
        };
        all.into_iter().map(heading).collect()
    }
}
