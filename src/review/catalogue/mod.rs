//! What each resource type holds. The facts are in `catalogue/`, whose README defines the keys.

mod across;
mod document;
mod files;
mod replacements;
mod resource_type;
mod select;
mod updates;

pub use across::{PLACING, across, filled};
pub use files::lookup;
pub use replacements::{KnownDifference, Rotation, Shape, Successor};
pub use resource_type::{Condition, Effect, Grant, GrantScope, Guard, Parent, ResourceType};
pub use select::{Test, is_hidden, is_one_of, may_hold, select, select_one};
pub use updates::{Direction, Expiry, Harm, Limit, Match, OwnedList, Update, top_level};
