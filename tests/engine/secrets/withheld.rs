//! What Terraform would not print, and no rule asks for, stays on the runner.

use std::collections::BTreeSet;
use std::path::Path;

use plancause::plan::{self, Json, Source};
use plancause::render::diff::Diff;
use plancause::review::{Review, read, review, wanted};
use serde_json::{Value, json};

use super::never_safer::gist;
use super::serial_form;
use crate::support::{case, cases, change, plan_with};

const ROLE: &str = "arn:aws:iam::123456789012:role/deploy";

fn bucket(note: &str) -> Value {
    json!({
        "bucket": "invoices", "force_destroy": false, "id": "invoices", "note": note, "website": null,
        "policy": json!({"Sid": "PRIVATE", "Principal": ROLE}).to_string(),
        "rule": [{"id": "PRIVATE"}], "subnets": ["subnet-0f1e2d3c4b5a69788"],
    })
}

#[test]
fn an_unchanged_value_is_withheld_unless_it_is_asked_for_or_an_identifier() {
    let entries = [
        change("aws_s3_bucket.a", &["no-op"], bucket("PRIVATE"), bucket("PRIVATE")),
        change("aws_s3_bucket.b", &["update"], bucket("old"), bucket("new")),
        change("aws_s3_bucket.c", &["forget"], bucket("PRIVATE"), json!(null)),
    ];
    let mut plan = plan_with(entries.clone());
    plan["resource_drift"] =
        json!([entries[1], change("aws_s3_bucket.d", &["delete"], bucket("PRIVATE"), json!(null))]);
    let lookup = json!({"address": "data.a_b.c", "type": "a_b", "values": {"body": "PRIVATE"}});
    plan["prior_state"] = json!({"values": {"root_module": {"resources": [lookup]}}});
    let written = serial_form(&plan);
    assert!(!written.contains("PRIVATE"), "{written}");

    let plan = read(written.as_bytes(), None).unwrap().remove(0);
    for change in plan.changes.iter().chain(&plan.drift) {
        let value = change.before();
        assert!(value.get("policy").is_withheld() && value.dotted("rule.0.id").is_withheld());
        assert!(value.get("website").is_null() && !Json::WITHHELD.is_empty());
        let kept = ["bucket", "force_destroy", "subnets.0"].map(|name| value.dotted(name).text());
        assert_eq!(kept, ["invoices", "false", "subnet-0f1e2d3c4b5a69788"]);
    }
    for change in &plan.changes {
        let identifiers = Vec::from_iter(change.withheld_identifiers());
        assert_eq!(identifiers, [("policy".into(), ROLE.into())]);
    }
    assert!(plan.drift.iter().all(|drift| drift.withheld_identifiers().next().is_none()));
    let lines = Diff::of(&plan.changes[1]).lines;
    assert!(lines.len() == 1 && lines[0].to_string().ends_with("-> \"new\""), "{lines:?}");
}

#[test]
fn what_is_created_or_destroyed_is_sent_whole() {
    for actions in [&["create"][..], &["delete"], &["delete", "create"], &["read"]] {
        let written = serial_form(&plan_with([change("a_b.c", actions, bucket("a"), bucket("a"))]));
        assert!(written.contains(&bucket("a").to_string()), "{written}");
    }
}

#[test]
fn a_failed_plan_keeps_only_the_arguments_that_rules_ask_for() {
    let block = |name: &str, expressions| json!({"address": format!("aws_s3_bucket.{name}"), "type": "aws_s3_bucket", "expressions": expressions});
    let mut plan = plan_with([]);
    plan["errored"] = true.into();
    plan["variables"] = json!({"a": {"value": "PRIVATE"}});
    plan["configuration"] = json!({"root_module": {
        "variables": {"a": {"default": "PRIVATE"}},
        "resources": [block("a", json!({"bucket": {"constant_value": "invoices"}, "note": {"constant_value": "PRIVATE"}}))],
        "module_calls": {"m": {"expressions": {"a": {"constant_value": "PRIVATE"}}, "for_each_expression": {"constant_value": ["PRIVATE"]}}},
    }});
    let written = serial_form(&plan);
    assert!(written.contains("invoices") && !written.contains("PRIVATE"), "{written}");
}

