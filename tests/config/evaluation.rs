//! Operators, loops, templates, files and types, mostly beside Terraform's own results.

use std::fs;
use std::process::Command;

use base64::prelude::*;
use plancause::config::eval::evaluate;
use plancause::config::{Data, Type, Value};
use serde_json::json;

use crate::fake_scope::{FakeScope, json, parse};
use crate::modules::module;

const FILES: [(&str, &str); 4] = [
    ("files/data.yaml", "a:\n  - b: ${1}\n"),
    ("files/more/data.json", "{\"a\": [\"${1}\"]}"),
    ("files/page.tpl", "# ${title}\r\n%{ for name in names ~}\n  \"${name}\" \\n\n%{ endfor ~}\n"),
    ("files/text.txt", "one\r\n${two}\n\nthree"),
];

/// What `terraform console` gives for each expression, where `config` is the rest of the module.
fn terraform(config: &str, expressions: &[String]) -> Vec<serde_json::Value> {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir_all(dir.path().join("files/more")).unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(dir.path().join(name), text).unwrap());
    let items = expressions.iter().map(|text| {
        let text = text.replace("unknown", "terraform_data.new.output");
        format!("try(base64encode(jsonencode({}\n)), \"\"),\n", text.replace("nothing", "[][0]"))
    });
    let items: String = items.collect();
    let main = format!("resource terraform_data new {{}}\n{config}\nlocals {{ all = [{items}] }}");
    fs::write(dir.path().join("main.tf"), main).unwrap();
    let output = Command::new("sh")
        .args(["-c", "echo local.all | terraform console -no-color"])
        .env("CHECKPOINT_DISABLE", "1")
        .current_dir(dir.path())
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    let results = printed.lines().filter_map(|line| line.strip_prefix("  ")?.strip_suffix(','));
    let results: Vec<_> = results
        .map(|result| match result.trim_matches('"') {
            "(known after apply)" => json!("<unknown>"),
            "" => json!("<error>"),
            encoded => serde_json::from_slice(&BASE64_STANDARD.decode(encoded).unwrap()).unwrap(),
        })
        .collect();
    assert_eq!(results.len(), expressions.len(), "{}", String::from_utf8_lossy(&output.stderr));
    results
}

fn as_terraform_encodes(value: &Value) -> serde_json::Value {
    let has = |data: Data| value.walk().find(|part| part.data == data);
    json(has(Data::Unknown).or(has(Data::Opaque)).unwrap_or(value))
}

/// Each expression with our result and Terraform's.
fn compare(expressions: &[String]) -> Vec<(&String, serde_json::Value, serde_json::Value)> {
    let probe = terraform("", &["false && unknown".into()]);
    let ours = |text| {
        let files = FILES.map(|(name, text)| (name, text.into())).into();
        let scope = FakeScope { files, short_circuits: probe[0] == false, ..FakeScope::default() };
        as_terraform_encodes(&scope.value(&format!("({text}\n)")))
    };
    expressions
        .iter()
        .zip(terraform("", expressions))
        .map(|(it, theirs)| (it, ours(it), theirs))
        .collect()
}

#[test]
fn written_expressions_give_what_terraform_gives() {
    let lines = include_str!("expressions.txt").lines();
    let expressions: Vec<_> = lines.map(|line| line.replace('⏎', "\n")).collect();
    let differences = compare(&expressions).into_iter().filter(|(_, ours, theirs)| ours != theirs);
    let report = differences.map(|(text, ours, theirs)| format!("{text}\n  {ours}\n  {theirs}\n"));
    let report: String = report.collect();
    assert!(report.is_empty(), "{report}");
}

