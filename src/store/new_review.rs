//! A review on its way into the tables, with a new plan or in the place of an older review.

use std::io;
use std::sync::Arc;

use serde::Serialize;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::columns::storable;
use super::documents::compress;
use super::{NewJob, NewSummary, Result, Store, jobs};
use crate::ids::PlanId;
use crate::plan::{Plan, parallel};
use crate::review::{self, ENGINE_VERSION, Review, Risk};
use crate::verdict::Reviewed;

pub struct NewReview {
    pub reviewed: Reviewed,
    /// Whether it was made knowing that the workspace has had objects.
    pub(super) had_objects: bool,
    pub(super) size: usize,
    pub(super) review_document: Vec<u8>,
    pub(super) damage_document: Vec<u8>,
}

#[derive(Serialize)]
struct ItemRow<'a> {
    id: &'a str,
    class: &'static str,
    kind: &'a str,
    risk: Risk,
    title: String,
    address: String,
    members: usize,
}

impl NewReview {
    /// Does all the encoding, so it belongs on a blocking thread.
    pub fn new(plan: &Plan, review: Review, had_objects: bool) -> io::Result<Self> {
        let (document, damage) = parallel::join(
            review.counts.replace + review.counts.delete,
            || compress(&review),
            || review::damage(plan, &review),
        );
        let ((review_document, review_size), (damage_document, size)) =
            (document?, compress(&damage)?);
        let reviewed = Reviewed { review: Arc::new(review), damage: damage.into() };
        Ok(Self {
            reviewed,
            had_objects,
            size: review_size + size,
            review_document,
            damage_document,
        })
    }

    fn item_rows(&self) -> Vec<ItemRow<'_>> {
        let review = &self.reviewed.review;
        let row = |id, class, kind, risk, title: &str, address: &str, members| {
            let (title, address) = (storable(title), storable(address));
            ItemRow { id, class, kind, risk, title, address, members }
        };
        let causes = review.causes.iter().map(|it| {
            let root = it.roots.first().map_or("", String::as_str);
            row(&it.id, "cause", it.kind.into(), it.risk, &it.title, root, it.members.len())
        });
        let findings = (review.findings.iter())
            .map(|it| row(&it.id, "finding", &it.rule, it.risk, &it.summary, &it.address, 1));
        let partial = (review.partial.iter())
            .map(|it| row(&it.id, "partial", "partial", Risk::Medium, &it.summary, "", 0));
        causes.chain(findings).chain(partial).collect()
    }

    pub(super) async fn insert_items(
        &self,
        connection: &mut PgConnection,
        id: PlanId,
    ) -> Result<()> {
        let rows = self.item_rows();
        if rows.is_empty() {
            return Ok(());
        }
        sqlx::query!(
            "INSERT INTO items (plan_id, position, repository_id, id, class, kind, risk, title, address, members)
             SELECT $1, number - 1, (SELECT repository_id FROM plans WHERE plans.id = $1),
                    id, class, kind, risk, title, address, members
             FROM ROWS FROM (jsonb_to_recordset($2) AS (id text, class text, kind text, risk risk,
                                                        title text, address text, members integer))
             WITH ORDINALITY AS new (id, class, kind, risk, title, address, members, number)",
            id,
            Json(rows) as _,
        )
        .execute(connection)
        .await
        .map(drop)
    }

    pub(super) async fn replace(&self, connection: &mut PgConnection, id: PlanId) -> Result<()> {
        let review = &self.reviewed.review;
        let updated = sqlx::query!(
            "UPDATE plans SET status = $2, risk = $3, counts = $4, engine = $5, had_objects = $6,
                              revision = revision + 1, is_indexed = false,
                              damage_changed_at = CASE WHEN $7 = (SELECT damage FROM plan_documents WHERE plan_id = $1)
                                                       THEN damage_changed_at ELSE now() END
             WHERE id = $1",
            id,
            review.status as _,
            review.risk,
            Json(review.counts) as _,
            ENGINE_VERSION,
            self.had_objects,
            self.damage_document,
        );
        if updated.execute(&mut *connection).await?.rows_affected() == 0 {
            return Ok(());
        }
        let members = review.causes.iter().flat_map(|cause| {
            cause.members.iter().map(|member| (storable(member), cause.id.clone()))
        });
        let (addresses, causes): (Vec<String>, Vec<String>) = members.unzip();
        sqlx::query!(
            "WITH document AS (UPDATE plan_documents SET review = $2, damage = $3 WHERE plan_id = $1),
             item AS (DELETE FROM items WHERE plan_id = $1)
             UPDATE changes c SET cause_id = new.cause FROM unnest($4::text[], $5::text[]) new (address, cause)
             WHERE plan_id = $1 AND c.address = new.address AND cause_id IS DISTINCT FROM new.cause",
            id,
            self.review_document,
            self.damage_document,
            &addresses,
            &causes,
        )
        .execute(&mut *connection)
        .await?;
        self.insert_items(connection, id).await
    }
}

impl Store {
    /// What the plan's review was told of its workspace.
    pub async fn had_objects(&self, id: PlanId) -> Result<bool> {
        sqlx::query_scalar!("SELECT had_objects FROM plans WHERE id = $1", id)
            .fetch_one(&self.pool)
            .await
    }

    /// With `None`, the plan keeps its review and is not tried again by this engine.
    pub async fn replace_review(
        &self,
        id: PlanId,
        new: Option<&(NewReview, NewSummary)>,
        jobs: &[NewJob],
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        match new {
            Some((review, summary)) => {
                review.replace(&mut transaction, id).await?;
                summary.replace(&mut transaction, id).await?;
            }
            None => {
                let query =
                    sqlx::query!("UPDATE plans SET engine = $2 WHERE id = $1", id, ENGINE_VERSION);
                query.execute(&mut *transaction).await?;
            }
        }
        jobs::insert(&mut transaction, jobs).await?;
        transaction.commit().await
    }
}
