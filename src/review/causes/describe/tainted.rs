//! The state marks the object as damaged.

use super::context::{Context, Explanation};
use super::remedy::shell;
use crate::review::prose::code;
use crate::review::snippets::shell_word;

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let address = context.root().address();
    let command = shell_word(address).map(|address| format!("terraform untaint {address}"));
    Explanation {
        summary: format!(
            "{} is tainted: its creation failed half way, or someone ran `taint`.",
            code(address)
        ),
        location: context.location(context.root_id(), ""),
        remedies: vec![shell("Check the object. If it works, untaint it and plan again.", command)],
        ..Explanation::default()
    }
}