#[test]
fn a_file_in_format_1_opens_and_loses_what_it_kept_needlessly() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");
    let mut opened = 0;
    for file in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let (old, mut written) = (std::fs::read_to_string(&file).unwrap(), Vec::new());
        let plan = read(old.as_bytes(), None).unwrap().remove(0);
        plan.write(&mut written).unwrap();
        assert!(
            old.starts_with(r#"{"plancause_format":1,"#)
                && written.starts_with(br#"{"plancause_format":2,"#)
        );
        assert!(plan.variables.is_empty());

        let original =
            std::fs::read(case(file.file_stem().unwrap().to_str().unwrap()).join("plan.json"))
                .unwrap();
        assert_eq!(
            gist(&review(&plan)),
            gist(&review(&read(&original, None).unwrap()[0])),
            "{file:?}"
        );
        opened += 1;
    }
    assert!(opened >= 3);
}

#[test]
fn tokens_of_a_redacted_plan_stay_and_new_ones_differ_from_them() {
    let after = json!({"password": "(sensitive 7)", "DB_PASS": "S3CR3T"});
    let old = json!({"plancause_format": 1, "plan": {"changes": [{"address": "a_b.c", "type": "a_b", "action": "create", "after": after}]}});
    assert!(
        serial_form(&old).contains(
            &json!({"password": "(sensitive 7)", "DB_PASS": "(sensitive 8)"}).to_string()
        )
    );
}

/// The review of a plan from which no attribute is withheld.
fn review_of_all(plan: &Value, source: Option<&Source>) -> Option<Review> {
    fn keys(value: &Value, all: &mut BTreeSet<&'static str>) {
        for (key, member) in value.as_object().into_iter().flatten() {
            if !all.contains(key.as_str()) {
                all.insert(key.clone().leak());
            }
            keys(member, all);
        }
        value.as_array().into_iter().flatten().for_each(|item| keys(item, all));
    }
    let mut all = BTreeSet::new();
    ["resource_changes", "resource_drift", "prior_state"]
        .iter()
        .for_each(|part| keys(&plan[part], &mut all));
    let ask = |types: &[&str]| {
        let mut wanted = wanted(types);
        wanted.iter_mut().for_each(|wanted| wanted.names.extend(&all));
        wanted
    };
    Some(review(plan::read(plan.to_string().as_bytes(), None, source, &ask).ok()?.first()?))
}

/// False if the file is no plan.
fn assert_withholding_changes_nothing(file: &Path) -> bool {
    let Ok(plan) = serde_json::from_slice::<Value>(&std::fs::read(file).unwrap()) else {
        return false;
    };
    let source = std::fs::read(file.with_file_name("tfplan"))
        .ok()
        .and_then(|saved| Source::from_archive(&saved).ok());
    let Some(whole) = review_of_all(&plan, source.as_ref()) else { return false };
    let sent = review(&read(plan.to_string().as_bytes(), source.as_ref()).unwrap()[0]);
    let causes = |review: &Review| -> Vec<_> {
        review
            .causes
            .iter()
            .map(|it| (it.kind, it.avoidable, it.roots.clone(), it.members.clone()))
            .collect()
    };
    assert_eq!((gist(&sent), causes(&sent)), (gist(&whole), causes(&whole)), "{file:?}");
    assert!(!serde_json::to_string(&sent).unwrap().contains("(not sent)"), "{file:?}");
    true
}

#[test]
fn every_sample_has_the_same_review_with_and_without_withholding() {
    assert!(cases().iter().all(|case| assert_withholding_changes_nothing(&case.join("plan.json"))));
}

#[test]
#[ignore = "needs ../shared"]
fn other_plans_have_the_same_review_with_and_without_withholding() {
    let files = walkdir::WalkDir::new("../shared/public-plans").follow_links(true).into_iter();
    let files = files
        .map(|entry| entry.unwrap().into_path())
        .filter(|file| file.extension() == Some("json".as_ref()));
    let compared = files.filter(|file| assert_withholding_changes_nothing(file)).count();
    println!("{compared} plans");
    assert!(compared > 0);
}
