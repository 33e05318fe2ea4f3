//! Everything that is kept, in Postgres.
//!
//! Queries are checked at compile time against `.sqlx`, so building needs no database. Run
//! `scripts/prepare-queries` after changing a query or adding a migration.

mod api_lists;
mod approvals;
mod audit;
mod changes;
mod columns;
mod commands;
mod commits;
mod cross_checks;
mod dashboard_lists;
mod decision_steps;
mod dependencies;
mod documents;
mod failed_jobs;
mod gate;
mod github_app;
mod history;
mod inbox;
mod jobs;
mod locks;
mod managed;
mod new_plan;
mod new_review;
mod plan_context;
mod plan_insert;
mod plans;
mod private;
mod pull_requests;
mod removal;
mod repositories;
mod retention;
mod review_cache;
mod reviewers;
mod run_tasks;
mod samples;
mod search;
mod sessions;
mod sign_in_links;
mod state_change;
mod states;
mod statistics;
mod summaries;
mod sweep;
mod tokens;
mod trends;
mod upgrade;
mod uses;
mod workspaces;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use futures_util::TryFutureExt;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, Executor, PgPool, PgTransaction};

pub use api_lists::{ApprovalFilter, ListedApproval, PlanFilter, PlanHeader};
pub use audit::{ActorKind, AuditEntry, Author};
pub use changes::ChangeSearch;
pub use commands::CommandComment;
pub use commits::FetchedRun;
pub use cross_checks::CrossChecked;
pub use dashboard_lists::{Criteria, ListedPlan, ListedRepository, Stretch};
pub use decision_steps::{DecisionContext, DecisionStep, Effect};
pub use dependencies::{Dependencies, KnownState};
pub use failed_jobs::FailedJob;
pub use inbox::{InboxEntry, NewEntry, SearchKey};
pub use jobs::{Claim, NewJob};
pub use new_plan::{NewPlan, PlanDocument};
pub use new_review::NewReview;
pub use plan_context::PlanContext;
pub use plan_insert::Consequences;
pub use private::{Binaries, PrivateDatabase};
pub use repositories::{Installed, Repository, VisibleRepos};
pub use reviewers::Reviewer;
pub use run_tasks::RunTask;
pub use sessions::{Role, Roles, Session, SessionKind};
pub use states::NewState;
pub use summaries::{AskedKeys, NewSummary, Synopsis};
pub use tokens::Token;
pub use trends::{RECURRING_ITEMS, RECURRING_PLANS, Recurring, ResourceEvent};
pub use uses::{FoundUses, IndexedUse};
pub use workspaces::KnownWorkspace;

pub type Error = sqlx::Error;
pub type Result<T> = std::result::Result<T, Error>;

const TRUSTED_IDLE_TIME: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    reviews: Arc<review_cache::ReviewCache>,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(options: PgConnectOptions, connections: u32) -> anyhow::Result<Self> {
        let options = options.application_name("plancause").disable_statement_logging();
        let connected = PgPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(Duration::from_secs(15))
            // Postgres overrates the cost of searching an array, and would compile such a query for longer than it runs.
            .after_connect(|connection, _| {
                Box::pin(connection.execute("SET jit = off").map_ok(drop))
            })
            // One that has only just been used needs no test, which would take a round trip.
            .test_before_acquire(false)
            .before_acquire(|connection, known| {
                Box::pin(async move {
                    if known.idle_for > TRUSTED_IDLE_TIME {
                        connection.ping().await?;
                    }
                    Ok(true)
                })
            })
            .connect_with(options.clone())
            .await;
        let pool = match connected {
            // The pool has kept trying, and does not say what stood in the way.
            Err(timed_out @ sqlx::Error::PoolTimedOut) => {
                let direct = tokio::time::timeout(Duration::from_secs(2), options.connect()).await;
                Err(direct.ok().and_then(Result::err).unwrap_or(timed_out))
            }
            connected => connected,
        };
        let pool = pool.map_err(|error| {
            // Slim container images lack the time zones that most builds of Postgres rely on.
            let lacks_zones = error.to_string().contains("\"TimeZone\"");
            let advice = if lacks_zones { "; install tzdata where Postgres runs" } else { "" };
            anyhow::anyhow!("cannot connect to Postgres: {error}{advice}")
        })?;
        sqlx::migrate!().run(&pool).await.context("cannot bring the database up to date")?;
        let store = Self { pool, reviews: Arc::default() };
        store.fill_in_damage().await.context("cannot bring the approvals up to date")?;
        Ok(store)
    }

    /// The database's clock, which every replica shares.
    pub async fn now(&self) -> Result<chrono::DateTime<chrono::Utc>> {
        sqlx::query_scalar!(r#"SELECT now() AS "now!""#).fetch_one(&self.pool).await
    }

    /// For a query with optional filters. Postgres plans it for the values given each time, where
    /// it would otherwise settle on one plan for all of them.
    async fn planning_afresh(&self) -> Result<PgTransaction<'static>> {
        self.pool.begin_with("BEGIN READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan").await
    }

    pub async fn close(&self) {
        // An abandoned request may never give its connection back.
        tokio::time::timeout(Duration::from_secs(2), self.pool.close()).await.ok();
    }
}
