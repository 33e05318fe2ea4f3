//! Keeping Postgres's statistics in step with tables that grow quickly.

use sqlx::AssertSqlSafe;

use super::{Result, Store};

/// Those to which uploads add rows, and in which they look for others.
const GROWING: [&str; 7] =
    ["managed", "plans", "pull_requests", "pushes", "states", "uses", "workspaces"];

impl Store {
    /// Analyses the tables that have tripled. A query's plan lasts until then, and one that was made for a
    /// nearly empty table reads all of a repository's rows. Postgres itself looks only once a minute.
    pub async fn analyse_grown_tables(&self) -> Result<()> {
        let grown = sqlx::query_scalar!(
            r#"SELECT oid::regclass::text AS "name!" FROM pg_class WHERE oid = ANY($1::text[]::regclass[])
               AND pg_relation_size(oid) / current_setting('block_size')::bigint > 3 * greatest(relpages, 1)"#,
            &GROWING[..] as _,
        );
        for table in grown.fetch_all(&self.pool).await? {
            // Postgres has quoted the name.
            let analyse = AssertSqlSafe(format!("ANALYZE (SKIP_LOCKED) {table}"));
            sqlx::raw_sql(analyse).execute(&self.pool).await?;
        }
        Ok(())
    }
}
