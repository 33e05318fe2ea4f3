//! A reviewed plan on its way into the tables.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use rayon::prelude::*;
use sha2::{Digest, Sha256};
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::columns::{name_of, storable};
use super::documents::{COMPRESSION, compress};
use super::new_review::NewReview;
use super::{NewJob, NewState, NewSummary, PlanContext, Result, Store};
use super::{approvals, commits, jobs, pull_requests, workspaces};
use crate::ids::PlanId;
use crate::plan::{Change, FORMAT_VERSION, Plan};
use crate::review::rules::state_has_objects;
use crate::review::{ENGINE_VERSION, Review};
use crate::verdict::UsedUp;

/// Few enough to unpack for one diff, and enough to compress well.
pub(super) const CHANGES_IN_A_BATCH: usize = 64;

/// Every row of a plan, ready to send.
pub struct NewPlan {
    pub context: PlanContext,
    pub review: NewReview,
    plan_document: Vec<u8>,
    digest: Vec<u8>,
    has_objects: bool,
    changes: ChangeColumns,
}

#[derive(Default)]
struct ChangeColumns {
    addresses: Vec<String>,
    types: Vec<String>,
    actions: Vec<String>,
    causes: Vec<Option<String>>,
    batches: Vec<Vec<u8>>,
    comes_from: Vec<Option<String>>,
}

impl NewPlan {
    /// Does all the encoding, so it belongs on a blocking thread.
    pub fn new(
        context: PlanContext,
        plan: &Plan,
        review: Review,
        had_objects: bool,
    ) -> io::Result<Self> {
        let (document, changes) =
            rayon::join(|| plan_document(plan), || ChangeColumns::new(plan, &review));
        let (plan_document, plan_digest) = document?;
        let digest = plan_digest.chain_update(serde_json::to_vec(&context)?).finalize().to_vec();
        let review = NewReview::new(plan, review, had_objects)?;
        Ok(Self {
            context,
            review,
            plan_document,
            digest,
            has_objects: state_has_objects(plan),
            changes: changes?,
        })
    }
}

