//! GitHub's API, as an App. Replies are read into small, lenient types of our own.

mod actions;
mod checks;
mod client;
mod comments;
mod deliveries;
mod error;
mod events;
mod hosts;
mod manifest;
mod oidc;
mod pulls;
mod reply;
mod repositories;
mod review_comments;
mod sign_in;
mod user;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use octocrab::models::{self, AppId};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use crate::ids::InstallationId;

pub use actions::{Artifact, Run};
pub use checks::{CHECK_NAME, CheckContent};
pub use client::{Client, Listing, escape};
pub use error::{Error, Result};
pub use events::{Event, RepositoryEvent, is_signed};
pub use hosts::Hosts;
pub use manifest::{EVENTS, PERMISSIONS, convert_manifest, manifest};
pub use oidc::{Claims, OidcVerifier};
pub use pulls::Pull;
pub use repositories::{Permission, Repo, RepositoryInfo};
pub use review_comments::ReviewComment;
pub use sign_in::{Attempt, Reachable};
pub use user::User;

/// What GitHub gives out when an App is made.
#[derive(Debug, Clone, Deserialize)]
pub struct Credentials {
    pub id: u64,
    pub slug: Option<String>,
    pub pem: SecretString,
    pub webhook_secret: Option<SecretString>,
    pub client_id: Option<String>,
    pub client_secret: Option<SecretString>,
}

pub struct GitHub {
    pub credentials: Credentials,
    pub hosts: Hosts,
    /// Signs as the App itself.
    pub app: Client,
    /// Each holds its installation's token until that expires.
    installations: Mutex<HashMap<InstallationId, Arc<tokio::sync::Mutex<Client>>>>,
}

impl GitHub {
    pub fn new(credentials: Credentials, hosts: Hosts, timeout: Duration) -> anyhow::Result<Self> {
        // Some secret stores keep a key on one line.
        let pem = credentials.pem.expose_secret().replace("\\n", "\n");
        let key = octocrab::EncodingKey::from_rsa_pem(pem.as_bytes())
            .map_err(|_| anyhow::anyhow!("the App's private key is not an RSA key in PEM text"))?;
        let app = Client::open(&hosts, Some((AppId(credentials.id), key)), timeout)?;
        Ok(Self { credentials, hosts, app, installations: Mutex::default() })
    }

    /// A client with a fresh token. Callers that come together share one renewal.
    pub async fn installation(&self, id: InstallationId) -> Result<Client> {
        let entry = {
            let client =
                self.app.derive(|app| app.installation(models::InstallationId(id.0 as u64)))?;
            let mut installations = self.installations.lock().expect("no holder panics");
            installations.entry(id).or_insert_with(|| Arc::new(client.into())).clone()
        };
        let client = entry.lock().await;
        client.renew_token().await?;
        Ok(client.clone())
    }

    /// Drops the installation's token, whose permissions and repositories may be out of date.
    pub fn forget_installation(&self, id: InstallationId) {
        self.installations.lock().expect("no holder panics").remove(&id);
    }

    /// A client for somebody who has signed in.
    pub fn as_user(&self, token: &SecretString) -> Result<Client> {
        self.app.derive(|app| app.user_access_token(token.clone()))
    }
}
