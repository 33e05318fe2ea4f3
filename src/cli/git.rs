//! Reads the git repository, and never changes it.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// A git command that only reads. A partial clone would otherwise fetch what it lacks.
pub fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.args(["-c", "core.fsmonitor=false"]).args(arguments).current_dir(folder);
    command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")]).stdin(Stdio::null());
    command
}

pub fn output(folder: &Path, arguments: &[&str]) -> Result<String> {
    let output = command(folder, arguments).output().context("git did not start")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "git said: {}", complaint.lines().next().unwrap_or_default());
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The commit that a revision names, if there is a checkout here and it has one.
pub fn commit(revision: &str) -> Option<String> {
    commit_in(Path::new("."), revision)
}

pub fn commit_in(folder: &Path, revision: &str) -> Option<String> {
    // No name of a commit starts like an option.
    let revision = Some(format!("{revision}^{{commit}}")).filter(|name| !name.starts_with('-'))?;
    Some(output(folder, &["rev-parse", "--verify", "--quiet", &revision]).ok()?.trim().into())
}

/// The top of the repository around a canonical path. This runs no git, which many images lack.
pub fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

/// A folder's path from the top of its repository: empty at the top, `None` outside one.
pub fn path_in_repository(folder: &Path) -> Option<String> {
    let folder = folder.canonicalize().ok()?;
    folder.strip_prefix(top(&folder)?).ok().map(slashed)
}

/// A path as git writes it: with slashes, and without `.`.
pub fn slashed(path: &Path) -> String {
    let parts = path.iter().map(|part| part.to_string_lossy()).filter(|part| part != ".");
    parts.collect::<Vec<_>>().join("/")
}
