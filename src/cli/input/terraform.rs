//! Runs the user's own Terraform or OpenTofu.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, bail, ensure};

use super::folder::is_terragrunt_unit;
use crate::cli::ci;

/// Names the program that turns a saved plan into JSON, where the usual ones will not do.
pub const TOOL_VARIABLE: &str = "PLANCAUSE_TERRAFORM";

/// The programs that may have made a plan, the likeliest first.
pub fn tools() -> Vec<String> {
    let usual = ci::terraform_program().into_iter().chain(["terraform".into(), "tofu".into()]);
    ci::variable(TOOL_VARIABLE).map_or_else(|| usual.collect(), |tool| vec![tool])
}

/// A call that asks nothing and does not look for a newer version.
pub fn tool_command(tool: &str) -> Command {
    let mut command = Command::new(tool);
    // The wrappers of GitHub Actions would copy the output, with its secrets, to the step's outputs.
    command.envs([("CHECKPOINT_DISABLE", "1"), ("GITHUB_OUTPUT", "/dev/null")]);
    command.stdin(Stdio::null());
    command
}

/// Runs `show -json`. Only the tool that saved a plan can read it, and only where it was initialised.
pub fn show(saved_plan: &[u8], folder: &Path) -> Result<Vec<u8>> {
    let mut copy = tempfile::NamedTempFile::new()?;
    copy.write_all(saved_plan)?;
    let (mut complaints, mut has_started) = (String::new(), false);
    for tool in &tools() {
        let mut command = tool_command(tool);
        command.args(["show", "-json", "-no-color"]).arg(copy.path()).current_dir(folder);
        match command.output() {
            Ok(output) if output.status.success() => return Ok(output.stdout),
            Ok(output) => {
                has_started = true;
                let complaint = String::from_utf8_lossy(&output.stderr);
                complaints += &format!("\n\n{tool} said:\n{}", complaint.trim())
            }
            Err(error) => complaints += &format!("\n\n{tool} did not start: {error}"),
        }
    }
    ensure!(
        has_started,
        "this is a saved plan, which only Terraform or OpenTofu can read. Install one, name it in \
         {TOOL_VARIABLE}, or pass the plan's JSON.{complaints}"
    );
    ensure!(
        !is_terragrunt_unit(folder) || ci::variable(TOOL_VARIABLE).is_some(),
        "this is a saved plan in a Terragrunt unit. Set {TOOL_VARIABLE}=terragrunt, or pass the JSON \
         and give the saved plan as --source.{complaints}"
    );
    bail!(
        "this is a saved plan, and `show -json` could not read it. Run plancause in the initialised \
         folder, name that folder with --source, or pass the JSON and give the saved plan as \
         --source.{complaints}"
    )
}
