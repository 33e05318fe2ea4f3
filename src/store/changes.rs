//! Finding changes within one plan, without unpacking it.

use super::{Result, Store};
use crate::plan::{Action, Change};
use crate::review::FoundChange;
use crate::verdict::PlanRecord;

#[derive(Debug, Default)]
pub struct ChangeSearch<'a> {
    /// Any part of the address, in either case.
    pub address: &'a str,
    /// Of resources. Empty for every change.
    pub actions: Vec<Action>,
    /// `move`, `import` or `output` keeps only those.
    pub class: &'a str,
    /// Leaves out the members of causes.
    pub only_others: bool,
}

impl Store {
    /// In the plan's order. Earlier releases did not keep where an object comes from, so their
    /// no-ops count as both moves and imports.
    pub async fn find_changes(
        &self,
        plan: &PlanRecord,
        search: &ChangeSearch<'_>,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<FoundChange>> {
        sqlx::query_as!(
            FoundChange,
            r#"SELECT address, action, cause_id, comes_from FROM changes WHERE plan_id = $1
               AND ($2 = '' OR strpos(lower(address), lower($2 COLLATE "C")) > 0)
               AND ($3::text[] = '{}' OR action = ANY($3) AND resource_type <> 'output')
               AND (NOT $4 OR cause_id IS NULL) AND ($7 <> 'output' OR resource_type = 'output')
               AND ($7 NOT IN ('move', 'import') OR coalesce((comes_from = '') = ($7 = 'import'), action = $8))
               ORDER BY position OFFSET $5 LIMIT $6"#,
            plan.id,
            search.address,
            &search.actions.iter().map(ToString::to_string).collect::<Vec<_>>(),
            search.only_others,
            offset as i64,
            limit as i64,
            search.class,
            Action::NoOp.to_string(),
        )
        .fetch_all(&mut *self.planning_afresh().await?)
        .await
    }

    pub async fn change_at(&self, plan: &PlanRecord, address: &str) -> Result<Option<Change>> {
        let position = sqlx::query_scalar!(
            "SELECT position FROM changes WHERE repository_id = $1 AND plan_id = $2
             AND left(address, 400) = left($3, 400) AND address = $3",
            plan.repository_id.0,
            plan.id,
            super::columns::storable(address),
        )
        .fetch_optional(&self.pool)
        .await?;
        match position {
            Some(position) => self.change(plan.id, position).await,
            None => Ok(None),
        }
    }
}
