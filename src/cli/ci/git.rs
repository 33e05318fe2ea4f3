//! What the checkout says of itself.

use std::path::Path;
use std::process::Command;

/// The commit that a revision names, if there is a checkout and it has one.
pub fn commit(revision: &str) -> Option<String> {
    let arguments = ["rev-parse", "--verify", "--quiet", "--end-of-options", revision];
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

/// A folder's path from the root of its repository: empty at the root, `None` outside one.
///
/// This runs no git, which many images for pipelines lack.
pub fn path_in_repository(folder: &Path) -> Option<String> {
    let folder = folder.canonicalize().ok()?;
    let root = folder.ancestors().find(|ancestor| ancestor.join(".git").exists())?;
    folder.strip_prefix(root).ok().map(slashed)
}

pub fn slashed(path: &Path) -> String {
    let parts = path.iter().map(|part| part.to_string_lossy()).filter(|part| part != ".");
    parts.collect::<Vec<_>>().join("/")
}
