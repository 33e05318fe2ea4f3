//! One-time links that sign in the operator or a named reviewer, kept as hashes.

use std::time::Duration;

use sqlx::PgConnection;

use super::{Result, Session, Store, sessions};

/// A link that can still be used.
#[derive(Debug)]
pub struct Link {
    /// `None` for the operator's.
    pub reviewer: Option<String>,
}

impl Store {
    /// Keeps the address of the server, for the commands that print links to it.
    pub async fn record_public_url(&self, url: &str) -> Result<()> {
        sqlx::query!(
            "INSERT INTO server (public_url) VALUES ($1)
             ON CONFLICT (only_row) DO UPDATE SET public_url = $1",
            url,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn public_url(&self) -> Result<Option<String>> {
        sqlx::query_scalar!("SELECT public_url FROM server").fetch_optional(&self.pool).await
    }

    pub async fn insert_operator_link(&self, hash: &[u8], life: Duration) -> Result<()> {
        insert(&mut *self.pool.acquire().await?, hash, None, life).await.map(drop)
    }

    pub async fn link(&self, hash: &[u8]) -> Result<Option<Link>> {
        sqlx::query_as!(
            Link,
            "SELECT reviewer FROM sign_in_links WHERE hash = $1 AND NOT ended AND expires_at > now()",
            hash,
        )
        .fetch_optional(&self.pool)
        .await
    }

    /// Trades the link for a session. Does nothing if the link has ended by now.
    pub async fn use_link(
        &self,
        link: &[u8],
        hash: &[u8],
        session: &Session,
        life: Duration,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let used = sqlx::query!(
            "UPDATE sign_in_links SET ended = true
             WHERE hash = $1 AND NOT ended AND expires_at > now()",
            link,
        )
        .execute(&mut *transaction)
        .await?;
        if used.rows_affected() > 0 {
            sessions::insert(&mut transaction, hash, session, life).await?;
        }
        transaction.commit().await
    }
}

/// False if this link has been made before.
pub(super) async fn insert(
    connection: &mut PgConnection,
    hash: &[u8],
    reviewer: Option<&str>,
    life: Duration,
) -> Result<bool> {
    let inserted = sqlx::query!(
        "INSERT INTO sign_in_links (hash, reviewer, expires_at)
         VALUES ($1, $2, now() + make_interval(secs => $3)) ON CONFLICT DO NOTHING",
        hash,
        reviewer,
        life.as_secs_f64(),
    )
    .execute(connection)
    .await?;
    Ok(inserted.rows_affected() > 0)
}

/// Ends every link of the reviewer but `kept`.
pub(super) async fn end_others(
    connection: &mut PgConnection,
    reviewer: &str,
    kept: &[u8],
) -> Result<()> {
    sqlx::query!(
        "UPDATE sign_in_links SET ended = true WHERE reviewer = $1 AND hash <> $2",
        reviewer,
        kept,
    )
    .execute(connection)
    .await
    .map(drop)
}