fn plan_document(plan: &Plan) -> io::Result<(Vec<u8>, Sha256)> {
    struct Tee(zstd::Encoder<'static, Vec<u8>>, Sha256);
    impl Write for Tee {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.1.update(bytes);
            self.0.write_all(bytes).map(|()| bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let tee = Tee(zstd::Encoder::new(Vec::new(), COMPRESSION)?, Sha256::new());
    let mut writer = BufWriter::with_capacity(64 << 10, tee);
    plan.write(&mut writer)?;
    let Tee(encoder, digest) = writer.into_inner()?;
    Ok((encoder.finish()?, digest))
}

impl ChangeColumns {
    fn new(plan: &Plan, review: &Review) -> io::Result<Self> {
        let cause_of: HashMap<&str, &String> = (review.causes.iter())
            .flat_map(|cause| cause.members.iter().map(|member| (member.as_str(), &cause.id)))
            .collect();
        let listed = plan.changes.iter().filter(|change| change.matters());
        let changes: Vec<&Change> = listed.chain(&plan.outputs).collect();
        let batches = changes.par_chunks(CHANGES_IN_A_BATCH).map(|batch| Ok(compress(&batch)?.0));
        let mut columns = Self { batches: batches.collect::<io::Result<_>>()?, ..Self::default() };
        for change in changes {
            let address = change.key();
            columns.causes.push(cause_of.get(&*address).map(|id| id.to_string()));
            columns.addresses.push(storable(&address));
            columns.comes_from.push(change.comes_from().map(storable));
            columns.types.push(storable(&change.resource_type));
            columns.actions.push(name_of(change.action));
        }
        Ok(columns)
    }
}

/// What is committed together with a plan.
pub struct Consequences<'a> {
    pub summary: &'a NewSummary,
    /// The workspaces that its pipeline says it will plan.
    pub declared: &'a [String],
    pub used_up: &'a [UsedUp],
    pub jobs: &'a [NewJob],
    /// What it shows of its workspace's state, with the job that follows a change of that.
    pub state: Option<(&'a NewState, NewJob)>,
}

impl Store {
    /// Gives its id, and false if the same upload was here before. Such a repeat takes the place
    /// of a review that was made otherwise, so that its answer is what is stored.
    pub async fn insert_plan(
        &self,
        new: &NewPlan,
        with: Consequences<'_>,
    ) -> Result<(PlanId, bool)> {
        let NewPlan { context, review, .. } = new;
        let mut transaction = self.pool.begin().await?;
        let new_id = PlanId(Uuid::now_v7());
        let (id, is_current) = insert_header(&mut transaction, new_id, new, with.summary).await?;
        if id == new_id {
            insert_contents(&mut transaction, id, new, with.summary).await?;
        } else if !is_current {
            review.replace(&mut transaction, id).await?;
            with.summary.replace(&mut transaction, id).await?;
        }
        commits::declare(&mut transaction, context, with.declared).await?;
        approvals::record_used_up(&mut transaction, with.used_up).await?;
        jobs::insert(&mut transaction, with.jobs).await?;
        workspaces::note_plan(&mut transaction, context, new.has_objects).await?;
        if let Some(number) = context.pull_request.filter(|_| !context.gate) {
            pull_requests::note_upload(&mut transaction, context, number).await?;
        }
        // Last, since it locks the workspace's row. A repeat may be of any age, unless it says when it was made.
        if let Some((state, job)) =
            with.state.filter(|(it, _)| id == new_id || it.made_at.is_some())
            && state.write(&mut transaction, context, id).await?
        {
            jobs::insert(&mut transaction, &[job]).await?;
        }
        transaction.commit().await?;
        if id == new_id {
            self.reviews.keep((id, 0), &review.reviewed, review.size);
        }
        Ok((id, id == new_id))
    }
}

/// Also says whether the stored review was made as this one was.
async fn insert_header(
    connection: &mut PgConnection,
    id: PlanId,
    new: &NewPlan,
    summary: &NewSummary,
) -> Result<(PlanId, bool)> {
    let (context, review) = (&new.context, &new.review.reviewed.review);
    let reviewed_among = summary.reviewed_among(connection, context).await?;
    let row = sqlx::query!(
        r#"INSERT INTO plans (id, repository_id, sha, pull_request, workspace, directory, origin, gate,
                              workflow, run_id, run_attempt, run_url, digest, status, risk, counts,
                              run_base, run_created_at, engine, had_objects, reviewed_among)
           VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20,
                   $21)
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
        new.digest,
        review.status as _,
        review.risk,
        Json(review.counts) as _,
        context.run_base,
        context.run_created_at,
        ENGINE_VERSION,
        new.review.had_objects,
        reviewed_among,
    );
    let row = row.fetch_one(connection).await?;
    Ok((row.id, row.is_current))
}

async fn insert_contents(
    connection: &mut PgConnection,
    id: PlanId,
    new: &NewPlan,
    summary: &NewSummary,
) -> Result<()> {
    sqlx::query!(
        "WITH document AS (
             INSERT INTO plan_documents (plan_id, format_version, plan, review, damage,
                                         summary, lookups, used_keys, departs, arrives)
             VALUES ($1, $3, $4, $5, $6, $13, $14, $15, $16, $17)),
         batch AS (
             INSERT INTO change_batches (plan_id, first_position, changes)
             SELECT $1, (number - 1) * $7::integer, changes
             FROM unnest($8::bytea[]) WITH ORDINALITY AS new (changes, number))
         INSERT INTO changes (plan_id, position, repository_id, address, resource_type, action, cause_id, comes_from)
         SELECT $1, number - 1, $2, address, type, action, cause, comes_from
         FROM unnest($9::text[], $10::text[], $11::text[], $12::text[], $18::text[])
         WITH ORDINALITY AS new (address, type, action, cause, comes_from, number)",
        id,
        new.context.repository_id.0,
        FORMAT_VERSION as i32,
        new.plan_document,
        new.review.review_document,
        new.review.damage_document,
        CHANGES_IN_A_BATCH as i32,
        &new.changes.batches,
        &new.changes.addresses,
        &new.changes.types,
        &new.changes.actions,
        &new.changes.causes as _,
        summary.document,
        summary.lookups,
        summary.used_keys,
        summary.departs,
        summary.arrives,
        &new.changes.comes_from as _,
    )
    .execute(&mut *connection)
    .await?;
    new.review.insert_items(connection, id).await
}
