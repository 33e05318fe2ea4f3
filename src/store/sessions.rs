//! Who is signed in, and with which roles.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;

use super::{Result, Store};
use crate::ids::{GitHubRepositoryId, GitHubUserId, RepositoryId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SessionKind {
    Operator,
    Reviewer,
    GitHub,
}

/// What somebody may do in a repository. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Read,
    Write,
    Admin,
}

/// What GitHub last said of a user.
#[derive(Debug, Default)]
pub struct Roles {
    pub by_repository: HashMap<GitHubRepositoryId, Role>,
    /// GitHub has left out an organisation that wants its single sign-on first.
    pub needs_single_sign_on: bool,
}

#[derive(Debug)]
pub struct Session {
    pub kind: SessionKind,
    pub name: String,
    pub github_user_id: Option<GitHubUserId>,
    pub sealed_token: Option<Vec<u8>>,
    pub roles: Roles,
    pub seconds_since_check: f64,
}

impl Session {
    pub fn new(kind: SessionKind, name: String) -> Self {
        Self {
            kind,
            name,
            github_user_id: None,
            sealed_token: None,
            roles: Roles::default(),
            seconds_since_check: 0.0,
        }
    }
}

impl Store {
    pub async fn insert_session(
        &self,
        hash: &[u8],
        session: &Session,
        life: Duration,
    ) -> Result<()> {
        insert(&mut *self.pool.acquire().await?, hash, session, life).await
    }

    pub async fn session(&self, hash: &[u8]) -> Result<Option<Session>> {
        let row = sqlx::query!(
            r#"SELECT kind, name, github_user_id, sealed_token, needs_single_sign_on,
                      roles AS "roles: Json<HashMap<GitHubRepositoryId, Role>>",
                      extract(epoch FROM now() - checked_at)::float8 AS "seconds_since_check!"
               FROM sessions WHERE hash = $1 AND expires_at > now()"#,
            hash,
        )
        .fetch_optional(&self.pool)
        .await?;
        Ok(row.map(|row| Session {
            kind: row.kind,
            name: row.name,
            github_user_id: row.github_user_id,
            sealed_token: row.sealed_token,
            roles: Roles {
                by_repository: row.roles.0,
                needs_single_sign_on: row.needs_single_sign_on,
            },
            seconds_since_check: row.seconds_since_check,
        }))
    }

    pub async fn record_roles(&self, hash: &[u8], roles: &Roles) -> Result<()> {
        sqlx::query!(
            "UPDATE sessions SET roles = $2, needs_single_sign_on = $3, checked_at = now()
             WHERE hash = $1",
            hash,
            Json(&roles.by_repository) as _,
            roles.needs_single_sign_on,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn end_session(&self, hash: &[u8]) -> Result<()> {
        sqlx::query!("DELETE FROM sessions WHERE hash = $1", hash).execute(&self.pool).await?;
        Ok(())
    }

    /// The same roles by our own ids, for the repositories that we know.
    pub async fn roles_by_repository(
        &self,
        roles: &HashMap<GitHubRepositoryId, Role>,
    ) -> Result<HashMap<RepositoryId, Role>> {
        let known = sqlx::query!(
            r#"SELECT id, github_id AS "github_id!" FROM repositories WHERE github_id = ANY($1)"#,
            &roles.keys().map(|id| id.0).collect::<Vec<_>>(),
        )
        .fetch_all(&self.pool)
        .await?;
        Ok(known.into_iter().map(|row| (row.id, roles[&row.github_id])).collect())
    }
}

/// Also clears away the sessions and links that have expired.
pub(super) async fn insert(
    connection: &mut PgConnection,
    hash: &[u8],
    session: &Session,
    life: Duration,
) -> Result<()> {
    sqlx::query!(
        "WITH link AS (DELETE FROM sign_in_links WHERE expires_at < now()),
         ended AS (DELETE FROM sessions WHERE expires_at < now())
         INSERT INTO sessions (hash, kind, name, github_user_id, sealed_token, roles,
                               needs_single_sign_on, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, now() + make_interval(secs => $8))",
        hash,
        session.kind as _,
        &session.name,
        session.github_user_id as _,
        session.sealed_token,
        Json(&session.roles.by_repository) as _,
        session.roles.needs_single_sign_on,
        life.as_secs_f64(),
    )
    .execute(connection)
    .await
    .map(drop)
}
