//! Finds the plans that the arguments name, and the workspace that each is of.

mod folder;
mod role;
mod root_module;
mod together;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use self::folder::{Gathered, PlanFiles, gather};
use self::root_module::{main_file, root_module, selected_workspace};
pub use self::together::{ensure_reviewed, review_together};
use super::ci::{self, MergeTarget};
use super::git;
use super::input::{self, Input, Loaded, Original};
use crate::plan::{self, Plan};

const DEFAULT_WORKSPACE: &str = "default";

/// The arguments of every command that reads plans.
#[derive(Debug, Args)]
pub struct Selection {
    /// Plan JSON, a saved plan, the log of a failed run, a folder of them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The saved plan or the configuration's folder, for lines and for causes that go through locals
    #[arg(long, value_name = "PATH")]
    source: Option<PathBuf>,
    /// The git revision that the change starts from, or `none` [default: a pull request's base]
    #[arg(long, env = "PLANCAUSE_BASE", value_name = "REF")]
    base: Option<String>,
    /// The run's output. Its errors fail the plan, and stand in for one that was never written
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// The plan's name; with several plans, what their names start with [default: the folder's path in the repository]
    #[arg(long, env = "PLANCAUSE_WORKSPACE", value_name = "NAME")]
    workspace: Option<String>,
    #[arg(skip)]
    keeps_originals: bool,
    /// The root module's folder, where the command has an option for it.
    #[arg(skip)]
    root: Option<PathBuf>,
}

/// A workspace with its redacted plan.
pub struct Workspace {
    pub name: String,
    /// The file that it was read from, for people.
    pub file: String,
    /// The root module's folder.
    pub root: PathBuf,
    /// That folder's path in the repository, where that can be told.
    pub directory: Option<String>,
    pub plan: Plan,
    /// Kept by [`Selection::load_with_originals`] alone.
    pub original: Option<Original>,
}

impl Workspace {
    /// The same workspace with the plan in `input`, which keeps its original.
    pub fn with_new_plan(&self, input: Input) -> Result<Self> {
        let Loaded { plans, original, .. } = input.load()?;
        let (name, directory) = (self.name.clone(), self.directory.clone());
        one_for_each_plan(&input, name, directory, plans, original)
            .pop()
            .context("no plan was saved")
    }

    /// The query parameters that name it.
    pub fn query(&self) -> Vec<(&'static str, String)> {
        let directory =
            self.directory.as_deref().map(|path| if path.is_empty() { "." } else { path });
        let directory = directory.map(|path| ("dir", path.into()));
        [("workspace", self.name.clone())].into_iter().chain(directory).collect()
    }

    /// The name of one file that stands for the root module.
    pub fn main_file(&self) -> String {
        main_file(&self.root)
    }
}

impl Selection {
    /// Reads every plan or none, so that a damaged file cannot leave half a set behind.
    pub fn load(&self) -> Result<Vec<Workspace>> {
        match &self.files[..] {
            [file] if !file.is_dir() => self.single(file),
            paths => self.several(paths),
        }
    }

    /// As [`Self::load`], and each plan keeps what it was read from. A review is then the same
    /// whether or not a fix has edited the configuration since.
    pub fn load_with_originals(self, root: Option<PathBuf>) -> Result<Vec<Workspace>> {
        Self { keeps_originals: true, root, ..self }.load()
    }

    /// The files and folders that were named.
    pub fn paths(&self) -> Vec<&Path> {
        self.files.iter().chain(&self.source).map(PathBuf::as_path).collect()
    }

    /// Takes out the arguments after the first that are no files, and look like ids.
    pub fn take_ids(&mut self) -> Vec<String> {
        let is_id = |file: &mut PathBuf| {
            !file.exists()
                && file.to_str().is_some_and(|it| it.bytes().all(|c| c.is_ascii_hexdigit()))
        };
        self.files.extract_if(1.., is_id).map(|id| id.to_string_lossy().into()).collect()
    }

    /// As [`Self::load`], for a server, which would take two plans of one name for one.
    pub fn load_distinct(&self) -> Result<Vec<Workspace>> {
        let workspaces = self.load()?;
        let mut seen = HashMap::new();
        for Workspace { name, file, .. } in &workspaces {
            if let Some(other) = seen.insert(name, file) {
                bail!("{other} and {file} would be one workspace: rename one");
            }
        }
        Ok(workspaces)
    }

    fn given_name(&self) -> Option<String> {
        self.workspace.clone().filter(|name| !name.is_empty()).or_else(ci::project_name)
    }

