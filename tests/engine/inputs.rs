//! Files as pipelines really save them, and files that are no plan.

use plancause::plan::ReadError;
use plancause::render::diff::Diff;
use plancause::review::{Risk, Status, read, review};
use serde_json::json;

use crate::support::{case, change, plan_with, plancause, review_of};

fn sample(name: &str, file: &str) -> String {
    std::fs::read_to_string(case(name).join(file)).unwrap()
}

fn reviews(bytes: &[u8]) -> Vec<plancause::review::Review> {
    read(bytes, None).unwrap().iter().map(review).collect()
}

#[test]
fn every_way_of_saving_a_plan_or_a_log_gives_the_same_review() {
    let plan = sample("name-prefix-forces-several-blocks", "plan.json");
    let pretty =
        serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(&plan).unwrap())
            .unwrap();
    assert_eq!(reviews(pretty.as_bytes()), reviews(plan.as_bytes()));
    let escaped =
        plan.replace(r#""delete""#, r#""d\u0065lete""#).replace(r#""change""#, r#""ch\u0061nge""#);
    assert!(escaped.contains("u0065lete"));
    assert_eq!(reviews(escaped.as_bytes()), reviews(plan.as_bytes()));
    for text in [
        pretty,
        sample("invalid-index-fails-plan", "log.jsonl"),
        sample("invalid-index-fails-plan", "plan.json"),
    ] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let line = text.replace('\n', "%0A");
        let wrapped = format!(
            "[command]/tmp/terraform-bin show -json tfplan\n{text}\n::debug::stdout: {line}\n::set-output name=stdout::{line}\n"
        );
        let ways = [
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            windows.into_bytes(),
            wrapped.into_bytes(),
        ];
        ways.iter().for_each(|bytes| assert_eq!(reviews(bytes), reviews(text.as_bytes())));
    }
}

#[test]
fn several_documents_are_several_reviews() {
    let [first, second] = ["no-changes", "destroy-plan"].map(|name| sample(name, "plan.json"));
    let risks: Vec<_> = reviews(format!("{first}{second}\n\u{feff}{first}").as_bytes())
        .iter()
        .map(|review| review.risk)
        .collect();
    assert_eq!(risks, [Risk::None, Risk::High, Risk::None]);
}

#[test]
fn a_large_document_is_split_only_where_it_really_divides() {
    let padding = "x".repeat(2 << 20);
    let lookalike =
        json!({"padding": padding, "prior_state": {"values": {}}, "resource_changes": []});
    let plan = plan_with([change("aws_s3_bucket.a", &["delete"], lookalike, json!(null))]);
    assert_eq!(review_of(&plan).data_loss, ["aws_s3_bucket.a"]);
    let followed = format!("{plan}\n{}", sample("scaled-down", "plan.json"));
    assert_eq!(
        reviews(followed.as_bytes()).iter().map(|review| review.counts.delete).collect::<Vec<_>>(),
        [1, 5]
    );
}

#[test]
fn a_large_file_reads_as_it_does_from_standard_input() {
    let numbers = Vec::from_iter((0..600_000).map(|number| format!("{number:013}")));
    let mut plan = plan_with([change("aws_s3_bucket.a", &["delete"], json!({}), json!(null))]);
    plan["checks"] = numbers.into();
    let (text, folder) = (plan.to_string(), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("plan.json"), &text).unwrap();
    let [named, piped] = [("plan.json", ""), ("-", &*text)]
        .map(|(file, input)| plancause(folder.path(), ["review", file], input.as_bytes()).stdout);
    assert!(text.len() > 9_000_000 && named.contains("aws_s3_bucket.a"), "{named}");
    assert_eq!(named, piped);
}

