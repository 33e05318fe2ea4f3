//! The addresses that the search knows, and each plan's risk under the policy. A job writes both
//! after an upload.

use super::locks::Lock;
use super::{Result, Store};
use crate::ids::{PlanId, RepositoryId};
use crate::review::Risk;

impl Store {
    /// Makes the plans' addresses searchable, and keeps each one's risk under the policy.
    pub async fn index_plans(&self, plans: &[(PlanId, Risk)]) -> Result<()> {
        let (ids, risks): (Vec<PlanId>, Vec<String>) =
            plans.iter().map(|(id, risk)| (*id, risk.to_string())).unzip();
        let mut transaction = self.pool.begin().await?;
        Lock::Search.take(&mut transaction).await?;
        sqlx::query!(
            "WITH plan AS (
                 UPDATE plans p SET is_indexed = true, policy_risk = new.risk::risk
                 FROM unnest($1::uuid[], $2::text[]) new (id, risk) WHERE p.id = new.id)
             INSERT INTO resources (repository_id, address)
             SELECT DISTINCT repository_id, known FROM changes, unnest(ARRAY[address, comes_from]) known
             WHERE plan_id = ANY($1) AND known <> ''
             ON CONFLICT DO NOTHING",
            &ids as _,
            &risks,
        )
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await
    }

    /// Has the latest risky plans indexed again, since the policy now rates them otherwise.
    pub async fn forget_policy_risks(&self, repository_id: RepositoryId, limit: i64) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        Lock::Search.take(&mut transaction).await?;
        sqlx::query!(
            "UPDATE plans SET is_indexed = false WHERE id IN (
                 SELECT id FROM plans WHERE repository_id = $1 AND risk > 'none' ORDER BY id DESC LIMIT $2)",
            repository_id.0,
            limit,
        )
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await
    }
}
