//! A `Review` to text for people. Each sentence is worded once, in the review or in [`wording`].

pub mod markdown;
pub mod text;
mod tree;
pub mod wording;
