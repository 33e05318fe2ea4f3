//! `plancause gate`

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use super::ci::RunContext;
use super::client::{Client, ServerOptions, Transient, pack};
use super::job_summary::{JobSummary, PlanSummary};
use super::output::{BLOCKED, print_styled};
use super::workspaces::Selection;
use crate::render::{text, wording};
use crate::review::prose::{code, visible};
use crate::review::{Risk, review};

const POLL: Duration = Duration::from_secs(3);
const SHUT: &str = "the gate is shut";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Wait for a decision, for an hour or with --wait=MINUTES for that long
    #[arg(long, value_name = "MINUTES", num_args = 0..=1, require_equals = true)]
    #[arg(default_value_t = 0, default_missing_value = "60", hide_default_value = true)]
    wait: u16,
    #[command(flatten)]
    summary: JobSummary,
    #[command(flatten)]
    context: RunContext,
    #[command(flatten)]
    server: ServerOptions,
}

#[derive(Deserialize)]
struct Answers {
    gates: Vec<Answer>,
}

#[derive(Deserialize)]
struct Answer {
    id: Uuid,
    url: String,
    state: String,
    summary: String,
    blocking: Vec<Blocking>,
}

#[derive(Deserialize)]
struct Blocking {
    id: String,
    risk: Risk,
    title: String,
    summary: String,
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { selection, wait, summary, context, server } = arguments;
    let deadline = Instant::now() + Duration::from_mins(wait.into());
    let (context, client) = (context.query(&selection.paths())?, server.client()?);
    let workspaces = selection.load_distinct()?;
    let if_shut = |may_wait| if may_wait { "wait" } else { "end" };
    let (is_several, mut may_wait) = (workspaces.len() > 1, wait > 0);
    let intent = vec![("together", is_several.to_string()), ("if_shut", if_shut(may_wait).into())];
    let (mut entries, mut answers) = (Vec::new(), Vec::new());
    for workspace in workspaces {
        let query = [context.clone(), workspace.query(), intent.clone()].concat();
        let sent = client.send("/api/v1/gates", &query, pack(&workspace.plan)?, "").await;
        let answer: Answer = sent.context(SHUT).inspect_err(|_| _ = summary.add(&entries))?;
        print_answer(&client, &workspace.name, &answer)?;
        let (review, url) = (review(&workspace.plan), Some(answer.url.clone()));
        entries.push(PlanSummary {
            workspace: workspace.name,
            directory: workspace.directory,
            review,
            url,
        });
        answers.push(answer);
    }
    summary.add(&entries)?;
    let names = Vec::from_iter(entries.into_iter().map(|entry| entry.workspace));
    client.progress.set_message("Waiting for a decision");
    // Each report covers the open gates too, since an approval can be revoked meanwhile.
    let mut owes_report = is_several;
    while owes_report || may_wait && is_undecided(&answers) {
        if !std::mem::take(&mut owes_report) {
            tokio::time::sleep(POLL).await;
        }
        may_wait = Instant::now() < deadline;
        let gates: Vec<Uuid> = answers.iter().map(|answer| answer.id).collect();
        let report = json!({ "gates": gates, "if_shut": if_shut(may_wait) });
        match client.post::<Answers>("/api/v1/gate-reports", &report).await {
            Ok(Answers { gates }) => {
                ensure!(gates.len() == answers.len(), "{SHUT}: the server left out some answers");
                for ((name, old), new) in names.iter().zip(&answers).zip(&gates) {
                    if new.state != old.state {
                        print_answer(&client, name, new)?;
                    }
                }
                answers = gates;
            }
            Err(error) if may_wait && error.is::<Transient>() && is_undecided(&answers) => {
                client.warn(&format!("{error:#}; still waiting"))
            }
            Err(error) => return Err(error.context(SHUT)),
        }
    }
    let is_open = !answers.is_empty() && answers.iter().all(|answer| answer.state == "open");
    client.progress.finish_and_clear();
    print_styled(if is_open { "The gate is open.\n" } else { "The gate is shut.\n" })?;
    Ok(if is_open { ExitCode::SUCCESS } else { ExitCode::from(BLOCKED) })
}

/// Whether an approval could still open it.
fn is_undecided(answers: &[Answer]) -> bool {
    let mut states = answers.iter().map(|answer| answer.state.as_str());
    states.clone().any(|state| state == "waiting")
        && states.all(|state| matches!(state, "waiting" | "open"))
}

fn print_answer(client: &Client, workspace: &str, answer: &Answer) -> Result<()> {
    let mut answer_text = text::paragraph(0, &format!("{}: {}", code(workspace), answer.summary));
    for Blocking { id, risk, title, summary } in &answer.blocking {
        answer_text +=
            &text::paragraph(2, &format!("{}: {title} ({})", wording::risk(*risk), code(id)));
        answer_text += &text::paragraph(4, summary);
    }
    Ok(client
        .progress
        .suspend(|| print_styled(&format!("{answer_text}{}\n", visible(&answer.url))))?)
}
