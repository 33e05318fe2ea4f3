//! Bounds the work of evaluation. Past a bound, values are opaque.

use std::cell::Cell;
use std::rc::Rc;

use crate::config::{Data, Read, Reads, Value};

/// How deeply expressions, locals, variables and outputs may nest, all counted together.
const MAX_DEPTH: usize = 600;
/// How deeply a value may nest, so that comparing or dropping it cannot overflow the stack.
const MAX_VALUE_DEPTH: usize = 200;
/// The text that one step pays for.
pub const BYTES_PER_STEP: usize = 32;

/// The smallest map takes as much memory as a list of this many items.
const STEPS_PER_MAP: usize = 16;
const READS_PER_STEP: usize = 4;

pub struct Budget {
    steps: Cell<usize>,
    depth: Cell<usize>,
}

impl Budget {
    /// A step is one node evaluated, one item built or visited, or a short piece of text.
    pub fn new(steps: usize) -> Self {
        Self { steps: steps.into(), depth: 0.into() }
    }

    /// Takes the steps before the work is done, and says whether there were enough.
    pub fn spend(&self, steps: usize) -> bool {
        let left = self.steps.get().checked_sub(steps);
        self.steps.set(left.unwrap_or(0));
        left.is_some()
    }

    /// Takes the steps for the memory of a new value that its items do not account for.
    pub fn spend_on_new(&self, value: &Value) {
        let is_new_map =
            matches!(&value.data, Data::Map(members) if Rc::strong_count(members) == 1);
        let map = if is_new_map { STEPS_PER_MAP } else { 0 };
        self.spend(map + value.reads.unshared_len() / READS_PER_STEP);
    }

    /// Takes the steps for a visit to every part of a value, and says whether it is safe to recurse
    /// into. Parts are shared, so a value that was cheap to build can be too large to walk.
    pub fn spend_on(&self, value: &Value) -> bool {
        let (mut next, mut pending) = (Some((value, 0)), Vec::new());
        while let Some((part, depth)) = next {
            let steps = match &part.data {
                Data::List(items) | Data::Set(items) => items.len(),
                Data::Map(members) => members.len(),
                Data::String(text) => text.len() / BYTES_PER_STEP,
                _ => 0,
            };
            if depth > MAX_VALUE_DEPTH || !self.spend(steps) {
                return false;
            }
            pending.extend(part.children().map(|child| (child, depth + 1)));
            next = pending.pop();
        }
        true
    }

    /// As [`Value::deep_reads`], within the bounds.
    pub fn deep_reads(&self, value: &Value) -> Reads {
        if self.spend_on(value) {
            value.deep_reads()
        } else {
            Self::exceeded().reading(&value.reads).reads
        }
    }

    /// What stands for a value past a bound. It may have read anything.
    pub fn exceeded() -> Value {
        Data::Opaque.reading(Read::More.into())
    }

    pub fn steps_left(&self) -> usize {
        self.steps.get()
    }

    pub fn is_spent(&self) -> bool {
        self.steps.get() == 0
    }

    /// Runs `work` one level deeper, for one step, unless either bound is reached.
    pub fn nested<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        if self.depth.get() >= MAX_DEPTH || !self.spend(1) {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let result = stacker::maybe_grow(128 << 10, 2 << 20, work);
        self.depth.set(self.depth.get() - 1);
        Some(result)
    }
}
