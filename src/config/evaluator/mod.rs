//! Evaluates a whole configuration in one world, and only as much of it as is asked for.

mod frame;
mod instances;
mod model;
mod named;
mod repetition;

pub use model::{Configuration, Evaluator, Externals};
pub use repetition::Repetition;
