//! What a value remembers of how it was made.

use std::rc::Rc;

/// A value that reads more than this keeps only the first ones, and [`Read::More`].
const MAX_READS: usize = 256;

/// Position in the list of edits between the base and the head.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EditId(pub usize);

/// Position in the list of expressions that only one commit has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(pub usize);

/// Something that can make a value differ from one run to the next. What is the same in every run,
/// such as a literal that nobody edited, is not recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Read {
    /// The list is cut short.
    More,
    /// `timestamp()`, `plantimestamp()`, `uuid()` or `bcrypt()`.
    Volatile,
    /// Edits may add or remove entries of this collection, and each entry has read those that bring
    /// it about. This and the next two occur only in a world that is evaluated by entry.
    Entries,
    /// The value depends on edits of other entries, which are not listed.
    Siblings,
    /// Another entry may give this key another value, though it cannot take the key away.
    Overridable,
    Edit(EditId),
    /// Something from outside the configuration, numbered by whoever supplied it.
    External(usize),
    /// This is no switch, and occurs only in a world that has a tracer.
    Term(TermId),
}

impl Read {
    pub fn edit(self) -> Option<EditId> {
        if let Self::Edit(edit) = self { Some(edit) } else { None }
    }

    pub fn term(self) -> Option<TermId> {
        if let Self::Term(term) = self { Some(term) } else { None }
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
        // Taking over the other list lets the next comparison with it be one of pointers.
        if other.as_slice().len() >= self.as_slice().len() && other.covers(self) {
            self.clone_from(other);
        } else if !self.covers(other) {
            *self = self.iter().chain(other.iter()).collect();
        }
    }

    /// Whether adding the others would change nothing.
    fn covers(&self, others: &Self) -> bool {
        let own = self.as_slice();
        let is_cut_off = |read: Read| {
            own.len() >= MAX_READS - 1 && own[0] == Read::More && read > own[own.len() - 1]
        };
        std::ptr::eq(own, others.as_slice())
            || others.iter().all(|read| is_cut_off(read) || self.contains(read))
    }

    pub(super) fn without(&self, left_out: Read) -> Self {
        match self.contains(left_out) {
            true => self.iter().filter(|read| *read != left_out).collect(),
            false => self.clone(),
        }
    }

    /// The reads of what is worked out from the whole of a value that has these.
    pub(super) fn of_whole(&self) -> Self {
        let is_of_part = |read: Read| matches!(read, Read::Entries | Read::Overridable);
        match self.iter().take_while(|read| *read <= Read::Overridable).any(is_of_part) {
            true => {
                self.iter().map(|it| if is_of_part(it) { Read::Siblings } else { it }).collect()
            }
            false => self.clone(),
        }
    }

    /// Whether they list all that the value depends on.
    pub fn are_complete(&self) -> bool {
        let gaps = [Read::More, Read::Entries, Read::Siblings, Read::Overridable];
        !gaps.into_iter().any(|gap| self.contains(gap))
    }
}

impl From<Read> for Reads {
    fn from(read: Read) -> Self {
        Self(Some([read].into()))
    }
}

impl FromIterator<Read> for Reads {
    fn from_iter<I: IntoIterator<Item = Read>>(reads: I) -> Self {
        let mut all = Vec::new();
        for read in reads {
            all.push(read);
            // The parts of a large value may have read the same things many times over.
            if all.len() == 16 * MAX_READS {
                shorten(&mut all);
            }
        }
        shorten(&mut all);
        Self((!all.is_empty()).then(|| all.into()))
    }
}

fn shorten(reads: &mut Vec<Read>) {
    reads.sort_unstable();
    reads.dedup();
    if reads.len() > MAX_READS {
        reads.truncate(MAX_READS - 1);
        reads.insert(0, Read::More);
        reads.dedup();
    }
}
