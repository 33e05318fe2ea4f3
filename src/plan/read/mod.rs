//! Finds the plans in a file, and reads each.

mod assemble;
mod changes;
mod cursor;
mod document;
mod state;

use super::input::{
    Kind, ReadError, decode, is_saved_plan, line_at, log, reports_failure, skip_wrapper_lines,
};
use super::{Ask, Diagnostic, Plan, Source};
#[cfg(test)]
pub(super) use assemble::unredacted;
use assemble::{Inputs, Unfinished};
use document::{Content, Document};

/// Reads plan JSON (one document or several), the redacted form, or the log of a failed run.
///
/// The errors of the run's `log` fail the plan; a log without errors adds nothing. Of what
/// Terraform would not print, the plan keeps what `ask` names. [`crate::review::read`] asks for all
/// that a review needs. Bytes that are handed over are freed early, and the rest of the work takes their room.
pub fn read(
    bytes: impl AsRef<[u8]>,
    log: Option<&[u8]>,
    source: Option<&Source>,
    ask: Ask<'_>,
) -> Result<Vec<Plan>, ReadError> {
    let inputs = Inputs { source, ask };
    if is_saved_plan(bytes.as_ref()) {
        return Err(ReadError::SavedPlan);
    }
    // A log passes through terminals and scripts, and one stray byte must not hide its errors.
    let log = log.map(|log| encoding_rs::UTF_8.decode(log).0).unwrap_or_default();
    let logged = log::errors(&log);
    let is_plan = is_saved_plan(log.as_bytes())
        || log.starts_with('{') && Kind::of(log.as_bytes()) == Kind::Json;
    if is_plan && logged.is_empty() {
        return Err(ReadError::PlanAsLog);
    }
    let text = match decode(bytes.as_ref()) {
        Err(_) if Kind::of(bytes.as_ref()) == Kind::FailedLog => {
            encoding_rs::UTF_8.decode(bytes.as_ref()).0
        }
        text => text?,
    };
    let start = skip_wrapper_lines(&text, 0);
    if !text[start..].starts_with('{') || log::is_json_log(&text[start..]) {
        let errors = [log::errors(&text), logged].concat();
        if errors.is_empty() {
            return Err(ReadError::for_text(&text[start..]));
        }
        return Ok(vec![assemble::finish(assemble::failed_run(errors), inputs)]);
    }
    let documents = Documents::parse(&text, start, &logged)?;
    drop(text);
    drop(bytes);
    let plans = documents.finish(inputs)?;
    // One log can cover several runs, and then any of them may be this plan's.
    let planned = plans.iter().map(Plan::destroy_count).sum();
    match logged_destroys(&log).min().filter(|&count| count > planned && logged.is_empty()) {
        Some(logged) => Err(ReadError::OtherRun { logged, planned }),
        None => Ok(plans),
    }
}

/// How many objects each plan in a log destroys, by its closing line.
pub fn logged_destroys(log: &str) -> impl Iterator<Item = usize> {
    let count = |(end, _)| log[..end].rsplit(' ').next()?.parse().ok();
    let counts = log.match_indices(" to destroy").filter_map(count);
    counts.chain(log.contains("No changes.").then_some(0))
}

/// The plans in a text.
struct Documents {
    /// Each with the `timestamp` of its document.
    plans: Vec<(Unfinished, Option<String>)>,
    /// A wrapper's line between them says that the command failed.
    has_failed: bool,
}

impl Documents {
    fn parse(text: &str, mut at: usize, errors: &[Diagnostic]) -> Result<Self, ReadError> {
        let (mut plans, mut has_failed) = (Vec::new(), reports_failure(&text[..at]));
        while at < text.len() {
            if !text[at..].starts_with('{') {
                return Err(ReadError::Leftover { line: line_at(text, at) });
            }
            let (document, end) = Document::parse(text, at, plans.is_empty())?;
            let timestamp = document.timestamp.clone();
            let plan = match document.content()? {
                Content::Terraform(document) => assemble::in_the_clear(*document, errors.to_vec()),
                Content::Redacted(plan) => assemble::redacted(*plan, errors.to_vec()),
            };
            plans.push((plan, timestamp));
            at = skip_wrapper_lines(text, end);
            has_failed |= reports_failure(&text[end..at]);
        }
        Ok(Self { plans, has_failed })
    }

    fn finish(self, inputs: Inputs<'_>) -> Result<Vec<Plan>, ReadError> {
        let mut plans = Vec::new();
        for (plan, timestamp) in self.plans {
            let plan = assemble::finish(plan, inputs);
            let difference =
                inputs.source.and_then(|it| it.difference(&plan, timestamp.as_deref()));
            if let Some(difference) = difference {
                return Err(ReadError::NotOnePlan(difference));
            }
            plans.push(plan);
        }
        // These plans may be only some of the run's.
        if self.has_failed && !plans.iter().any(|plan| plan.errored) {
            return Err(ReadError::CommandFailed);
        }
        Ok(plans)
    }
}
