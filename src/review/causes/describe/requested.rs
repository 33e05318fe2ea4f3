//! The plan was made with `-replace` for the object.

use super::context::{Context, Explanation};
use super::remedy::advice;
use crate::review::prose::code;

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    Explanation {
        summary: format!(
            "The plan was made with `-replace` for {}.",
            code(context.root().address())
        ),
        location: context.location(context.root_id(), ""),
        remedies: vec![advice("If that was not meant, plan again without `-replace`.")],
        ..Explanation::default()
    }
}
