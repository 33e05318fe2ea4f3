//! The plan was made with `-destroy`.

use super::context::Explanation;
use super::remedy::advice;

pub fn explain() -> Explanation {
    Explanation {
        summary: "This plan was made with `-destroy`, so it deletes everything that it covers."
            .into(),
        remedies: vec![advice("If that was not meant, plan again without `-destroy`.")],
        ..Explanation::default()
    }
}
