//! The pieces of Markdown that every text is made of.

use crate::render::answers::Answer;
use crate::review::Language;
use crate::review::prose::{longest_backtick_run, visible};

const MAX_CODE_LINES: usize = 60;

pub fn bullets(answers: impl IntoIterator<Item = Answer>) -> String {
    let bullet = |Answer { label, text }| format!("- **{label}:** {text}");
    Vec::from_iter(answers.into_iter().map(bullet)).join("\n")
}

/// A labelled sentence, with its code below it.
pub fn advice(
    label: &str,
    summary: &str,
    code: Option<&str>,
    language: Option<Language>,
) -> String {
    let block = code.map(|code| format!("\n\n{}", listing(code, language)));
    format!("**{label}:** {summary}{}", block.unwrap_or_default())
}

pub fn listing(code: &str, language: Option<Language>) -> String {
    let language = match language {
        Some(Language::Shell) => "sh",
        Some(Language::Diff) => "diff",
        Some(Language::Hcl) | None => "hcl",
    };
    match code.lines().count() {
        // Half of a series of moves would do harm, so it is all or nothing.
        lines if lines > MAX_CODE_LINES => format!(
            "Its {lines} lines of code are on the plan's page, and in `plancause review --verbose`."
        ),
        _ => fence(language, code),
    }
}

/// `summary` is HTML, so it holds only words of ours.
pub fn fold(summary: &str, content: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{}\n\n</details>", content.trim())
}

/// A block of code that no content can close.
pub fn fence(language: &str, content: &str) -> String {
    let content = content.lines().map(visible).collect::<Vec<_>>().join("\n");
    let fence = "`".repeat(longest_backtick_run(&content).max(2) + 1);
    format!("{fence}{language}\n{content}\n{fence}")
}
