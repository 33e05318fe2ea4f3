//! The use cases, and the jobs that follow from them.

mod artifacts;
mod budget;
mod command;
mod command_syntax;
mod connection;
mod counted;
mod decide;
mod error;
mod events;
pub mod gate;
mod inbox;
mod ingest;
mod jobs;
mod merge_queue;
pub mod names;
mod person;
mod publish;
mod refresh;
mod report;
mod run_task;
mod settings;
mod setup;
mod sign_in;
mod standing;
mod sweep;
mod tokens;
mod unpack;
mod uploader;
mod vault;
mod worker;

use std::net::SocketAddr;
use std::sync::Arc;

use governor::{DefaultKeyedRateLimiter, Quota};
use tokio::sync::{Notify, OnceCell, Semaphore};

pub use budget::{Budget, Reservation};
pub use command_syntax::parse_command;
pub use connection::Connection;
pub use decide::{Actor, Decision, Subject};
pub use error::{Error, Result};
pub use ingest::{Ingested, Upload};
pub use jobs::Job;
pub use person::Person;
pub use settings::{DatabaseSettings, Settings};
pub use sign_in::{NewSession, Viewer, operator_link, reviewer_link};
pub use standing::{Reviewed, Standing};
pub use tokens::{create_token, digest, random_secret};
pub use uploader::Uploader;
pub use vault::Vault;

use crate::github::{GitHub, Hosts, OidcVerifier};
use crate::store::Store;

/// What every request and job shares. It holds nothing that a restart would miss.
pub struct App {
    pub store: Store,
    pub settings: Settings,
    /// Without a trailing slash.
    pub public_url: String,
    pub hosts: Hosts,
    /// Bytes of uploads that have been received and not yet reviewed.
    pub receiving: Budget,
    /// Bytes of webhook deliveries, which anybody can send.
    pub hearing: Budget,
    /// Bytes of plans under review, after decompression.
    reviewing: Budget,
    /// Turns at finding the size of compressed data, each of which may take a large window.
    measuring: Arc<Semaphore>,
    github: OnceCell<GitHub>,
    oidc: OidcVerifier,
    upload_rate: DefaultKeyedRateLimiter<uploader::Identity>,
    jobs_added: Notify,
    /// Held while a page works off the inbox's backlog.
    freshening: Arc<tokio::sync::Mutex<()>>,
}

impl App {
    pub async fn new(store: Store, settings: Settings, listening: SocketAddr) -> Result<Arc<Self>> {
        let (public_url, hosts) = (settings.public_url(listening), settings.hosts());
        let app = Self {
            receiving: Budget::new(settings.max_bytes_in_flight()),
            reviewing: Budget::for_computing(settings.max_bytes_in_flight()),
            hearing: Budget::new(64 << 20),
            measuring: Arc::new(Semaphore::new(4)),
            github: OnceCell::new(),
            oidc: OidcVerifier::new(&hosts.oidc_issuer, &public_url, settings.github_timeout()),
            upload_rate: DefaultKeyedRateLimiter::keyed(Quota::per_minute(
                settings.uploads_a_minute,
            )),
            jobs_added: Notify::new(),
            freshening: Arc::default(),
            store,
            settings,
            public_url,
            hosts,
        };
        // Bad credentials should stop the start, and not the first comment.
        app.github().await?;
        app.store.record_public_url(&app.public_url).await?;
        Ok(Arc::new(app))
    }

    pub fn plan_url(&self, id: uuid::Uuid) -> String {
        format!("{}/plans/{id}", self.public_url)
    }

    pub fn pull_request_url(&self, repository: &str, number: i64) -> String {
        format!("{}/repos/{repository}/pulls/{number}", self.public_url)
    }
}
