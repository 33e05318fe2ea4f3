//! A `Review` to text for people. Each sentence is worded once, in the review or in [`wording`].

pub mod acquittal;
pub mod alike;
pub mod answers;
pub mod check;
pub mod comment;
pub mod diagram;
pub mod diff;
pub mod fit;
pub mod group;
pub mod html;
pub mod line_comments;
pub mod markdown;
pub mod paths;
pub mod report;
pub mod sarif;
pub mod sections;
pub mod text;
mod tree;
pub mod verdict;
pub mod wording;
