//! Why a run failed. A log marks no secrets, so nothing said here quotes its text.

use super::graph::Graph;
use super::prose::count;
use super::rules::{self, Advice, ParsedDiagnostic, RuleContext};
use super::{Failure, Finding};
use crate::plan::Plan;

const UNEXPLAINED: &str = "unexplained";

pub(super) fn explain(graph: &Graph<'_>, findings: &[Finding]) -> Option<Failure> {
    if !graph.plan.errored {
        return None;
    }
    let (context, errors) = (RuleContext::new(graph), &graph.plan.diagnostics);
    let diagnostics: Vec<_> =
        errors.iter().map(|error| ParsedDiagnostic::new(graph, error)).collect();
    let (rule, advice) = match &diagnostics[..] {
        [] => without_log(&context),
        _ => recognised(&context, &diagnostics, findings)
            .unwrap_or_else(|| (UNEXPLAINED, unrecognised(&diagnostics))),
    };
    let (language, code) = advice.code.unzip();
    let Advice { summary, fix, .. } = advice;
    Some(Failure { rule: rule.into(), summary, fix, code, language, diagnostics: errors.clone() })
}

pub(super) fn over_budget(plan: &Plan) -> Failure {
    let destroys = count(plan.destroy_count(), "object", "objects");
    Failure {
        rule: Failure::OVER_BUDGET.into(),
        summary: format!(
            "So many parts of this plan depend on so many others that its review would pass the budget of work. It destroys {destroys}, and nothing was checked."
        ),
        fix: "Split the change or the workspace, or read Terraform's own plan.".into(),
        code: None,
        language: None,
        diagnostics: plan.diagnostics.clone(),
    }
}

fn without_log(context: &RuleContext<'_, '_>) -> (&'static str, Advice) {
    match rules::fatal_fault(context) {
        Some((rule, advice)) => {
            let summary = format!(
                "The plan failed. It holds no error text, but this is the likely cause. {}",
                advice.summary
            );
            (rule, Advice { summary, ..advice })
        }
        None => {
            let summary = "The plan failed, so it is incomplete. Plan JSON holds no error text.";
            let fix = "Read the errors in the run's output. To have them explained, review the log of `terraform plan -json`.";
            (UNEXPLAINED, Advice::new(summary, fix))
        }
    }
}

/// The first known error stands for the run.
fn recognised<'p>(
    context: &RuleContext<'_, 'p>,
    diagnostics: &[ParsedDiagnostic<'p>],
    findings: &[Finding],
) -> Option<(&'static str, Advice)> {
    let mut known = diagnostics
        .iter()
        .filter_map(|diagnostic| Some((diagnostic, rules::recognise(context, diagnostic)?)));
    let (diagnostic, (rule, mut advice)) = known.next()?;
    let others = diagnostics.len() - 1 - known.filter(|(_, (other, _))| *other == rule).count();
    if others > 0 {
        advice.summary +=
            &format!(" The run also has {}.", count(others, "other error", "other errors"));
    }
    // A finding has the plan's values, so its fix is the more exact.
    let is_same = |finding: &&Finding| {
        finding.rule == rule && diagnostic.address.as_deref() == Some(&finding.address)
    };
    if let Some(finding) = findings.iter().find(is_same).filter(|finding| finding.code.is_some()) {
        advice.code = finding.language.zip(finding.code.clone());
    }
    Some((rule, advice))
}

fn unrecognised(diagnostics: &[ParsedDiagnostic<'_>]) -> Advice {
    let errors = count(diagnostics.len(), "error", "errors");
    if diagnostics.iter().any(|diagnostic| diagnostic.says(&["lifecycle.prevent_destroy"])) {
        return Advice::new(
            "The plan would destroy an object that has `prevent_destroy`, so Terraform stopped.",
            "Remove the cause of the destroy. Take `prevent_destroy` off only if the object is meant to go.",
        );
    }
    let first = diagnostics.iter().find(|diagnostic| diagnostic.address.is_some());
    let place =
        first.map(|diagnostic| format!(" (see {})", diagnostic.subject(""))).unwrap_or_default();
    Advice::new(
        format!("The run failed with {errors} that no rule explains{place}."),
        "Read the errors on the plan's page or in the run's output, fix them, and plan again.",
    )
}
