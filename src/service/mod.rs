//! The use cases, and the jobs that follow from them. Each holds only what it needs, and [`App`]
//! wires them together.

mod access;
mod across;
mod app;
mod budget;
mod decisions;
mod error;
mod events;
pub mod gate;
mod inbox;
mod ingest;
mod installations;
mod links;
pub mod names;
mod publish;
mod queue;
mod settings;
mod sweep;
mod vault;
mod verdicts;
mod worker;

pub use access::{
    Administration, FormSeed, Freshness, Invitations, NewSession, Person, RepositoryChoice,
};
pub use access::{Uploader, Viewer, repositories_in_words};
pub use app::App;
pub use budget::{Budget, Reservation};
pub use decisions::{Actor, Command, DecisionTarget, Request, Seen, parse_command};
pub use error::{Error, Result};
pub use ingest::{Ingested, Upload};
pub use installations::{AppHealth, AppStatus};
pub use links::Links;
pub use queue::Job;
pub use settings::{DatabaseSettings, Settings};
pub use vault::{Vault, digest, random_secret};

pub use worker::Worker;
