//! Merges a base and a head into one configuration, in which each edit is a switch between the two.
//! Comments, layout and the order of blocks make no edit, since only meaning is compared.

mod align;
mod arguments;
mod definitions;
mod expr;
mod module;
mod moves;
mod releases;
mod shown;
mod terms;
mod unshared;

pub use expr::{Differ, edited};
pub use module::Merged;
pub use terms::{Term, Terms};
pub use unshared::note_unshared;
