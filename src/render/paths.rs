//! From a path in a plan to the path in the repository.

/// The path of a file of the root module in `directory`. `None` if the file is outside the
/// repository, or was downloaded.
pub fn repository_path(directory: &str, file: &str) -> Option<String> {
    let mut path = Vec::new();
    for part in directory.split(['/', '\\']).chain(file.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(path.pop()?),
            ".terraform" | ".terragrunt-cache" => return None,
            name => path.push(name),
        }
    }
    (!file.starts_with('/') && !path.is_empty()).then(|| path.join("/"))
}

/// A guess at a workspace's root module: one that nobody named is called after its folder.
pub fn likely_directory(workspace: &str) -> &str {
    workspace.split('@').next().filter(|folder| *folder != "default").unwrap_or(".")
}
