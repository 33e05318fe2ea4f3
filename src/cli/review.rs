//! `plancause review`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{BLOCKED, input, print, print_styled};
use crate::render::{markdown, text};
use crate::review::prose::{code, visible};
use crate::review::{Review, Risk, Status, review};

#[derive(clap::Args)]
pub struct Arguments {
    /// Plan JSON, a saved plan, the log of a failed run, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The saved plan or the configuration's folder, to see through locals and give lines
    #[arg(long, value_name = "PATH")]
    source: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Exit with 1 when a plan has this risk or more
    #[arg(long, value_name = "RISK")]
    #[arg(value_parser = PossibleValuesParser::new(["low", "medium", "high"]).try_map(|risk| risk.parse::<Risk>()))]
    fail_on: Option<Risk>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A tree for a terminal
    Text,
    Markdown,
    /// One object a line, one for each plan
    Json,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut reviews = Vec::new();
    for file in &arguments.files {
        let plans = input::load(file, arguments.source.as_deref())?;
        for (position, plan) in plans.iter().enumerate() {
            let place = if plans.len() > 1 { format!(" #{}", position + 1) } else { String::new() };
            reviews.push((input::name(file) + &place, review(plan)));
        }
        // Freeing a large plan takes longer than the exit that follows.
        if arguments.files.len() == 1 {
            std::mem::forget(plans);
        }
    }
    write(&reviews, arguments.format)?;
    let blocks = |review: &Review| {
        review.status == Status::Failed
            || arguments.fail_on.is_some_and(|least| review.risk >= least)
    };
    Ok(if reviews.iter().any(|(_, review)| blocks(review)) {
        ExitCode::from(BLOCKED)
    } else {
        ExitCode::SUCCESS
    })
}

fn write(reviews: &[(String, Review)], format: Format) -> Result<()> {
    for (position, (name, review)) in reviews.iter().enumerate() {
        let gap = if position > 0 { "\n" } else { "" };
        let title = |title: String| {
            if reviews.len() > 1 { format!("{gap}{title}\n\n") } else { String::new() }
        };
        match format {
            Format::Text => {
                print_styled(&(title(format!("== {} ==", visible(name))) + &text::review(review)))?
            }
            Format::Markdown => {
                print((title(format!("# {}", code(name))) + &markdown::review(review)).as_bytes())?
            }
            Format::Json => print((serde_json::to_string(review)? + "\n").as_bytes())?,
        }
    }
    Ok(())
}
