//! The plan page and its parts, as templates that need no server.

mod excerpt;
mod findings;
mod index;
mod outline;
mod pages;
mod panel;
mod plan;
mod report;
mod tone;
pub mod view;

pub use excerpt::Excerpt;
pub use findings::{FindingCard, MAX_ALIKE};
pub use index::Index;
pub use outline::{Card, Outline};
pub use pages::{ITEM, Pages, field, parameter};
pub use panel::{Controls, Draft, Panel};
pub use plan::{CausePage, Changes, PlanPage, SearchPage, Site};
pub use report::HtmlReport;

pub const STYLE: &str = include_str!("../../../static/style.css");
pub const SCRIPT: &str = include_str!("../../../static/app.js");
pub const ICON: &str = include_str!("../../../static/icon.svg");
