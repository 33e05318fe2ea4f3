//! The blocks that one workspace gets when objects move into it or out of it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::choice::{Choice, Fix, Hunks};
use super::patcher::Patcher;
use crate::cli::input::{configuration, is_root_module};
use crate::cli::workspaces::Workspace;
use crate::review::prose::visible;
use crate::review::{Addition, Cause, Confidence};

const INFERRED: &str = "# Only inferred: check that both workspaces mean the same objects.\n";

/// One workspace's part of a move.
pub struct Additions<'a> {
    pub workspace: &'a Workspace,
    /// The root module's folder.
    pub dir: PathBuf,
    pub choice: Choice,
    pub patcher: Patcher,
}

impl<'a> Additions<'a> {
    /// `top` is the folder that the workspaces' folders are in.
    pub fn open(
        workspaces: &'a [Workspace],
        name: &str,
        top: Option<&Path>,
        additions: &[(&Cause, &Addition)],
    ) -> Result<Self> {
        let (workspace, dir) = folder(workspaces, name, top)?;
        ensure!(
            !workspace.plan.errored,
            "the run of {} failed: fix that and plan again",
            visible(name)
        );
        let choice = Choice { fixes: vec![missing(&dir, additions)], known: Hunks::default() };
        Ok(Self { patcher: Patcher::open(&dir, workspace, &choice)?, workspace, dir, choice })
    }
}

/// The blocks that the folder does not have yet.
fn missing(dir: &Path, additions: &[(&Cause, &Addition)]) -> Fix {
    let texts =
        configuration(dir).into_iter().filter_map(|it| fs::read_to_string(dir.join(it)).ok());
    let present = texts.collect::<String>().replace('\r', "");
    let mut blocks = Vec::new();
    for (cause, addition) in additions {
        let mut remark = if cause.confidence == Confidence::Proven { "" } else { INFERRED };
        for block in addition.blocks.iter().filter(|block| !present.contains(*block)) {
            blocks.push((String::new(), format!("{}{block}", std::mem::take(&mut remark))));
        }
    }
    Fix { blocks, ..Fix::default() }
}

/// A plan's own folder, unless others share that, or else the one that its name gives.
fn folder<'a>(
    workspaces: &'a [Workspace],
    name: &str,
    top: Option<&Path>,
) -> Result<(&'a Workspace, PathBuf)> {
    let workspace =
        workspaces.iter().find(|workspace| workspace.name == name).context("a plan is missing")?;
    let is_own =
        top.is_none() && workspaces.iter().filter(|it| it.root == workspace.root).count() == 1;
    let starts = name.match_indices('/').map(|(at, _)| at + 1);
    let named =
        [0].into_iter().chain(starts).map(|at| top.unwrap_or(Path::new(".")).join(&name[at..]));
    let mut candidates = is_own.then(|| workspace.root.clone()).into_iter().chain(named);
    let dir = candidates.find(|dir| is_root_module(dir));
    let hint = "name each plan after its folder, and give the folder that those are in as --dir";
    Ok((
        workspace,
        dir.with_context(|| format!("cannot find the root module of {}: {hint}", visible(name)))?,
    ))
}
