//! Why a run failed. A log marks no secrets, so nothing said here quotes its text.

mod symptom;

pub(super) use symptom::Symptom;

use super::graph::Graph;
use super::prose::count;
use super::rules::{self, Advice, Survey};
use super::{Failure, Finding};

const UNEXPLAINED: &str = "unexplained";

pub(super) fn explain(graph: &Graph<'_>, findings: &[Finding]) -> Option<Failure> {
    if !graph.plan.errored {
        return None;
    }
    let (survey, errors) = (Survey::new(graph), &graph.plan.diagnostics);
    let symptoms: Vec<_> = errors.iter().map(|error| Symptom::new(graph, error)).collect();
    let (rule, advice) = match &symptoms[..] {
        [] => without_log(&survey),
        _ => recognised(&survey, &symptoms, findings)
            .unwrap_or_else(|| (UNEXPLAINED, ordinary(&symptoms))),
    };
    let (language, code) = advice.code.unzip();
    let Advice { summary, fix, .. } = advice;
    Some(Failure { rule: rule.into(), summary, fix, code, language, diagnostics: errors.clone() })
}

fn without_log(survey: &Survey<'_, '_>) -> (&'static str, Advice) {
    match rules::fatal_fault(survey) {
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
    survey: &Survey<'_, 'p>,
    symptoms: &[Symptom<'p>],
    findings: &[Finding],
) -> Option<(&'static str, Advice)> {
    let mut known =
        symptoms.iter().filter_map(|symptom| Some((symptom, rules::recognise(survey, symptom)?)));
    let (symptom, (rule, mut advice)) = known.next()?;
    let others = symptoms.len() - 1 - known.filter(|(_, (other, _))| *other == rule).count();
    if others > 0 {
        advice.summary +=
            &format!(" The run also has {}.", count(others, "other error", "other errors"));
    }
    // A finding has the plan's values, so its fix is the more exact.
    let is_same = |finding: &&Finding| {
        finding.rule == rule && symptom.address.as_deref() == Some(&finding.address)
    };
    if let Some(finding) = findings.iter().find(is_same).filter(|finding| finding.code.is_some()) {
        advice.code = finding.language.zip(finding.code.clone());
    }
    Some((rule, advice))
}

fn ordinary(symptoms: &[Symptom<'_>]) -> Advice {
    let errors = count(symptoms.len(), "error", "errors");
    if symptoms.iter().any(|symptom| symptom.says(&["lifecycle.prevent_destroy"])) {
        return Advice::new(
            "The plan would destroy an object that has `prevent_destroy`, so Terraform stopped.",
            "Remove the cause of the destroy. Take `prevent_destroy` off only if the object is meant to go.",
        );
    }
    let first = symptoms.iter().find(|symptom| symptom.address.is_some());
    let place = first.map(|symptom| format!(" (see {})", symptom.subject(""))).unwrap_or_default();
    Advice::new(
        format!("The run failed with {errors} that no rule explains{place}."),
        "Read the errors on the plan's page or in the run's output, mend them, and plan again.",
    )
}
