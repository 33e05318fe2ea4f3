//! A log's errors are found under any prefix, and never inside a diff.

use plancause::plan::Diagnostic;
use plancause::review::{read, read_with_log};

use crate::runner::{CASCADE, Runner, case};

const BROKEN: &str = "variable \"zones\" { default = [] }\noutput \"a\" { value = var.zones[1] }";
const QUOTING: &str = r#"locals {
  runbook = <<-TEXT
    Error: rate is above the threshold

    Error: again
    ╷
    │ Error: pasted
    ╵
    [monitor] Error: late
    12:00:01 Error: timed
    {"@level":"error","@message":"a filter"}
  TEXT
}
resource "terraform_data" "alert" { input = [local.runbook, "[a] Error: one line"] }
output "runbook" { value = local.runbook }
"#;

/// `N` stands for a digit that changes from line to line.
const PREFIXES: [&str; 12] = [
    "",
    "2027-01-02T08:45:4N.1359040Z ",
    "[2027-01-02T08:45:4N.135Z] ",
    "08:45:4N  ",
    "2027-01-02 08:45:4N,135 ",
    "terraform-1       | ",
    "terraform-1  | 2027-01-02T08:45:4N.135904000Z ",
    "plan (envs/prod)\tRun terraform plan\t2027-01-02T08:45:4N.1359040Z ",
    "2027-01-02T08:45:4N.135904Z 01E ",
    "\x1b_bk;t=179887954N135\x07",
    "[pod/runner-7d9/main] ",
    "Jan 2 08:45:4N host runner[77]: ",
];

fn prefixed(prefix: &str, log: &str) -> String {
    let line = |(number, line)| prefix.replace('N', &format!("{}", number % 10)) + line + "\r\n";
    (0..).zip(log.lines()).map(line).collect()
}

fn errors(log: &str) -> Vec<Diagnostic> {
    let plans = read_with_log(case(CASCADE, "plan.json"), Some(log.as_bytes()), None);
    plans.unwrap().remove(0).diagnostics
}

#[test]
fn a_prefix_hides_no_error_and_a_diff_makes_none() {
    let runner = Runner::new();
    runner.write("bad/main.tf", BROKEN);
    runner.write("good/main.tf", QUOTING);
    for flag in ["", "-no-color", "-json"] {
        let log = |stack| runner.sh(&format!("terraform -chdir={stack} plan {flag} 2>&1")).stdout;
        let (bad, good) = (log("bad"), log("good"));
        let expected = errors(&bad);
        assert_eq!(expected.len(), 1);
        assert_eq!(expected[0].values, ["var.zones is empty tuple"]);
        assert!(good.contains("above the threshold") || flag == "-json");
        for prefix in PREFIXES {
            assert_eq!(errors(&prefixed(prefix, &bad)), expected, "{prefix:?} {flag}");
            assert_eq!(errors(&prefixed(prefix, &good)), [], "{prefix:?} {flag}");
            assert!(read(prefixed(prefix, &bad).as_bytes(), None).unwrap()[0].errored);
        }
    }
}

#[test]
fn each_of_terragrunts_formats_shows_a_units_error_once() {
    let runner = Runner::new();
    for (unit, stack) in [("bad", BROKEN), ("good", QUOTING)] {
        runner.write(&format!("{unit}/main.tf"), stack);
        runner.write(&format!("{unit}/terragrunt.hcl"), "");
    }
    for format in ["pretty", "json", "key-value"] {
        let plan =
            format!("terragrunt run --all --non-interactive --log-format {format} -- plan 2>&1");
        let log = runner.sh(&plan).exits(1).stdout;
        let [error] = &errors(&log)[..] else { panic!("{:#?}\n{log}", errors(&log)) };
        assert_eq!((&*error.summary, error.location.as_ref().unwrap().line), ("Invalid index", 2));
        assert!(error.detail.ends_with("collection value."), "{}", error.detail);
        assert!(read(log.as_bytes(), None).unwrap()[0].errored);
    }
}

#[test]
fn terragrunts_own_error_fails_the_run() {
    let runner = Runner::new();
    runner.write("terragrunt.hcl", "inputs = { a = local.absent }");
    for format in ["pretty", "json", "key-value"] {
        let log = runner.sh(&format!("terragrunt plan --log-format {format} 2>&1")).exits(1).stdout;
        assert!(!errors(&log).is_empty(), "{log}");
    }
}

#[test]
fn mixed_streams_stray_bytes_and_a_warning_that_quotes_an_error_are_told_apart() {
    let mixed =
        "a | ╷\nb | ╷\na | │ Error: One\nb | │ Warning: Old\nb | │ Error: quoted\na | │ Why.\n";
    let [error] = &errors(mixed)[..] else { panic!("{:?}", errors(mixed)) };
    assert_eq!((&*error.summary, &*error.detail), ("One", "Why."));
    for log in [
        &b"caf\xe9\n\nError: One\n"[..],
        "Γò╖\nΓöé Error: One\n".as_bytes(),
        b"?\n? Error: One",
        b"50%\r\rError: One\r",
    ] {
        assert_eq!(read(log, None).unwrap()[0].diagnostics[0].summary, "One");
    }
}
