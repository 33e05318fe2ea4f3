//! `--summary`: appends reviews to a Markdown file, such as the job summary of GitHub Actions.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::render::markdown;
use crate::render::report::Planned;
use crate::review::Review;
use crate::review::prose::{code, listed};

/// GitHub drops a step's whole summary at 1 MiB. Past this, the text is cut.
const MAX_BYTES: usize = 900_000;
const MAX_LINKS: usize = 100;

#[derive(Debug, clap::Args)]
pub struct JobSummary {
    /// Append the review to this file as Markdown, such as $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

/// One plan's review, and the address of its page if it has one.
pub struct PlanSummary {
    pub workspace: String,
    pub directory: Option<String>,
    pub review: Review,
    pub url: Option<String>,
}

impl JobSummary {
    /// What several plans have in common is told once.
    pub fn add(&self, entries: &[PlanSummary]) -> Result<()> {
        let Some(path) = self.summary.as_ref().filter(|_| !entries.is_empty()) else {
            return Ok(());
        };
        let append = || {
            let mut file = OpenOptions::new().create(true).append(true).open(path)?;
            let room = MAX_BYTES.saturating_sub(file.metadata()?.len() as usize);
            writeln!(file, "{}{}", fitted(body(entries), room), links(entries))
        };
        append().with_context(|| format!("cannot write to {}", path.display()))
    }
}

fn body(entries: &[PlanSummary]) -> String {
    if let [only] = entries {
        return format!("# {}\n\n{}", code(&only.workspace), markdown::review(&only.review));
    }
    let plans = entries.iter().map(|it| Planned {
        workspace: &it.workspace,
        directory: it.directory.as_deref(),
        review: &it.review,
    });
    markdown::reviews(&Vec::from_iter(plans))
}

fn links(entries: &[PlanSummary]) -> String {
    let pages = entries.iter().filter_map(|it| Some((code(&it.workspace), it.url.as_ref()?)));
    match &Vec::from_iter(pages)[..] {
        [] => String::new(),
        [(_, url)] if entries.len() == 1 => format!("\n[Full review](<{url}>)\n"),
        pages => {
            let links = listed(pages, MAX_LINKS, |(name, url)| format!("[{name}](<{url}>)"));
            format!("\nFull reviews: {links}\n")
        }
    }
}

/// Cuts before a heading or a bullet of its own, where no fence or fold is open. The first lines,
/// up to the headline, stay in any case.
fn fitted(whole: String, room: usize) -> String {
    if whole.len() <= room {
        return whole;
    }
    let part = &whole[..whole.floor_char_boundary(room)];
    let kept = match part.rfind("\n\n### ").max(part.rfind("\n\n- **")) {
        Some(end) => part[..end].into(),
        None => Vec::from_iter(whole.split("\n\n").take_while(|it| it.starts_with('#')).take(2))
            .join("\n\n"),
    };
    kept + "\n\nThe rest does not fit here.\n"
}
