//! Bounds the time and the memory of evaluation. Past a bound, values are opaque.

use std::cell::Cell;

use super::ledger::{Held, Ledger};
use crate::config::{Data, Read, Reads, Value};

/// How deeply expressions, locals, variables and outputs may nest, all counted together.
const MAX_DEPTH: usize = 600;
/// How deeply a value may nest, so that comparing or dropping it cannot overflow the stack.
const MAX_VALUE_DEPTH: usize = 200;
/// The text that one step pays for.
pub const BYTES_PER_STEP: usize = 32;
/// The memory that values may take, unless [`Budget::with_bytes`] says otherwise.
const DEFAULT_BYTES: usize = 64 << 20;

/// The smallest map takes as long to make as a list of this many items.
const STEPS_PER_MAP: usize = 16;
const READS_PER_STEP: usize = 4;

pub struct Budget {
    steps: Cell<usize>,
    depth: Cell<usize>,
    is_caching: Cell<bool>,
    max_bytes: usize,
    ledger: Ledger,
}

impl Budget {
    /// A step is one node evaluated, one item built or visited, or a short piece of text.
    pub fn new(steps: usize) -> Self {
        Self {
            steps: steps.into(),
            depth: 0.into(),
            is_caching: false.into(),
            max_bytes: DEFAULT_BYTES,
            ledger: Ledger::default(),
        }
    }

    pub fn with_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Takes the steps before the work is done, and says whether there were enough.
    pub fn spend(&self, steps: usize) -> bool {
        let left = self.steps.get().checked_sub(steps);
        self.steps.set(left.unwrap_or(0));
        left.is_some()
    }

    /// Counts memory that is about to be used. If there is not enough, no steps are left either.
    pub fn take(&self, bytes: usize) -> bool {
        let fits = || bytes <= self.bytes_left();
        if !fits() {
            self.ledger.reclaim();
        }
        match fits() {
            true => self.ledger.pending.update(|pending| pending + bytes),
            false => self.steps.set(0),
        }
        !self.is_spent()
    }

    /// Takes the steps and the memory of a new value that its items do not account for.
    pub fn spend_on_new(&self, value: &Value) {
        let is_new_map = matches!(value.data, Data::Map(_)) && value.data.is_unshared();
        let map = if is_new_map { STEPS_PER_MAP } else { 0 };
        self.spend(map + value.reads.unshared_len() / READS_PER_STEP);
        self.take(value.new_bytes());
    }

    /// Evaluates one node. Unless the result has items, all else that was made on the way is freed.
    pub(super) fn node(&self, work: impl FnOnce() -> Value) -> Value {
        let mark = self.ledger.pending.get();
        let value = self.nested(work).unwrap_or_else(Self::exceeded);
        if value.children().next().is_none() {
            self.ledger.pending.set(mark);
        }
        self.spend_on_new(&value);
        value
    }

    /// Makes a value of others, which outlive the work. Only its new items stay counted.
    pub(super) fn deriving(&self, work: impl FnOnce() -> Value) -> Value {
        let mark = self.ledger.pending.get();
        let value = work();
        self.ledger.pending.set(mark);
        self.take(value.new_bytes_inside());
        value
    }

    /// Evaluates a whole expression. The outermost one counts for as long as its caller keeps it.
    pub(super) fn expression(&self, work: impl FnOnce() -> Value) -> Value {
        let mark = self.ledger.pending.get();
        let value = work();
        if self.depth.get() == 0 && !self.is_caching.get() {
            self.ledger.lend(mark, &value.data);
        }
        value
    }

    /// Stands for a cache, whose memory is free again once this is dropped.
    pub(super) fn holder(&self) -> Held {
        self.ledger.holder()
    }

    /// Runs work whose result a cache keeps.
    pub(super) fn caching<T>(&self, cache: &Held, work: impl FnOnce() -> T) -> T {
        let mark = self.ledger.pending.get();
        let was_caching = self.is_caching.replace(true);
        let result = work();
        self.is_caching.set(was_caching);
        self.ledger.hand_over(mark, cache);
        result
    }

    /// Takes the steps for a visit to every part of a value, and says whether it is safe to recurse
    /// into. Parts are shared, so a value that was cheap to build can be too large to walk.
    pub fn spend_on(&self, value: &Value) -> bool {
        self.visit(value, |_| true)
    }

    /// As [`Self::spend_on`], and takes the memory of a copy in which no part is shared.
    pub fn spend_on_copy(&self, value: &Value) -> bool {
        self.visit(value, |part| self.take(part.own_bytes()))
    }

    fn visit(&self, value: &Value, fits: impl Fn(&Data) -> bool) -> bool {
        let (mut next, mut pending) = (Some((value, 0)), Vec::new());
        while let Some((part, depth)) = next {
            let steps = match &part.data {
                Data::List(items) | Data::Set(items) => items.len(),
                Data::Map(members) => members.len(),
                Data::String(text) => text.len() / BYTES_PER_STEP,
                _ => 0,
            };
            if depth > MAX_VALUE_DEPTH || !self.spend(steps) || !fits(&part.data) {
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

    pub fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    pub fn bytes_left(&self) -> usize {
        self.max_bytes.saturating_sub(self.ledger.in_use())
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
