//! The compressed parts of a stored plan: its review, its changes, and the plan itself.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::Compressor;
use zstd::zstd_safe::DCtx;

use super::review_cache::Key;
use super::{Result, Store};
use crate::ids::PlanId;
use crate::plan::{Change, FORMAT_VERSION, Plan};
use crate::review::{self, Review};
use crate::verdict::{PlanRecord, Reviewed};

const COMPRESSION: i32 = 1;
const MAX_KEPT_WINDOW: usize = 128 << 10;

/// Making a context takes longer than compressing a small document, so each thread keeps one.
pub(super) fn with_compressor<T>(
    work: impl FnOnce(&mut Compressor<'static>) -> io::Result<T>,
) -> io::Result<T> {
    thread_local!(static KEPT: Cell<Option<Compressor<'static>>> = const { Cell::new(None) });
    let mut compressor = KEPT.take().map_or_else(|| Compressor::new(COMPRESSION), Ok)?;
    work(&mut compressor).inspect(|_| KEPT.set(Some(compressor)))
}

/// Gives the size before compression too.
pub(super) fn compress(value: &impl Serialize) -> io::Result<(Vec<u8>, usize)> {
    let json = serde_json::to_vec(value)?;
    Ok((with_compressor(|it| it.compress(&json))?, json.len()))
}

pub(super) fn decompress<T: DeserializeOwned>(document: &[u8]) -> io::Result<(T, usize)> {
    thread_local!(static KEPT: Cell<Option<DCtx<'static>>> = const { Cell::new(None) });
    let (mut context, mut json) = (KEPT.take().unwrap_or_default(), Vec::new());
    zstd::Decoder::with_context(document, &mut context).read_to_end(&mut json)?;
    // A large document leaves a large window behind.
    KEPT.set(Some(context).filter(|_| json.len() <= MAX_KEPT_WINDOW));
    Ok((serde_json::from_slice(&json)?, json.len()))
}

pub(super) async fn blocking<T: Send + 'static>(
    decode: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T> {
    let decoded = tokio::task::spawn_blocking(decode).await.map_err(io::Error::other);
    decoded.flatten().map_err(|error| sqlx::Error::Decode(error.into()))
}

impl Store {
    pub async fn review(&self, plan: &PlanRecord) -> Result<Arc<Review>> {
        Ok(self.reviewed(plan).await?.review)
    }

    pub async fn reviewed(&self, plan: &PlanRecord) -> Result<Reviewed> {
        let mut found = self.reviews(&[(plan.id, plan.revision)]).await?;
        found.remove(&plan.id).ok_or(sqlx::Error::RowNotFound)
    }

    /// With one query for all that are not at hand. It fails unless it finds every one.
    pub async fn reviews(&self, plans: &[Key]) -> Result<HashMap<PlanId, Reviewed>> {
        let kept = plans.iter().filter_map(|key| Some((key.0, self.reviews.get(*key)?)));
        let mut found: HashMap<PlanId, Reviewed> = kept.collect();
        let wanted: Vec<PlanId> =
            plans.iter().map(|key| key.0).filter(|id| !found.contains_key(id)).collect();
        if wanted.is_empty() {
            return Ok(found);
        }
        let rows = sqlx::query!(
            "SELECT id, revision, review, damage, CASE WHEN damage IS NULL THEN plan END AS plan
             FROM plans JOIN plan_documents ON plan_id = id WHERE id = ANY($1)",
            &wanted as _,
        );
        let rows = rows.fetch_all(&self.pool).await?;
        if rows.len() < wanted.len() {
            return Err(sqlx::Error::RowNotFound);
        }
        let unpacked = rows.into_iter().map(|row| {
            let (review, review_size): (Review, _) = decompress(&row.review)?;
            let (damage, damage_size) = match (row.damage, row.plan) {
                (Some(damage), _) => decompress(&damage)?,
                // An earlier release kept none.
                (None, plan) => {
                    (review::damage(&unpack_plan(&plan.unwrap_or_default())?, &review), 0)
                }
            };
            let reviewed = Reviewed { review: Arc::new(review), damage: damage.into() };
            Ok(((row.id, row.revision), reviewed, review_size + damage_size))
        });
        for (key, reviewed, size) in blocking(|| unpacked.collect::<io::Result<Vec<_>>>()).await? {
            self.reviews.keep(key, &reviewed, size);
            found.insert(key.0, reviewed);
        }
        Ok(found)
    }

    /// One change with its values, by its position in `changes`.
    pub async fn change(&self, plan_id: PlanId, position: i32) -> Result<Option<Change>> {
        let batch = sqlx::query!(
            "SELECT first_position, changes, format_version
             FROM change_batches JOIN plan_documents USING (plan_id)
             WHERE plan_id = $1 AND first_position <= $2 ORDER BY first_position DESC LIMIT 1",
            plan_id,
            position,
        );
        let Some(batch) = batch.fetch_optional(&self.pool).await? else { return Ok(None) };
        blocking(move || {
            let (changes, _): (Vec<Change>, _) = decompress(&batch.changes)?;
            match changes.into_iter().nth((position - batch.first_position) as usize) {
                Some(change) if batch.format_version < FORMAT_VERSION as i32 => {
                    redacted_anew(change)
                }
                change => Ok(change),
            }
        })
        .await
    }

    /// The plan as this release redacts it, whichever release stored it.
    pub async fn redacted_plan(&self, plan_id: PlanId) -> Result<Plan> {
        let query =
            sqlx::query_scalar!("SELECT plan FROM plan_documents WHERE plan_id = $1", plan_id);
        let document = query.fetch_one(&self.pool).await?;
        blocking(move || unpack_plan(&document)).await
    }
}

fn unpack_plan(document: &[u8]) -> io::Result<Plan> {
    read(&zstd::decode_all(document)?)
}

/// An earlier release kept more values, and found fewer secrets in them.
fn redacted_anew(change: Change) -> io::Result<Option<Change>> {
    let (mut alone, mut written) = (Plan::default(), Vec::new());
    if change.resource_type == "output" { &mut alone.outputs } else { &mut alone.changes }
        .push(change);
    alone.write(&mut written)?;
    let mut plan = read(&written)?;
    Ok(plan.changes.pop().or(plan.outputs.pop()))
}

fn read(written: &[u8]) -> io::Result<Plan> {
    let plan = review::read(written, None).map_err(io::Error::other)?.pop();
    plan.ok_or_else(|| io::Error::other("the stored document holds no plan"))
}
