//! `plancause completions`

use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

use super::output::print;

#[derive(clap::Args)]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: &Arguments, mut command: clap::Command) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "plancause", &mut script);
    print(&script)?;
    Ok(ExitCode::SUCCESS)
}
