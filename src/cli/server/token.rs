//! `plancause token`

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};

use crate::cli::output::print;
use crate::ids::TokenId;
use crate::service::{Actor, Administration, DatabaseSettings, FormSeed, names};
use crate::store::{Store, Token};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print a new upload token for one repository
    Create {
        /// What it is for
        #[arg(long, default_value = "pipeline")]
        name: String,
        #[command(flatten)]
        target: RepositoryOptions,
    },
    /// List a repository's tokens
    List(RepositoryOptions),
    /// End a token
    Revoke {
        /// As `token list` shows it
        id: TokenId,
        #[command(flatten)]
        target: RepositoryOptions,
    },
}

#[derive(Debug, Args)]
pub struct RepositoryOptions {
    #[arg(long, value_name = "OWNER/NAME")]
    repo: String,
    #[command(flatten)]
    database: DatabaseSettings,
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(command: Command) -> Result<ExitCode> {
    let (Command::Create { target, .. } | Command::List(target) | Command::Revoke { target, .. }) =
        &command;
    names::check_repository(&target.repo)?;
    let output = target
        .database
        .with_store(async |store| execute(&store, &command, &target.repo).await)
        .await?;
    print(output.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

async fn execute(store: &Store, command: &Command, repo: &str) -> Result<String> {
    let repository = async || {
        store.repository_named(repo).await?.with_context(|| format!("{repo} has no tokens"))
    };
    let administration = Administration::new(store.clone());
    Ok(match command {
        Command::Create { name, .. } => {
            let seed = FormSeed::random();
            let create = async {
                Ok(administration.create_token(repo, name, &Actor::Operator, &seed).await?)
            };
            super::repo::reporting_new_repositories(store, &[repo.into()], create).await? + "\n"
        }
        Command::List(_) => store.tokens(repository().await?.id).await?.iter().map(line).collect(),
        Command::Revoke { id, .. } => {
            let revoked =
                administration.revoke_token(repository().await?.id, *id, &Actor::Operator).await?;
            ensure!(revoked, "{repo} has no token {id} in use");
            String::new()
        }
    })
}

fn line(token: &Token) -> String {
    let state = match (token.revoked_at, token.last_used_at) {
        (Some(at), _) => format!("revoked {}", at.date_naive()),
        (None, Some(at)) => format!("last used {}", at.date_naive()),
        (None, None) => "never used".into(),
    };
    format!("{}\t{}\tcreated {}\t{state}\n", token.id, token.name, token.created_at.date_naive())
}
