//! `plancause repo`

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;

use crate::cli::output::print;
use crate::service::{Actor, Administration, DatabaseSettings};
use crate::store::{Criteria, Repository, Store, Stretch, VisibleRepos};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List the repositories that the server knows
    List(DatabaseSettings),
    /// Forget a retired workspace, so that it no longer counts as a user of anything
    Forget {
        #[arg(value_name = "OWNER/NAME")]
        name: String,
        workspace: String,
        #[command(flatten)]
        database: DatabaseSettings,
    },
    /// Remove a repository with its tokens. Its audit log is kept
    Remove {
        #[arg(value_name = "OWNER/NAME")]
        name: String,
        /// Remove it even if it has plans, which go for good, as do its approvals
        #[arg(long)]
        with_plans: bool,
        #[command(flatten)]
        database: DatabaseSettings,
    },
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::List(database) => database.with_store(list).await?,
        Command::Forget { name, workspace, database } => {
            database.with_store(async |store| forget(store, &name, &workspace).await).await?;
        }
        Command::Remove { name, with_plans, database } => {
            database.with_store(async |store| remove(store, &name, with_plans).await).await?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

async fn list(store: Store) -> Result<()> {
    let names = store.repository_names(&VisibleRepos::Everything, i32::MAX as usize).await?;
    Ok(print(names.into_iter().map(|name| name + "\n").collect::<String>().as_bytes())?)
}

async fn named(store: &Store, name: &str) -> Result<Repository> {
    store.repository_named(name).await?.with_context(|| format!("there is no repository {name}"))
}

async fn forget(store: Store, name: &str, workspace: &str) -> Result<()> {
    let id = named(&store, name).await?.id;
    Ok(Administration::new(store).forget_workspace(id, workspace, &Actor::Operator).await?)
}

async fn remove(store: Store, name: &str, with_plans: bool) -> Result<()> {
    let repository = named(&store, name).await?;
    let only = VisibleRepos::Only(vec![repository.id]);
    ensure!(
        with_plans
            || store.recent_plans(&only, &Criteria::default(), Stretch::first(1)).await?.is_empty(),
        "{name} has plans; add --with-plans to remove them too"
    );
    // Only the server knows whether its environment still sets an App.
    Ok(Administration::new(store).remove_repository(&repository, true).await?)
}

/// Does `work`, and says which of these repositories it has added, since a name may be mistyped.
pub async fn reporting_new_repositories<T>(
    store: &Store,
    names: &[String],
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let mut new = Vec::new();
    for name in names {
        new.extend(store.repository_named(name).await?.is_none().then_some(name));
    }
    let done = work.await?;
    for name in new {
        eprintln!("Added the repository {name}. `plancause repo remove {name}` undoes that.");
    }
    Ok(done)
}
