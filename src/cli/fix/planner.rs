//! Plans again with the user's own Terraform or OpenTofu.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::runtime::Runtime;
use tokio::signal::unix::{self, SignalKind};

use crate::cli::input::{self, Input, TOOL_VARIABLE};
use crate::cli::workspaces::Workspace;
use crate::config::syntax::{Expr, parse_arguments};
use crate::config::{Module, SourceFile};
use crate::review::prose::names;

pub struct Planner<'a> {
    dir: PathBuf,
    tool: String,
    arguments: &'a [OsString],
    runtime: Runtime,
    /// While these are listened for, an interrupt leaves time to undo edits and delete the variables.
    signals: [unix::Signal; 3],
}

/// The new plan, or a sentence that says why there is none.
pub type Outcome = Result<Workspace, String>;

impl<'a> Planner<'a> {
    pub fn new(dir: &Path, workspace: &Workspace, arguments: &'a [OsString]) -> Result<Self> {
        ensure!(
            !input::is_terragrunt_unit(dir) || std::env::var_os(TOOL_VARIABLE).is_some(),
            "this is a Terragrunt unit: for --verify, set {TOOL_VARIABLE}=terragrunt"
        );
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listen = |kind| runtime.block_on(async { unix::signal(kind) });
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        let [interrupt, terminate, hangup] = kinds.map(listen);
        let (tool, signals) = (tool(workspace)?, [interrupt?, terminate?, hangup?]);
        Ok(Self { dir: dir.into(), tool, arguments, runtime, signals })
    }

    /// Plans the files as they are, with the variables of `earlier` that the edits leave alone.
    pub fn plan(
        &mut self,
        earlier: &Workspace,
        edits: &[(&str, [Option<Vec<u8>>; 2])],
    ) -> Result<Outcome> {
        let original = earlier.original.as_ref().context("the plan's variables are not at hand")?;
        // Only its owner can enter it, and it goes with the secrets in it when this returns.
        let private = tempfile::Builder::new()
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir()?;
        let (saved, variables_file) =
            (private.path().join("tfplan"), private.path().join("planned.tfvars.json"));
        let mut command = tokio::process::Command::from(input::tool_command(&self.tool));
        command.args(["plan", "-input=false", "-lock=false", "-no-color"]);
        let mut variables = variables(&original.json);
        for (path, sides) in edits {
            let [old, new] = sides
                .each_ref()
                .map(|bytes| assignments(path, bytes.as_deref().unwrap_or_default()));
            variables.retain(|name, _| old.get(name) == new.get(name));
            if old != new && path.contains(".tfvars") {
                command.arg(format!("-var-file={path}"));
            }
        }
        fs::write(&variables_file, serde_json::to_vec(&variables)?)?;
        command.arg(format!("-var-file={}", variables_file.display())).args(self.arguments);
        command.arg(format!("-out={}", saved.display())).current_dir(&self.dir);
        let workspace = original.source.as_ref().and_then(|source| source.workspace());
        command.envs(workspace.map(|name| ("TF_WORKSPACE", name)));
        command.stdout(Stdio::null()).stderr(Stdio::piped());

        let output = self.run(command)?;
        // With `-detailed-exitcode`, 2 is a plan that has changes.
        if !matches!(output.status.code(), Some(0 | 2)) || !saved.exists() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            let errors =
                complaint.lines().filter_map(|line| Some(line.split_once("Error: ")?.1.to_owned()));
            let errors = Vec::from_iter(errors.collect::<BTreeSet<_>>());
            return Ok(Err(match errors.is_empty() {
                true => "The plan fails.".into(),
                false => format!("The plan fails with {}.", names(errors, 3)),
            }));
        }
        let (source, root) = (Some(self.dir.clone()), self.dir.clone());
        earlier
            .with_new_plan(Input { plan: saved, source, root, log: None, ..original.input.clone() })
            .map(Ok)
    }

    fn run(&mut self, mut command: tokio::process::Command) -> Result<std::process::Output> {
        let (tool, [interrupt, terminate, hangup]) = (&self.tool, &mut self.signals);
        self.runtime.block_on(async {
            let child = command.spawn().with_context(|| format!("{tool} did not start"))?;
            let id = child.id().and_then(|id| id.try_into().ok()).map(Pid::from_raw);
            let mut output = std::pin::pin!(child.wait_with_output());
            tokio::select! {
                biased;
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
                _ = hangup.recv() => {}
                output = &mut output => return Ok(output?),
            }
            id.into_iter().for_each(|id| _ = kill(id, Signal::SIGINT));
            _ = output.await;
            bail!("interrupted")
        })
    }
}

/// Of the programs that are installed, the one whose version made the plan, or else the first.
fn tool(workspace: &Workspace) -> Result<String> {
    let version = |tool: String| {
        let output = input::tool_command(&tool).arg("--version").output().ok()?;
        Some((tool, String::from_utf8_lossy(&output.stdout).into_owned()))
    };
    let planned = format!("v{}", workspace.plan.tool_version.as_deref().unwrap_or_default());
    let mut installed = Vec::from_iter(input::tools().into_iter().filter_map(version));
    installed.sort_by_key(|(_, text)| !text.split_whitespace().take(2).any(|word| word == planned));
    let first = installed.into_iter().next().map(|(tool, _)| tool);
    first.with_context(|| {
        format!("--verify needs Terraform or OpenTofu. Install one, or name it in {TOOL_VARIABLE}")
    })
}

/// The values of plan JSON's `variables`. A redacted plan has none.
fn variables(json: &[u8]) -> BTreeMap<String, Box<RawValue>> {
    #[derive(Deserialize)]
    struct Document {
        variables: BTreeMap<String, Variable>,
    }
    #[derive(Deserialize)]
    struct Variable {
        value: Box<RawValue>,
    }
    let text = crate::plan::decode(json).unwrap_or_default();
    // A wrapper may print lines of its own around the JSON.
    let start = if text.starts_with('{') { 0 } else { text.find("\n{").unwrap_or(0) };
    let document =
        serde_json::Deserializer::from_str(&text[start..]).into_iter::<Document>().next();
    let variables = document.into_iter().flatten().flat_map(|document| document.variables);
    variables.map(|(name, variable)| (name, variable.value)).collect()
}

/// The values that a file gives variables of the root module, as entries or as defaults.
fn assignments(path: &str, bytes: &[u8]) -> BTreeMap<String, std::sync::Arc<Expr>> {
    if path.contains(".tfvars") {
        let arguments = parse_arguments(path, bytes).unwrap_or_default().arguments;
        return arguments.into_iter().map(|(name, it)| (name.into(), it.value)).collect();
    }
    let file = (!path.contains('/')).then(|| SourceFile { name: path.into(), bytes: bytes.into() });
    let variables = Module::parse("", file.as_slice()).unwrap_or_default().variables.into_iter();
    variables
        .filter_map(|(name, mut it)| Some((name.into(), it.arguments.remove("default")?.value)))
        .collect()
}
