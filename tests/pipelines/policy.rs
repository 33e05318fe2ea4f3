//! The policy file: its faults, and what each setting does.

use plancause::review::Risk;
use plancause::verdict::{ItemStatus, Outcome, Policy};

use crate::common::*;
use crate::runner::project;

const ACCEPT: &str = r#"
[[accept]]
kind = "forced_attribute"
address = "aws_instance.runner"
workspace = "ci-*"
reason = "rebuilt weekly"
expires = 2030-06-15
"#;

#[test]
fn a_fault_is_named_with_its_line() {
    let faults = [
        ("[approval]\n\nriks = \"low\"", 3, "riks"),
        ("\n[aproval]", 2, "aproval"),
        ("[approval]\nrisk = \"hihg\"", 2, "hihg"),
        ("[approval]\nteam = \"platform\"", 2, "ORGANIZATION/SLUG"),
        ("[approval]\nexpires_after_days = 0", 2, "nonzero"),
        ("[[protect]]\naddress = \"a.b\"\nadress = \"c.d\"", 3, "adress"),
        ("[[protect]]\naddress = []", 2, "one or more"),
        ("[[protect]]\naddress = \"\"", 2, "empty"),
        ("\n\n[[risk]]\nrisk = \"low\"", 3, "type or an address"),
        ("[[mute]]\nrule = \"iam-race\"\nreason = \"known\"", 1, "expires"),
        ("[[mute]]\nrule = \"iam-race\"\nreason = \" \"\nexpires = 2030-01-01", 3, "reason"),
        (
            "[[mute]]\nrule = \"iam-race\"\nreason = \"x\"\nexpires = \"01/02/2030\"",
            4,
            "YYYY-MM-DD",
        ),
        ("[[mute]]\nrule = \"iam-race\"\nreason = \"x\"\nexpires = \"30-01-02\"", 4, "YYYY-MM-DD"),
        ("[[mute]]\nrule = \"iam_race\"\nreason = \"x\"\nexpires = 2030-01-01", 2, "no rule"),
        ("[workspaces]\nprod = \"../prod\"", 2, "repository's root"),
        ("[workspaces]\nprod = \"envs/[prod\"", 2, "unclosed"),
        ("[workspaces]\nprod = \"a\"\n[[shared]]\npath = \"m\"\nworkspace = \"prd\"", 3, "prd"),
        ("[[shared]]\npath = \"modules\"", 1, "[workspaces]"),
    ];
    for (text, line, word) in faults {
        let error = Policy::parse(text.as_bytes()).expect_err(text);
        assert!(error.line == line && error.message.contains(word), "{text}: {error}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text =
        "\u{feff}# Zoë's rules\r\n[approval]\r\nrisk = \"low\"\r\nteam = \"@acme/platform\"\r\n";
    let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [text.as_bytes(), &little, &big] {
        let approval = Policy::parse(bytes).unwrap().approval;
        assert_eq!((approval.risk, &*approval.team.unwrap().slug), (Risk::Low, "platform"));
    }
}

#[test]
fn a_pattern_covers_instances_and_what_is_inside_a_module() {
    let cases = [
        ("aws_db_instance.main", "aws_db_instance.main[0]", true),
        ("aws_db_instance.main", "aws_db_instance.main (deposed 1a2b)", true),
        ("aws_db_instance.main", "aws_db_instance.main_replica", false),
        ("aws_db_instance.main", "module.app.aws_db_instance.main", false),
        ("*aws_db_instance.main", "module.app.aws_db_instance.main", true),
        ("module.db", "module.db[\"eu\"].aws_db_instance.this", true),
        ("module.db", "module.dbs.aws_db_instance.this", false),
        ("module.db.aws_db_instance.this", "module.db[\"a\\\"].b\"].aws_db_instance.this[0]", true),
        ("aws_s3_bucket.b[\"logs\"]", "aws_s3_bucket.b[\"logs\"]", true),
        ("aws_s3_bucket.b[\"logs\"]", "aws_s3_bucket.b[\"data\"]", false),
        ("*.cache", "aws_s3_bucket.b[\"x.cache.y\"]", false),
    ];
    for (pattern, address, covered) in cases {
        let policy =
            Policy::parse(format!("[[protect]]\naddress = '{pattern}'").as_bytes()).unwrap();
        assert_eq!(policy.protection(address, "prod").is_some(), covered, "{pattern} on {address}");
    }
}

#[test]
fn the_last_matching_rule_sets_a_members_risk_and_the_riskiest_member_counts() {
    let policy = "[[risk]]\ntype = 'aws_sqs_*'\nrisk = 'low'\n\
                  [[risk]]\naddress = 'aws_sqs_queue.orders'\nworkspace = 'prod'\nrisk = 'high'";
    let risk = |workspace, members: &[&str]| {
        Scene::new(policy).plan(workspace, destroying("a", Risk::Medium, members)).verdict().risk
    };
    assert_eq!(risk("prod", &["aws_sqs_queue.tmp"]), Risk::Low);
    assert_eq!(risk("prod", &["aws_sqs_queue.tmp", "aws_instance.web"]), Risk::Medium);
    assert_eq!(risk("prod", &["aws_sqs_queue.tmp", "aws_sqs_queue.orders"]), Risk::High);
    assert_eq!(risk("dev", &["aws_sqs_queue.orders"]), Risk::Low);
}

#[test]
fn the_threshold_is_the_least_risk_that_needs_approval() {
    let outcome =
        |policy, risk| Scene::new(policy).plan("prod", destroying("a", risk, &["a.b"])).outcome();
    assert_eq!(outcome("", Risk::Low), Outcome::Pass);
    assert_eq!(outcome("", Risk::Medium), Outcome::Block);
    assert_eq!(outcome("approval.risk = 'high'", Risk::Medium), Outcome::Pass);
    assert_eq!(outcome("approval.risk = 'low'", Risk::Low), Outcome::Block);
}

#[test]
fn an_acceptance_holds_for_its_members_and_workspaces_through_its_last_day() {
    let standing = |policy: &str, workspace, members: &[&str]| {
        Scene::new(policy).plan(workspace, destroying("a", Risk::Medium, members)).standing("a")
    };
    let runner = ["aws_instance.runner[0]"];
    assert_eq!(standing(ACCEPT, "ci-eu", &runner), ItemStatus::Accepted);
    assert_eq!(standing(ACCEPT, "prod", &runner), ItemStatus::NeedsApproval);
    assert_eq!(
        standing(ACCEPT, "ci-eu", &[runner[0], "aws_ebs_volume.v"]),
        ItemStatus::NeedsApproval
    );
    assert_eq!(
        standing(&ACCEPT.replace("06-15", "06-14"), "ci-eu", &runner),
        ItemStatus::NeedsApproval
    );
    let other_kind = ACCEPT.replace("forced_attribute", "data_changed");
    assert_eq!(standing(&other_kind, "ci-eu", &runner), ItemStatus::NeedsApproval);
}

#[test]
fn a_mute_silences_its_own_rule_only() {
    let findings = vec![finding("a", "iam-race", "x.y"), finding("b", "grant-revoked", "x.y")];
    let scene = Scene::new("[[mute]]\nrule = 'iam-race'\nreason = 'known'\nexpires = '2031-01-01'")
        .plan("prod", review(Vec::new(), findings));
    assert_eq!(
        [scene.standing("a"), scene.standing("b")],
        [ItemStatus::Muted, ItemStatus::NeedsApproval]
    );
}

#[test]
fn nothing_excuses_destroying_a_protected_address() {
    let policy = format!("{ACCEPT}\n[[protect]]\naddress = 'aws_instance.runner'");
    let mut plan = destroying("a", Risk::Low, &["aws_instance.runner"]);
    plan.findings.push(finding("b", "orphaned-child", "aws_instance.runner"));
    let scene =
        Scene::new(&policy).plan("ci-eu", plan).approve("a", &["ci-eu"]).approve("b", &["ci-eu"]);
    assert_eq!([scene.standing("a"), scene.standing("b")], [ItemStatus::Protected; 2]);
    assert_eq!([scene.outcome(), scene.at_the_gate()], [Outcome::Block; 2]);
}

#[test]
fn the_manuals_policy_is_valid() {
    let manual = std::fs::read_to_string(project("docs/policy.md")).unwrap();
    let example = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    assert!(Policy::parse(example.as_bytes()).unwrap().sets_risks());
}
