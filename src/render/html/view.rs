//! Small functions that templates call.

use chrono::{DateTime, Utc};
use strum::IntoEnumIterator;

pub use super::tone::{change_tone, outcome_tone, state_tone, status_tone};
use crate::plan::Action;
use crate::render::diagram::{AddressParts, shorten};
use crate::render::wording;
pub use crate::render::wording::{loss_phrase, short_sha, tally};
use crate::review::rules::RULES;
use crate::review::{CauseKind, Counts, Risk, prose};
use crate::verdict::DecisionKind;

/// How many lines of code the style sheet shows without scrolling.
pub const SNIPPET_LINES: usize = 17;
const LONGEST_TEXT: usize = 600;
const LONGEST_OPTION: usize = 16;

/// The values and labels of a `<select>`.
pub type Options = Vec<(String, String)>;

/// One line of somebody else's text, with nothing hidden in it.
pub fn text(text: &str) -> String {
    shorten(text, LONGEST_TEXT)
}

/// As [`text`], but whole, and with its line breaks and tabs.
pub fn lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(prose::visible).collect::<Vec<_>>().join("\t");
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// Whether it is like `--source`, which a browser would break after its hyphens.
pub fn is_option(code: &str) -> bool {
    code.starts_with('-') && code.len() <= LONGEST_OPTION
}

/// The module path and the rest.
pub fn address(address: &str) -> (String, String) {
    let module = AddressParts::of(address).module;
    (text(module), text(&address[module.len()..]))
}

pub fn count(number: impl TryInto<usize>, one: &str, many: &str) -> String {
    prose::count(number.try_into().unwrap_or(0), one, many)
}

pub fn names(all: &[String]) -> String {
    prose::names(all, 3)
}

pub fn ago(at: DateTime<Utc>, now: DateTime<Utc>) -> String {
    match (now - at).num_minutes() {
        ..1 => "just now".into(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..1440 => format!("{} h ago", minutes / 60),
        minutes @ ..43_200 => count(minutes / 1440, "day ago", "days ago"),
        _ => at.format("%-d %b %Y").to_string(),
    }
}

/// One word for the action, which is also the class that colours it.
pub fn verb(action: Action) -> &'static str {
    match action {
        _ if action.is_unknown() => "unknown",
        _ if action.replaces() => "replace",
        _ if action.forgets() => "forget",
        Action::NoOp => "keep",
        plain => plain.label(),
    }
}

/// As [`verb`], but a move or an import with no other action is called that.
pub fn verb_of(action: Action, comes_from: Option<&str>) -> &'static str {
    match (action, comes_from) {
        (Action::NoOp, Some("")) => "import",
        (Action::NoOp, Some(_)) => "move",
        _ => verb(action),
    }
}

pub fn actions() -> Options {
    ["replace", "delete", "update", "create", "read", "forget", "move", "import", "output"]
        .map(|verb| (verb.into(), verb.into()))
        .into()
}

pub fn risks() -> Options {
    Risk::iter().rev().map(|risk| (risk.to_string(), risk.to_string())).collect()
}

pub fn kinds() -> Options {
    let causes = CauseKind::iter().map(|kind| (kind.to_string(), kind.label().into()));
    causes.chain(RULES.iter().map(|rule| (rule.id.into(), rule.id.into()))).collect()
}

/// A cause's kind for people, or a finding's rule as it is.
pub fn kind_label(kind: &str) -> &str {
    kind.parse().map_or(kind, |kind: CauseKind| kind.label())
}

/// The section of a plan's page that lists changes with this action.
pub fn section_of(action: &str) -> &'static str {
    if matches!(action, "replace" | "delete") { "causes" } else { "changes" }
}

pub fn tally_line(counts: Counts, has_run_failed: bool) -> String {
    match (wording::actions(&counts), has_run_failed) {
        (line, true) if line.is_empty() => "It failed before it planned anything".into(),
        (line, true) => format!("It failed after planning {line}"),
        (line, _) if line.is_empty() => "No changes".into(),
        (line, _) => line,
    }
}

pub fn decided(kind: DecisionKind) -> &'static str {
    match kind {
        DecisionKind::Approval => "Approved",
        DecisionKind::Rejection => "Rejected",
    }
}
