//! The answer that a run waits for.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::render::fit::{clip, cut, plain};
use crate::render::markdown;
use crate::render::report::{Part, Planned};
use crate::review::Risk;
use crate::verdict::{Item, Verdict};

const MAX_OUTCOMES: usize = 100;
const LINE_BYTES: usize = 250;
const BODY_BYTES: usize = 40_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Passed,
    Failed,
}

#[derive(Debug, Clone)]
pub struct TaskResult {
    pub status: Status,
    message: String,
    url: Option<String>,
    outcomes: Vec<Value>,
}

impl TaskResult {
    /// For a run that could not be reviewed.
    pub fn failure(message: &str) -> Self {
        Self { status: Status::Failed, message: message.into(), url: None, outcomes: Vec::new() }
    }

    /// `url` is the plan's page.
    pub fn of(status: Status, verdict: &Verdict, plan: &Planned, url: &str) -> Self {
        let parts: HashMap<&str, Part> = Part::all_of(plan).map(|part| (part.id(), part)).collect();
        let outcome = |item: &Item| Some(outcome(item, *parts.get(item.id.as_str())?, url));
        // Outcomes are added to those of earlier updates, so only the last one carries them.
        let limit = if status == Status::Running { 0 } else { MAX_OUTCOMES };
        let outcomes = verdict.items.iter().filter_map(outcome).take(limit).collect();
        let message = crate::render::wording::verdict_title(verdict);
        Self { status, message, url: Some(url.into()), outcomes }
    }

    /// Passes a run that can never be applied, and says what would stop one that can.
    pub fn into_preview(self) -> Self {
        if self.status == Status::Passed {
            return self;
        }
        let message =
            format!("This run cannot be applied. One that can would stop: {}", self.message);
        Self { status: Status::Passed, message, ..self }
    }

    pub(super) fn document(&self, with_outcomes: bool) -> Value {
        let attributes = json!({"status": self.status, "message": cut(&self.message, LINE_BYTES)});
        let mut data = json!({"type": "task-results", "attributes": attributes});
        if let Some(url) = &self.url {
            data["attributes"]["url"] = json!(url);
        }
        if with_outcomes && !self.outcomes.is_empty() {
            data["relationships"] = json!({"outcomes": {"data": self.outcomes}});
        }
        json!({"data": data})
    }
}

fn outcome(item: &Item, part: Part, url: &str) -> Value {
    let body = Some(markdown::part(part)).filter(|body| body.len() <= BODY_BYTES);
    let severity = match item.risk {
        Risk::High => "error",
        Risk::Medium => "warning",
        Risk::Low | Risk::None => "info",
    };
    let standing = if item.standing.blocks() { "error" } else { "info" };
    json!({
        "type": "task-result-outcomes",
        "attributes": {
            "outcome-id": item.id,
            "description": cut(&plain(&item.title), LINE_BYTES),
            "body": body.unwrap_or_else(|| clip(part.summary(), BODY_BYTES)),
            "url": format!("{url}?item={0}#item-{0}", item.id),
            "tags": {
                "Severity": [{"label": item.risk, "level": severity}],
                "Status": [{"label": item.standing.label(), "level": standing}],
            },
        },
    })
}
