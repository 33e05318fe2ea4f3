//! The App's encrypted credentials, and the deliveries that it has received.

use super::audit::AuditAction;
use super::{Author, NewJob, Result, Store, jobs};

impl Store {
    pub async fn sealed_app(&self) -> Result<Option<Vec<u8>>> {
        sqlx::query_scalar!("SELECT credentials FROM github_app").fetch_optional(&self.pool).await
    }

    /// False when there already is an App.
    pub async fn insert_sealed_app(&self, sealed: &[u8], name: &str) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let inserted = sqlx::query!(
            "INSERT INTO github_app (credentials) VALUES ($1) ON CONFLICT DO NOTHING",
            sealed,
        )
        .execute(&mut *transaction)
        .await?;
        if inserted.rows_affected() == 0 {
            return Ok(false);
        }
        Author::OPERATOR.did(AuditAction::CreateApp, name, None).append(&mut transaction).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// Forgets the stored App with its installations, its users' sessions and the work that needs
    /// it. False when there is none.
    pub async fn remove_app(&self) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let removed = sqlx::query!("DELETE FROM github_app").execute(&mut *transaction).await?;
        if removed.rows_affected() == 0 {
            return Ok(false);
        }
        let name = sqlx::query_scalar!(
            "WITH installation AS (
                 UPDATE repositories SET installation_id = NULL, paused_until = NULL
                 WHERE github_id IS NOT NULL),
             session AS (DELETE FROM sessions WHERE kind = 'github'),
             job AS (DELETE FROM jobs WHERE repository_id IS NOT NULL)
             SELECT subject FROM audit_log
             WHERE repository_id IS NULL AND action = $1 ORDER BY id DESC LIMIT 1",
            AuditAction::CreateApp.name(),
        )
        .fetch_optional(&mut *transaction)
        .await?;
        let name = name.unwrap_or_default();
        Author::OPERATOR.did(AuditAction::RemoveApp, &name, None).append(&mut transaction).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// Keeps a delivery together with its jobs. False when it has been here before.
    pub async fn record_delivery(&self, guid: &str, jobs: &[NewJob]) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let inserted =
            sqlx::query!("INSERT INTO deliveries (guid) VALUES ($1) ON CONFLICT DO NOTHING", guid)
                .execute(&mut *transaction)
                .await?;
        if inserted.rows_affected() == 0 {
            return Ok(false);
        }
        jobs::insert(&mut transaction, jobs).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// Those of `guids` that never arrived.
    pub async fn missed_deliveries(&self, guids: &[&str]) -> Result<Vec<String>> {
        sqlx::query_scalar!(
            r#"SELECT given AS "guid!" FROM unnest($1::text[]) given
               WHERE NOT EXISTS (SELECT FROM deliveries WHERE guid = given)"#,
            guids as _,
        )
        .fetch_all(&self.pool)
        .await
    }
}