#[test]
fn variables_are_converted_as_terraform_converts_them() {
    let nested =
        "object({a = optional(object({b = optional(string, 1), c = optional(bool)}), {})})";
    let cases = [
        ("string", "1.50"),
        ("number", "\"1e2\""),
        ("list(bool)", "[\"true\", false, null]"),
        ("set(string)", "[\"b\", 10, \"a\", 9, \"b\"]"),
        ("set(object({a = number}))", "[{a = 10, b = 1}, {a = 9}, {a = \"10\"}]"),
        ("list(any)", "[1, \"a\"]"),
        ("map(any)", "{a = {x = 1}, b = {x = \"y\"}}"),
        ("map(any)", "{a = {x = 1, y = true, z = \"\"}, b = {}}"),
        ("any", "[1, \"a\"]"),
        ("map", "{a = 1, b = \"x\"}"),
        ("tuple([string, number])", "[1, \"2\"]"),
        (nested, "{}"),
        (nested, "{a = null}"),
        (nested, "{a = {b = null, c = \"true\", d = 1}}"),
        (nested, "null"),
        ("map(object({a = optional(list(string), [1])}))", "{x = {}, y = null, z = {a = []}}"),
    ];
    let declare = |(index, (of_type, value)): (usize, &(&str, &str))| {
        format!("variable v{index} {{\n type = {of_type}\n default = {value}\n}}\n")
    };
    let config: String = cases.iter().enumerate().map(declare).collect();
    let names: Vec<_> = (0..cases.len()).map(|index| format!("var.v{index}")).collect();
    for ((of_type, value), theirs) in cases.iter().zip(terraform(&config, &names)) {
        assert_eq!(json(&converted(of_type, value)), theirs, "{value} as {of_type}");
    }
    for (of_type, value) in
        [("number", "\"a\""), ("object({a = any})", "{}"), ("list(string)", "[[]]")]
    {
        assert_eq!(converted(of_type, value).data, Data::Error, "{value} as {of_type}");
    }
    assert_eq!(json(&converted("list(string)", "[1, unknown]")), json!(["1", "<unknown>"]));
}

pub fn converted(of_type: &str, value: &str) -> Value {
    let scope = FakeScope::default();
    Type::of(&parse(of_type), &scope).convert(scope.value(value), &scope.budget)
}

#[test]
fn opaque_spreads_unless_terraform_surely_says_unknown() {
    for (text, expected) in [
        ("opaque + 1", json!("<opaque>")),
        ("\"${opaque}-${unknown}\"", json!("<unknown>")),
        ("opaque[unknown]", json!("<unknown>")),
        ("opaque ? unknown : 1", json!("<opaque>")),
        ("opaque && unknown", json!("<opaque>")),
        ("opaque && false", json!(false)),
        ("true || nothing", json!(true)),
        ("[opaque, 1]", json!(["<opaque>", 1])),
        ("[opaque, nothing]", json!("<error>")),
        ("try(opaque, 1)", json!("<opaque>")),
        ("[for x in [{}] : x.a if opaque]", json!("<opaque>")),
        ("[for x in opaque : nothing]", json!("<opaque>")),
        ("provider::a::b(1)", json!("<opaque>")),
        ("1e40", json!("<opaque>")),
        ("1 / 0", json!("<opaque>")),
        ("1 / 3 * 3 == 1", json!("<opaque>")),
        // The answer depends on whether the left side is a list or a tuple.
        ("[[]][0] == []", json!("<opaque>")),
    ] {
        assert_eq!(json(&FakeScope::default().value(text)), expected, "{text}");
    }
}

#[test]
fn a_scope_learns_the_attribute_after_an_index_or_a_splat() {
    let value = FakeScope::default().value("[then[0].a, then[*].b, then.*.c, then[0]]");
    assert_eq!(json(&value), json!(["a", ["b"], ["c"], null]));
}

#[test]
fn dynamic_blocks_expand_among_their_static_siblings() {
    let expanded = |collection: &str| {
        let text = format!(
            "resource a_b c {{\n rule {{ n = 0 }}\n dynamic rule {{\n for_each = {collection}\n iterator = it\n \
             content {{\n n = it.key\n dynamic port {{\n for_each = it.value\n content {{ p = port.value }}\n }}\n }}\n }}\n}}"
        );
        let module = module(&[("main.tf", &text)]);
        json(&evaluate(&module.resources["a_b.c"].arguments["rule"].value, &FakeScope::default()))
    };
    let expected = json!([{"n": 0}, {"n": "a", "port": [{"p": 1}]}, {"n": "b", "port": []}]);
    assert_eq!(expanded("{b = [], a = [1]}"), expected);
    assert_eq!(expanded("unknown"), "<unknown>");
    assert_eq!(expanded("opaque"), "<opaque>");
    assert_eq!(expanded("null"), "<error>");
}
