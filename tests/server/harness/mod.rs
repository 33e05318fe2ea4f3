//! The real binary on a real Postgres, with or without the fake GitHub.

mod browser;
mod database;
mod pipeline;
mod samples;
mod server;
mod visitor;
mod world;

use std::time::{Duration, Instant};

pub use browser::{Browser, run_script};
pub use database::{Database, postgres_program};
pub use pipeline::{Pipeline, Solo};
pub use samples::*;
pub use server::{Answer, Server, plancause};
pub use visitor::Visitor;
pub use world::World;

pub const REPO: &str = "acme/infra";

/// A commit id that is easy to tell from others.
pub fn sha(number: u32) -> String {
    format!("{number:07}").repeat(6)[..40].into()
}

/// Polls until `probe` gives something. The deadline suits a loaded machine.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(180);
    loop {
        if let Some(found) = probe().await {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