#[test]
fn what_is_no_plan_is_refused_by_name() {
    let plan = sample("no-changes", "plan.json");
    let samples = [
        ("", "empty"),
        (" \r\n", "empty"),
        (r#"{"version":4,"serial":3,"lineage":"x","resources":[]}"#, "a state file"),
        (r#"{"format_version":"1.0","values":{"root_module":{}}}"#, "a state"),
        (r#"{"format_version":"1.0"}"#, "an empty state"),
        (r#"{"format_version":"1.0","valid":true,"diagnostics":[]}"#, "validate"),
        (r#"{"serial":1,"lineage":"x","meta":{},"encrypted_data":"x"}"#, "a state file"),
        (
            r#"{"@level":"info","@message":"Plan: 0 to add","type":"change_summary"}"#,
            "holds no values",
        ),
        ("No changes. Your infrastructure matches the configuration.", "text for a terminal"),
        (r#"{"plancause_format":1,"plan":{}}"#, "without `format_version`"),
        (&format!("{plan}\n##[error]Exit code 1.\n{plan}"), "plans may be missing"),
        ("{}", "without `format_version`"),
        (r#"{"format_version":"1.2","resource_changes":null}"#, "without `format_version`"),
        (r#"{"format_version":"1.2","resource_changes":[],"resource_changes":[]}"#, "only once"),
        (r#"{"format_version":"1.2","resource_changes":"hunter2-secret"}"#, "expected a list"),
        (r#"{"format_version":"1.2","resource_changes":[{"address":"a.b"}]}"#, "a `change`"),
        (
            r#"{"format_version":"1.2","resource_changes":[{"change":{"actions":["delete"],"\u0061ctions":[]}}]}"#,
            "`actions` only once",
        ),
        (r#"{"format_version":"1.2","resource_changes":[{"change":{}}]}"#, "`actions` in each"),
        (r#"{"format_version":"1.2","output_changes":{"a":{"actions":[]}}}"#, "`actions` in each"),
        (r#"{"format_version":"1.2","resource_changes":[{"change":{"actions":null}}]}"#, "damaged"),
        (r#"{"format_version":"1.2","resource_changes":[{"change":{"actions":[1]}}]}"#, "damaged"),
        (&plan[..plan.len() / 2], "cut off"),
        (&format!("{plan}\nError: state is locked"), "follows the JSON"),
        (&format!("{plan}\n::error::Terraform exited with code 1."), "plans may be missing"),
    ];
    for (text, what) in samples {
        let run = plancause(&case(""), ["review", "-"], text.as_bytes());
        assert_eq!((run.status, &*run.stdout), (2, ""), "{text}");
        assert!(
            run.stderr.contains(what)
                && run.stderr.contains("terraform show -json")
                && !run.stderr.contains("hunter2"),
            "{text}: {}",
            run.stderr
        );
    }
    assert_eq!(
        read(br#"{"format_version":"2.0","planned_values":{}}"#, None).unwrap_err(),
        ReadError::TooNew(2)
    );
    assert_eq!(
        read(br#"{"plancause_format":9,"plan":{}}"#, None).unwrap_err(),
        ReadError::TooNew(9)
    );
}

#[test]
fn no_cut_of_a_plan_reads_as_a_plan() {
    let plan = sample("deposed-bucket-left-over", "plan.json");
    (0..plan.trim_end().len())
        .for_each(|end| assert!(read(&plan.as_bytes()[..end], None).is_err(), "{end}"));
}

#[test]
fn a_damaged_plan_is_read_only_if_it_is_still_json() {
    let plan = sample("deposed-bucket-left-over", "plan.json");
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    let is_sign = |c: char| "{}[],:\"".contains(c);
    let places = Vec::from_iter(plan.match_indices(is_sign).map(|(at, _)| at));
    for _ in 0..1500 {
        let (mut damaged, at) = (plan.clone(), random.choice(&places).copied().unwrap());
        let text =
            random.choice(["", ",", ":", "\"", "{", "}", "[", "]", "\\", "\n", "x", "1", "null"]);
        damaged.replace_range(at..at + random.usize(..2), text.unwrap());
        if read(damaged.as_bytes(), None).is_ok() {
            assert!(
                serde_json::from_str::<serde_json::Value>(&damaged).is_ok(),
                "{text:?} at {at}"
            );
            accepted += 1;
        }
    }
    assert!((100..1000).contains(&accepted), "{accepted}");
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let state = format!("{}{{}}{}", r#"{"child_modules":["#.repeat(9999), "]}".repeat(9999));
    let plan = format!(
        r#"{{"format_version":"1.2","planned_values":{{}},"prior_state":{{"values":{{"root_module":{state}}}}}}}"#
    );
    assert!(read(plan.as_bytes(), None).unwrap_err().to_string().contains("nested more than 128"));

    let modules = (0..200).fold("{}".to_owned(), |inner, _| {
        format!(r#"{{"module_calls":{{"m":{{"module":{inner}}}}}}}"#)
    });
    let plan = format!(
        r#"{{"format_version":"1.2","planned_values":{{}},"configuration":{{"root_module":{modules}}}}}"#
    );
    assert!(read(plan.as_bytes(), None).unwrap_err().to_string().contains("nested more than 128"));

    let nested = |depth: usize| format!(r#"{}"hunter2"{}"#, "[".repeat(depth), "]".repeat(depth));
    let plan = plan_with([change("a_b.c", &["delete", "create"], json!({"v": "DEEP"}), json!({}))]);
    let redacted =
        json!({"plancause_format": 1, "plan": {"changes": [], "variables": {"v": "DEEP"}}});
    for plan in [plan, redacted] {
        let read =
            |depth| read(plan.to_string().replace("\"DEEP\"", &nested(depth)).as_bytes(), None);
        assert_eq!(review(&read(127).unwrap()[0]).status, Status::Complete);
        assert!(read(100_000).unwrap_err().to_string().contains("nested more than 128"));
    }
}

#[test]
fn an_unknown_action_is_never_harmless() {
    for actions in [&["teleport"][..], &["update", "delete"]] {
        let review =
            review_of(&plan_with([change("null_resource.a", actions, json!({}), json!({}))]));
        assert_eq!((review.counts.unknown, review.risk), (1, Risk::Medium), "{actions:?}");
    }
}

#[test]
fn a_failed_or_partial_plan_never_reads_as_no_changes() {
    let mut plan = plan_with([]);
    plan["complete"] = false.into();
    assert_eq!((review_of(&plan).status, review_of(&plan).risk), (Status::Partial, Risk::Medium));
    plan["errored"] = true.into();
    for format in ["text", "markdown"] {
        let run =
            plancause(&case(""), ["review", "-", "--format", format], plan.to_string().as_bytes());
        assert!(
            run.status == 1
                && run.stdout.contains("The run failed")
                && !run.stdout.contains("No changes"),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn an_error_in_an_unknown_form_still_fails_the_run() {
    let log = r#"{"@level":"error","diagnostic":{"range":{"start":{"line":"12"}}}}"#;
    assert_eq!(reviews(log.as_bytes())[0].status, Status::Failed);
}

#[test]
fn numbers_keep_every_digit() {
    let plan = plan_with([change("a_b.c", &["update"], json!({"n": "OLD"}), json!({"n": "NEW"}))])
        .to_string();
    let plan = plan
        .replace("\"OLD\"", &"1".repeat(41))
        .replace("\"NEW\"", &format!("{}2", "1".repeat(40)));
    let diff = Diff::of(&read(plan.as_bytes(), None).unwrap()[0].changes[0]);
    assert_eq!(diff.lines[0].to_string(), format!("~ n = {0}1 -> {0}2", "1".repeat(40)));
}
