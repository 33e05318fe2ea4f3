//! A [`Plan`] to a [`Review`].

mod model;
pub mod prose;

pub use model::*;
