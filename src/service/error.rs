//! Why a use case did not happen. Every message but the internal ones is for the caller.

use std::time::Duration;

use crate::{github, hcp, store};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request cannot be understood.
    #[error("{0}")]
    BadRequest(String),
    #[error("{0}")]
    Unauthorized(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    /// It was possible once, or may be later.
    #[error("{0}")]
    Conflict(String),
    /// The request is understood, and what it holds is of no use.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("{message}")]
    Busy { message: String, retry_after: Duration },
    #[error(transparent)]
    GitHub(#[from] github::Error),
    #[error("the database failed: {0}")]
    Database(#[from] store::Error),
    #[error("{0:#}")]
    Internal(#[from] anyhow::Error),
}

impl Error {
    /// Whether asking again would get the same answer.
    pub fn is_refusal(&self) -> bool {
        !matches!(self, Self::Busy { .. } | Self::GitHub(_) | Self::Database(_) | Self::Internal(_))
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Internal(error.into())
    }
}

impl From<hcp::Error> for Error {
    fn from(error: hcp::Error) -> Self {
        if error.is_transient() {
            Self::Internal(error.into())
        } else {
            Self::Invalid(error.to_string())
        }
    }
}
