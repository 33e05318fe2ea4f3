//! Merges a base and a head into one configuration, in which each edit is a switch between the two.
//! Comments, layout and the order of blocks make no edit, since only meaning is compared.

mod align;
mod arguments;
mod definitions;
mod expr;
mod module;
mod releases;
mod shown;

pub use expr::{Differ, edited};
pub use module::Merged;
