//! Why a call failed, in the terms that decide when to try again.

use std::time::Duration;

use http::{HeaderMap, StatusCode};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("GitHub's rate limit is reached, for {} s", .0.as_secs())]
    RateLimited(Duration),
    #[error("GitHub answered {status} to {call}: {message}")]
    Refused { call: String, status: StatusCode, message: String },
    /// The user's token has yet to pass an organisation's single sign-on, which `url` starts.
    #[error("GitHub wants single sign-on before it answers {call}")]
    SingleSignOn { call: String, url: Option<String> },
    /// A write that ends so may still have happened.
    #[error("GitHub gave no usable answer to {call}: {reason}")]
    Unanswered { call: String, reason: String },
}

impl Error {
    pub fn status(&self) -> Option<StatusCode> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            Self::SingleSignOn { .. } => Some(StatusCode::FORBIDDEN),
            _ => None,
        }
    }

    /// The thing is not there, or the App may not see it.
    pub fn is_out_of_reach(&self) -> bool {
        matches!(self.status(), Some(StatusCode::NOT_FOUND | StatusCode::FORBIDDEN))
    }

    pub(super) fn unanswered(call: &str, reason: impl ToString) -> Self {
        // octocrab appends a backtrace.
        let reason = reason.to_string().lines().next().unwrap_or_default().into();
        Self::Unanswered { call: call.into(), reason }
    }

    /// A call that did not get through, with the whole chain of causes.
    pub(super) fn unreached(call: &str, error: impl Into<anyhow::Error>) -> Self {
        Self::unanswered(call, format!("{:#}", error.into()))
    }

    pub(super) fn from_octocrab(call: &str, error: octocrab::Error) -> Self {
        let octocrab::Error::GitHub { source, .. } = error else {
            // Only the innermost cause tells a proxy's refusal from a bad certificate.
            let error = anyhow::Error::from(error);
            return Self::unanswered(call, error.root_cause());
        };
        let (status, headers) = (source.status_code, source.headers.unwrap_or_default());
        if let Some(rest) = single_sign_on(&headers, "required") {
            let url = rest.split_once("url=").map(|(_, url)| url.trim().into());
            return Self::SingleSignOn { call: call.into(), url };
        }
        let message: String = source.message.chars().take(300).collect();
        match rate_limit_wait(status, &headers, &message) {
            Some(wait) => Self::RateLimited(wait),
            None => Self::Refused { call: call.into(), status, message },
        }
    }
}

/// What follows `kind` in `X-GitHub-SSO`, which reads `required; url=URL` on a refusal, and
/// `partial-results; organizations=IDS` on a list that leaves something out.
pub(super) fn single_sign_on<'a>(headers: &'a HeaderMap, kind: &str) -> Option<&'a str> {
    headers.get("x-github-sso")?.to_str().ok()?.strip_prefix(kind)
}

fn rate_limit_wait(status: StatusCode, headers: &HeaderMap, message: &str) -> Option<Duration> {
    if !matches!(status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
        return None;
    }
    let number = |name| headers.get(name)?.to_str().ok()?.parse::<i64>().ok();
    let until_reset = || {
        let reset =
            number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0))?;
        Some(reset.saturating_sub(chrono::Utc::now().timestamp()))
    };
    let is_secondary = status == StatusCode::TOO_MANY_REQUESTS || message.contains("rate limit");
    let seconds = number("retry-after").or_else(until_reset).or(is_secondary.then_some(60))?;
    Some(Duration::from_secs(seconds.clamp(1, 3600) as u64))
}
