//! Running the binary, and building small plans.

use std::ffi::OsStr;
use std::fmt::Debug;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use plancause::review::Review;
use proptest::test_runner::{Config as ProptestConfig, RngSeed};
use rayon::prelude::*;
use serde_json::{Value, json};

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn plancause<S: AsRef<OsStr>>(
    dir: &Path,
    arguments: impl IntoIterator<Item = S>,
    input: &[u8],
) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plancause"));
    command
        .args(arguments)
        .current_dir(dir)
        // These tests may themselves run in a pull request's pipeline.
        .env("PLANCAUSE_BASE", "none")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code().unwrap(), stdout, stderr }
}

pub fn review_in(dir: &Path, arguments: &[&str]) -> Review {
    let run = plancause(dir, [&["review", "--format", "json"], arguments].concat(), b"");
    serde_json::from_str(&run.stdout).unwrap_or_else(|error| panic!("{error}: {}", run.stderr))
}

/// What a command prints, which must succeed.
pub fn printed_in(dir: &Path, command: &[&str], arguments: &[&str]) -> String {
    let run = plancause(dir, [command, arguments].concat(), b"");
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout
}

/// The review of what `redact` writes, made where there is no checkout.
pub fn review_after_redact(dir: &Path, arguments: &[&str]) -> Review {
    let elsewhere = tempfile::tempdir().unwrap();
    let redacted = printed_in(dir, &["redact"], arguments);
    std::fs::write(elsewhere.path().join("redacted.json"), redacted).unwrap();
    review_in(elsewhere.path(), &["redacted.json"])
}

pub fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("samples/cases").join(name)
}

/// The sample cases that have plan JSON.
pub fn cases() -> Vec<PathBuf> {
    let all = std::fs::read_dir(case("")).unwrap().map(|entry| entry.unwrap().path());
    let mut cases: Vec<_> = all.filter(|case| case.join("plan.json").exists()).collect();
    cases.sort();
    assert!(cases.len() > 80);
    cases
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

pub fn review_of(plan: &Value) -> Review {
    plancause::review::review(
        &plancause::review::read(plan.to_string().as_bytes(), None).unwrap()[0],
    )
}

pub fn plan_with(changes: impl IntoIterator<Item = Value>) -> Value {
    json!({"format_version": "1.2", "complete": true, "resource_changes": changes.into_iter().collect::<Vec<_>>()})
}

pub fn change(address: &str, actions: &[&str], before: Value, after: Value) -> Value {
    json!({"address": address, "change": {"actions": actions, "before": before, "after": after}})
}

/// Property tests try the same cases in every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items
}

/// Runs a check on every item, also after one panics, and fails with all that they found.
#[track_caller]
pub fn check_all<T: Debug + Sync>(items: &[T], check: impl Fn(&T) -> Vec<String> + Sync) {
    let faults_of = |item: &T| {
        let faults = catch_unwind(AssertUnwindSafe(|| check(item)));
        let faults = faults.unwrap_or_else(|_| vec!["panicked, as shown above".into()]);
        Vec::from_iter(faults.iter().map(|fault| format!("{item:?}: {fault}")))
    };
    let faults: Vec<String> = items.par_iter().flat_map(faults_of).collect();
    assert!(!items.is_empty() && faults.is_empty(), "\n{}", faults.join("\n"));
}
