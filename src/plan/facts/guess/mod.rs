//! Guesses for what cannot be evaluated. They go by references, by the dependencies in the state,
//! and by one value occurring in another. A [`Guess`] has a basis and no way to say that it is exact.

mod edits;
mod hidden;
mod inputs;
mod known;
mod model;
mod pool;
mod repetitions;
mod results;
mod suppliers;
mod text;
mod unknown;

pub use edits::likeliest_edits;
pub use inputs::{OwnValue, suspects};
pub use model::{Guess, Origin};
pub use pool::MAX_CHOSEN;
pub use repetitions::repetitions;
pub use suppliers::Guesser;
