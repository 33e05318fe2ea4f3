//! The commit that was planned, where only the checkout can say.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::cli::git;

/// The endings of files that change a plan even if git does not track them.
const READ_BY_TERRAFORM: [&str; 7] =
    [".tf", ".tf.json", ".tofu", ".tofu.json", ".tfvars", ".tfvars.json", "terragrunt.hcl"];

/// The head of the checkout that the paths are in, or for a path outside any, of the current one.
/// Fails if the checkout has edits, since a plan of those must not be judged as that commit.
pub fn of(paths: &[&Path]) -> Result<String> {
    let checkout = |path: &Path| Some(git::top(&path.canonicalize().ok()?)?.to_owned());
    let here = checkout(Path::new("."));
    let mut checkouts: BTreeSet<Option<PathBuf>> =
        paths.iter().map(|path| checkout(path).or_else(|| here.clone())).collect();
    if checkouts.len() > 1 {
        bail!("the plans are not in one git checkout");
    }
    let top = checkouts.pop_first().flatten().context("this is no git checkout")?;
    let head = git::commit_in(&top, "HEAD").context("git names no commit for this checkout")?;
    let status = ["--no-optional-locks", "status", "--porcelain", "-z", "--untracked-files=all"];
    match git::output(&top, &status)?.split_terminator('\0').find_map(edited_file) {
        Some(file) => bail!("{file:?} is not as it is in commit {head:.7}, so commit it first"),
        None => Ok(head),
    }
}

/// Planning leaves files behind and may add a hash to the lock file. Those are no edits.
fn edited_file(entry: &str) -> Option<&str> {
    let (state, file) = entry.split_at_checked(3)?;
    let is_downloaded =
        file.split('/').any(|folder| matches!(folder, ".terraform" | ".terragrunt-cache"));
    let counts = match state {
        "?? " => !is_downloaded && READ_BY_TERRAFORM.iter().any(|end| file.ends_with(end)),
        _ => !file.ends_with(".terraform.lock.hcl"),
    };
    counts.then_some(file)
}
