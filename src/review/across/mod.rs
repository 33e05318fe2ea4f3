//! What crosses workspaces: objects that move between them, and who uses what one of them loses.
//!
//! Each plan gives an [`Outline`] with a [`Summary`]. Those of one commit make a [`Commit`], which is a
//! part of the [`Surroundings`] that [`super::review_among`] takes.

mod audience;
mod commit;
mod effect;
mod keys;
mod losses;
mod movable;
mod outline;
mod owned;
mod pairing;
mod reach;
mod readers;
mod state;
mod summary;
mod suppliers;
mod usage;
mod uses;

pub use commit::{Commit, Known, Surroundings};
pub(super) use effect::Effect;
pub use losses::may_take_away;
pub(super) use losses::{Fate, Lost};
pub use outline::Outline;
pub(super) use pairing::Relocation;
pub(super) use reach::{Reach, Reached, reach};
pub use state::key_by_name;
pub use summary::Summary;
pub use usage::{How, Tense, Use};
