//! `plancause redact`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::{input, print};

#[derive(clap::Args)]
pub struct Arguments {
    /// Plan JSON, a saved plan, the log of a failed run, or - for standard input
    file: PathBuf,
    /// The saved plan or the configuration's folder; only its references and lines are kept
    #[arg(long, value_name = "PATH")]
    source: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut output = Vec::new();
    for plan in input::load(&arguments.file, arguments.source.as_deref())? {
        plan.write(&mut output)?;
    }
    print(&output)?;
    Ok(ExitCode::SUCCESS)
}
