//! Real runs with known answers.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use plancause::cli::input::load;
use plancause::review::{Review, Risk, review};
use serde::Deserialize;

#[derive(Deserialize)]
struct Expected {
    data_loss: BTreeSet<String>,
    findings: BTreeSet<Pair>,
    not_findings: Vec<String>,
    failure: Option<String>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Pair {
    rule: String,
    address: String,
}

const SAMPLES: &str = "samples/cases";

fn cases(folder: &str) -> Vec<(PathBuf, Expected)> {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let folders = folders.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let read = |case: PathBuf| {
        let expected = serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap());
        (case, expected.unwrap())
    };
    let cases: Vec<_> = folders.map(read).collect();
    assert!(!cases.is_empty());
    cases
}

fn reviewed(case: &Path, file: &str, source: Option<&str>) -> Option<Review> {
    let (file, source) = (case.join(file), source.map(|source| case.join(source)));
    // Not every community module comes with its source.
    let source = source.filter(|source| source.exists());
    file.exists().then(|| review(&load(&file, source.as_deref()).unwrap()[0]))
}

fn assert_impact(folder: &str, source: Option<&str>) {
    for (case, expected) in cases(folder) {
        let Some(review) = reviewed(&case, "plan.json", source) else { continue };
        let is_judged = |rule: &String| {
            expected.not_findings.contains(rule)
                || expected.findings.iter().any(|pair| pair.rule == *rule)
        };
        let judged = review.findings.into_iter().filter(|finding| is_judged(&finding.rule));
        let found: BTreeSet<_> =
            judged.map(|it| Pair { rule: it.rule, address: it.address }).collect();
        assert_eq!(found, expected.findings, "{case:?}");
        assert_eq!(BTreeSet::from_iter(review.data_loss), expected.data_loss, "{case:?}");
        assert!(expected.data_loss.is_empty() || review.risk == Risk::High, "{case:?}");
    }
}

#[test]
fn findings_and_data_loss_are_the_known_ones() {
    assert_impact(SAMPLES, Some("tfplan"));
    assert_impact("samples/damage-cases", Some("tfplan"));
}

#[test]
fn plan_json_alone_gives_the_same() {
    assert_impact(SAMPLES, None);
}

#[test]
#[ignore = "needs ../shared"]
fn community_modules_have_the_known_findings() {
    assert_impact("../shared/module-cases", Some("tfplan"));
    assert_impact("../shared/module-cases", None);
}

#[test]
fn a_log_is_explained_with_or_without_the_source() {
    for (case, expected) in cases(SAMPLES) {
        for source in [Some("after"), None] {
            let rule =
                reviewed(&case, "log.jsonl", source).map(|review| review.failure.unwrap().rule);
            assert_eq!(rule, expected.failure, "{case:?} with {source:?}");
        }
    }
}

#[test]
fn a_failed_plan_is_explained_from_its_printed_errors() {
    let mut explained = 0;
    for (case, expected) in cases(SAMPLES) {
        if reviewed(&case, "plan.json", None).is_some_and(|review| review.failure.is_some()) {
            let review = reviewed(&case, "plan.txt", None).unwrap();
            assert_eq!(review.failure.map(|failure| failure.rule), expected.failure, "{case:?}");
            explained += 1;
        }
    }
    assert!(explained >= 4);
}

#[test]
fn an_errored_plan_alone_gets_the_right_rule_or_none() {
    let mut explained = 0;
    for (case, expected) in cases(SAMPLES) {
        let failure =
            reviewed(&case, "plan.json", Some("tfplan")).and_then(|review| review.failure);
        if let Some(failure) = failure.filter(|failure| failure.rule != "unexplained") {
            assert_eq!(Some(failure.rule), expected.failure, "{case:?}");
            explained += 1;
        }
    }
    assert!(explained >= 4);
}

#[test]
fn ids_differ_within_a_plan_and_do_not_depend_on_the_source() {
    for (case, _) in cases(SAMPLES) {
        let ids = |source| {
            let findings =
                reviewed(&case, "plan.json", source).into_iter().flat_map(|it| it.findings);
            findings.map(|finding| finding.id).collect::<Vec<_>>()
        };
        let with_source = ids(Some("tfplan"));
        assert_eq!(with_source, ids(None), "{case:?}");
        assert_eq!(BTreeSet::from_iter(&with_source).len(), with_source.len(), "{case:?}");
    }
}
