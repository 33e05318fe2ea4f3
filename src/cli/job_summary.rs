//! `--summary`: appends reviews to a Markdown file, such as the job summary of GitHub Actions.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::render::markdown;
use crate::review::Review;
use crate::review::prose::code;

/// GitHub drops a step's whole summary at 1 MiB. Past this, a review gets only its headline.
const MAX_BYTES: usize = 900_000;

#[derive(Debug, clap::Args)]
pub struct JobSummary {
    /// Append the review to this file as Markdown, such as $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

impl JobSummary {
    pub fn add(&self, workspace: &str, review: &Review, url: Option<&str>) -> Result<()> {
        let Some(path) = &self.summary else { return Ok(()) };
        let append = || {
            let mut file = OpenOptions::new().create(true).append(true).open(path)?;
            let room = MAX_BYTES.saturating_sub(file.metadata()?.len() as usize);
            let body = fitted(review, room);
            let link = url.map(|url| format!("\n[Full review](<{url}>)\n")).unwrap_or_default();
            writeln!(file, "# {}\n\n{body}{link}", code(workspace))
        };
        append().with_context(|| format!("cannot write to {}", path.display()))
    }
}

/// Cuts before a heading or a bullet of its own, where no fence or fold is open.
fn fitted(review: &Review, room: usize) -> String {
    let whole = markdown::review(review);
    if whole.len() <= room {
        return whole;
    }
    let part = &whole[..whole.floor_char_boundary(room)];
    let end = part.rfind("\n\n### ").max(part.rfind("\n\n- **"));
    let kept = end.map_or_else(|| markdown::headline(review), |end| part[..end].into());
    kept + "\n\nThe rest does not fit here.\n"
}
