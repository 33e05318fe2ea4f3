//! Who uses an object, by the index.

use std::collections::{BTreeSet, HashMap};
use std::io;

use chrono::{DateTime, Utc};

use super::columns::hash;
use super::documents::blocking;
use super::{Result, Store, managed};
use crate::ids::RepositoryId;
use crate::review::across::Use;

/// A use in a workspace's latest known state.
pub struct IndexedUse {
    pub repository_id: RepositoryId,
    pub repository: String,
    pub is_private: bool,
    pub workspace: String,
    pub as_of: DateTime<Utc>,
    /// A secret of the state, from which to make names that give nothing away.
    pub salt: String,
    pub used: Use,
}

/// The rows that a search has found. Two searches that found the same are equal.
pub struct FoundUses {
    /// The keys that were looked for, by their hashes.
    keys: HashMap<i64, String>,
    rows: Vec<Row>,
}

struct Row {
    state_id: i64,
    digest: i64,
    repository_id: RepositoryId,
    repository: String,
    is_private: bool,
    workspace: String,
    as_of: DateTime<Utc>,
    salt: String,
    is_ending: bool,
    /// One use as JSON, or the entries of a batch of a state's own objects.
    content: Vec<u8>,
    /// The hashes of a batch's keys.
    keys: Option<Vec<i64>>,
}

impl Row {
    /// Those with one of these keys, each after the hash of its key.
    fn uses(&self, is_wanted: impl Fn(i64) -> bool) -> io::Result<Vec<(i64, IndexedUse)>> {
        let uses = match &self.keys {
            Some(keys) => managed::unpack(&self.content, keys, self.is_ending, is_wanted)?,
            None => {
                let used: Use = serde_json::from_slice(&self.content)?;
                vec![(hash(&used.key), used)]
            }
        };
        let indexed = |used| IndexedUse {
            repository_id: self.repository_id,
            repository: self.repository.clone(),
            is_private: self.is_private,
            workspace: self.workspace.clone(),
            as_of: self.as_of,
            salt: self.salt.clone(),
            used,
        };
        Ok(uses.into_iter().map(|(key, used)| (key, indexed(used))).collect())
    }
}

impl PartialEq for FoundUses {
    fn eq(&self, other: &Self) -> bool {
        let rows =
            |it: &Self| BTreeSet::from_iter(it.rows.iter().map(|row| (row.state_id, row.digest)));
        rows(self) == rows(other)
    }
}

impl FoundUses {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// It decodes them, so it belongs on a blocking thread.
    pub fn uses(&self) -> io::Result<Vec<IndexedUse>> {
        let mut all = Vec::new();
        for row in &self.rows {
            for (key, mut found) in row.uses(|key| self.keys.contains_key(&key))? {
                found.used.key.clone_from(&self.keys[&key]);
                all.push(found);
            }
        }
        Ok(all)
    }
}

impl Store {
    /// The uses of these keys in all repositories of this one's owner, but for those by its workspace `except`.
    pub async fn find_uses<'a>(
        &self,
        repository: RepositoryId,
        except: Option<&str>,
        keys: impl IntoIterator<Item = &'a String>,
    ) -> Result<FoundUses> {
        let keys: HashMap<_, _> =
            HashMap::from_iter(keys.into_iter().map(|key| (hash(key), key.clone())));
        let rows =
            self.rows_with(repository, except, &Vec::from_iter(keys.keys().copied())).await?;
        Ok(FoundUses { keys, rows })
    }

    /// The uses by other workspaces of the object at this address, each after the workspace that has the
    /// object. None if the index knows no identifier of it in any of the repository's workspaces.
    pub async fn uses_at(
        &self,
        repository: RepositoryId,
        address: &str,
    ) -> Result<Option<Vec<(String, IndexedUse)>>> {
        let batches = sqlx::query!(
            "SELECT workspace, entries, keys FROM states,
             LATERAL (SELECT digest FROM managed WHERE state_id = id AND $2 = ANY(addresses) OFFSET 0) found,
             LATERAL (SELECT entries, keys FROM managed WHERE (state_id, digest) = (id, found.digest) OFFSET 0) batch
             WHERE repository_id = $1",
            repository.0,
            hash(address),
        );
        let (batches, address) = (batches.fetch_all(&self.pool).await?, address.to_owned());
        let owners = blocking(move || {
            let mut owners = HashMap::<i64, Vec<String>>::new();
            for it in batches {
                for key in managed::keys_at(&it.entries, &it.keys, &address)? {
                    owners.entry(key).or_default().push(it.workspace.clone());
                }
            }
            Ok(owners)
        });
        let owners = owners.await?;
        if owners.is_empty() {
            return Ok(None);
        }
        let rows =
            self.rows_with(repository, None, &Vec::from_iter(owners.keys().copied())).await?;
        blocking(move || {
            let mut all = Vec::new();
            for row in rows {
                for (key, found) in row.uses(|key| owners.contains_key(&key))? {
                    let is_other =
                        |of: &&String| row.repository_id != repository || row.workspace != **of;
                    all.extend(owners[&key].iter().find(is_other).map(|of| (of.clone(), found)));
                }
            }
            Ok(Some(all))
        })
        .await
    }

    async fn rows_with(
        &self,
        repository: RepositoryId,
        except: Option<&str>,
        keys: &[i64],
    ) -> Result<Vec<Row>> {
        // One look-up for each key. Given all at once, Postgres reads the whole table.
        let rows = sqlx::query_as!(
            Row,
            r#"WITH own AS (SELECT id FROM states WHERE (repository_id, workspace) = ($1, $2)),
               batches AS (
                   SELECT DISTINCT found.* FROM unnest((SELECT $3::bigint[])) wanted,
                   LATERAL (SELECT state_id, digest FROM managed WHERE keys @> ARRAY[wanted] OFFSET 0) found
                   WHERE state_id IS DISTINCT FROM (TABLE own)),
               found AS (
                   SELECT found.* FROM unnest((SELECT $3::bigint[])) wanted,
                   LATERAL (SELECT state_id, digest, is_ending, used AS content, NULL::bigint[] AS keys
                            FROM uses WHERE key = wanted OFFSET 0) found
                   WHERE state_id IS DISTINCT FROM (TABLE own)
                   UNION ALL SELECT found.* FROM batches b,
                   LATERAL (SELECT state_id, digest, is_ending, entries, keys
                            FROM managed WHERE (state_id, digest) = (b.state_id, b.digest) OFFSET 0) found)
               SELECT state_id AS "state_id!", found.digest AS "digest!", repository_id, name AS repository,
                      private AS is_private, workspace, as_of, salt::text AS "salt!",
                      is_ending AS "is_ending!", content AS "content!", keys
               FROM found, LATERAL (SELECT * FROM states WHERE id = state_id OFFSET 0) s
               JOIN repositories r ON r.id = repository_id
               WHERE lower(split_part(name, '/', 1)) = (SELECT lower(split_part(name, '/', 1)) FROM repositories WHERE id = $1)"#,
            repository.0,
            except,
            keys,
        );
        rows.fetch_all(&self.pool).await
    }
}
