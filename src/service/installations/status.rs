//! What the settings pages ask of GitHub. They are where people go when it is down, so they do not
//! wait long for it.

use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use serde_json::Value;
use tokio::time::timeout;

use super::Installations;
use crate::github::GitHub;
use crate::service::error::Result;
use crate::store::Repository;

const TIMEOUT: Duration = Duration::from_secs(5);

pub struct AppStatus {
    pub github: Arc<GitHub>,
    /// False for an App that the environment sets.
    pub is_stored: bool,
    pub health: AppHealth,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AppHealth {
    Connected,
    /// The App or its key has been deleted.
    Refused,
    Unreachable,
}

impl Installations {
    /// `None` while there is no App.
    pub async fn app_status(&self) -> Result<Option<AppStatus>> {
        let Some(github) = self.github().await? else { return Ok(None) };
        let answer = timeout(TIMEOUT, github.app.get::<Value>("/app")).await;
        let health = match answer.map(|answer| answer.map_err(|error| error.status())) {
            Ok(Ok(_)) => AppHealth::Connected,
            Ok(Err(Some(StatusCode::UNAUTHORIZED | StatusCode::NOT_FOUND))) => AppHealth::Refused,
            _ => AppHealth::Unreachable,
        };
        Ok(Some(AppStatus { github, is_stored: self.settings.credentials().is_none(), health }))
    }

    /// The repository, once our copy of its installation and its first policy matches GitHub. No
    /// webhook tells of an installation that is older than this server. What is stored comes from
    /// GitHub alone, and the next upload would store the same, so a page may call this on a GET.
    pub async fn confirm_installation(&self, repository: &Repository) -> Result<Repository> {
        // If it fails, the page shows what was known before.
        timeout(TIMEOUT, self.connect(repository.id)).await.ok();
        Ok(self.store.repository(repository.id).await?)
    }
}
