//! Finding Postgres's programs: installed ones first, a download otherwise.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::download;

const OLDEST: u32 = 14;

/// Folders with one installation in each subfolder.
const INSTALLATIONS: [&str; 4] =
    ["/usr/lib/postgresql", "/usr", "/opt/homebrew/opt", "/usr/local/opt"];

/// The settings for where the programs come from.
pub struct Binaries<'a> {
    /// The only folder to look in.
    pub folder: Option<&'a Path>,
    /// Where to download from. A new database then uses the download, whatever is installed.
    pub mirror: Option<&'a str>,
    /// Where downloads are kept.
    pub downloads: Option<&'a Path>,
}

impl Binaries<'_> {
    /// The folder of programs for a database of version `major`, or the newest for a new one.
    pub(super) async fn locate(&self, data_dir: &Path, major: Option<u32>) -> Result<PathBuf> {
        let untouched = |major| {
            format!(
                "the database in {} was made by Postgres {major}, which is not installed, and has \
                 been left untouched; install Postgres {major}, or name its bin folder in \
                 PLANCAUSE_POSTGRES_BIN",
                data_dir.display()
            )
        };
        let downloads = self.downloads.map_or_else(|| default_downloads(data_dir), Path::to_owned);
        let (version, folder) = match self.folder {
            Some(folder) => examine(folder)
                .with_context(|| format!("{} holds no usable Postgres", folder.display()))?,
            None => match (self.find(&downloads, major), major) {
                (Some(found), _) => found,
                (None, None | Some(download::MAJOR)) => self.download(&downloads).await?,
                (None, Some(major)) => anyhow::bail!(untouched(major)),
            },
        };
        match major {
            Some(major) if major != version => anyhow::bail!(untouched(major)),
            _ => Ok(folder),
        }
    }

    fn find(&self, downloads: &Path, major: Option<u32>) -> Option<(u32, PathBuf)> {
        let mut usable = candidates(downloads).into_iter().filter_map(|it| examine(&it).ok());
        match major {
            Some(major) => usable.find(|(version, _)| *version == major),
            None if self.mirror.is_some() => None,
            None => usable.max(),
        }
    }

    async fn download(&self, downloads: &Path) -> Result<(u32, PathBuf)> {
        let releases = self.mirror.unwrap_or(download::RELEASES);
        let folder = download::install(releases, downloads)
            .await
            .context("Postgres could not be downloaded; install it or set DATABASE_URL")?;
        examine(&folder).with_context(|| {
            format!(
                "the downloaded Postgres in {} does not run on this system; install what it \
                 lacks, install Postgres or set DATABASE_URL",
                folder.display()
            )
        })
    }
}

/// Root runs Postgres as another user, who may be shut out of the data directory's parents.
fn default_downloads(data_dir: &Path) -> PathBuf {
    let is_root = nix::unistd::geteuid().is_root();
    if is_root { Path::new("/var/cache/plancause") } else { data_dir }.join("postgresql")
}

/// Downloads come first, so that a database goes on with the programs that made it.
fn candidates(downloads: &Path) -> Vec<PathBuf> {
    let parents = [downloads].into_iter().chain(INSTALLATIONS.iter().map(Path::new));
    let installations = parents.flat_map(fs::read_dir).flatten().flatten();
    let mut folders: Vec<PathBuf> = installations.map(|entry| entry.path().join("bin")).collect();
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    folders
}

/// The major version of the programs in a folder, and its real path.
fn examine(folder: &Path) -> Result<(u32, PathBuf)> {
    ensure!(folder.join("initdb").is_file(), "there is no initdb");
    let folder = folder.canonicalize()?;
    let mut postgres = Command::new(folder.join("postgres"));
    // The database runs without our environment too.
    let output = postgres.arg("--version").env_clear().output().context("cannot run postgres")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "postgres ended with {}: {}", output.status, complaint.trim());
    // "postgres (PostgreSQL) 15.8 (Debian 15.8-0+deb12u1)"
    let text = String::from_utf8_lossy(&output.stdout);
    let mut numbers = text.split(|c: char| !c.is_ascii_digit());
    let major = numbers.find_map(|digits| digits.parse().ok()).context("it names no version")?;
    ensure!(major >= OLDEST, "it is version {major}, and the oldest that serves is {OLDEST}");
    Ok((major, folder))
}
