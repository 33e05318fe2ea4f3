//! What a value remembers of how it was made.

use std::rc::Rc;

/// A value that reads more than this keeps only the first ones, and [`Read::More`].
const MAX_READS: usize = 256;

/// Position in the list of edits between the base and the head.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EditId(pub usize);

/// Something that can make a value differ from one run to the next. What is the same in every run,
/// such as a literal that nobody edited, is not recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Read {
    /// The list is cut short.
    More,
    /// `timestamp()`, `plantimestamp()`, `uuid()` or `bcrypt()`.
    Volatile,
    Edit(EditId),
    /// Something from outside the configuration, numbered by whoever supplied it.
    External(usize),
}

impl Read {
    pub fn edit(self) -> Option<EditId> {
        if let Self::Edit(edit) = self { Some(edit) } else { None }
    }
}

/// A set of reads, in order. Cloning it is cheap.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reads(Option<Rc<[Read]>>);

impl Reads {
    pub const NONE: Self = Self(None);

    pub fn as_slice(&self) -> &[Read] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = Read> {
        self.as_slice().iter().copied()
    }

    /// How many there are, unless another value holds the same list.
    pub(super) fn unshared_len(&self) -> usize {
        self.0.as_ref().filter(|all| Rc::strong_count(all) == 1).map_or(0, |all| all.len())
    }

    pub fn contains(&self, read: Read) -> bool {
        self.as_slice().binary_search(&read).is_ok()
    }

    pub fn add(&mut self, other: &Self) {
        if self.0.is_none() {
            self.clone_from(other);
        } else if !other.iter().all(|read| self.contains(read)) {
            *self = self.iter().chain(other.iter()).collect();
        }
    }
}

impl From<Read> for Reads {
    fn from(read: Read) -> Self {
        Self(Some([read].into()))
    }
}

impl FromIterator<Read> for Reads {
    fn from_iter<I: IntoIterator<Item = Read>>(reads: I) -> Self {
        let mut reads: Vec<Read> = reads.into_iter().collect();
        reads.sort_unstable();
        reads.dedup();
        if reads.len() > MAX_READS {
            reads.truncate(MAX_READS - 1);
            reads.insert(0, Read::More);
            reads.dedup();
        }
        Self((!reads.is_empty()).then(|| reads.into()))
    }
}
