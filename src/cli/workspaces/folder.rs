//! Sorts many files into workspaces, by their folders and names.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use walkdir::{DirEntry, WalkDir};

use super::role::{LogRank, Role, is_named_as_plan, role, split_name};
use crate::cli::checkout::is_cache;

/// File names that say nothing of the workspace.
const PLAIN_STEMS: [&str; 4] = ["", "plan", "tfplan", "log"];

/// The files of one workspace's plan.
#[derive(Default)]
pub struct PlanFiles {
    /// This and `folder` start at the folder that was named, or for a named file at the current one.
    pub name: PathBuf,
    pub folder: PathBuf,
    pub json: Option<PathBuf>,
    pub saved: Option<PathBuf>,
    pub log: Option<(LogRank, PathBuf)>,
}

#[derive(Default)]
pub struct Gathered {
    pub all: Vec<PlanFiles>,
    /// Texts for people that are taken for copies of the plans beside them.
    pub copies: Vec<PathBuf>,
    /// By the real folder and the workspace's name.
    positions: HashMap<(PathBuf, PathBuf), usize>,
}

/// Finds the plans in these files and folders. Two plans that have one name stay two.
pub fn gather(paths: &[PathBuf]) -> Result<Gathered> {
    let mut gathered = Gathered::default();
    for path in paths {
        if path.is_dir() {
            let mut files = plans_in(path)?;
            gathered.copies.extend(take_copies(&mut files));
            ensure!(!files.is_empty(), "{} holds no plan and no log of one", path.display());
            for (file, role) in files {
                gathered.add(&file, file.strip_prefix(path)?, role);
            }
        } else {
            // A pipe can be read only once.
            let role = if path.is_file() { role(path)? } else { None };
            gathered.add(path, &from_here(path), role.unwrap_or(Role::Json));
        }
    }
    Ok(gathered)
}

impl Gathered {
    fn add(&mut self, file: &Path, relative: &Path, role: Role) {
        let folder = relative.parent().unwrap_or(Path::new("")).to_path_buf();
        let (stem, _) = split_name(relative);
        let name = if PLAIN_STEMS.contains(&&*stem) { folder.clone() } else { folder.join(stem) };
        let beside = Path::new(".").join(file).parent().and_then(|it| it.canonicalize().ok());
        let key = (beside.unwrap_or_default(), name.clone());
        let has_room = |position: &usize| match role {
            Role::Json => self.all[*position].json.is_none(),
            Role::Saved => self.all[*position].saved.is_none(),
            Role::Log(_) => true,
        };
        let position = self.positions.get(&key).copied().filter(has_room).unwrap_or_else(|| {
            self.all.push(PlanFiles { name, folder, ..PlanFiles::default() });
            self.positions.insert(key, self.all.len() - 1);
            self.all.len() - 1
        });
        let files = &mut self.all[position];
        match role {
            Role::Json => files.json = Some(file.into()),
            Role::Saved => files.saved = Some(file.into()),
            Role::Log(rank) => files.log = files.log.take().max(Some((rank, file.into()))),
        }
    }
}

/// Only known caches are skipped. Terragrunt keeps a stack's units in a hidden folder.
fn plans_in(folder: &Path) -> Result<Vec<(PathBuf, Role)>> {
    let caches = RefCell::new(Vec::new());
    let counts = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        caches.borrow_mut().extend((name == ".terragrunt-cache").then(|| entry.path().to_owned()));
        // macOS keeps a file's attributes under its name with this in front.
        !is_cache(&name) && !name.starts_with("._")
    };
    let mut files = Vec::new();
    let walk = WalkDir::new(folder).follow_links(true).min_depth(1).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(counts) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                files.extend(role(entry.path())?.map(|role| (entry.into_path(), role)))
            }
            Err(error)
                if error.loop_ancestor().is_none() && !error.path().is_some_and(is_stray_link) =>
            {
                bail!("{error}");
            }
            _ => {}
        }
    }
    for cache in caches.take() {
        refuse_cached_plan(&cache, folder, &files)?;
    }
    Ok(files)
}

/// Terragrunt leaves a plan in its cache unless it is told otherwise. That one may be stale, so it
/// is not read, but its unit must have another: beside it, or in a folder that mirrors the units.
fn refuse_cached_plan(cache: &Path, top: &Path, files: &[(PathBuf, Role)]) -> Result<()> {
    let unit = cache.parent().unwrap_or(top).strip_prefix(top)?;
    if files.iter().any(|(file, _)| file.with_file_name("").ends_with(unit)) {
        return Ok(());
    }
    let walk = WalkDir::new(cache).min_depth(1).into_iter();
    let entries = walk.filter_entry(|entry| !is_cache(&entry.file_name().to_string_lossy()));
    let is_saved_plan = |entry: &DirEntry| {
        is_named_as_plan(entry.path()) && matches!(role(entry.path()), Ok(Some(Role::Saved)))
    };
    if let Some(plan) = entries.flatten().find(is_saved_plan) {
        bail!(
            "{} is in Terragrunt's cache, and its unit has no other plan. Plan with \
             `terragrunt run --all --out-dir DIR --json-out-dir DIR -- plan`, and pass that folder",
            plan.path().display()
        );
    }
    Ok(())
}

/// Takes out each plan's text for people that lies beside a plan.
fn take_copies(files: &mut Vec<(PathBuf, Role)>) -> Vec<PathBuf> {
    let is_plan = |(_, role): &&(PathBuf, Role)| !matches!(role, Role::Log(_));
    let planned: HashSet<_> =
        files.iter().filter(is_plan).map(|(file, _)| file.with_file_name("")).collect();
    let is_spare = |file: &Path, role: Role| {
        role == Role::Log(LogRank::Copy) && planned.contains(&file.with_file_name(""))
    };
    files.extract_if(.., |(file, role)| is_spare(file, *role)).map(|(file, _)| file).collect()
}

/// Whether this is a link to nothing, under a name that no plan is likely to have.
fn is_stray_link(path: &Path) -> bool {
    let may_be_plan = is_named_as_plan(path) || !split_name(path).1.is_empty();
    path.is_symlink() && !path.exists() && !may_be_plan
}

/// A file's path from the current folder, or its name alone if it is elsewhere.
fn from_here(file: &Path) -> PathBuf {
    let below = || {
        let here = Path::new(".").canonicalize().ok()?;
        Some(file.canonicalize().ok()?.strip_prefix(here).ok()?.into())
    };
    below().unwrap_or_else(|| file.file_name().unwrap_or_default().into())
}
