//! `plancause redact`

use std::process::ExitCode;

use anyhow::Result;

use super::output::print;
use super::workspaces::Selection;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut output = Vec::new();
    for workspace in arguments.selection.load()? {
        workspace.plan.write(&mut output)?;
    }
    print(&output)?;
    Ok(ExitCode::SUCCESS)
}
