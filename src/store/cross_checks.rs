//! Which reviews have yet to be held against the other workspaces, and storing the result.

use super::{NewJob, NewReview, Result, Store, jobs};
use crate::ids::{PlanId, RepositoryId};
use crate::verdict::PlanRecord;

/// A plan whose review has been held against its surroundings.
pub struct CrossChecked<'a> {
    pub plan: &'a PlanRecord,
    pub among: i32,
    /// The new review with what stands for its surroundings, if those have changed.
    pub new: Option<(NewReview, Option<u64>)>,
}

impl Store {
    /// The commit's plans that take something away: all of them, or those that are behind on its
    /// other plans. One that has passed the gate keeps the review with which it did.
    pub async fn plans_to_cross_check(
        &self,
        repository: RepositoryId,
        sha: &str,
        all: bool,
    ) -> Result<Vec<PlanId>> {
        sqlx::query_scalar!(
            r#"SELECT id AS "id!" FROM (
                   SELECT id, reviewed_among, passed_at, received_at, count(*) OVER (PARTITION BY gate) AS size
                   FROM plans WHERE repository_id = $1 AND sha = $2) p
               WHERE reviewed_among IS NOT NULL AND ($3 OR reviewed_among < size)
               AND coalesce(passed_at < received_at, true)"#,
            repository.0,
            sha,
            all,
        )
        .fetch_all(&self.pool)
        .await
    }

    /// Those of these commits that have a plan which is behind on the others.
    pub async fn commits_behind(
        &self,
        repository: RepositoryId,
        shas: &[String],
    ) -> Result<Vec<String>> {
        sqlx::query_scalar!(
            "SELECT sha FROM plans WHERE repository_id = $1 AND sha = ANY($2) GROUP BY sha, gate
             HAVING min(reviewed_among) FILTER (WHERE coalesce(passed_at < received_at, true)) < count(*)",
            repository.0,
            shas,
        )
        .fetch_all(&self.pool)
        .await
    }

    /// The commits of this owner's repositories on which somebody may still act, and that have a
    /// plan which takes something away.
    pub async fn commits_to_cross_check(&self, owner: &str) -> Result<Vec<(RepositoryId, String)>> {
        let rows = sqlx::query!(
            r#"WITH open AS (
                   SELECT repository_id, number, head_sha FROM pull_requests WHERE state = 'open'
                   AND (synced_at IS NOT NULL OR updated_at > now() - interval '30 days')),
               live AS (
                   SELECT repository_id, head_sha AS sha FROM open
                   UNION SELECT repository_id, sha FROM merge_groups JOIN open USING (repository_id, number)
                   UNION SELECT repository_id, sha FROM plans WHERE waits_until > now())
               SELECT r.id, sha AS "sha!" FROM live JOIN repositories r ON r.id = repository_id
               WHERE lower(split_part(name, '/', 1)) = lower($1) AND EXISTS (
                   SELECT FROM plans WHERE (repository_id, sha) = (r.id, live.sha) AND reviewed_among IS NOT NULL)"#,
            owner,
        );
        Ok(rows.fetch_all(&self.pool).await?.into_iter().map(|row| (row.id, row.sha)).collect())
    }

    /// Says false, and changes nothing, if somebody else has cross-checked one of them meanwhile.
    pub async fn record_cross_checks(
        &self,
        checked: &[CrossChecked<'_>],
        jobs: &[NewJob],
    ) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let column = |of: fn(&CrossChecked) -> i32| Vec::from_iter(checked.iter().map(of));
        let updated = sqlx::query!(
            "WITH unchanged AS (
                 SELECT id, among FROM plans p
                 JOIN unnest($1::uuid[], $2::integer[], $3::integer[], $4::integer[]) new (id, revision, among, seen)
                 USING (id, revision)
                 WHERE reviewed_among IS NOT DISTINCT FROM seen ORDER BY id FOR NO KEY UPDATE OF p)
             UPDATE plans p SET reviewed_among = CASE WHEN reviewed_among IS NOT NULL THEN among END
             FROM unchanged WHERE p.id = unchanged.id",
            &Vec::from_iter(checked.iter().map(|it| it.plan.id)) as _,
            &column(|it| it.plan.revision),
            &column(|it| it.among),
            &Vec::from_iter(checked.iter().map(|it| it.plan.reviewed_among)) as _,
        );
        if updated.execute(&mut *transaction).await?.rows_affected() < checked.len() as u64 {
            return Ok(false);
        }
        for CrossChecked { plan, new, .. } in checked {
            let Some((review, surroundings)) = new else { continue };
            review.replace(&mut transaction, plan.id).await?;
            let surroundings = surroundings.map(u64::cast_signed);
            sqlx::query!("UPDATE plans SET surroundings = $2 WHERE id = $1", plan.id, surroundings)
                .execute(&mut *transaction)
                .await?;
        }
        jobs::insert(&mut transaction, jobs).await?;
        transaction.commit().await.map(|()| true)
    }
}
