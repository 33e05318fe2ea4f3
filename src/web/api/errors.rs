//! The error responses that every operation has in the OpenAPI description.

use crate::web::Problem;

#[derive(utoipa::IntoResponses)]
#[expect(dead_code, reason = "it only describes responses")]
pub enum ErrorResponses {
    /// Refused. A 429 says when to try again
    #[response(status = "4XX", content_type = "application/problem+json")]
    Refused(Problem),
    /// The database or GitHub did not answer. Try again
    #[response(status = 503, content_type = "application/problem+json")]
    Unavailable(Problem),
}
