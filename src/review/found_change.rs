//! One row of a list of changes.

use crate::plan::Action;

#[derive(Debug)]
pub struct FoundChange {
    pub address: String,
    pub action: Action,
    pub cause_id: Option<String>,
    /// The address that it moves from, or an empty one if it is imported.
    pub comes_from: Option<String>,
}
