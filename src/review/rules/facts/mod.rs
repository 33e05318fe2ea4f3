//! What several rules need to know of a plan, worked out once and only when asked for.

pub mod arguments;
pub mod blocks;
pub mod connections;
pub mod context;
pub mod create_first;
pub mod diagnostic;
pub mod grant_set;
pub mod grants;
pub mod harmed;
pub mod harms;
pub mod kubernetes;
pub mod list_items;
pub mod parents;
pub mod readers;
pub mod rivals;
pub mod settings;
pub mod state;
pub mod transition;

use crate::review::graph::Object;

/// What a sentence calls the object, such as "bucket".
pub fn noun(object: &Object<'_>) -> &'static str {
    object.kind.map_or("object", |kind| &kind.noun)
}
