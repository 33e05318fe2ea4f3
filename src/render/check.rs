//! The check on the head commit: its conclusion, summary and annotations.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::fit::{cut, plain};
use super::paths::repository_path;
use super::report::{Part, Report};
use super::{comment, wording};
use crate::review::Risk;
use crate::verdict::{Item, Outcome};

/// GitHub takes no more in one request, and appends those of later ones.
const MAX_ANNOTATIONS: usize = 50;
const TITLE_BYTES: usize = 255;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Check {
    /// `None` while it is in progress. Never `neutral` or `skipped`, which GitHub counts as passed.
    pub conclusion: Option<&'static str>,
    pub title: String,
    pub summary: String,
    pub annotations: Vec<Annotation>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Annotation {
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    pub annotation_level: &'static str,
    pub title: String,
    pub message: String,
}

pub fn check(report: &Report) -> Check {
    let conclusion = match report.verdict.outcome {
        Outcome::Pass => Some("success"),
        Outcome::Pending => None,
        Outcome::Block => Some("failure"),
    };
    Check {
        conclusion,
        title: wording::verdict_title(report.verdict),
        summary: comment::body(report),
        annotations: annotations(report),
    }
}

fn annotations(report: &Report) -> Vec<Annotation> {
    let items: HashMap<&str, &Item> =
        report.verdict.items.iter().map(|item| (item.id.as_str(), item)).collect();
    let mut faults: Vec<(&Item, Part, String, u32)> = Vec::new();
    for plan in report.plans {
        let directory = report.directory_of(plan.workspace);
        faults.extend(Part::all_of(plan).filter_map(|part| {
            let location = part.location()?;
            let path = repository_path(directory, &location.file)?;
            Some((*items.get(part.id())?, part, path, location.line))
        }));
    }
    faults.sort_by_key(|(item, ..)| Reverse((item.standing.blocks(), item.risk)));
    // Workspaces that share a module would each mark the same line.
    let mut marked = HashSet::new();
    faults.retain(|(_, part, path, line)| marked.insert((part.likeness(), path.clone(), *line)));
    faults.into_iter().take(MAX_ANNOTATIONS).map(annotation).collect()
}

fn annotation((item, part, path, line): (&Item, Part, String, u32)) -> Annotation {
    let annotation_level = match item.risk {
        _ if item.standing.blocks() => "failure",
        Risk::High | Risk::Medium => "warning",
        Risk::Low | Risk::None => "notice",
    };
    Annotation {
        path,
        start_line: line,
        end_line: line,
        annotation_level,
        title: cut(&plain(&item.title), TITLE_BYTES),
        message: part.plain_text(),
    }
}
