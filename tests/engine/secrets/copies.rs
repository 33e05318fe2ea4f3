//! Unmarked copies of a secret, and text that only happens to equal one.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plancause::review::read_with_log;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{gzip, marked, serial_form};
use crate::support::{case, change, plan_with, seeded};

fn beside(secret: impl Into<Value>, value: Value) -> String {
    serial_form(&plan_with([marked(secret), change("a_b.c", &["create"], json!(null), value)]))
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn a_marked_secret_is_gone_from_every_copy(core in "[A-Z][a-z]{5}[0-9][A-Za-z0-9]{5,20}", odd in "[\"\\\\<>&'/+ é\n]{0,3}", lead in "[a-z ]{0,5}") {
        let secret = format!("{odd}{core}{odd}");
        let script = format!("{lead}connect {secret} now");
        let encoded = STANDARD.encode(&script);
        let copies = json!({
            "whole": secret, "inside": script, "encoded": encoded,
            "document": json!({"nested": json!([secret]).to_string()}).to_string(),
            "url": format!("https://host/?key={}", url::form_urlencoded::byte_serialize(secret.as_bytes()).collect::<String>()),
            "tags": {&secret: [secret]},
        });
        let address = "terraform_data.copy";
        let mut holder = change(address, &["delete", "create"], copies.clone(), copies.clone());
        holder["previous_address"] = address.into();
        holder["change"]["replace_paths"] = json!([["tags", secret]]);
        holder["change"]["after_unknown"] = json!({"tags": {&secret: true}});
        let mut plan = plan_with([holder.clone(), marked(&*secret)]);
        plan["resource_drift"] = json!([holder]);
        plan["variables"] = json!({"plain": {"value": copies}});
        plan["output_changes"] = json!({"plain": {"actions": ["create"], "after": copies}});
        plan["relevant_attributes"] = json!([{"resource": address, "attribute": ["tags", secret]}]);
        plan["configuration"] = json!({"root_module": {"module_calls": {"m": {"expressions": {"a": {"constant_value": copies}, "b": {"references": [address]}}}}}});

        let written = serial_form(&plan);
        prop_assert!(!written.contains(&core) && !written.contains(&encoded[12..24]), "{written}");
    }
}

#[test]
fn a_long_secret_and_a_word_after_an_escape_are_found() {
    let long = (0..500).map(|number| format!("S3CR3T{number}\n")).collect::<String>();
    let copies = json!({"a": format!("x{long}y"), "b": json!([long, "user\nswordfish"]).to_string(), "c": "p%3Dswordfish"});
    let user = change("a_b.c", &["create"], json!(null), copies);
    let written = serial_form(&plan_with([marked(json!([long, "swordfish"])), user]));
    assert!(!written.contains("S3CR3T") && !written.contains("swordfish"), "{written}");
}

#[test]
fn the_value_that_a_secret_takes_the_place_of_goes_too() {
    let [old, new] = ["g5KMBh9kw9hEDp5zaD", "9P2If3ffZrPbnScF6n"];
    let rotated = change("a_b.c", &["update"], json!({"input": old}), json!({"input": new}));
    let written = serial_form(&plan_with([marked(new), rotated]));
    assert!(!written.contains(old) && !written.contains(new), "{written}");
}

#[test]
fn a_log_loses_the_secrets_of_its_plan() {
    let plan = std::fs::read(case("secret-canaries").join("plan.json")).unwrap();
    let log = "Error: the server refused CANARY-forcing-new-e358\n";
    let plan = read_with_log(plan, Some(log.as_bytes()), None).unwrap().remove(0);
    assert!(
        plan.errored && plan.diagnostics[0].summary.starts_with("the server refused (sensitive ")
    );
}

#[test]
fn the_parts_of_a_marked_secret_go() {
    let copies = [
        (json!({"host": "db", "login": "S3CR3T-field"}).to_string(), "S3CR3T-field".to_owned()),
        ("MODE=live\nLOGIN=S3CR3T-line\n".into(), "run S3CR3T-line".into()),
        ("mode: live\nlogin: S3CR3T-yaml\n".into(), "run S3CR3T-yaml".into()),
        (STANDARD.encode("S3CR3T-was-encoded"), "run S3CR3T-was-encoded".into()),
        ("S3CR3T of many words".into(), "\"note\": \"a S3CR3T of\n  many words\"\n".into()),
        ("S3CR3T-packed".into(), gzip(b"run S3CR3T-packed")),
    ];
    for (secret, copy) in copies {
        let written = beside(&*secret, json!({"note": copy}));
        assert!(!written.contains("S3CR3T") && !written.contains("H4sI"), "{secret}: {written}");
    }
}

#[test]
fn a_common_word_a_place_or_an_id_changes_no_other_attribute() {
    let secrets = [
        "postgres",
        "admin",
        "test",
        "default",
        "kube-system",
        "5432",
        "eu-central-1",
        "vpc-0f1e2d3c4b5a69788",
    ];
    for secret in secrets {
        let value = json!({"engine": secret, "note": format!("a {secret} here")});
        assert!(beside(secret, value.clone()).contains(&value.to_string()), "{secret}");
    }
}

#[test]
fn the_keys_of_a_sensitive_map_stay_in_other_maps() {
    let tags = json!({"tags": {"Name": "a", "CostCentre": "b"}});
    assert!(beside(tags["tags"].clone(), tags.clone()).contains(&tags.to_string()));
}

#[test]
fn a_common_word_goes_where_its_mark_was_lost() {
    let value = |word| json!({"input": word, "output": word});
    let drift = change("terraform_data.a", &["update"], value("admin"), value("guest"));
    let mut holder = change("terraform_data.a", &["update"], value("guest"), value("admin"));
    holder["change"]["after_sensitive"] = json!({"input": true});
    let mut plan = plan_with([holder]);
    plan["resource_drift"] = json!([drift]);
    let written = serial_form(&plan);
    assert!(!written.contains("admin") && !written.contains("guest"), "{written}");
}
