//! `plancause demo`

mod seed;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, FromArgMatches};

use super::serve;
use crate::cli::output::print;
use crate::service::Settings;

#[derive(Args)]
pub struct Arguments {
    /// Address to listen on
    #[arg(long, env = "PLANCAUSE_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,
}

pub fn run(Arguments { listen }: Arguments) -> Result<ExitCode> {
    serve::run_with(Settings { listen, is_demo: true, ..apart_from_real_data()? }, async |app| {
        if app.store.repository_named(seed::PLATFORM).await?.is_none() {
            seed::load(app).await?;
        }
        let link = app.invitations.operator_link().await?;
        Ok(print(
            format!(
                "The sample plans are loaded. Sign in with this link, which works once:\n{link}\n"
            )
            .as_bytes(),
        )?)
    })
}

/// The default settings, with a private database of the demo's own. The environment may name a
/// real database or a real App, so it gets a say only in where files and programs are.
fn apart_from_real_data() -> Result<Settings> {
    let command = Settings::augment_args(clap::Command::new("demo")).mut_args(|argument| {
        let is_local = matches!(argument.get_id().as_str(), "data_dir" | "postgres_bin");
        if is_local { argument } else { argument.env(None) }
    });
    let mut settings = Settings::from_arg_matches(&command.try_get_matches_from(["demo"])?)?;
    let folder = settings.database.private_dir()?.context("the demo has no data directory")?;
    settings.database.data_dir = Some(folder.join("demo"));
    Ok(settings)
}
