//! `plancause review`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use chrono::Utc;
use serde::Serialize;

use super::output::{BLOCKED, print, print_styled, print_with};
use super::threshold::Threshold;
use super::workspaces::{Selection, Workspace, ensure_reviewed, review_together};
use crate::render::html::HtmlReport;
use crate::render::report::Planned;
use crate::render::sarif::{Scanned, sarif};
use crate::render::sections::Detail;
use crate::render::{self, markdown, text};
use crate::review::Review;
use crate::review::prose::code;
use crate::verdict::{self, Outcome, Policy, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    threshold: Threshold,
    /// Judge by this policy file, and exit with 1 when something needs approval
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// In the text format, also print each chain, every remedy, and the diff of each object that changes
    #[arg(long, short)]
    verbose: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For a terminal
    Text,
    Markdown,
    /// One object a line, one for each plan
    Json,
    /// One document for code scanning
    Sarif,
    /// One page that needs no server, with every diff
    Html,
}

#[derive(Serialize)]
struct Reviewed<'a> {
    #[serde(skip)]
    workspace: &'a Workspace,
    #[serde(rename = "workspace")]
    name: &'a str,
    #[serde(flatten)]
    review: Review,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<Verdict>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let policy = arguments.policy.as_deref().map(read_policy).transpose()?;
    let (mut reviews, mut report) = (Vec::new(), HtmlReport::default());
    let workspaces = arguments.selection.load()?;
    for (workspace @ Workspace { name, file, plan, .. }, review) in
        workspaces.iter().zip(review_together(&workspaces))
    {
        let verdict =
            policy.as_ref().map(|policy| verdict::offline(policy, name, &review, Utc::now()));
        if matches!(arguments.format, Format::Html) {
            report.add(file, plan, &review, verdict.clone());
        }
        reviews.push(Reviewed { workspace, name, review, verdict });
    }
    write(&reviews, &report, arguments)?;
    reviews.iter().try_for_each(|it| ensure_reviewed(it.name, &it.review))?;
    let blocks = |Reviewed { review, verdict, .. }: &Reviewed| {
        arguments.threshold.is_reached(review, verdict.as_ref())
            || verdict.as_ref().is_some_and(|verdict| verdict.outcome != Outcome::Pass)
    };
    let status =
        if reviews.iter().any(blocks) { ExitCode::from(BLOCKED) } else { ExitCode::SUCCESS };
    // Freeing a large plan takes longer than the exit that follows.
    std::mem::forget(reviews);
    std::mem::forget(workspaces);
    Ok(status)
}

fn read_policy(path: &Path) -> Result<Policy> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Policy::parse(&bytes).with_context(|| path.display().to_string())
}

fn write(reviews: &[Reviewed], report: &HtmlReport, arguments: &Arguments) -> Result<()> {
    match arguments.format {
        Format::Text if arguments.verbose => {
            print_styled(&(as_text(reviews, Detail::Full) + &diffs(reviews)))?
        }
        Format::Text => print_styled(&as_text(reviews, Detail::Short))?,
        Format::Markdown => print(as_markdown(reviews).as_bytes())?,
        Format::Json => print_with(|output| {
            reviews.iter().try_for_each(|reviewed| {
                serde_json::to_writer(&mut *output, reviewed)?;
                output.write_all(b"\n")
            })
        })?,
        Format::Html => print(report.to_string().as_bytes())?,
        Format::Sarif => write_sarif(reviews)?,
    }
    Ok(())
}

fn planned<'a>(reviews: &'a [Reviewed]) -> Vec<Planned<'a>> {
    reviews
        .iter()
        .map(|it| Planned {
            workspace: it.name,
            directory: it.workspace.directory.as_deref(),
            review: &it.review,
        })
        .collect()
}

fn as_text(reviews: &[Reviewed], detail: Detail) -> String {
    let mut out = match reviews {
        [only] => text::review(&only.review, detail),
        _ => text::reviews(&planned(reviews), detail),
    };
    for Reviewed { name, verdict, .. } in reviews {
        let Some(verdict) = verdict else { continue };
        out.extend((reviews.len() > 1).then(|| text::title(name)));
        out.extend(["\n", &render::verdict::text(verdict)]);
    }
    out
}

fn diffs(reviews: &[Reviewed]) -> String {
    let mut out = String::new();
    for Reviewed { workspace, name, .. } in reviews {
        let diffs = render::diff::terminal::diffs(&workspace.plan);
        let is_titled = reviews.len() > 1 && !diffs.is_empty();
        out.extend(is_titled.then(|| text::title(name)).into_iter().chain([diffs]));
    }
    out
}

fn as_markdown(reviews: &[Reviewed]) -> String {
    let mut out = match reviews {
        [only] => markdown::review(&only.review),
        _ => markdown::reviews(&planned(reviews)),
    };
    for Reviewed { name, verdict, .. } in reviews {
        let Some(verdict) = verdict else { continue };
        out.extend((reviews.len() > 1).then(|| format!("\n## {}\n", code(name))));
        out.extend(["\n", &render::verdict::markdown(verdict)]);
    }
    out
}

fn write_sarif(reviews: &[Reviewed]) -> Result<()> {
    let scans = reviews.iter().map(|Reviewed { workspace, name, review, verdict }| {
        let by_default_policy = || verdict::offline(&Policy::default(), name, review, Utc::now());
        Scanned {
            review,
            verdict: verdict.clone().unwrap_or_else(by_default_policy),
            main_file: workspace.main_file(),
            directory: workspace.directory.clone().unwrap_or_default(),
        }
    });
    Ok(print(format!("{:#}\n", sarif(&scans.collect::<Vec<_>>())).as_bytes())?)
}
