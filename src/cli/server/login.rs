//! `plancause login`

use std::process::ExitCode;

use anyhow::{Context, Result};

use super::repo;
use crate::cli::output::print;
use crate::review::prose::code;
use crate::service::{
    DatabaseSettings, FormSeed, Invitations, Links, RepositoryChoice, repositories_in_words,
};
use crate::store::Store;

#[derive(clap::Args)]
pub struct Arguments {
    /// Make the link for somebody who reads and approves under this name, and not for the operator.
    /// It ends their earlier links
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,
    /// Let the reviewer into this repository and no other; repeat it for several
    /// [default: those that they have, or for a new name all]
    #[arg(long, value_name = "OWNER/NAME", requires = "reviewer")]
    repo: Vec<String>,
    /// Let the reviewer into every repository
    #[arg(long, requires = "reviewer", conflicts_with = "repo")]
    all_repos: bool,
    #[command(flatten)]
    database: DatabaseSettings,
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let link = arguments.database.with_store(async |store| make_link(store, &arguments).await);
    print((link.await? + "\n").as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

async fn make_link(store: Store, arguments: &Arguments) -> Result<String> {
    let url = store
        .public_url()
        .await?
        .context("no server has used this database; start `plancause serve` first")?;
    let invitations = Invitations::new(store.clone(), Links::new(&url));
    let Some(name) = &arguments.reviewer else { return Ok(invitations.operator_link().await?) };
    let choice = if !arguments.repo.is_empty() {
        RepositoryChoice::Only(arguments.repo.clone())
    } else if arguments.all_repos || store.repositories_of_reviewer(name).await?.is_none() {
        RepositoryChoice::Everything
    } else {
        RepositoryChoice::Unchanged
    };
    let invite = async { Ok(invitations.invite(name, &choice, &FormSeed::random()).await?) };
    let invitation = repo::reporting_new_repositories(&store, &arguments.repo, invite).await?;
    eprintln!(
        "{} may read and approve in {}.",
        code(name),
        repositories_in_words(&invitation.reviewer)
    );
    Ok(invitation.url)
}
