//! Keeping the index of what each workspace's latest known state uses.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use chrono::{DateTime, Utc};
use foldhash::{HashSet, HashSetExt};
use sqlx::PgConnection;

use super::audit::AuditAction;
use super::columns::hash;
use super::{Author, NewJob, PlanContext, Result, Store, jobs};
use crate::ids::{PlanId, RepositoryId};
use crate::review::across::{How, Summary, Tense, Use};

/// A workspace's state, as one plan shows it.
pub struct NewState {
    /// When the plan was made, if it says.
    pub(super) made_at: Option<DateTime<Utc>>,
    /// Each with its hash. Should a later compiler hash otherwise, the rows are written once more.
    uses: Vec<(i64, Use)>,
    digest: i64,
}

impl NewState {
    /// It hashes every use, so it belongs on a blocking thread.
    pub fn new(summary: Summary, made_at: Option<DateTime<Utc>>) -> Self {
        let row = |used: Use| {
            let tense = if used.tense == Tense::Ends { Tense::Ends } else { Tense::Stays };
            let used = Use { tense, ..used };
            (BuildHasherDefault::<DefaultHasher>::new().hash_one(&used).cast_signed(), used)
        };
        let mut uses = Vec::from_iter(summary.uses.into_iter().map(row));
        // Uses that differed only in their tense may now be equal.
        let mut seen = HashSet::with_capacity(uses.len());
        uses.retain(|(digest, _)| seen.insert(*digest));
        let digest = uses.iter().fold(1, |sum: i64, (row, _)| sum.wrapping_add(*row));
        Self { made_at, uses, digest }
    }

