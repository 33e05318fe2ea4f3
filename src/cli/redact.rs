//! `plancause redact`

use std::process::ExitCode;

use anyhow::Result;

use super::output::print_with;
use super::workspaces::Selection;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let workspaces = arguments.selection.load()?;
    print_with(|output| workspaces.iter().try_for_each(|it| it.plan.write(&mut *output)))?;
    Ok(ExitCode::SUCCESS)
}
