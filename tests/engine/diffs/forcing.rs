//! What forces a replacement comes first, and what says little is folded.

use insta::assert_snapshot;
use serde_json::json;

use super::{REPLACE, changed, forced, shown, updated, verbose};
use crate::support::{change, plan_with, review_of};

#[test]
fn what_forces_comes_first_however_slight() {
    assert_snapshot!(forced(json!(null), json!(""), json!(["it"])), @r#"
    ~ it = null -> ""  # forces replacement
    ~ a = 1 -> 2
    "#);
    assert_snapshot!(forced(json!([]), json!(null), json!(["it"])), @r#"
    ~ it = [] -> null  # forces replacement
    ~ a = 1 -> 2
    "#);
    assert_snapshot!(forced(json!("key"), json!("key\n"), json!(["it"])), @r#"
    ~ it = "key" -> "key\n"  # forces replacement
    ~ a = 1 -> 2
    "#);
    assert_snapshot!(forced(json!("a b"), json!("a\u{a0}b"), json!(["it"])), @r#"
    ~ it = "a b" -> "a\u00a0b"  # forces replacement
    ~ a = 1 -> 2
    "#);
    assert_snapshot!(forced(json!("{\"a\":1}"), json!("{\"a\": 1}"), json!(["it"])), @r#"
    ~ it  # the same JSON data, written differently  # forces replacement
      - {"a":1}
      + {"a": 1}
    ~ a = 1 -> 2
    "#);
    assert_snapshot!(forced(json!("same"), json!("same"), json!(["it"])), @r#"
      it = "same"  # the plan shows no difference  # forces replacement
    ~ a = 1 -> 2
    "#);
    let disk = |size: u8, kind: &str| json!([{"size": size, "type": kind}]);
    assert_snapshot!(forced(disk(1, "hdd"), disk(2, "ssd"), json!(["it", 0, "type"])), @r#"
    ~ it[0]
      ~ type = "hdd" -> "ssd"  # forces replacement
      ~ size = 1 -> 2
    ~ a = 1 -> 2
    "#);
}

#[test]
fn a_summary_tells_null_from_empty() {
    let mut object = change("a_b.c", REPLACE, json!({"zone": null}), json!({"zone": ""}));
    object["change"]["replace_paths"] = json!([["zone"]]);
    let summary = &review_of(&plan_with([object])).causes[0].summary;
    assert!(summary.contains("from `null` to `\"\"`"), "{summary}");

    let mut object = change("a_b.c", REPLACE, json!({"zone": ""}), json!({"zone": "b"}));
    object["change"]["replace_paths"] = json!([["zone"]]);
    let summary = &review_of(&plan_with([object])).causes[0].summary;
    assert!(summary.contains("from no value to `b`"), "{summary}");
}

#[test]
fn a_plan_without_forcing_paths_has_its_candidates_marked() {
    let first = "module.app.null_resource.bucket: replace";
    assert_snapshot!(verbose("deferred-read-on-terraform-0-13", first), @r#"
    module.app.null_resource.bucket: replace
      The plan does not say what forces the replacement.
      ~ triggers.name = "uploads-123456789012" -> (known after apply)  # likely forces replacement
        # known after apply: id

    module.app.null_resource.policy: replace
      The plan does not say what forces the replacement.
      ~ triggers.bucket = "391152766392263179" -> (known after apply)  # likely forces replacement
        # known after apply: id

    module.app.data.local_file.account: read
        # known after apply: content, content_base64, content_base64sha256, content_base64sha512, content_md5, content_sha1 and 3 more

    time_sleep.network: update
      ~ create_duration = "1ms" -> "2ms"
    "#);
    let (before, after) = (json!({"a": 1, "b": 1}), json!({"a": 2, "b": 2}));
    assert_snapshot!(shown(&changed(REPLACE, before, after, json!({}))), @r#"
    The plan does not say what forces the replacement.
    ~ a = 1 -> 2  # may force replacement
    ~ b = 1 -> 2  # may force replacement
    "#);
}

#[test]
fn what_only_becomes_unknown_or_empty_is_folded() {
    let before = json!({"arn": "x", "id": "y", "name": "n", "tags": {}, "disk": [{"id": "z"}]});
    let unknown = json!({"arn": true, "id": true, "name": true, "disk": [{"id": true}]});
    let more = json!({"after_unknown": unknown, "replace_paths": [["name"]]});
    assert_snapshot!(shown(&changed(REPLACE, before, json!({"disk": [{}]}), more)), @r#"
    ~ name = "n" -> (known after apply)  # forces replacement
    # known after apply: arn, disk[0].id, id
    # empty or unset: tags
    "#);
    assert_snapshot!(updated(json!(null), ""), @r#"~ it = null -> """#);
}
