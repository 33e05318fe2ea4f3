//! The job queue.
//!
//! Adding a job only appends a row, so uploads never wait for each other or for a running job.
//! A worker takes an advisory lock on the job's lane, or else its text, and does all its rows in
//! one run. The lock goes with the connection, so a killed replica's work is free for the others
//! at once.

use std::time::Duration;

use sqlx::{PgConnection, PgPool, PgTransaction};

use super::columns::storable;
use super::{Result, Store};
use crate::ids::{JobId, RepositoryId};

#[derive(Debug, Clone)]
pub struct NewJob {
    /// JSON. Jobs with equal text never run at the same time.
    pub job: String,
    /// Nor do jobs of one lane.
    pub lane: Option<String>,
    pub repository_id: Option<RepositoryId>,
    pub delay: Duration,
}

/// The sole right to run a job, until it is finished, failed or dropped.
pub struct Claim {
    pub job: String,
    /// How often it has been tried since work was last added, this time included. New work starts
    /// the count afresh, or a burst of uploads in a short outage would bring the longest wait.
    pub attempts: i32,
    /// Whether any of its work was tried before.
    pub is_retry: bool,
    /// Set it to list a failure under a repository that the job's rows do not name.
    pub repository_id: Option<RepositoryId>,
    rows: Vec<JobId>,
    lock: PgTransaction<'static>,
}

pub(super) async fn insert(connection: &mut PgConnection, jobs: &[NewJob]) -> Result<()> {
    if jobs.is_empty() {
        return Ok(());
    }
    sqlx::query!(
        "INSERT INTO jobs (job, repository_id, run_at, lane)
         SELECT job, repository_id, now() + make_interval(secs => delay), lane
         FROM unnest($1::text[], $2::bigint[], $3::float8[], $4::text[])
         AS new (job, repository_id, delay, lane)",
        jobs.iter().map(|new| new.job.as_str()).collect::<Vec<_>>() as _,
        jobs.iter().map(|new| new.repository_id).collect::<Vec<_>>() as _,
        &jobs.iter().map(|new| new.delay.as_secs_f64()).collect::<Vec<_>>(),
        jobs.iter().map(|new| new.lane.as_deref()).collect::<Vec<_>>() as _,
    )
    .execute(connection)
    .await?;
    Ok(())
}

impl Store {
    pub async fn enqueue(&self, jobs: &[NewJob]) -> Result<()> {
        insert(&mut *self.pool.acquire().await?, jobs).await
    }

    /// The oldest job that is due, and that nobody runs. `OFFSET 0` keeps Postgres from locking any other.
    pub async fn claim_job(&self) -> Result<Option<Claim>> {
        let mut lock = self.pool.begin().await?;
        let job = sqlx::query_scalar!(
            "SELECT job FROM (
                 SELECT job, lane FROM jobs j LEFT JOIN repositories r ON r.id = j.repository_id
                 WHERE failed_at IS NULL AND run_at <= now() AND coalesce(paused_until <= now(), true)
                 ORDER BY j.id OFFSET 0) due
             WHERE pg_try_advisory_xact_lock(hashtextextended(coalesce(lane, job), 0)) LIMIT 1",
        )
        .fetch_optional(&mut *lock)
        .await?;
        let Some(job) = job else { return Ok(None) };
        // If this machine vanishes without closing the connection, Postgres lets go in the end.
        sqlx::query!("SET LOCAL idle_in_transaction_session_timeout = '20min'")
            .execute(&mut *lock)
            .await?;
        let taken = count_attempt(&self.pool, &job).await?;
        let Some(attempts) = taken.iter().map(|row| row.attempts).min() else { return Ok(None) };
        let is_retry = taken.iter().any(|row| row.attempts > 1);
        let rows = taken.iter().map(|row| row.id).collect();
        Ok(Some(Claim { job, attempts, is_retry, repository_id: None, rows, lock }))
    }

    /// Holds the jobs of every repository that shares this one's installation.
    pub async fn pause_installation_of(
        &self,
        repository_id: RepositoryId,
        wait: Duration,
    ) -> Result<()> {
        sqlx::query!(
            "UPDATE repositories SET paused_until = now() + make_interval(secs => $2)
             WHERE id = $1
                OR installation_id = (SELECT installation_id FROM repositories WHERE id = $1)",
            repository_id.0,
            wait.as_secs_f64(),
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// How many jobs wait, and how many were given up.
    pub async fn job_counts(&self) -> Result<(i64, i64)> {
        let counts = sqlx::query!(
            r#"SELECT count(DISTINCT job) FILTER (WHERE failed_at IS NULL) AS "waiting!",
                      count(failed_at) AS "given_up!" FROM jobs"#,
        )
        .fetch_one(&self.pool)
        .await?;
        Ok((counts.waiting, counts.given_up))
    }
}

struct Attempted {
    id: JobId,
    attempts: i32,
}

/// Takes the job's rows, but for those meant for later. This commits apart from the lock, so that
/// an attempt that kills the process is counted too. It finds nothing if another worker has just
/// finished the job.
async fn count_attempt(pool: &PgPool, job: &str) -> Result<Vec<Attempted>> {
    sqlx::query_as!(
        Attempted,
        "UPDATE jobs SET attempts = CASE WHEN failed_at IS NULL THEN attempts + 1 ELSE 1 END
         WHERE job = $1 AND (attempts > 0 OR run_at <= now() + interval '1 second')
           AND EXISTS (SELECT FROM jobs WHERE job = $1 AND run_at <= now() AND failed_at IS NULL)
         RETURNING id, attempts",
        job,
    )
    .fetch_all(pool)
    .await
}

impl Claim {
    /// Ends the job and adds those that follow from it.
    pub async fn finish(mut self, next: &[NewJob]) -> Result<()> {
        sqlx::query!("DELETE FROM jobs WHERE id = ANY($1)", &self.rows as _)
            .execute(&mut *self.lock)
            .await?;
        insert(&mut self.lock, next).await?;
        self.lock.commit().await
    }

    /// Keeps one row with the error, to be tried after `retry_in` or only when somebody asks.
    pub async fn fail(mut self, error: &str, retry_in: Option<Duration>) -> Result<()> {
        sqlx::query!(
            "WITH merged AS (DELETE FROM jobs WHERE id = ANY($1) AND id <> $2)
             UPDATE jobs SET attempts = $3, last_error = $4,
                 repository_id = coalesce(repository_id, $6),
                 run_at = now() + make_interval(secs => coalesce($5::float8, 0)),
                 failed_at = CASE WHEN $5 IS NULL THEN now() END
             WHERE id = $2",
            &self.rows as _,
            self.rows.iter().min() as _,
            self.attempts,
            storable(error),
            retry_in.map(|wait| wait.as_secs_f64()),
            self.repository_id as _,
        )
        .execute(&mut *self.lock)
        .await?;
        self.lock.commit().await
    }
}
