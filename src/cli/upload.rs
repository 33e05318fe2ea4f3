//! `plancause upload`

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use uuid::Uuid;

use super::ci::RunContext;
use super::client::{Client, ServerOptions, pack};
use super::job_summary::{JobSummary, PlanSummary};
use super::output::{BLOCKED, print_styled};
use super::threshold::Threshold;
use super::workspaces::{Selection, Workspace, ensure_reviewed};
use crate::plan::Plan;
use crate::render::{self, text, wording};
use crate::review::prose::{code, visible};
use crate::review::{Review, Status, review};
use crate::verdict::Verdict;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Every workspace that this commit is planned for, so that the check knows what to wait for
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    expect: Vec<String>,
    /// Say that this commit has no plans but these
    #[arg(long)]
    only: bool,
    /// Send nothing, and write each redacted plan to DIR/WORKSPACE.json, safe to keep as an artifact
    #[arg(long, value_name = "DIR", conflicts_with_all = ["expect", "only"])]
    out: Option<PathBuf>,
    #[command(flatten)]
    threshold: Threshold,
    #[command(flatten)]
    summary: JobSummary,
    #[command(flatten)]
    context: RunContext,
    #[command(flatten)]
    server: ServerOptions,
}

#[derive(Deserialize)]
struct Stored {
    id: Uuid,
    url: String,
    review: Review,
}

struct Receipt {
    url: Option<String>,
    review: Review,
    verdict: Option<Verdict>,
}

/// Where the plans go.
enum Destination {
    Folder(PathBuf),
    Server { client: Client, query: Vec<(&'static str, String)> },
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { selection, expect, only, out, threshold, summary, context, server } = arguments;
    let destination = match out {
        Some(folder) => Destination::Folder(folder),
        None => Destination::Server {
            query: context.query(&selection.paths())?,
            client: server.client()?,
        },
    };
    destination.announce("Reading", "the plans");
    let workspaces = selection.load_distinct()?;
    let names = expect.iter().flat_map(|names| names.lines()).map(str::trim);
    let mut expected: BTreeSet<&str> = names.filter(|name| !name.is_empty()).collect();
    if only || !expected.is_empty() {
        expected.extend(workspaces.iter().map(|workspace| workspace.name.as_str()));
    }
    let mut expected = Vec::from_iter(expected).join(",");

    let (mut is_blocked, mut reviewed, mut entries) = (false, Ok(()), Vec::new());
    for workspace @ Workspace { name, .. } in &workspaces {
        destination.announce("Sending", name);
        let receipt = destination.deliver(workspace, &expected).await;
        // What was sent before a failure still gets its summary.
        let receipt = receipt.inspect_err(|_| _ = summary.add(&entries))?;
        // The server keeps the names, so they go with the first plan only.
        expected.clear();
        // The other plans are still sent, and the server has recorded this one.
        reviewed = reviewed.and(ensure_reviewed(name, &receipt.review));
        is_blocked |= threshold.is_reached(&receipt.review, receipt.verdict.as_ref());
        destination.without_spinner(|| print_styled(&describe(name, &receipt)))?;
        let Receipt { review, url, .. } = receipt;
        entries.push(PlanSummary {
            workspace: name.clone(),
            directory: workspace.directory.clone(),
            review,
            url,
        });
    }
    summary.add(&entries)?;
    reviewed?;
    Ok(if is_blocked { ExitCode::from(BLOCKED) } else { ExitCode::SUCCESS })
}

impl Destination {
    fn announce(&self, step: &str, workspace: &str) {
        if let Self::Server { client, .. } = self {
            client.progress.set_message(format!("{step} {}", visible(workspace)));
        }
    }

    fn without_spinner<T>(&self, print: impl FnOnce() -> T) -> T {
        match self {
            Self::Server { client, .. } => client.progress.suspend(print),
            Self::Folder(_) => print(),
        }
    }

    async fn deliver(&self, workspace: &Workspace, expected: &str) -> Result<Receipt> {
        let Workspace { name, plan, .. } = workspace;
        match self {
            Self::Folder(folder) => {
                save(folder, name, plan)?;
                Ok(Receipt { url: None, review: review(plan), verdict: None })
            }
            Self::Server { client, query } => {
                let query = [query.clone(), workspace.query()].concat();
                let sent = client.send("/api/v1/plans", &query, pack(plan)?, expected).await;
                let Stored { id, url, review } =
                    sent.with_context(|| format!("cannot upload {name}"))?;
                // The plan is stored either way, so a missing verdict is no reason to fail.
                let verdict = client.get(&format!("/api/v1/plans/{id}/verdict")).await;
                let verdict =
                    verdict.inspect_err(|error| client.warn(&format!("no verdict: {error:#}")));
                Ok(Receipt { url: Some(url), review, verdict: verdict.ok() })
            }
        }
    }
}

fn save(folder: &Path, workspace: &str, plan: &Plan) -> Result<()> {
    let is_plain =
        Path::new(workspace).components().all(|part| matches!(part, Component::Normal(_)));
    ensure!(is_plain, "the workspace {workspace:?} cannot name a file inside {}", folder.display());
    let path = folder.join(format!("{workspace}.json"));
    if path.exists() && !is_redacted(&path) {
        bail!("{} exists and is no redacted plan: give --out a folder of its own", path.display());
    }
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let mut file = BufWriter::new(File::create(&path)?);
        plan.write(&mut file).and_then(|()| file.flush())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn is_redacted(path: &Path) -> bool {
    fs::read(path).is_ok_and(|bytes| bytes.starts_with(br#"{"plancause_format""#))
}

fn describe(workspace: &str, receipt: &Receipt) -> String {
    let Receipt { url, review, verdict } = receipt;
    let heading =
        text::paragraph(0, &format!("{}: {}", code(workspace), wording::headline(review)));
    let verdict =
        verdict.as_ref().filter(|_| review.status != Status::Failed).map(render::verdict::text);
    let failure = review.failure.as_ref().map(|failure| text::paragraph(2, &failure.summary));
    let link = url.as_deref().map(|url| format!("{}\n", visible(url)));
    [Some(heading), failure, verdict, link].into_iter().flatten().collect()
}
