//! Damage that a plan does not show as a destroy.

use super::Finding;
use super::graph::Graph;

pub(super) fn check(_graph: &Graph<'_>) -> Vec<Finding> {
    Vec::new()
}
