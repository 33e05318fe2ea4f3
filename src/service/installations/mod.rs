//! The GitHub App and its installations. Its credentials come from the settings, or are made by
//! the manifest flow and kept encrypted.

mod connection;
mod refresh;
mod status;

use std::sync::{Arc, Mutex};

use anyhow::Context;

pub use connection::Connection;
pub use refresh::RUNS_GRACE;
pub use status::{AppHealth, AppStatus};

use crate::github::{self, Credentials, GitHub, Hosts};
use crate::service::error::{Error, Result};
use crate::service::links::Links;
use crate::service::queue::{Job, Queue};
use crate::service::settings::Settings;
use crate::service::vault::Vault;
use crate::store::{NewJob, Store};

#[derive(Clone)]
pub struct Installations {
    pub(super) store: Store,
    pub(super) settings: Arc<Settings>,
    pub(super) links: Links,
    pub(super) queue: Queue,
    pub(super) hosts: Hosts,
    pub(super) github: Arc<Mutex<Option<KnownApp>>>,
}

/// The client that was last made, which keeps its installations' tokens.
pub(super) struct KnownApp {
    /// The stored credentials that it was made from. Empty for those of the settings.
    sealed: Vec<u8>,
    github: Arc<GitHub>,
}

impl Installations {
    /// The App's client, or `None` while there is no App. A stored one is looked up each time,
    /// since another replica or a command may have made or removed it.
    pub async fn github(&self) -> Result<Option<Arc<GitHub>>> {
        let given = self.settings.credentials();
        let sealed =
            if given.is_some() { Some(Vec::new()) } else { self.store.sealed_app().await? };
        let Some(sealed) = sealed else { return Ok(None) };
        let mut known = self.github.lock().expect("no holder panics");
        if let Some(known) = known.as_ref().filter(|known| known.sealed == sealed) {
            return Ok(Some(known.github.clone()));
        }
        let credentials = given.map_or_else(|| self.unseal(&sealed), Ok)?;
        let github = GitHub::new(credentials, self.hosts.clone(), self.settings.github_timeout())?;
        Ok(Some(known.insert(KnownApp { sealed, github: Arc::new(github) }).github.clone()))
    }

    fn unseal(&self, sealed: &[u8]) -> Result<Credentials> {
        let json = Vault::of_server(&self.settings)?.open(sealed).context(
            "the GitHub App's credentials were stored under another PLANCAUSE_SECRET_KEY or secret.key",
        )?;
        Ok(parse(&json)?)
    }

    /// Says why no App can be made now. Ask before sending anybody to GitHub, which shows an App's
    /// key only once.
    pub async fn check_setup(&self) -> Result<()> {
        if self.github().await?.is_some() {
            return Err(already_set_up());
        }
        if !self.hosts.can_deliver_to(self.links.public_url()) {
            return Err(Error::Invalid(format!(
                "GitHub cannot deliver webhooks to {}; set PLANCAUSE_PUBLIC_URL to where it can \
                 reach this server, and restart",
                self.links.public_url()
            )));
        }
        Vault::of_server(&self.settings).map(drop)
    }

    /// Ends the manifest flow with the code that GitHub sent the operator back with.
    pub async fn complete_setup(&self, code: &str) -> Result<Credentials> {
        self.check_setup().await?;
        let timeout = self.settings.github_timeout();
        let json = match github::convert_manifest(&self.hosts, code, timeout).await {
            Err(error) if error.status().is_some_and(|status| status.is_client_error()) => {
                return Err(Error::Invalid("GitHub's code is used up or over an hour old".into()));
            }
            json => json?,
        };
        let credentials = parse(&json)?;
        let name = credentials.slug.as_deref().unwrap_or_default();
        let is_first = self
            .store
            .insert_sealed_app(&Vault::of_server(&self.settings)?.seal(&json)?, name)
            .await?;
        if is_first { Ok(credentials) } else { Err(already_set_up()) }
    }

    /// The jobs as rows. Those that call GitHub are left out if there is no App.
    pub async fn rows(&self, jobs: impl IntoIterator<Item = Job>) -> Result<Vec<NewJob>> {
        let has_app = self.github().await?.is_some();
        Ok(jobs
            .into_iter()
            .filter(|job| has_app || !job.needs_installation())
            .map(|job| job.row())
            .collect())
    }
}

fn already_set_up() -> Error {
    Error::Conflict("this server already has a GitHub App".into())
}

fn parse(json: &[u8]) -> anyhow::Result<Credentials> {
    // The parser's message could quote a secret.
    serde_json::from_slice(json).ok().context("the GitHub App's credentials are incomplete")
}