    /// Takes the place of what is known, unless that is later. Within one pipeline the run says
    /// which is later, and otherwise the time of the plan. Says whether any use has changed.
    pub(super) async fn write(
        &self,
        connection: &mut PgConnection,
        context: &PlanContext,
        plan: PlanId,
    ) -> Result<bool> {
        // It leaves the digest as it was, and the row locked.
        let state = sqlx::query!(
            "INSERT INTO states AS old (repository_id, workspace, plan_id, as_of, workflow, run_id, digest)
             VALUES ($1, $2, $3, least($4, now()), $5, $6, 1)
             ON CONFLICT (repository_id, workspace) DO UPDATE
             SET plan_id = $3, as_of = excluded.as_of, workflow = $5, run_id = $6
             WHERE CASE WHEN old.workflow = $5 AND old.run_id <> $6 THEN old.run_id < $6
                        ELSE old.as_of <= excluded.as_of END
             RETURNING id, digest",
            context.repository_id.0,
            context.workspace,
            plan,
            self.made_at,
            context.workflow,
            context.run_id,
        );
        match state.fetch_optional(&mut *connection).await? {
            Some(state) if state.digest != Some(self.digest) => {
                self.write_uses(connection, state.id).await.map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// Writes only the rows that differ.
    async fn write_uses(&self, connection: &mut PgConnection, state: i64) -> Result<()> {
        let old = sqlx::query_scalar!(
            r#"SELECT ARRAY(SELECT digest FROM uses WHERE state_id = $1) AS "digests!""#,
            state,
        );
        let mut old = HashSet::from_iter(old.fetch_one(&mut *connection).await?);
        let new = self.uses.iter().filter(|(digest, _)| !old.remove(digest));
        let (digests, new): (Vec<i64>, Vec<&Use>) = new.map(|(digest, it)| (*digest, it)).unzip();
        let gone = Vec::from_iter(old);
        let managers = new.iter().map(|it| (it.how == How::Manages).then(|| hash(&it.address)));
        sqlx::query!(
            "WITH state AS (UPDATE states SET digest = $2 WHERE id = $1),
             gone AS (DELETE FROM uses WHERE state_id = $1 AND digest = ANY($3))
             INSERT INTO uses (state_id, digest, key, manager, object, is_ending, used)
             SELECT $1, digest, key, manager, object, is_ending, used
             FROM unnest($4::bigint[], $5::bigint[], $6::bigint[], $7::bigint[], $8::boolean[], $9::bytea[])
             AS new (digest, key, manager, object, is_ending, used)",
            state,
            self.digest,
            &gone,
            &digests,
            &Vec::from_iter(new.iter().map(|it| hash(&it.key))),
            &Vec::from_iter(managers) as _,
            &Vec::from_iter(new.iter().map(|it| it.object().map(hash))) as _,
            &Vec::from_iter(new.iter().map(|it| it.tense == Tense::Ends)),
            &Vec::from_iter(new.iter().map(|it| encode(it))),
        )
        .execute(connection)
        .await
        .map(drop)
    }
}

fn encode(used: &Use) -> Vec<u8> {
    serde_json::to_vec(used).expect("a use is plain data")
}

/// A plan that has passed the gate is taken to be applied, so the uses that it ends are gone. If
/// its apply fails, the next plan brings them back. Says whether there were any.
pub(super) async fn note_applied(connection: &mut PgConnection, plan: PlanId) -> Result<bool> {
    let changed = sqlx::query!(
        "WITH state AS (
             SELECT s.id FROM plans p JOIN states s USING (repository_id, workspace)
             WHERE p.id = $1 AND plan_id = $1 AND passed_at IS NOT NULL FOR NO KEY UPDATE OF s),
         ended AS (DELETE FROM uses WHERE state_id IN (SELECT id FROM state) AND is_ending RETURNING state_id)
         UPDATE states SET digest = 0 WHERE id IN (SELECT state_id FROM ended)",
        plan,
    );
    Ok(changed.execute(connection).await?.rows_affected() > 0)
}

impl Store {
    /// The plans that an earlier release stored, and whose uses are still to be read.
    pub async fn unread_states(&self, most: i64) -> Result<Vec<(RepositoryId, PlanId)>> {
        let rows = sqlx::query!(
            r#"SELECT repository_id, plan_id AS "plan_id!" FROM states WHERE digest IS NULL LIMIT $1"#,
            most,
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        Ok(rows.map(|row| (row.repository_id, row.plan_id)).collect())
    }

    /// Does nothing if a later plan has come meanwhile.
    pub async fn fill_state(&self, plan: PlanId, new: &NewState, jobs: &[NewJob]) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let unread = sqlx::query_scalar!(
            "SELECT id FROM states WHERE plan_id = $1 AND digest IS NULL FOR NO KEY UPDATE",
            plan,
        );
        if let Some(state) = unread.fetch_optional(&mut *transaction).await? {
            new.write_uses(&mut transaction, state).await?;
            note_applied(&mut transaction, plan).await?;
            jobs::insert(&mut transaction, jobs).await?;
        }
        transaction.commit().await
    }

    /// Drops all that is known of a workspace but its plans and decisions. A plan that is made
    /// after this brings it back. False if nothing was known.
    pub async fn forget_workspace(
        &self,
        repository: RepositoryId,
        workspace: &str,
        author: Author<'_>,
        jobs: &[NewJob],
    ) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let state = sqlx::query_scalar!(
            "UPDATE states SET plan_id = NULL, as_of = now(), workflow = NULL, run_id = NULL, digest = 1
             WHERE (repository_id, workspace) = ($1, $2) RETURNING id",
            repository.0,
            workspace,
        );
        let state = state.fetch_optional(&mut *transaction).await?;
        let known = sqlx::query!(
            "WITH used AS (DELETE FROM uses WHERE state_id = $3)
             DELETE FROM workspaces WHERE (repository_id, name) = ($1, $2)",
            repository.0,
            workspace,
            state,
        );
        if known.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(false);
        }
        author
            .did(AuditAction::ForgetWorkspace, workspace, Some(repository))
            .append(&mut transaction)
            .await?;
        jobs::insert(&mut transaction, jobs).await?;
        transaction.commit().await.map(|()| true)
    }
}
