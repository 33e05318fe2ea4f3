//! Words each group: what was edited, how it travels, what is lost, and what to do. Each kind of
//! cause has a file with an `explain`, which `cause` calls.

mod avoidable;
mod cause;
mod caveat;
mod context;
mod data_changed;
mod deferred_read;
mod deposed;
mod destroy_plan;
mod drift;
mod edits;
mod forced_attribute;
mod index_shift;
mod misdirected;
mod phrases;
mod relocated;
mod remedy;
mod removed;
mod renamed;
mod requested;
mod scaled_down;
mod special_cases;
mod successor;
mod tainted;
mod tried;
mod triggered;
mod two_steps;
mod unasked;
mod unexplained;
mod unknown_value;
mod values;

pub use cause::cause;
