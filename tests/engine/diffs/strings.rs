//! Strings that hold JSON, YAML or lines of text.

use insta::assert_snapshot;
use serde_json::json;

use super::{updated, verbose};
use crate::support::{case, printed_in};

#[test]
fn a_policy_is_compared_as_data() {
    let name = "gcp-bucket-policy-keeps-admin";
    assert_snapshot!(verbose(name, "google_storage_bucket_iam_policy.archive: update"), @r#"
    google_storage_bucket_iam_policy.archive: update
      ~ policy_data  # JSON
        - bindings[1]
          - role = "roles/storage.legacyBucketOwner"
          - members = ["projectEditor:harbor-prod", "projectOwner:harbor-prod"]
        - bindings[2]
          - role = "roles/storage.legacyObjectOwner"
          - members = ["projectEditor:harbor-prod", "projectOwner:harbor-prod"]
    "#);
    assert!(!printed_in(&case(name), &["review"], &["plan.json"]).contains("bindings["));
    let policy = |first: &str, effect: &str| {
        let statement =
            |effect, action| json!({"Effect": effect, "Action": action, "Resource": "*"});
        let all = [("Allow", first), (effect, "s3:DeleteBucket"), ("Allow", "sqs:*")];
        json!({"Statement": all.map(|(effect, action)| statement(effect, action))}).to_string()
    };
    assert_snapshot!(updated(policy("s3:Get*", "Deny"), policy("s3:*", "Allow")), @r#"
    ~ it  # JSON
      ~ Statement[0]  # Effect = "Allow", Resource = "*"
        ~ Action = "s3:Get*" -> "s3:*"
      ~ Statement[1]  # Action = "s3:DeleteBucket", Resource = "*"
        ~ Effect = "Deny" -> "Allow"
    "#);
    assert_snapshot!(updated(r#"{"a":1,"b":2}"#, r#"{"b": 2, "a": 1}"#), @r#"~ it  # the same JSON data, written differently"#);
    assert_snapshot!(updated(r#"{"a":{},"b":null}"#, r#"{"a":[],"c":null}"#), @r#"
    ~ it  # JSON
      ~ a = {} -> []
      - b = null
      + c = null
    "#);
}

#[test]
fn yaml_is_compared_as_data_unless_that_hides_something() {
    let values = |tag: &str| format!("replicas: 2\nimage:\n  repository: web\n  tag: {tag}\n");
    assert_snapshot!(updated(values("v1"), values("v2")), @r#"
    ~ it  # YAML
      ~ image.tag = "v1" -> "v2"
    "#);
    assert_snapshot!(updated(values("1.9"), values("1.10")), @r#"
    ~ it
        replicas: 2
        image:
          repository: web
      -   tag: 1.9
      +   tag: 1.10
    "#);
    assert_snapshot!(updated(format!("#cloud-config\n{}", values("v1")), values("v2")), @r#"
    ~ it
      - #cloud-config
        replicas: 2
        image:
          repository: web
      -   tag: v1
      +   tag: v2
    "#);
}

#[test]
fn a_script_is_compared_by_line() {
    let script = |edited: &[usize]| {
        let flag = |step| if edited.contains(&step) { " --force" } else { "" };
        String::from_iter((1..=83).map(|step| format!("run step{step}{}\n", flag(step))))
    };
    assert_snapshot!(updated(script(&[]), script(&[2, 40, 83])), @r#"
    ~ it
        run step1
      - run step2
      + run step2 --force
        run step3
        run step4
        # 33 unchanged lines
        run step38
        run step39
      - run step40
      + run step40 --force
        run step41
        run step42
        # 38 unchanged lines
        run step81
        run step82
      - run step83
      + run step83 --force
    "#);
    assert_snapshot!(updated("a\nb\nc\n", "a \nb\nc"), @r#"
    ~ it
      - "a"
      + "a "  # quoted to show white space
        b
      - c
      + c  # no line break at the end
    "#);
}

#[test]
fn a_line_is_quoted_only_where_its_edit_would_not_show() {
    let old = "#cloud-config\nif a\n  b\nfi\n\tc\nd\r\n";
    assert_snapshot!(updated(old, "# cloud-config\nif a\n    b\nfi\n c\nd\n"), @r#"
    ~ it
      - #cloud-config
      + # cloud-config
        if a
      -   b
      +     b
        fi
      - "\tc"
      - "d\r"
      + " c"  # quoted to show white space
      + "d"  # quoted to show white space
    "#);
}

#[test]
fn json_that_repeats_a_key_hides_neither_value() {
    let policy = |first, id| format!(r#"{{"Effect":"{first}","Effect":"Deny","Id":{id}}}"#);
    let diff = updated(policy("Deny", 1), policy("Allow", 2));
    assert!(diff.contains("Allow"), "{diff}");
}
