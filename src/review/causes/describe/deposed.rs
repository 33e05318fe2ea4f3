//! An earlier apply created an object's replacement, and failed before it deleted the old one.

use super::context::{Context, Explanation};
use super::remedy::advice;
use crate::review::prose::code;

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let address = code(context.root().address());
    Explanation {
        summary: format!(
            "An earlier apply created a new {address} and then failed to delete the old one. This plan tries again."
        ),
        remedies: vec![advice(
            "Copy out whatever the old object still holds, and fix what stopped its delete last time.",
        )],
        ..Explanation::default()
    }
}
