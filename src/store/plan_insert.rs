//! The transaction that stores a plan. Its summary comes last, so that it can be made meanwhile.

use std::sync::Arc;

use sqlx::types::Json;
use sqlx::{PgConnection, PgTransaction};
use uuid::Uuid;

use super::new_plan::CHANGES_IN_A_BATCH;
use super::{NewJob, NewPlan, NewState, NewSummary, PlanDocument, Result, Store};
use super::{approvals, commits, jobs, pull_requests, workspaces};
use crate::ids::PlanId;
use crate::plan::FORMAT_VERSION;
use crate::review::ENGINE_VERSION;
use crate::verdict::UsedUp;

/// What is committed together with a plan.
pub struct Consequences<'a> {
    /// What [`crate::verdict::PlanRecord::reviewed_among`] starts at.
    pub reviewed_among: Option<i32>,
    /// Stands for what its review was told of other workspaces.
    pub surroundings: Option<u64>,
    /// The workspaces that its pipeline says it will plan.
    pub declared: &'a [String],
    pub used_up: &'a [UsedUp],
    pub jobs: &'a [NewJob],
}

/// A plan that is not committed yet. Dropping it stores nothing.
pub struct PlanInsert<'a> {
    store: &'a Store,
    transaction: PgTransaction<'static>,
    new: &'a NewPlan,
    document: &'a PlanDocument,
    id: PlanId,
    is_new: bool,
    /// Whether the stored review was made as this one was.
    is_current: bool,
}

impl Store {
    pub async fn begin_plan<'a>(
        &'a self,
        new: &'a NewPlan,
        document: &'a PlanDocument,
        with: Consequences<'_>,
    ) -> Result<PlanInsert<'a>> {
        let (context, new_id) = (&new.context, PlanId(Uuid::now_v7()));
        let mut transaction = self.pool.begin().await?;
        let (id, is_current) =
            insert_header(&mut transaction, new_id, new, &document.digest, &with).await?;
        if id == new_id {
            insert_changes(&mut transaction, id, new).await?;
            new.review.insert_items(&mut transaction, id).await?;
        }
        commits::declare(&mut transaction, context, with.declared).await?;
        approvals::record_used_up(&mut transaction, with.used_up).await?;
        jobs::insert(&mut transaction, with.jobs).await?;
        workspaces::note_plan(&mut transaction, context, new.has_objects).await?;
        if let Some(number) = context.pull_request.filter(|_| !context.gate) {
            pull_requests::note_upload(&mut transaction, context, number).await?;
        }
        Ok(PlanInsert {
            store: self,
            transaction,
            new,
            document,
            id,
            is_new: id == new_id,
            is_current,
        })
    }
}

impl PlanInsert<'_> {
    /// Gives the plan's id, and false if the same upload was here before. Such a repeat takes the
    /// place of a review that was made otherwise, so that its answer is what is stored. `state` is
    /// what the plan shows of its workspace.
    pub async fn commit(
        self,
        summary: &NewSummary,
        state: Option<&Arc<NewState>>,
        if_state_changes: &[NewJob],
    ) -> Result<(PlanId, bool)> {
        let Self { store, mut transaction, new, document, id, is_new, is_current } = self;
        // Late, since it locks the workspace's row. A repeat may be of any age, unless it says when it was made.
        let change = match state.filter(|it| is_new || it.made_at.is_some()) {
            Some(state) => state.begin(&mut transaction, &new.context, id).await?,
            None => None,
        };
        if is_new {
            insert_documents(&mut transaction, id, new, document, summary).await?;
        } else if !is_current {
            new.review.replace(&mut transaction, id).await?;
            summary.replace(&mut transaction, id).await?;
        }
        if let Some(change) = change {
            jobs::insert(&mut transaction, if_state_changes).await?;
            change.write(&mut transaction).await?;
        }
        transaction.commit().await?;
        if is_new {
            store.reviews.keep((id, 0), &new.review.reviewed, new.review.size);
        }
        Ok((id, is_new))
    }
}

async fn insert_header(
    connection: &mut PgConnection,
    id: PlanId,
    new: &NewPlan,
    digest: &[u8],
    with: &Consequences<'_>,
) -> Result<(PlanId, bool)> {
    let (context, review) = (&new.context, &new.review.reviewed.review);
    let row = sqlx::query!(
        r#"INSERT INTO plans (id, repository_id, sha, pull_request, workspace, directory, origin, gate,
                              workflow, run_id, run_attempt, run_url, digest, status, risk, counts,
                              run_base, run_created_at, engine, had_objects, reviewed_among, surroundings)
           VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20,
                   $21, $22)
           ON CONFLICT (repository_id, digest) DO UPDATE SET received_at = now()
           RETURNING id, (engine, had_objects) = ($19, $20) AS "is_current!""#,
        id,
        context.repository_id.0,
        context.sha,
        context.pull_request as _,
        context.workspace,
        context.directory,
        context.origin as _,
        context.gate,
        context.workflow,
        context.run_id,
        context.run_attempt,
        context.run_url,
        digest,
        review.status as _,
        review.risk,
        Json(review.counts) as _,
        context.run_base,
        context.run_created_at,
        ENGINE_VERSION,
        new.review.had_objects,
        with.reviewed_among,
        with.surroundings.map(u64::cast_signed),
    );
    let row = row.fetch_one(connection).await?;
    Ok((row.id, row.is_current))
}

async fn insert_changes(connection: &mut PgConnection, id: PlanId, new: &NewPlan) -> Result<()> {
    if new.changes.addresses.is_empty() {
        return Ok(());
    }
    sqlx::query!(
        "WITH batch AS (
             INSERT INTO change_batches (plan_id, first_position, changes)
             SELECT $1, (number - 1) * $3::integer, changes
             FROM unnest($4::bytea[]) WITH ORDINALITY AS new (changes, number))
         INSERT INTO changes (plan_id, position, repository_id, address, resource_type, action, cause_id, comes_from)
         SELECT $1, number - 1, $2, address, type, action, cause, comes_from
         FROM unnest($5::text[], $6::text[], $7::text[], $8::text[], $9::text[])
         WITH ORDINALITY AS new (address, type, action, cause, comes_from, number)",
        id,
        new.context.repository_id.0,
        CHANGES_IN_A_BATCH as i32,
        &new.changes.batches,
        &new.changes.addresses,
        &new.changes.types,
        &new.changes.actions,
        &new.changes.causes as _,
        &new.changes.comes_from as _,
    )
    .execute(connection)
    .await
    .map(drop)
}

async fn insert_documents(
    connection: &mut PgConnection,
    id: PlanId,
    new: &NewPlan,
    document: &PlanDocument,
    summary: &NewSummary,
) -> Result<()> {
    sqlx::query!(
        "INSERT INTO plan_documents (plan_id, format_version, plan, review, damage,
                                     summary, lookups, used_keys, departs, arrives, managed_keys)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
        id,
        FORMAT_VERSION as i32,
        document.bytes,
        new.review.review_document,
        new.review.damage_document,
        summary.document,
        summary.lookups,
        summary.used_keys,
        summary.departs,
        summary.arrives,
        summary.managed_keys,
    )
    .execute(connection)
    .await
    .map(drop)
}
