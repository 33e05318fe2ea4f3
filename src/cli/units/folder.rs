//! Sorts many files into workspaces, by their folders and names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use walkdir::WalkDir;

use crate::plan::SourceFile;

/// File names that say nothing of the workspace.
const PLAIN_STEMS: [&str; 3] = ["plan", "tfplan", "log"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub workspace: PathBuf,
    pub folder: PathBuf,
}

#[derive(Default)]
pub struct Files {
    pub json: Option<PathBuf>,
    pub saved: Option<PathBuf>,
    pub log: Option<PathBuf>,
}

enum Role {
    Json,
    Saved,
    Log,
}

fn role(file: &Path) -> Option<Role> {
    let name = file.file_name()?.to_str()?;
    let is_variables = name.ends_with(".tfvars.json");
    match name.rsplit('.').next()?.to_ascii_lowercase().as_str() {
        _ if is_variables || SourceFile::is_configuration(name) => None,
        "json" => Some(Role::Json),
        "tfplan" | "plan" => Some(Role::Saved),
        "log" | "jsonl" => Some(Role::Log),
        _ => None,
    }
}

pub fn gather(paths: &[PathBuf]) -> Result<BTreeMap<Name, Files>> {
    let mut found: BTreeMap<Name, Files> = BTreeMap::new();
    for path in paths {
        let files =
            if path.is_dir() { plans_in(path)? } else { vec![(path.clone(), from_here(path))] };
        ensure!(!files.is_empty(), "{} holds no *.json, *.tfplan or *.log", path.display());
        for (file, relative) in files {
            let folder = relative.parent().unwrap_or(Path::new("")).to_path_buf();
            let stem = relative.file_stem().unwrap_or_default().to_string_lossy();
            let stem = stem.trim_end_matches(".tfplan").trim_end_matches(".plan");
            let workspace =
                if PLAIN_STEMS.contains(&stem) { folder.clone() } else { folder.join(stem) };
            let files = found.entry(Name { workspace, folder }).or_default();
            let slot = match role(&file).unwrap_or(Role::Json) {
                Role::Json => &mut files.json,
                Role::Saved => &mut files.saved,
                Role::Log => &mut files.log,
            };
            if let Some(other) = slot.replace(file.clone()) {
                bail!(
                    "{} and {} would be one workspace: rename one",
                    other.display(),
                    file.display()
                );
            }
        }
    }
    Ok(found)
}

/// Each file, with its path from the folder. Hidden folders hold caches and downloaded modules.
fn plans_in(folder: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    let is_shown =
        |entry: &walkdir::DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
    let mut files = Vec::new();
    for entry in
        WalkDir::new(folder).follow_links(true).min_depth(1).into_iter().filter_entry(is_shown)
    {
        let path = entry?.into_path();
        if path.is_file() && role(&path).is_some() {
            let relative = path.strip_prefix(folder)?.into();
            files.push((path, relative));
        }
    }
    Ok(files)
}

/// A file's path from the current folder, or its name alone if it is elsewhere.
fn from_here(file: &Path) -> PathBuf {
    let below = || {
        Some(
            file.canonicalize()
                .ok()?
                .strip_prefix(Path::new(".").canonicalize().ok()?)
                .ok()?
                .into(),
        )
    };
    below().unwrap_or_else(|| file.file_name().unwrap_or_default().into())
}
