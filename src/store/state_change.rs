//! Writing only the rows in which a workspace's new state differs from its last.

use std::io;

use sqlx::PgConnection;
use tokio::task::JoinHandle;

use super::columns::hash;
use super::{Result, managed};
use crate::review::across::{Tense, Use};

/// The state's row is locked. The rest is encoded on another thread, while the caller does other work.
pub(super) struct StateChange {
    pub state: i64,
    pub digest: i64,
    pub rows: JoinHandle<ChangedRows>,
}

#[derive(Default)]
pub(super) struct ChangedRows {
    /// The digests of those that go, from either table.
    pub gone: Vec<i64>,
    pub managed: managed::Columns,
    digests: Vec<i64>,
    keys: Vec<i64>,
    objects: Vec<Option<i64>>,
    endings: Vec<bool>,
    uses: Vec<Vec<u8>>,
}

impl ChangedRows {
    pub fn add_use(&mut self, digest: i64, used: &Use) {
        self.digests.push(digest);
        self.keys.push(hash(&used.key));
        self.objects.push(used.object().map(hash));
        self.endings.push(used.tense == Tense::Ends);
        self.uses.push(serde_json::to_vec(used).expect("a use is plain data"));
    }
}

impl StateChange {
    pub async fn write(self, connection: &mut PgConnection) -> Result<()> {
        let rows = self.rows.await.map_err(io::Error::other)?;
        let managed::Columns { digests, endings, entries, keys, addresses } = &rows.managed;
        // Where it sees that no row goes, Postgres plans the statement anew each time.
        sqlx::query!(
            "WITH state AS (UPDATE states SET digest = $2 WHERE id = $1),
             unused AS (DELETE FROM uses WHERE state_id = $1 AND digest = ANY((SELECT $3::bigint[])::bigint[])),
             unmanaged AS (DELETE FROM managed WHERE state_id = $1 AND digest = ANY((SELECT $3::bigint[])::bigint[])),
             used AS (
                 INSERT INTO uses (state_id, digest, key, object, is_ending, used)
                 SELECT $1, * FROM unnest($4::bigint[], $5::bigint[], $6::bigint[], $7::boolean[], $8::bytea[]))
             INSERT INTO managed (state_id, digest, is_ending, entries, keys, addresses)
             SELECT $1, digest, is_ending, entries,
                    ($12::bigint[])[first_key:last_key], ($15::bigint[])[first_address:last_address]
             FROM unnest($9::bigint[], $10::boolean[], $11::bytea[], $13::integer[], $14::integer[], $16::integer[], $17::integer[])
             AS new (digest, is_ending, entries, first_key, last_key, first_address, last_address)",
            self.state,
            self.digest,
            &rows.gone,
            &rows.digests,
            &rows.keys,
            &rows.objects as _,
            &rows.endings,
            &rows.uses,
            digests,
            endings,
            entries,
            &keys.all,
            &keys.firsts,
            &keys.lasts,
            &addresses.all,
            &addresses.firsts,
            &addresses.lasts,
        )
        .execute(connection)
        .await
        .map(drop)
    }
}
