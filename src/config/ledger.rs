//! Counts the memory that evaluation has in use, so that what is freed can be used again.
//!
//! Bytes are *pending* while the expression that took them is evaluated. What it leaves behind is
//! then *held*, by a cache or by the caller, until that lets go of it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::Data;

/// A caller holds few results at once, so smaller ones are not worth following.
const MIN_LENT_BYTES: usize = 1 << 10;
/// Up to so many lent results, those that were dropped are looked for before each new one.
const FEW_LENT: usize = 16;

#[derive(Default)]
pub struct Ledger {
    pub pending: Cell<usize>,
    held: Rc<Cell<usize>>,
    /// The results that callers were given.
    lent: RefCell<Vec<(Data, Held)>>,
}

/// Bytes that count until this is dropped.
pub struct Held {
    bytes: Cell<usize>,
    all: Rc<Cell<usize>>,
}

impl Held {
    pub fn bytes(&self) -> usize {
        self.bytes.get()
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.all.update(|all| all - self.bytes.get());
    }
}

impl Ledger {
    pub fn in_use(&self) -> usize {
        self.pending.get().saturating_add(self.held.get())
    }

    pub fn holder(&self) -> Held {
        Held { bytes: 0.into(), all: self.held.clone() }
    }

    /// Moves the pending bytes beyond `mark` to a holder.
    pub fn hand_over(&self, mark: usize, holder: &Held) {
        let bytes = self.pending.replace(mark) - mark;
        holder.bytes.update(|own| own + bytes);
        self.held.update(|all| all + bytes);
    }

    /// Counts the pending bytes beyond `mark` for as long as the caller has this result.
    pub fn lend(&self, mark: usize, result: &Data) {
        if self.pending.get() - mark < MIN_LENT_BYTES || !result.is_unshared() {
            return self.pending.set(mark);
        }
        let count = self.lent.borrow().len();
        if count < FEW_LENT || count.is_power_of_two() {
            self.reclaim();
        }
        let holder = self.holder();
        self.hand_over(mark, &holder);
        self.lent.borrow_mut().push((result.clone(), holder));
    }

    /// Frees the results that their callers have dropped.
    pub fn reclaim(&self) {
        self.lent.borrow_mut().retain(|(result, _)| !result.is_unshared());
    }
}
