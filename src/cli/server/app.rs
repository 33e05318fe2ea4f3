//! `plancause app`

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Subcommand;

use crate::service::{Administration, DatabaseSettings};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Forget the GitHub App that was made under Settings, so that another can be made
    Remove(DatabaseSettings),
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(Command::Remove(database): Command) -> Result<ExitCode> {
    let removed =
        database.with_store(async |store| Ok(Administration::new(store).remove_app().await?));
    ensure!(
        removed.await?,
        "no App is stored. To remove one that the environment sets, unset PLANCAUSE_GITHUB_APP_ID \
         and PLANCAUSE_GITHUB_PRIVATE_KEY, and restart"
    );
    Ok(ExitCode::SUCCESS)
}
