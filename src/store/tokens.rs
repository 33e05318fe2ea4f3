//! Upload tokens, kept as hashes.

use chrono::{DateTime, Utc};

use super::audit::AuditAction;
use super::{Author, Repository, Result, Store};
use crate::ids::{RepositoryId, TokenId};

#[derive(Debug, Clone)]
pub struct Token {
    pub id: TokenId,
    pub name: String,
    pub created_by: String,
    pub created_at: DateTime<Utc>,
    /// Right to the minute.
    pub last_used_at: Option<DateTime<Utc>>,
    pub revoked_at: Option<DateTime<Utc>>,
}

impl Store {
    /// Keeps the token unless it is here already, and gives the seconds since it was made.
    pub async fn insert_token(
        &self,
        repository_id: RepositoryId,
        hash: &[u8],
        name: &str,
        author: Author<'_>,
    ) -> Result<f64> {
        let mut transaction = self.pool.begin().await?;
        let id = sqlx::query_scalar!(
            "INSERT INTO tokens (repository_id, hash, name, created_by)
             VALUES ($1, $2, $3, $4) ON CONFLICT (hash) DO NOTHING RETURNING id",
            repository_id.0,
            hash,
            name,
            author.name,
        )
        .fetch_optional(&mut *transaction)
        .await?;
        if let Some(id) = id {
            log(&mut transaction, repository_id, author, AuditAction::CreateToken, id, name)
                .await?;
        }
        let age = sqlx::query_scalar!(
            r#"SELECT extract(epoch FROM now() - created_at)::float8 AS "age!"
               FROM tokens WHERE hash = $1"#,
            hash,
        )
        .fetch_one(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(age)
    }

    /// The id and the repository of the token with this hash, unless it is revoked.
    pub async fn use_token(&self, hash: &[u8]) -> Result<Option<(TokenId, Repository)>> {
        let holder = sqlx::query!(
            "WITH used AS (
                 UPDATE tokens SET last_used_at = now() WHERE hash = $1 AND revoked_at IS NULL
                 AND (last_used_at IS NULL OR last_used_at < now() - interval '1 minute'))
             SELECT t.id AS token_id, r.id, r.name, github_id, installation_id, private,
                    default_branch, policy, policy_error, policy_read_at
             FROM tokens t JOIN repositories r ON r.id = t.repository_id
             WHERE t.hash = $1 AND t.revoked_at IS NULL",
            hash,
        )
        .fetch_optional(&self.pool)
        .await?;
        Ok(holder.map(|row| {
            let repository = Repository {
                id: row.id,
                name: row.name,
                github_id: row.github_id,
                installation_id: row.installation_id,
                private: row.private,
                default_branch: row.default_branch,
                policy: row.policy,
                policy_error: row.policy_error,
                policy_read_at: row.policy_read_at,
            };
            (row.token_id, repository)
        }))
    }

    /// Newest first.
    pub async fn tokens(&self, repository_id: RepositoryId) -> Result<Vec<Token>> {
        sqlx::query_as!(
            Token,
            "SELECT id, name, created_by, created_at, last_used_at, revoked_at
             FROM tokens WHERE repository_id = $1 ORDER BY id DESC",
            repository_id.0,
        )
        .fetch_all(&self.pool)
        .await
    }

    /// False when the repository has no such token in use.
    pub async fn revoke_token(
        &self,
        repository_id: RepositoryId,
        id: TokenId,
        author: Author<'_>,
    ) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let name = sqlx::query_scalar!(
            "UPDATE tokens SET revoked_at = now()
             WHERE repository_id = $1 AND id = $2 AND revoked_at IS NULL RETURNING name",
            repository_id.0,
            id.0,
        )
        .fetch_optional(&mut *transaction)
        .await?;
        let Some(name) = name else { return Ok(false) };
        log(&mut transaction, repository_id, author, AuditAction::RevokeToken, id, &name).await?;
        transaction.commit().await?;
        Ok(true)
    }
}

async fn log(
    transaction: &mut sqlx::PgConnection,
    repository_id: RepositoryId,
    author: Author<'_>,
    action: AuditAction,
    id: TokenId,
    name: &str,
) -> Result<()> {
    author.did(action, &format!("{name} ({id})"), Some(repository_id)).append(transaction).await
}
