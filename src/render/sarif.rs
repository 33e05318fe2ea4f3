//! Reviews as SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::fit::plain;
use super::paths::repository_path;
use super::report::Part;
use crate::review::{Review, Risk};
use crate::verdict::{Item, ItemStatus, Verdict};

/// One reviewed plan and where it came from.
pub struct Scanned<'a> {
    pub review: &'a Review,
    pub verdict: Verdict,
    /// The root module's folder, from the repository's root.
    pub directory: String,
    /// Code scanning drops a result that has no file, so one without a line is put on this one.
    pub main_file: String,
}

impl Scanned<'_> {
    fn first_line(&self) -> Value {
        place(&repository_path(&self.directory, &self.main_file).unwrap_or_default(), 1)
    }
}

pub fn sarif(scans: &[Scanned]) -> Value {
    let mut rules = BTreeMap::new();
    let mut results = Vec::new();
    for scan in scans {
        let items: BTreeMap<&str, &Item> =
            scan.verdict.items.iter().map(|item| (&*item.id, item)).collect();
        for part in Part::all_in(scan.review) {
            let (rule, description) = match part {
                Part::Cause(cause) => (format!("cause/{}", cause.kind), cause.kind.label()),
                Part::Finding(finding) => (format!("rule/{}", finding.rule), &*finding.rule),
                Part::Partial(_) => ("plan/partial".into(), "Partial plan"),
            };
            results.extend(items.get(part.id()).map(|item| result(scan, &rule, item, part)));
            rules.insert(rule, description);
        }
        if let Some(failure) = &scan.review.failure {
            rules.insert("plan/failed".into(), "Failed run, or a plan that was not reviewed");
            results.push(json!({
                "ruleId": "plan/failed",
                "level": "error",
                "message": message(&format!("{}\n\nFix: {}", plain(&failure.summary), plain(&failure.fix))),
                "locations": [scan.first_line()],
            }));
        }
    }
    let rules =
        rules.iter().map(|(id, text)| json!({"id": id, "shortDescription": {"text": text}}));
    let driver = json!({
        "name": "plancause",
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": rules.collect::<Vec<_>>(),
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    })
}

fn result(scan: &Scanned, rule: &str, item: &Item, part: Part) -> Value {
    let located = part.location().and_then(|location| {
        Some(place(&repository_path(&scan.directory, &location.file)?, location.line))
    });
    let level = match item.risk {
        Risk::High => "error",
        Risk::Medium => "warning",
        Risk::Low | Risk::None => "note",
    };
    let mut result = json!({
        "ruleId": rule,
        "level": level,
        "message": message(&format!("{}\n\n{}", plain(&item.title), part.plain_text())),
        "locations": [located.unwrap_or_else(|| scan.first_line())],
        "partialFingerprints": {"plancauseId/v1": item.id},
    });
    if matches!(item.standing, ItemStatus::Muted | ItemStatus::Accepted) {
        let justification = plain(item.detail.as_deref().unwrap_or_default());
        result["suppressions"] = json!([{"kind": "external", "justification": justification}]);
    }
    result
}

/// In a message, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn place(path: &str, line: u32) -> Value {
    let encode =
        |part: &str| url::form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>();
    let uri = path.split('/').map(encode).collect::<Vec<_>>().join("/").replace('+', "%20");
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}})
}
