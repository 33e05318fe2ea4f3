//! Keeping the index of what each workspace's latest known state uses.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use foldhash::{HashSet, HashSetExt};
use sqlx::PgConnection;
use tokio::task::spawn_blocking;

use super::audit::AuditAction;
use super::managed::{self, Batch};
use super::state_change::{ChangedRows, StateChange};
use super::{Author, NewJob, PlanContext, Result, Store, jobs};
use crate::ids::{PlanId, RepositoryId};
use crate::review::across::{Outline, Tense, Use};

/// The digest of a state that has no rows.
const EMPTY: i64 = 1;

/// A workspace's state, as one plan shows it.
pub struct NewState {
    /// When the plan was made, if it says.
    pub(super) made_at: Option<DateTime<Utc>>,
    /// Each with its hash. Should a later compiler hash otherwise, the rows are written once more.
    uses: Vec<(i64, Use)>,
    outline: Arc<Outline>,
    /// Those of the outline's own objects.
    batches: Vec<Batch>,
    digest: i64,
}

impl NewState {
    /// It hashes every use, so it belongs on a blocking thread.
    pub fn new(outline: Arc<Outline>, made_at: Option<DateTime<Utc>>) -> Self {
        let row = |used: &Use| {
            let tense = if used.tense == Tense::Ends { Tense::Ends } else { Tense::Stays };
            let used = Use { tense, ..used.clone() };
            (BuildHasherDefault::<DefaultHasher>::new().hash_one(&used).cast_signed(), used)
        };
        let mut uses = Vec::from_iter(outline.summary.uses.iter().map(row));
        let mut batches = managed::batches(&outline.summary.managed);
        // Uses that differed only in their tense may now be equal.
        let mut seen = HashSet::with_capacity(uses.len());
        uses.retain(|(digest, _)| seen.insert(*digest));
        batches.retain(|batch| seen.insert(batch.digest));
        let digest = seen.into_iter().fold(EMPTY, i64::wrapping_add);
        Self { made_at, uses, outline, batches, digest }
    }

    /// Encodes what is otherwise left until it is known to be new. It belongs on a blocking thread.
    pub fn encode_all(&self) {
        self.batches.iter().for_each(|batch| _ = batch.encoded(&self.outline.summary.managed));
    }

    /// Takes the place of what is known, unless that is later. Within one pipeline the run says
    /// which is later, and otherwise the time of the plan. None if no use has changed.
    pub(super) async fn begin(
        self: &Arc<Self>,
        connection: &mut PgConnection,
        context: &PlanContext,
        plan: PlanId,
    ) -> Result<Option<StateChange>> {
        // It leaves the digest as it was, and the row locked.
        let state = sqlx::query!(
            "INSERT INTO states AS old (repository_id, workspace, plan_id, as_of, workflow, run_id, digest)
             VALUES ($1, $2, $3, least($4, now()), $5, $6, $7)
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
            EMPTY,
        );
        match state.fetch_optional(&mut *connection).await? {
            Some(state) if state.digest != Some(self.digest) => {
                self.change_from(connection, state.id, state.digest).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    async fn change_from(
        self: &Arc<Self>,
        connection: &mut PgConnection,
        state: i64,
        digest: Option<i64>,
    ) -> Result<StateChange> {
        let mut old = HashSet::new();
        if digest != Some(EMPTY) {
            let rows = sqlx::query_scalar!(
                r#"SELECT ARRAY(SELECT digest FROM uses WHERE state_id = $1
                                UNION ALL SELECT digest FROM managed WHERE state_id = $1) AS "digests!""#,
                state,
            );
            old.extend(rows.fetch_one(&mut *connection).await?);
        }
        let new = self.clone();
        Ok(StateChange {
            state,
            digest: self.digest,
            rows: spawn_blocking(move || new.rows_beside(old)),
        })
    }

    /// `old` has the digests of the rows that are stored.
    fn rows_beside(&self, mut old: HashSet<i64>) -> ChangedRows {
        let mut rows = ChangedRows::default();
        for (digest, used) in self.uses.iter().filter(|(digest, _)| !old.remove(digest)) {
            rows.add_use(*digest, used);
        }
        for batch in self.batches.iter().filter(|it| !old.remove(&it.digest)) {
            rows.managed.add(batch, &self.outline.summary.managed);
        }
        rows.gone.extend(old);
        rows
    }
}

/// A plan that has passed the gate is taken to be applied, so the uses that it ends are gone. If
/// its apply fails, the next plan brings them back. Says whether there were any.
pub(super) async fn note_applied(connection: &mut PgConnection, plan: PlanId) -> Result<bool> {
    let changed = sqlx::query!(
        "WITH state AS (
             SELECT s.id FROM plans p JOIN states s USING (repository_id, workspace)
             WHERE p.id = $1 AND plan_id = $1 AND passed_at IS NOT NULL FOR NO KEY UPDATE OF s),
         ended AS (DELETE FROM uses WHERE state_id IN (SELECT id FROM state) AND is_ending RETURNING state_id),
         destroyed AS (DELETE FROM managed WHERE state_id IN (SELECT id FROM state) AND is_ending RETURNING state_id)
         UPDATE states SET digest = 0 WHERE id IN (TABLE ended UNION TABLE destroyed)",
        plan,
    );
    Ok(changed.execute(connection).await?.rows_affected() > 0)
}

impl Store {
    /// Sorts the newest objects into the index. A search finds them without this, but more slowly.
    pub async fn tidy_index(&self) -> Result<()> {
        let tidy = sqlx::query!("SELECT FROM gin_clean_pending_list('managed_by_key')");
        tidy.execute(&self.pool).await.map(drop)
    }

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
    pub async fn fill_state(
        &self,
        plan: PlanId,
        new: &Arc<NewState>,
        jobs: &[NewJob],
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let unread = sqlx::query_scalar!(
            "SELECT id FROM states WHERE plan_id = $1 AND digest IS NULL FOR NO KEY UPDATE",
            plan,
        );
        if let Some(state) = unread.fetch_optional(&mut *transaction).await? {
            new.change_from(&mut transaction, state, None).await?.write(&mut transaction).await?;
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
            "UPDATE states SET plan_id = NULL, as_of = now(), workflow = NULL, run_id = NULL, digest = $3
             WHERE (repository_id, workspace) = ($1, $2) RETURNING id",
            repository.0,
            workspace,
            EMPTY,
        );
        let state = state.fetch_optional(&mut *transaction).await?;
        let known = sqlx::query!(
            "WITH used AS (DELETE FROM uses WHERE state_id = $3),
             own AS (DELETE FROM managed WHERE state_id = $3)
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
