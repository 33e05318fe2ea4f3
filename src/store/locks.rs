//! Advisory locks that last until their transaction ends. Replicas of two releases may run side by
//! side, so a key must never change. The locks of jobs have one number, and cannot meet these.

use sqlx::PgConnection;

use super::Result;
use crate::ids::RepositoryId;

#[derive(Debug, Clone, Copy)]
pub(super) enum Lock<'a> {
    /// Which repository has which name.
    RepositoryNames,
    /// The addresses that the search knows.
    Search,
    Decisions(RepositoryId),
    /// The links and repositories of the reviewer with this name.
    Reviewer(&'a str),
}

impl Lock<'_> {
    /// Waits until no other transaction holds it.
    pub async fn take(self, transaction: &mut PgConnection) -> Result<()> {
        let query = match self {
            Self::RepositoryNames => sqlx::query!("SELECT FROM pg_advisory_xact_lock(1, 1)"),
            Self::Search => sqlx::query!("SELECT FROM pg_advisory_xact_lock(1, 2)"),
            Self::Decisions(repository) => {
                sqlx::query!("SELECT FROM pg_advisory_xact_lock(2, hashint8($1))", repository.0)
            }
            Self::Reviewer(name) => {
                sqlx::query!("SELECT FROM pg_advisory_xact_lock(4, hashtext($1))", name)
            }
        };
        query.execute(transaction).await.map(drop)
    }
}
