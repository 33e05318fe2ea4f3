//! The comment commands that were carried out or refused, so that none runs twice.

use sqlx::PgConnection;

use super::{NewJob, Result, Store, jobs};
use crate::ids::{PullNumber, RepositoryId};

#[derive(Debug, Clone)]
pub struct CommandComment {
    pub id: i64,
    /// What it asked to revoke, whether or not there was anything yet.
    pub revoked: Vec<String>,
    /// Why it was refused, as prose.
    pub notice: Option<String>,
}

impl Store {
    pub async fn refuse_command(
        &self,
        repository_id: RepositoryId,
        number: PullNumber,
        comment: &CommandComment,
        jobs: &[NewJob],
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        insert(&mut transaction, repository_id, number, comment).await?;
        jobs::insert(&mut transaction, jobs).await?;
        transaction.commit().await
    }

    /// Newest first.
    pub async fn commands(
        &self,
        repository_id: RepositoryId,
        number: PullNumber,
    ) -> Result<Vec<CommandComment>> {
        sqlx::query_as!(
            CommandComment,
            "SELECT comment_id AS id, revoked, notice FROM commands
             WHERE repository_id = $1 AND pull_request = $2 ORDER BY comment_id DESC",
            repository_id.0,
            number.0,
        )
        .fetch_all(&self.pool)
        .await
    }
}

/// Records the command. False if it was recorded before.
pub(super) async fn insert(
    connection: &mut PgConnection,
    repository_id: RepositoryId,
    number: PullNumber,
    comment: &CommandComment,
) -> Result<bool> {
    let inserted = sqlx::query!(
        "INSERT INTO commands (comment_id, repository_id, pull_request, revoked, notice)
         VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
        comment.id,
        repository_id.0,
        number.0,
        &comment.revoked,
        comment.notice,
    );
    Ok(inserted.execute(connection).await?.rows_affected() > 0)
}
