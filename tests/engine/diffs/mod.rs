//! The diff that the page, the report and `review --verbose` share.

mod applied;
mod forcing;
mod strings;

use insta::assert_snapshot;
use plancause::plan::Change;
use plancause::render::diff::Diff;
use plancause::review::read;
use serde_json::{Value, json};

use crate::support::{case, change, plan_with, plancause, printed_in, read_json};

const REPLACE: &[&str] = &["delete", "create"];

/// `more` has further fields of the change.
fn changed(actions: &[&str], before: Value, after: Value, more: Value) -> Change {
    let mut change = change("a_b.c", actions, before, after);
    change["change"].as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    read(plan_with([change]).to_string().as_bytes(), None).unwrap().remove(0).changes.remove(0)
}

fn shown(change: &Change) -> String {
    let diff = Diff::of(change);
    let lines = diff.notes.iter().cloned().chain(diff.lines.iter().map(ToString::to_string));
    Vec::from_iter(lines.chain(diff.folds.iter().map(|it| format!("# {}", it.summary)))).join("\n")
}

fn updated(before: impl Into<Value>, after: impl Into<Value>) -> String {
    let [before, after] = [before.into(), after.into()].map(|value| json!({"it": value}));
    shown(&changed(&["update"], before, after, json!({})))
}

fn forced(before: Value, after: Value, path: Value) -> String {
    let [before, after] = [(before, 1), (after, 2)].map(|(it, a)| json!({"a": a, "it": it}));
    shown(&changed(REPLACE, before, after, json!({"replace_paths": [path]})))
}

/// What `--verbose` prints from the first diff on, whose heading starts with `first`.
fn verbose(name: &str, first: &str) -> String {
    let text = printed_in(&case(name), &["review"], &["plan.json", "--verbose"]);
    text[text.rfind(&format!("\n\n{first}")).unwrap()..].trim().into()
}

#[test]
fn an_item_never_moves_from_its_own_place() {
    let diff = updated(json!(["a", "b", "c"]), json!(["c", "b", "a"]));
    assert!(diff.contains("moved from") && !diff.contains("moved from [1]"), "{diff}");
}

#[test]
fn blocks_are_aligned_by_what_identifies_them() {
    let rule = |name: &str, port: u16| json!({"name": name, "port": port, "note": null});
    let (web, ssh, dns) = (rule("web", 80), rule("ssh", 22), rule("dns", 53));
    assert_snapshot!(updated(json!([web, ssh]), json!([dns, web, ssh])), @r#"+ it[0] = { name = "dns", port = 53 }"#);
    assert_snapshot!(updated(json!([web, ssh, dns]), json!([rule("ssh", 2222), dns])), @r#"
    - it[0] = { name = "web", port = 80 }
    ~ it[0]  # name = "ssh", was [1]
      ~ port = 22 -> 2222
    "#);
    assert_snapshot!(updated(json!([web, ssh, dns]), json!([dns, web, ssh])), @r#"~ it[0] = { name = "dns", port = 53 }  # moved from [2]"#);
    let ingress = |port: u16, range: &str| json!({"from": port, "to": port, "ranges": [range]});
    let before = json!([ingress(22, "10.0.0.0/8"), ingress(443, "10.0.0.0/8")]);
    let after = json!([ingress(21, "10.0.0.0/8"), ingress(22, "0.0.0.0/0"), before[1]]);
    assert_snapshot!(updated(before, after), @r#"
    + it[0] = { from = 21, ranges = ["10.0.0.0/8"], to = 21 }
    ~ it[1]  # from = 22, to = 22, was [0]
      ~ ranges[0] = "10.0.0.0/8" -> "0.0.0.0/0"
    "#);
    assert_snapshot!(forced(json!([web, ssh]), json!([dns, web, ssh]), json!(["it", 1, "port"])), @r#"
    + it[0] = { name = "dns", port = 53 }  # forces replacement
    ~ a = 1 -> 2
    "#);
}

#[test]
fn hidden_values_stay_hidden() {
    let (before, after) =
        (json!({"it": "old-word", "kept": "k"}), json!({"it": "new-word", "kept": "k"}));
    let more = json!({"after_sensitive": {"it": true}, "replace_paths": [["kept"]]});
    assert_snapshot!(shown(&changed(&["update"], before, after, more)), @r#"
      kept = (not sent)  # the plan shows no difference  # forces replacement
    ~ it = (sensitive 1) -> (sensitive 2)
    "#);
    let secrets = read_json(&case("secret-canaries").join("expected.json"))["secrets"].take();
    let text = printed_in(&case("secret-canaries"), &["review"], &["plan.json", "--verbose"]);
    assert!(text.contains("(sensitive "), "{text}");
    assert!(secrets.as_array().unwrap().iter().all(|it| !text.contains(it.as_str().unwrap())));
}

#[test]
fn any_text_stays_inert() {
    let hostile = "\u{1b}[2J\r\u{202e}\u{7}<img>";
    let value = |end: &str| {
        let text = format!("{hostile}{end}");
        json!({hostile: text, "lines": format!("{text}\n{text}"), "list": [{"name": hostile, "a": end}, 1]})
    };
    let mut object = change(&format!("a_b.c[\"{hostile}\"]"), &["update"], value("1"), value("2"));
    object["change"]["after_unknown"] = json!({format!("{hostile}?"): true});
    let plan = plan_with([object]).to_string();
    for (format, forbidden) in [("text", "\u{1b}"), ("html", "<img>")] {
        let arguments = ["review", "-", "--verbose", "--format", format];
        let text = plancause(&case(""), arguments, plan.as_bytes()).stdout;
        assert!(text.matches("\\u001b[2J\\r\\u202e\\u0007").count() > 8, "{text}");
        assert!(!text.contains(['\r', '\u{202e}', '\u{7}']) && !text.contains(forbidden));
    }
}
