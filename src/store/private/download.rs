//! Downloading Postgres, for a machine that has none.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use sha2::{Digest, Sha256};
use tokio::time::timeout;

use crate::outbound;

pub const MAJOR: u32 = 17;
const VERSION: &str = "17.12.0";
pub const RELEASES: &str = "https://github.com/theseus-rs/postgresql-binaries/releases/download";

/// The archive has about 40 MiB.
const MAX_BYTES: usize = 256 << 20;
const MAX_SILENCE: Duration = Duration::from_secs(60);
const MAX_DURATION: Duration = Duration::from_hours(2);

/// The folder of programs under `downloads`, which is fetched from `releases` unless it is there.
pub async fn install(releases: &str, downloads: &Path) -> Result<PathBuf> {
    let name = format!("postgresql-{VERSION}-{}", host_target(Path::new("/")));
    let installation = downloads.join(&name);
    if !installation.exists() {
        make_open_folder(downloads)
            .with_context(|| format!("cannot make {}", downloads.display()))?;
        tracing::info!("downloading Postgres {VERSION} to {}", downloads.display());
        let file = format!("{name}.tar.gz");
        let checksum = fetch(releases, &format!("{file}.sha256")).await?;
        let archive = fetch(releases, &file).await?;
        let downloads = downloads.to_owned();
        tokio::task::spawn_blocking(move || {
            let digest = hex::encode(Sha256::digest(&archive));
            ensure!(checksum.starts_with(digest.as_bytes()), "{file} does not match its checksum");
            unpack(&archive, &name, &downloads)
                .with_context(|| format!("cannot unpack {file} in {}", downloads.display()))
        })
        .await??;
    }
    Ok(installation.join("bin"))
}

async fn fetch(releases: &str, file: &str) -> Result<Vec<u8>> {
    let url = format!("{}/{VERSION}/{file}", releases.trim_end_matches('/'));
    let get = async {
        let silent = |_| anyhow!("nothing came for {} s", MAX_SILENCE.as_secs());
        let response = timeout(MAX_SILENCE, outbound::fetch(&url, MAX_DURATION)).await;
        let (mut response, mut bytes) = (response.map_err(silent)??, Vec::new());
        while let Some(chunk) = timeout(MAX_SILENCE, response.chunk())
            .await
            .map_err(silent)?
            .map_err(reqwest::Error::without_url)?
        {
            ensure!(bytes.len() + chunk.len() <= MAX_BYTES, "it has over {} MiB", MAX_BYTES >> 20);
            bytes.extend_from_slice(&chunk);
        }
        anyhow::Ok(bytes)
    };
    get.await.with_context(|| format!("cannot fetch {VERSION}/{file}"))
}

/// Works in another folder, so that neither a failure nor a second process sees half of it.
fn unpack(archive: &[u8], name: &str, downloads: &Path) -> Result<()> {
    let draft = tempfile::tempdir_in(downloads)?;
    tar::Archive::new(flate2::bufread::GzDecoder::new(archive)).unpack(&draft)?;
    let (unpacked, installation) = (draft.path().join(name), downloads.join(name));
    ensure!(unpacked.join("bin/postgres").is_file(), "it has no {name}/bin/postgres");
    for entry in walkdir::WalkDir::new(&unpacked) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            open_to_others(entry.path())?;
        }
    }
    match fs::rename(unpacked, &installation) {
        Err(_) if installation.exists() => Ok(()),
        outcome => Ok(outcome?),
    }
}

/// Root runs Postgres as another user, whom a strict umask must not shut out.
fn open_to_others(folder: &Path) -> std::io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o755))
}

fn make_open_folder(folder: &Path) -> std::io::Result<()> {
    let folder = std::path::absolute(folder)?;
    let new: Vec<&Path> = folder.ancestors().take_while(|it| !it.exists()).collect();
    fs::create_dir_all(&folder)?;
    new.into_iter().try_for_each(open_to_others)
}

/// What the system under `root` can run. Our own target does not tell: the Linux release is
/// static, and built with musl for every distribution.
fn host_target(root: &Path) -> String {
    let arch = std::env::consts::ARCH;
    if cfg!(target_os = "macos") {
        return format!("{arch}-apple-darwin");
    }
    // A program names its loader near its start. Either loader may be installed beside the other,
    // so the shell's counts, unless it is static.
    let mut start = Vec::new();
    File::open(root.join("bin/sh")).and_then(|it| it.take(4096).read_to_end(&mut start)).ok();
    let names = |loader: &str| memchr::memmem::find(&start, loader.as_bytes()).is_some();
    let is_musl = names("/ld-musl-")
        || (!names("/ld-linux") && root.join(format!("lib/ld-musl-{arch}.so.1")).exists());
    format!("{arch}-unknown-linux-{}", if is_musl { "musl" } else { "gnu" })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_hosts_libc_picks_the_archive() {
        let arch = std::env::consts::ARCH;
        let musl_loader = format!("lib/ld-musl-{arch}.so.1");
        let cases = [
            ("lib64/ld-linux-x86-64.so.2", false, "gnu"),
            ("lib/ld-linux-aarch64.so.1", true, "gnu"),
            (musl_loader.as_str(), true, "musl"),
            ("", true, "musl"),
            ("", false, "gnu"),
        ];
        for (shells_loader, has_musl, libc) in cases {
            let root = tempfile::tempdir().unwrap();
            for folder in ["bin", "lib"] {
                fs::create_dir(root.path().join(folder)).unwrap();
            }
            fs::write(root.path().join("bin/sh"), format!("\x7fELF\0/{shells_loader}\0")).unwrap();
            if has_musl {
                fs::write(root.path().join(&musl_loader), "").unwrap();
            }
            assert_eq!(host_target(root.path()), format!("{arch}-unknown-linux-{libc}"));
        }
    }

    #[test]
    fn the_version_is_of_the_major() {
        assert!(VERSION.starts_with(&format!("{MAJOR}.")));
    }
}
