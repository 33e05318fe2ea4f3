//! Why an input is no plan, and how to make one. No message quotes the input.

use serde_json::error::Category;

use crate::plan::json::TOO_DEEP;

const HOW: &str =
    "Make plan JSON with `terraform plan -out=tfplan && terraform show -json tfplan > plan.json`.";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("the input is empty, which often means that the command that wrote it failed. {HOW}")]
    Empty,
    #[error("the input is not UTF-8 text, nor UTF-16 with a byte order mark. {HOW}")]
    NotText,
    #[error(
        "this is a saved plan, not its JSON. Convert it with `terraform show -json tfplan > plan.json`."
    )]
    SavedPlan,
    #[error("this is {0}, not plan JSON. {HOW}")]
    LookAlike(&'static str),
    #[error("the JSON is cut off before its end, so changes may be missing. {HOW}")]
    CutOff,
    #[error("the JSON is damaged at line {line}, column {column}: {problem}. {HOW}")]
    Damaged { line: usize, column: usize, problem: String },
    #[error(
        "line {line} follows the JSON but is no plan, so the file may be damaged or hold other output. {HOW}"
    )]
    Leftover { line: usize },
    #[error(
        "the output holds an error from the command that made it, so plans may be missing. {HOW}"
    )]
    CommandFailed,
    #[error(
        "this JSON and the saved plan that goes with it are not one plan: {0}. Make the JSON again with `terraform show -json tfplan > plan.json`."
    )]
    NotOnePlan(&'static str),
    #[error(
        "its log says {logged} to destroy and the plan has {planned}, so they are from different runs. {HOW}"
    )]
    OtherRun { logged: usize, planned: usize },
    #[error("its log is a plan itself. A log is what `terraform plan` prints")]
    PlanAsLog,
    #[error(
        "this plan has format version {0}, which is newer than this release reads. Upgrade plancause."
    )]
    TooNew(u32),
}

impl ReadError {
    /// For text that starts with no plan and reports no error.
    pub(in crate::plan) fn for_text(text: &str) -> Self {
        if text.is_empty() {
            Self::Empty
        } else if text.contains('\0') {
            Self::NotText
        } else if text.contains("\"@level\"") {
            Self::LookAlike(
                "a `-json` log with no error on a line of its own, and a log holds no values",
            )
        } else if text.contains("\"format_version\"") {
            Self::LookAlike(
                "other output with JSON inside it (keep standard error out of the file)",
            )
        } else if is_plan_text(text) {
            Self::LookAlike("Terraform's text for a terminal")
        } else {
            Self::LookAlike("some other text")
        }
    }

    /// For an error in the JSON that starts at `start`.
    pub(in crate::plan) fn for_json(error: &serde_json::Error, text: &str, start: usize) -> Self {
        if error.classify() == Category::Eof {
            return Self::CutOff;
        }
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
        // A type error quotes the value, which may be a secret.
        let problem = match (error.classify(), message.rsplit_once(", expected ")) {
            (Category::Data, Some((_, expected))) => format!("expected {expected}"),
            _ if message.starts_with("recursion limit") => TOO_DEEP.into(),
            _ => message.into(),
        };
        let offset = if error.line() == 1 { column_at(text, start) - 1 } else { 0 };
        let line = line_at(text, start) + error.line().saturating_sub(1);
        Self::Damaged { line, column: offset + error.column(), problem }
    }

    pub(in crate::plan) fn expected(what: &str, text: &str, at: usize) -> Self {
        if at >= text.len() {
            return Self::CutOff;
        }
        Self::damaged(format!("expected {what}"), text, at)
    }

    pub(in crate::plan) fn damaged(problem: String, text: &str, at: usize) -> Self {
        Self::Damaged { line: line_at(text, at), column: column_at(text, at), problem }
    }
}

/// Whether this has the words of a plan as Terraform prints it for people.
pub(in crate::plan) fn is_plan_text(text: &str) -> bool {
    const PHRASES: [&str; 5] = [
        "will perform the following",
        "No changes.",
        " to destroy.",
        "Changes to Outputs",
        ": Refreshing state...",
    ];
    PHRASES.iter().any(|phrase| text.contains(phrase))
}

pub(in crate::plan) fn line_at(text: &str, at: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() + 1
}

fn column_at(text: &str, at: usize) -> usize {
    at + 1 - memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |newline| newline + 1)
}
