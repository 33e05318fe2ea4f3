//! Bounds the memory that parsing takes. A token can take hundreds of times its bytes, so each is
//! counted before its node is made.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

use super::Problem;

const BASE_BYTES: usize = 64 << 20;
/// More than ordinary source needs, so only the total limits that.
const BYTES_PER_BYTE_OF_TEXT: usize = 64;
const MAX_BYTES: usize = 1 << 30;

/// The bytes that are left for the trees of all files that are held together.
pub struct ParseBudget {
    left: AtomicIsize,
    /// How much more text may still add to `left`.
    headroom: AtomicUsize,
    /// All that parsing has taken, also what it has freed since.
    turnover: AtomicUsize,
}

impl Default for ParseBudget {
    fn default() -> Self {
        Self { headroom: (MAX_BYTES - BASE_BYTES).into(), ..Self::fixed(BASE_BYTES) }
    }
}

impl Clone for ParseBudget {
    fn clone(&self) -> Self {
        Self { headroom: self.headroom.load(Relaxed).into(), ..self.rest() }
    }
}

impl ParseBudget {
    /// One that does not grow with the text.
    pub fn fixed(bytes: usize) -> Self {
        Self { left: (bytes as isize).into(), headroom: 0.into(), turnover: 0.into() }
    }

    /// A fixed one of what is left, for work whose memory is freed afterwards.
    pub fn rest(&self) -> Self {
        Self::fixed(self.left())
    }

    pub fn left(&self) -> usize {
        self.left.load(Relaxed).try_into().unwrap_or(0)
    }

    pub fn turnover(&self) -> usize {
        self.turnover.load(Relaxed)
    }

    pub fn is_exceeded(&self) -> bool {
        self.left.load(Relaxed) < 0
    }

    pub fn take(&self, bytes: usize) -> Result<(), Problem> {
        let fits = self.left.fetch_sub(bytes as isize, Relaxed) >= bytes as isize;
        if fits { Ok(()) } else { Err(Problem::TooLarge) }
    }

    /// Parses so many bytes of text. Afterwards only the `size` of the result stays taken.
    pub(super) fn parse<T>(
        &self,
        length: usize,
        work: impl FnOnce(&Self) -> Result<T, Problem>,
        size: impl FnOnce(&T) -> usize,
    ) -> Result<T, Problem> {
        let added = (BYTES_PER_BYTE_OF_TEXT * length).min(self.headroom.load(Relaxed));
        self.headroom.fetch_sub(added, Relaxed);
        self.left.fetch_add(added as isize, Relaxed);
        let rest = self.rest();
        let parsed = work(&rest);
        self.turnover.fetch_add(self.left() - rest.left(), Relaxed);
        // A part that was not parsed may have been passed over as opaque.
        rest.take(0)?;
        let parsed = parsed?;
        self.take(size(&parsed)).map(|()| parsed)
    }
}
