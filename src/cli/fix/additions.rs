//! The blocks that one workspace gets when objects move into it or out of it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::choice::{Choice, Fix, Hunks};
use super::files::Files;
use crate::cli::input::{configuration, has_configuration, is_terragrunt_unit};
use crate::cli::units::Unit;
use crate::review::prose::visible;
use crate::review::{Addition, Cause, Confidence};

const INFERRED: &str = "# Only inferred: check that both workspaces mean the same objects.\n";

pub struct Edit<'u> {
    pub unit: &'u Unit,
    /// The root module's folder.
    pub dir: PathBuf,
    pub choice: Choice,
    pub files: Files,
}

impl<'u> Edit<'u> {
    /// `top` is the folder that the workspaces' folders are in.
    pub fn open(
        units: &'u [Unit],
        workspace: &str,
        top: Option<&Path>,
        additions: &[(&Cause, &Addition)],
    ) -> Result<Self> {
        let (unit, dir) = folder(units, workspace, top)?;
        ensure!(
            !unit.plan.errored,
            "the run of {} failed: fix that and plan again",
            visible(workspace)
        );
        let choice = Choice { fixes: vec![missing(&dir, additions)], known: Hunks::default() };
        Ok(Self { files: Files::open(&dir, unit, &choice)?, unit, dir, choice })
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
fn folder<'u>(
    units: &'u [Unit],
    workspace: &str,
    top: Option<&Path>,
) -> Result<(&'u Unit, PathBuf)> {
    let unit =
        units.iter().find(|unit| unit.workspace == workspace).context("a plan is missing")?;
    let is_own = top.is_none() && units.iter().filter(|it| it.root == unit.root).count() == 1;
    let starts = workspace.match_indices('/').map(|(at, _)| at + 1);
    let named = [0]
        .into_iter()
        .chain(starts)
        .map(|at| top.unwrap_or(Path::new(".")).join(&workspace[at..]));
    let mut candidates = is_own.then(|| unit.root.clone()).into_iter().chain(named);
    let dir = candidates.find(|dir| has_configuration(dir) || is_terragrunt_unit(dir));
    let hint = "name each plan after its folder, and give the folder that those are in as --dir";
    Ok((
        unit,
        dir.with_context(|| {
            format!("cannot find the root module of {}: {hint}", visible(workspace))
        })?,
    ))
}
