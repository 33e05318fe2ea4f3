//! Bounds the memory and the time that one pass over a plan may take.
//!
//! Work is counted and never timed, so a plan is refused on every machine or on none. What grows
//! only with the plan's size is not counted: the budget is for work on pairs of things.

use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::plan::{Module, Plan};

const BASE_BYTES: usize = 64 << 20;
/// For each object of the plan, and each block or module call of its configuration.
const BYTES_PER_ENTRY: usize = 8 << 10;
const BYTES_PER_BYTE_OF_VALUES: usize = 8;
/// Looking at an item keeps nothing, and counts as this much so that time is bounded too.
const BYTES_PER_VISIT: usize = 4;

/// How many items a set of lists may have together, and how many each may have in any case.
const BASE_LISTED: usize = 10_000;
const LISTED_PER_OBJECT: usize = 4;
const MIN_LISTED: usize = 32;

/// Once it is exceeded, searches find nothing, so whatever was worked out must be thrown away.
pub struct WorkBudget {
    left: AtomicIsize,
    objects: usize,
}

impl WorkBudget {
    pub fn for_plan(plan: &Plan) -> Self {
        fn blocks(module: &Module) -> usize {
            let in_calls = module.calls.values().map(|call| 1 + blocks(&call.module));
            module.blocks.len() + in_calls.sum::<usize>()
        }
        let objects = plan.changes.len() + plan.unlisted.len();
        let entries = objects + plan.configuration.root.as_ref().map_or(0, blocks);
        let values = (plan.changes.iter().chain(&plan.unlisted))
            .flat_map(|change| [&change.before, &change.after, &change.depends_on])
            .map(|value| value.view().raw().len());
        let bytes = BASE_BYTES
            + BYTES_PER_ENTRY * entries
            + BYTES_PER_BYTE_OF_VALUES * values.sum::<usize>();
        Self { left: AtomicIsize::new(bytes as isize), objects }
    }

    /// Counts memory that is about to be used, and says whether it is within the budget.
    pub fn keep(&self, bytes: usize) -> bool {
        self.left.fetch_sub(bytes as isize, Relaxed) >= bytes as isize
    }

    /// The same for items that are only looked at.
    pub fn visit(&self, items: usize) -> bool {
        self.keep(items * BYTES_PER_VISIT)
    }

    pub fn is_exceeded(&self) -> bool {
        self.left.load(Relaxed) < 0
    }

    /// How long each of so many lists of objects may be, for all of them to grow only as the plan does.
    pub fn share(&self, lists: usize) -> usize {
        ((BASE_LISTED + LISTED_PER_OBJECT * self.objects) / lists.max(1)).max(MIN_LISTED)
    }
}
