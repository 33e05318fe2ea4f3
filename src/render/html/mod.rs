//! The plan page and its parts, as templates that need no server.

mod excerpt;
mod index;
mod pages;
mod panel;
mod plan;
mod report;
pub mod view;

pub use excerpt::Excerpt;
pub use index::Index;
pub use pages::{ITEM, Pages, field, parameter};
pub use panel::{Controls, Draft, Panel};
pub use plan::{CausePage, Changes, PlanPage, SearchPage, Site};
pub use report::Report;

pub const STYLE: &str = include_str!("../../../static/style.css");
pub const SCRIPT: &str = include_str!("../../../static/app.js");
pub const ICON: &str = include_str!("../../../static/icon.svg");
