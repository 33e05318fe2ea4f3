//! Where in the repository one plan was made.

use std::path::{Path, PathBuf};

use crate::cli::ci;
use crate::cli::input::{configuration, data_dir, is_root_module};

/// The source if that is a folder, or else the root module beside the source or the plan.
pub fn root_module(file: &Path, source: Option<&Path>) -> Option<PathBuf> {
    let beside = |path: &Path| path.parent().map(|parent| Path::new(".").join(parent));
    let given = source.filter(|source| source.is_dir()).map(PathBuf::from);
    let found = || {
        [source.and_then(beside), beside(file)].into_iter().flatten().find(|it| is_root_module(it))
    };
    let root = given.or_else(found)?;
    // Terragrunt plans in a copy, below the unit's own folder.
    let real = root.canonicalize().unwrap_or_default();
    let cache = real.ancestors().find(|folder| folder.ends_with(".terragrunt-cache"));
    Some(cache.and_then(Path::parent).map_or(root, PathBuf::from))
}

/// The name of one file that stands for the root module.
pub fn main_file(root: &Path) -> String {
    let names = configuration(root).into_iter();
    names.min_by_key(|name| (name != "main.tf", name.clone())).unwrap_or_else(|| "main.tf".into())
}

/// The Terraform workspace that is selected there now.
pub fn selected_workspace(root: &Path) -> Option<String> {
    let selected = || std::fs::read_to_string(data_dir(root).join("environment")).ok();
    ci::terraform_workspace().or_else(selected).map(|name| name.trim().into())
}
