//! Why a run failed.

use super::graph::Graph;
use super::{Failure, Finding};

pub(super) fn explain(graph: &Graph<'_>, _findings: &[Finding]) -> Option<Failure> {
    graph.plan.errored.then(|| Failure {
        rule: "unexplained".into(),
        summary: "The run failed, so the plan is incomplete.".into(),
        fix: "Read its errors, and plan again.".into(),
        code: None,
        language: None,
        diagnostics: graph.plan.diagnostics.clone(),
    })
}
