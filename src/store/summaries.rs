//! Each plan's summary, from which the other plans of its commit learn what it uses.

use std::collections::{BTreeSet, HashMap};
use std::io;

use sqlx::PgConnection;

use super::columns::hash;
use super::documents::{blocking, compress, decompress};
use super::{Result, Store};
use crate::ids::PlanId;
use crate::review::across::Summary;

/// A plan's summary on its way into the tables.
pub struct NewSummary {
    pub(super) document: Vec<u8>,
    /// `None` if the plan takes nothing away.
    pub(super) lookups: Option<Vec<u8>>,
    pub(super) used_keys: Vec<u8>,
    pub(super) managed_keys: Vec<u8>,
    pub(super) departs: bool,
    pub(super) arrives: bool,
}

impl NewSummary {
    /// Does all the encoding, so it belongs on a blocking thread.
    pub fn new(summary: &Summary, lookups: Option<&BTreeSet<String>>) -> io::Result<Self> {
        let keys = summary.uses.chunk_by(|a, b| a.key == b.key);
        let mut keys = Vec::from_iter(keys.map(|uses| hash(&uses[0].key).cast_unsigned()));
        keys.sort_unstable();
        Ok(Self {
            document: compress(summary)?.0,
            lookups: lookups.map(compress).transpose()?.map(|it| it.0),
            used_keys: keys.into_iter().flat_map(u64::to_be_bytes).collect(),
            managed_keys: summary
                .managed
                .iter()
                .flat_map(|it| hash(&it.key).to_be_bytes())
                .collect(),
            departs: summary.departs(),
            arrives: summary.arrives(),
        })
    }

    /// For a review that has been made anew of the plan by itself.
    pub(super) async fn replace(&self, connection: &mut PgConnection, id: PlanId) -> Result<()> {
        sqlx::query!(
            "WITH plan AS (UPDATE plans SET reviewed_among = $2, surroundings = NULL WHERE id = $1)
             UPDATE plan_documents SET summary = $3, lookups = $4, used_keys = $5, departs = $6, arrives = $7,
                                       managed_keys = $8
             WHERE plan_id = $1",
            id,
            self.lookups.as_ref().map(|_| 0),
            self.document,
            self.lookups,
            self.used_keys,
            self.departs,
            self.arrives,
            self.managed_keys,
        )
        .execute(connection)
        .await
        .map(drop)
    }
}

/// Enough of a summary to tell whether it is worth reading.
pub struct Synopsis {
    /// The keys of what the plan takes away.
    pub lookups: BTreeSet<String>,
    pub departs: bool,
    pub arrives: bool,
    /// Stands for what its review was told.
    pub surroundings: Option<u64>,
    plan: PlanId,
    used_keys: Vec<u8>,
    managed_keys: Vec<u8>,
}

/// The lookups of some plans, made ready to be looked for in many synopses. Each has the plan that
/// asks for it, unless several do.
pub struct AskedKeys(HashMap<[u8; 8], Option<PlanId>>);

impl AskedKeys {
    pub fn of(asking: &[&Synopsis]) -> Self {
        let mut keys = HashMap::new();
        for Synopsis { plan, lookups, .. } in asking {
            for key in lookups.iter().map(|key| hash(key).to_be_bytes()) {
                keys.entry(key).and_modify(|asker| *asker = None).or_insert(Some(*plan));
            }
        }
        Self(keys)
    }
}

impl Synopsis {
    /// Whether it uses something that another plan asks for.
    pub fn uses_any(&self, asked: &AskedKeys) -> bool {
        self.has_any(&self.used_keys, asked)
    }

    /// The same for its own objects, which its stored summary lacks.
    pub fn manages_any(&self, asked: &AskedKeys) -> bool {
        self.has_any(&self.managed_keys, asked)
    }

    fn has_any(&self, keys: &[u8], asked: &AskedKeys) -> bool {
        let mut askers = keys.as_chunks().0.iter().filter_map(|key| asked.0.get(key));
        askers.any(|asker| *asker != Some(self.plan))
    }
}

impl Store {
    /// Leaves out the plans that an earlier release stored.
    pub async fn synopses(&self, plans: &[PlanId]) -> Result<HashMap<PlanId, Synopsis>> {
        let rows = sqlx::query!(
            r#"SELECT id, surroundings, lookups, used_keys AS "used_keys!", managed_keys, departs, arrives
               FROM plans JOIN plan_documents ON plan_id = id WHERE id = ANY($1) AND used_keys IS NOT NULL"#,
            plans as _,
        );
        let synopses = rows.fetch_all(&self.pool).await?.into_iter().map(|row| {
            let lookups = row.lookups.map(|it| decompress(&it)).transpose()?.unwrap_or_default().0;
            let synopsis = Synopsis {
                lookups,
                departs: row.departs,
                arrives: row.arrives,
                surroundings: row.surroundings.map(i64::cast_unsigned),
                plan: row.id,
                used_keys: row.used_keys,
                managed_keys: row.managed_keys,
            };
            Ok((row.id, synopsis))
        });
        blocking(|| synopses.collect()).await
    }

    pub async fn summaries(&self, plans: &[PlanId]) -> Result<HashMap<PlanId, Summary>> {
        if plans.is_empty() {
            return Ok(HashMap::new());
        }
        let rows = sqlx::query!(
            r#"SELECT plan_id, summary AS "summary!" FROM plan_documents
               WHERE plan_id = ANY($1) AND summary IS NOT NULL"#,
            plans as _,
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        blocking(|| rows.map(|row| Ok((row.plan_id, decompress(&row.summary)?.0))).collect()).await
    }
}
