//! Postgres's statistics, on which its choice of an index depends.

use crate::harness::{Solo, eventually, plan_of};

#[tokio::test]
async fn a_table_that_has_grown_is_analysed_without_waiting_for_postgres() {
    let solo = Solo::new(&[]).await;
    let grow = "ALTER TABLE pushes SET (autovacuum_enabled = false);
                INSERT INTO pushes (repository_id, number, sha)
                SELECT id, number, number FROM repositories, generate_series(1, 2000) number";
    solo.database.execute(grow).await;
    solo.pipeline().upload(1, "", plan_of(&[])).await;
    let known = "pg_class WHERE oid = 'pushes'::regclass AND reltuples >= 2000";
    eventually("the statistics", async || (solo.database.count(known).await > 0).then_some(()))
        .await;
}
