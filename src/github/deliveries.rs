//! GitHub's log of the App's webhooks, from which missed ones are sent again.

use chrono::{DateTime, Utc};
use http::Method;
use serde::Deserialize;

use super::{GitHub, Result};

/// One attempt to deliver a webhook.
#[derive(Debug, Deserialize)]
pub struct Delivery {
    pub id: i64,
    pub guid: String,
    pub delivered_at: DateTime<Utc>,
    pub status_code: u16,
}

impl GitHub {
    /// Newest first, back to `since` at least.
    pub async fn deliveries(&self, since: DateTime<Utc>) -> Result<Vec<Delivery>> {
        let is_old = |delivery: &Delivery| delivery.delivered_at < since;
        Ok(self.app.list_until("/app/hook/deliveries", None, is_old).await?.entries)
    }

    pub async fn redeliver(&self, id: i64) -> Result<()> {
        self.app.write(Method::POST, &format!("/app/hook/deliveries/{id}/attempts"), None).await
    }
}
