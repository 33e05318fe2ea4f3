//! Where in the repository one plan was made, and so what it is called.

use std::path::{Path, PathBuf};

use super::{DEFAULT_WORKSPACE, or_default};
use crate::cli::ci::{self, git};
use crate::plan::SourceFile;

pub struct Place {
    /// The root module's folder.
    root: PathBuf,
    /// Its path in the repository, if there is one.
    pub directory: Option<String>,
    pub workspace: String,
}

impl Place {
    /// The root module is the source, or beside it, or beside the plan, or else here.
    pub fn of(file: &Path, source: Option<&Path>) -> Self {
        let beside = |path: &Path| path.parent().map(|parent| Path::new(".").join(parent));
        let candidates = [source.map(PathBuf::from), source.and_then(beside), beside(file)];
        let root =
            candidates.into_iter().flatten().find(|folder| !configuration(folder).is_empty());
        let root = root.unwrap_or_else(|| ".".into());
        let directory = git::path_in_repository(&root);
        let folder = or_default(directory.clone().unwrap_or_default());
        let workspace = match terraform_workspace(&root).filter(|name| name != DEFAULT_WORKSPACE) {
            Some(name) => format!("{folder}@{name}"),
            None => folder,
        };
        Self { root, directory, workspace }
    }

    /// The name of one file that stands for the root module.
    pub fn main_file(&self) -> String {
        let names = configuration(&self.root).into_iter();
        names
            .min_by_key(|name| (name != "main.tf", name.clone()))
            .unwrap_or_else(|| "main.tf".into())
    }
}

fn configuration(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| SourceFile::is_configuration(name)).collect()
}

fn terraform_workspace(root: &Path) -> Option<String> {
    let selected = || std::fs::read_to_string(root.join(".terraform/environment")).ok();
    ci::terraform_workspace().or_else(selected).map(|name| name.trim().into())
}
