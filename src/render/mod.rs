//! A `Review` to text for people. Each sentence is worded once, in the review or in [`wording`].

pub mod answers;
pub mod check;
pub mod comment;
pub mod diagram;
pub mod diff;
pub mod fit;
pub mod html;
pub mod line_comments;
pub mod markdown;
mod markdown_cause;
pub mod outline;
pub mod report;
pub mod sarif;
pub mod telling;
pub mod text;
mod text_cause;
pub mod text_workspaces;
mod tree;
pub mod verdict;
pub mod wording;
