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
            departs: summary.departs(),
            arrives: summary.arrives(),
        })
    }

    /// For a review that has been made anew of the plan by itself.
    pub(super) async fn replace(&self, connection: &mut PgConnection, id: PlanId) -> Result<()> {
        sqlx::query!(
            "WITH plan AS (UPDATE plans SET reviewed_among = $2, surroundings = NULL WHERE id = $1)
             UPDATE plan_documents SET summary = $3, lookups = $4, used_keys = $5, departs = $6, arrives = $7
             WHERE plan_id = $1",
            id,
            self.lookups.as_ref().map(|_| 0),
            self.document,
            self.lookups,
            self.used_keys,
            self.departs,
            self.arrives,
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
    used_keys: Vec<u8>,
}

/// Keys, made ready to be looked for in many synopses.
pub struct KeySet(BTreeSet<[u8; 8]>);

impl<'a> FromIterator<&'a String> for KeySet {
    fn from_iter<T: IntoIterator<Item = &'a String>>(keys: T) -> Self {
        Self(keys.into_iter().map(|key| hash(key).to_be_bytes()).collect())
    }
}

impl Synopsis {
    pub fn uses_any(&self, keys: &KeySet) -> bool {
        self.used_keys.as_chunks().0.iter().any(|key| keys.0.contains(key))
    }
}

impl Store {
    /// Leaves out the plans that an earlier release stored.
    pub async fn synopses(&self, plans: &[PlanId]) -> Result<HashMap<PlanId, Synopsis>> {
        let rows = sqlx::query!(
            r#"SELECT id, surroundings, lookups, used_keys AS "used_keys!", departs, arrives
               FROM plans JOIN plan_documents ON plan_id = id WHERE id = ANY($1) AND used_keys IS NOT NULL"#,
            plans as _,
        );
        let synopses = rows.fetch_all(&self.pool).await?.into_iter().map(|row| {
            let lookups = row.lookups.map(|it| decompress(&it)).transpose()?.unwrap_or_default().0;
            let (departs, arrives, used_keys) = (row.departs, row.arrives, row.used_keys);
            let surroundings = row.surroundings.map(i64::cast_unsigned);
            Ok((row.id, Synopsis { lookups, departs, arrives, surroundings, used_keys }))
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
