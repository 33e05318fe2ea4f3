//! Who uses one resource, as far as the viewer may know.

use std::collections::{BTreeMap, BTreeSet};

use axum::http::Uri;
use chrono::{DateTime, Utc};

use super::access::Reader;
use super::shell::Result;
use crate::render::html::{Pages, parameter};
use crate::review::rules::used_elsewhere;
use crate::store::{IndexedUse, Store};

const ROWS: usize = 100;
/// The query's key for the page of this list.
const PAGE: &str = "users";

/// The users of the object at one address, in each workspace that has one.
pub struct Users {
    /// Whether the index knows an identifier of it at all.
    pub is_known: bool,
    pub listed: Vec<User>,
    pub pages: Pages,
    /// In repositories that the viewer may not see.
    pub hidden: usize,
}

pub struct User {
    /// The workspace of the object that it uses.
    pub of: String,
    pub repository: String,
    pub workspace: String,
    pub address: String,
    pub tie: String,
    pub as_of: DateTime<Utc>,
}

impl Users {
    pub async fn of(store: &Store, reader: &Reader, address: &str, here: &Uri) -> Result<Self> {
        let repository = &reader.repository;
        let uses = store.uses_at(repository.id, address).await?;
        let (is_known, mut shown, mut hidden) = (uses.is_some(), BTreeMap::new(), BTreeSet::new());
        for (of, found) in uses.into_iter().flatten() {
            let IndexedUse { repository_id, repository: name, workspace, as_of, used, .. } = found;
            let place = (of.clone(), name.clone(), workspace.clone(), used.address.clone());
            if reader.viewer.role_in(repository_id).is_none() {
                hidden.insert(place);
                continue;
            }
            let (tie, address) = (used_elsewhere::tie(&used), used.address);
            shown.entry(place).or_insert(User {
                of,
                repository: name,
                workspace,
                address,
                tie,
                as_of,
            });
        }
        let page = parameter(here, PAGE).and_then(|it| it.parse().ok()).unwrap_or_default();
        let (rows, pages) = Pages::window(here, PAGE, page, ROWS, shown.len());
        Ok(Self {
            is_known,
            pages,
            listed: shown.into_values().skip(rows.start).take(ROWS).collect(),
            hidden: hidden.len(),
        })
    }
}
