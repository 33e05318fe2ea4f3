//! Each plan's summary, from which the other plans of its commit learn what it uses.

use std::collections::{BTreeSet, HashMap};
use std::io;

use sqlx::PgConnection;

use super::columns::hash;
use super::documents::{blocking, compress, decompress};
use super::{PlanContext, Result, Store};
use crate::ids::PlanId;
use crate::review::across::Summary;

/// A plan's summary on its way into the tables.
pub struct NewSummary {
    pub(super) document: Vec<u8>,
    /// `None` if the plan takes nothing away.
    pub(super) lookups: Option<Vec<u8>>,
    lookup_hashes: Vec<i64>,
    pub(super) used_keys: Vec<u8>,
    pub(super) departs: bool,
    pub(super) arrives: bool,
}

impl NewSummary {
    /// Does all the encoding, so it belongs on a blocking thread.
    pub fn new(summary: &Summary, lookups: &BTreeSet<String>) -> io::Result<Self> {
        let keys = summary.uses.chunk_by(|a, b| a.key == b.key);
        let keys = BTreeSet::from_iter(keys.map(|uses| hash(&uses[0].key).to_be_bytes()));
        let takes_away = !lookups.is_empty() || summary.departs();
        Ok(Self {
            document: compress(summary)?.0,
            lookups: takes_away.then(|| compress(lookups)).transpose()?.map(|it| it.0),
            lookup_hashes: lookups.iter().map(hash).collect(),
            used_keys: keys.into_iter().flatten().collect(),
            departs: summary.departs(),
            arrives: summary.arrives(),
        })
    }

    pub fn takes_away(&self) -> bool {
        self.lookups.is_some()
    }

    /// What a new plan's `reviewed_among` starts at. One that is alone at its commit, and whose
    /// keys no other state has, is spared the cross-check. The gate always makes one.
    pub(super) async fn reviewed_among(
        &self,
        connection: &mut PgConnection,
        context: &PlanContext,
    ) -> Result<Option<i32>> {
        if !self.takes_away() || context.gate {
            return Ok(self.takes_away().then_some(0));
        }
        let has_company = sqlx::query_scalar!(
            r#"SELECT EXISTS (SELECT FROM plans WHERE repository_id = $1 AND sha = $2)
                   OR EXISTS (SELECT FROM unnest($4::bigint[]) wanted, LATERAL (
                       SELECT FROM uses WHERE key = wanted AND state_id IS DISTINCT FROM (
                           SELECT id FROM states WHERE (repository_id, workspace) = ($1, $3)) LIMIT 1) used) AS "any!""#,
            context.repository_id.0,
            context.sha,
            context.workspace,
            &self.lookup_hashes,
        );
        Ok(Some((!has_company.fetch_one(connection).await?).into()))
    }

    /// For a review that has been made anew of the plan by itself.
    pub(super) async fn replace(&self, connection: &mut PgConnection, id: PlanId) -> Result<()> {
        sqlx::query!(
            "WITH plan AS (UPDATE plans SET reviewed_among = $2, surroundings = NULL WHERE id = $1)
             UPDATE plan_documents SET summary = $3, lookups = $4, used_keys = $5, departs = $6, arrives = $7
             WHERE plan_id = $1",
            id,
            self.takes_away().then_some(0),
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