    fn merge_target(&self) -> Option<MergeTarget> {
        match self.base.as_deref().map(str::trim) {
            None | Some("") => MergeTarget::detect(&ci::variable),
            Some("none") => None,
            Some(revision) => Some(MergeTarget::named(revision)),
        }
    }

    fn single(&self, file: &Path) -> Result<Vec<Workspace>> {
        let root = self.root.clone().or_else(|| root_module(file, self.source.as_deref()));
        let root = root.unwrap_or_else(|| ".".into());
        let directory = git::path_in_repository(&root);
        let (source, log) = (self.source.clone(), self.log.clone());
        let input = Input {
            plan: file.into(),
            source,
            log,
            root,
            target: self.merge_target(),
            keeps_original: self.keeps_originals,
        };
        let Loaded { plans, terraform_workspace, original } = input.load()?;
        let name = self.given_name().unwrap_or_else(|| {
            let folder = or_default(directory.clone().unwrap_or_default());
            match terraform_workspace.or_else(|| selected_workspace(&input.root)) {
                Some(name) if name != DEFAULT_WORKSPACE => format!("{folder}@{name}"),
                _ => folder,
            }
        });
        Ok(one_for_each_plan(&input, name, directory, plans, original))
    }

    fn several(&self, paths: &[PathBuf]) -> Result<Vec<Workspace>> {
        let Gathered { all: found, copies, .. } = gather(paths)?;
        ensure!(
            self.log.is_none() || found.len() == 1,
            "--log goes with one plan. For several, keep each one's files side by side: \
             NAME.json, NAME.tfplan, NAME.log"
        );
        let here = git::path_in_repository(Path::new("."));
        let prefix = self.given_name().or_else(|| here.clone()).unwrap_or_default();
        let (target, mut all) = (self.merge_target(), Vec::new());
        for PlanFiles { name, folder, json, saved, log } in found {
            let source = json.as_ref().and(saved.clone()).or_else(|| self.source.clone());
            let mut files = [json.or(saved), log.map(|(_, log)| log)].into_iter().flatten();
            let plan = files.next().expect("a workspace has a file");
            let log = self.log.clone().or(files.next());
            // A folder of plans mirrors the folders that they were made in.
            let (root, directory) = match root_module(&plan, source.as_deref()) {
                Some(root) => (root.clone(), git::path_in_repository(&root)),
                None => (
                    Path::new(".").join(&folder),
                    here.as_ref().map(|here| git::slashed(&Path::new(here).join(&folder))),
                ),
            };
            let root = if root.is_dir() { root } else { ".".into() };
            let input = Input {
                plan,
                source,
                log,
                root,
                target: target.clone(),
                keeps_original: self.keeps_originals,
            };
            let name = or_default(git::slashed(&Path::new(&prefix).join(name)));
            let Loaded { plans, original, .. } = input.load()?;
            all.extend(one_for_each_plan(&input, name, directory, plans, original));
        }
        copies.iter().try_for_each(|copy| check_copy(copy, &all))?;
        Ok(all)
    }
}

/// Refuses a plan's text that destroys more than any plan beside it: its own plan must be missing.
fn check_copy(copy: &Path, workspaces: &[Workspace]) -> Result<()> {
    let beside =
        workspaces.iter().filter(|workspace| Path::new(&workspace.file).parent() == copy.parent());
    let planned = beside.map(|workspace| workspace.plan.destroy_count()).max().unwrap_or(0);
    let bytes = input::read(copy)?;
    let logged = plan::logged_destroys(&encoding_rs::UTF_8.decode(&bytes).0).max().unwrap_or(0);
    ensure!(
        logged <= planned,
        "{} says {logged} to destroy, and no plan beside it does. Add that plan's JSON, or remove the file if it is stale",
        copy.display()
    );
    Ok(())
}

/// A stream of several plans carries no names, so they are numbered.
fn one_for_each_plan(
    input: &Input,
    name: String,
    directory: Option<String>,
    plans: Vec<Plan>,
    mut original: Option<Original>,
) -> Vec<Workspace> {
    let (file, is_alone) = (input::name(&input.plan), plans.len() == 1);
    let workspace = |(number, plan)| Workspace {
        name: if is_alone { name.clone() } else { format!("{name}/{number}") },
        file: if is_alone { file.clone() } else { format!("{file} #{number}") },
        root: input.root.clone(),
        directory: directory.clone(),
        plan,
        original: original.take(),
    };
    (1..).zip(plans).map(workspace).collect()
}

fn or_default(name: String) -> String {
    if name.is_empty() { DEFAULT_WORKSPACE.into() } else { name }
}
