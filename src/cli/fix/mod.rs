//! `plancause fix`

mod additions;
mod choice;
mod patcher;
mod planner;
mod relocate;
mod report;
mod text;
mod verify;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use self::choice::Choice;
use self::patcher::Patcher;
use self::relocate::Relocation;
use super::output::{BLOCKED, print_styled};
use super::workspaces::{Selection, Workspace, ensure_reviewed};
use crate::review::review;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// The root module's folder [default: --source if that is a folder, the plan's own, or the current one]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Fix only this cause or finding. The id may also follow FILE
    #[arg(long, value_name = "ID")]
    cause: Vec<String>,
    /// Print the diff, and change nothing
    #[arg(long, conflicts_with = "verify")]
    dry_run: bool,
    /// Plan again, and undo each fix that fails the plan or does not help
    #[arg(long)]
    verify: bool,
    /// Further arguments for the plan of --verify
    #[arg(last = true, requires = "verify", value_name = "PLAN_ARGUMENTS")]
    plan_arguments: Vec<OsString>,
}

pub fn run(mut arguments: Arguments) -> Result<ExitCode> {
    let ids = [arguments.selection.take_ids(), arguments.cause].concat();
    let mut workspaces = arguments.selection.load_with_originals(arguments.dir.clone())?;
    if workspaces.len() > 1 {
        let relocation = Relocation::of(&workspaces, arguments.dir.as_deref(), &ids)?;
        return finish(match arguments.verify {
            true => relocation.verify(&arguments.plan_arguments)?,
            false => (relocation.make(arguments.dry_run)?, true),
        });
    }
    let Some(workspace) = workspaces.pop() else { bail!("there is no plan to fix") };
    let Workspace { plan, root, .. } = &workspace;
    ensure!(!plan.errored, "the run failed, so its plan is incomplete: fix that and plan again");
    let dir = arguments.dir.unwrap_or_else(|| root.clone());

    let review = review(plan);
    ensure_reviewed(&workspace.name, &review)?;
    let choice = Choice::of(&review, &ids)?;
    let patcher = Patcher::open(&dir, &workspace, &choice)?;
    if arguments.verify {
        return finish(verify::run(
            &dir,
            workspace,
            (choice, patcher),
            ids.is_empty(),
            &arguments.plan_arguments,
        )?);
    }
    let fixes = patcher.pending(&choice);
    if !arguments.dry_run {
        patcher.write(&fixes)?;
    }
    let made = report::fixes(&patcher, &choice, &fixes);
    let outlook = report::outlook(&review, &patcher, &choice, arguments.dry_run);
    print_styled(&(made + &outlook + report::stopped_early(plan, &choice)))?;
    Ok(ExitCode::SUCCESS)
}

fn finish((report, is_success): (String, bool)) -> Result<ExitCode> {
    print_styled(&report)?;
    Ok(if is_success { ExitCode::SUCCESS } else { BLOCKED.into() })
}
