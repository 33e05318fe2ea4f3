//! What only the demo may do: backdate a plan, and describe a pull request without GitHub.

use chrono::{DateTime, Utc};

use super::{Result, Store};
use crate::ids::{PlanId, PullNumber, RepositoryId};

impl Store {
    pub async fn backdate(&self, plan_id: PlanId, at: DateTime<Utc>) -> Result<()> {
        sqlx::query!(
            "WITH plan AS (UPDATE plans SET created_at = $2, received_at = $2 WHERE id = $1 RETURNING repository_id, sha)
             UPDATE pushes h SET seen_at = $2 FROM plan WHERE (h.repository_id, h.sha) = (plan.repository_id, plan.sha)",
            plan_id,
            at,
        )
        .execute(&self.pool)
        .await
        .map(drop)
    }

    pub async fn describe_sample(
        &self,
        repository_id: RepositoryId,
        number: PullNumber,
        title: &str,
        merged_at: Option<DateTime<Utc>>,
    ) -> Result<()> {
        sqlx::query!(
            "UPDATE pull_requests SET title = $3, author = 'author', base_ref = 'main', merged_at = $4,
             state = CASE WHEN $4::timestamptz IS NULL THEN 'open' ELSE 'merged' END
             WHERE repository_id = $1 AND number = $2",
            repository_id.0,
            number.0,
            title,
            merged_at,
        )
        .execute(&self.pool)
        .await
        .map(drop)
    }
}
