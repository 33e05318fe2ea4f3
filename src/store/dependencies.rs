//! Which workspace uses which, by the index.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};

use super::{Repository, Result, Store};
use crate::ids::{PlanId, RepositoryId};
use crate::review::across::{Use, key_by_name};

/// A workspace whose state is known.
#[derive(Debug, Clone)]
pub struct KnownState {
    pub id: i64,
    pub repository_id: RepositoryId,
    pub repository: String,
    pub workspace: String,
    pub as_of: DateTime<Utc>,
    /// The plan that showed it, unless retention has removed that.
    pub plan_id: Option<PlanId>,
}

/// A repository's workspaces, and those of the same owner that they are tied to.
pub struct Dependencies {
    /// By repository and name.
    pub states: Vec<KnownState>,
    /// The id of a state, and of one that it uses.
    pub ties: Vec<(i64, i64)>,
}

impl Store {
    pub async fn dependencies(&self, repository: &Repository) -> Result<Dependencies> {
        let states = sqlx::query_as!(
            KnownState,
            r#"SELECT s.id, repository_id, name AS repository, workspace, as_of,
                      (SELECT id FROM plans WHERE id = plan_id) AS plan_id
               FROM states s JOIN repositories r ON r.id = repository_id
               WHERE plan_id IS NOT NULL AND lower(split_part(name, '/', 1)) = lower($1) ORDER BY name, workspace"#,
            repository.owner(),
        );
        let mut states = states.fetch_all(&self.pool).await?;
        let is_own = |state: &&KnownState| state.repository_id == repository.id;
        let all = Vec::from_iter(states.iter().map(|state| state.id));
        let own = Vec::from_iter(states.iter().filter(is_own).map(|state| state.id));
        let by_object = sqlx::query!(
            r#"SELECT DISTINCT used.state_id AS "user!", owned.state_id AS "supplier!"
               FROM (SELECT DISTINCT state_id, object FROM uses WHERE object IS NOT NULL AND state_id = ANY($1)) used,
               LATERAL (SELECT state_id FROM managed WHERE keys @> ARRAY[used.object] OFFSET 0) owned
               WHERE owned.state_id = ANY($1) AND owned.state_id <> used.state_id
               AND (used.state_id = ANY($2) OR owned.state_id = ANY($2))"#,
            &all,
            &own,
        );
        let by_object = by_object.fetch_all(&self.pool).await?.into_iter();
        let mut ties = Vec::from_iter(by_object.map(|row| (row.user, row.supplier)));
        ties.extend(self.ties_by_name(&Vec::from_iter(states.iter().filter(is_own))).await?);
        ties.sort_unstable();
        ties.dedup();
        let tied: HashSet<i64> =
            ties.iter().flat_map(|(user, supplier)| [*user, *supplier]).collect();
        states.retain(|state| state.repository_id == repository.id || tied.contains(&state.id));
        Ok(Dependencies { states, ties })
    }

    /// Those of the readers of outputs that hold no identifier.
    async fn ties_by_name(&self, states: &[&KnownState]) -> Result<Vec<(i64, i64)>> {
        let names: HashMap<i64, &str> = states.iter().map(|it| (it.id, &*it.workspace)).collect();
        let mut by_key: HashMap<_, Vec<i64>> = HashMap::new();
        states
            .iter()
            .for_each(|it| by_key.entry(key_by_name(&it.workspace)).or_default().push(it.id));
        let rows = sqlx::query!(
            "SELECT state_id, used FROM uses WHERE object IS NULL AND state_id = ANY($1)",
            &Vec::from_iter(names.keys().copied()),
        );
        let mut ties = Vec::new();
        for row in rows.fetch_all(&self.pool).await? {
            let used: Use =
                serde_json::from_slice(&row.used).map_err(|it| sqlx::Error::Decode(it.into()))?;
            let suppliers = by_key.get(&Some(used.key.clone())).into_iter().flatten();
            let is_read = |id: &&i64| {
                **id != row.state_id && used.reads_state_of(names[&row.state_id], names[id])
            };
            ties.extend(suppliers.filter(is_read).map(|id| (row.state_id, *id)));
        }
        Ok(ties)
    }
}
