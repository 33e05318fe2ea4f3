//! Finding changes within one plan, without unpacking it.

use super::{Result, Store, StoredPlan};
use crate::plan::{Action, Change};

#[derive(Debug, Default)]
pub struct ChangeSearch<'a> {
    /// Any part of the address, in either case.
    pub address: &'a str,
    /// Empty for every action.
    pub actions: Vec<Action>,
    /// Leaves out the members of causes.
    pub only_others: bool,
}

impl Store {
    /// Addresses with their actions, in the plan's order.
    pub async fn find_changes(
        &self,
        plan: &StoredPlan,
        search: &ChangeSearch<'_>,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<(String, Action)>> {
        sqlx::query_as(
            r#"SELECT address, action FROM changes WHERE plan_id = $1
               AND ($2 = '' OR strpos(lower(address), lower($2 COLLATE "C")) > 0)
               AND ($3::text[] = '{}' OR action = ANY($3)) AND (NOT $4 OR cause_id IS NULL)
               ORDER BY position OFFSET $5 LIMIT $6"#,
        )
        .bind(plan.id)
        .bind(search.address)
        .bind(search.actions.iter().map(ToString::to_string).collect::<Vec<_>>())
        .bind(search.only_others)
        .bind(offset as i64)
        .bind(limit as i64)
        .persistent(false)
        .fetch_all(&self.pool)
        .await
    }

    pub async fn change_at(&self, plan: &StoredPlan, address: &str) -> Result<Option<Change>> {
        let position = sqlx::query_scalar(
            "SELECT position FROM changes WHERE repository_id = $1 AND plan_id = $2
             AND left(address, 400) = left($3, 400) AND address = $3",
        )
        .bind(plan.context.repository_id)
        .bind(plan.id)
        .bind(super::columns::storable(address))
        .fetch_optional(&self.pool)
        .await?;
        match position {
            Some(position) => self.change(plan.id, position).await,
            None => Ok(None),
        }
    }
}
