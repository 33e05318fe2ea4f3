//! Which Postgres to use, and opening it.

use std::env;
use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, value_parser};
use secrecy::{ExposeSecret, SecretString};

use super::values::{given, web_url};
use crate::store::{Binaries, PrivateDatabase, Store};

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Database")]
pub struct DatabaseSettings {
    /// Postgres to use. Without it, a private one runs under the data directory
    #[arg(long, env = "DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: Option<SecretString>,
    /// Folder of the private Postgres [default: ~/.local/share/plancause]
    #[arg(long, env = "PLANCAUSE_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Folder with the `postgres` and `initdb` for it [default: the newest installed]
    #[arg(long, env = "PLANCAUSE_POSTGRES_BIN", value_name = "DIR")]
    pub postgres_bin: Option<PathBuf>,
    /// A mirror to download Postgres from. A new database then uses it, whatever is installed
    #[arg(long, env = "PLANCAUSE_POSTGRES_MIRROR", hide_env_values = true, value_name = "URL")]
    pub postgres_mirror: Option<SecretString>,
    /// Where a downloaded Postgres is kept [default: in the data directory; for root, /var/cache/plancause]
    #[arg(long, env = "PLANCAUSE_POSTGRES_DOWNLOADS", value_name = "DIR")]
    pub postgres_downloads: Option<PathBuf>,
    /// Most connections to Postgres
    #[arg(long, env = "PLANCAUSE_DATABASE_CONNECTIONS", value_name = "N", default_value_t = 16)]
    #[arg(value_parser = value_parser!(u32).range(8..=1000))]
    pub database_connections: u32,
}

impl DatabaseSettings {
    /// Where the private database lives, unless `DATABASE_URL` takes its place.
    pub fn private_dir(&self) -> anyhow::Result<Option<PathBuf>> {
        if given(&self.database_url).is_some() {
            return Ok(None);
        }
        let shared = env::var_os("XDG_DATA_HOME").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let shared = shared.or_else(|| Some(env::home_dir()?.join(".local/share")));
        let dir = self.data_dir.clone().or(shared.map(|dir| dir.join("plancause")));
        dir.map(Some).context("set PLANCAUSE_DATA_DIR or DATABASE_URL")
    }

    /// Runs `work` on the database. A private one is running meanwhile, and is started again
    /// should it die.
    pub async fn with_store<T>(
        &self,
        work: impl AsyncFnOnce(Store) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let run = async |options| {
            let store = Store::open(options, self.database_connections).await?;
            let outcome = work(store.clone()).await;
            store.close().await;
            outcome
        };
        let Some(dir) = self.private_dir()? else {
            let url = given(&self.database_url).map_or("", ExposeSecret::expose_secret);
            return run(url.parse().context("DATABASE_URL is not a Postgres URL")?).await;
        };
        let mirror = given(&self.postgres_mirror).map(ExposeSecret::expose_secret);
        if let Some(Err(advice)) = mirror.map(web_url) {
            anyhow::bail!("PLANCAUSE_POSTGRES_MIRROR: {advice}");
        }
        let (folder, downloads) =
            (self.postgres_bin.as_deref(), self.postgres_downloads.as_deref());
        let private = PrivateDatabase::start(&dir, &Binaries { folder, mirror, downloads }).await?;
        let outcome = tokio::select! {
            outcome = run(private.connect_options()) => outcome,
            error = private.keep_running() => Err(error),
        };
        private.release().await?;
        outcome
    }
}
