//! Folders of files, as modules and as the source of a review.

use plancause::config::{Block, Module, SourceFile};
use plancause::plan::{Plan, Source};
use plancause::review::review;
use serde_json::json;

fn files(files: &[(&str, &str)]) -> Vec<SourceFile> {
    files
        .iter()
        .map(|(name, text)| SourceFile { name: (*name).into(), bytes: (*text).into() })
        .collect()
}

pub fn module(texts: &[(&str, &str)]) -> Module {
    Module::parse("m", &files(texts)).unwrap()
}

fn arguments(block: &Block) -> Vec<String> {
    let all = block.arguments.iter();
    all.map(|(name, it)| format!("{}:{} {name} = {}", it.file, it.line, it.value)).collect()
}

#[test]
fn override_files_replace_arguments_and_types_of_block() {
    let main = "resource a_b c {\n kept = 1\n set = 1\n rule { n = 1 }\n rule { n = 2 }\n \
        lifecycle {\n prevent_destroy = true\n ignore_changes = [kept]\n }\n}\nlocals { l = 1 }";
    let changed = "resource a_b c {\n set = 2\n rule { n = 3 }\n \
        lifecycle {\n prevent_destroy = false\n ignore_changes = []\n }\n}\nlocals { l = 2 }";
    let module = module(&[("a.test_override.tf", changed), ("main.tf", main), ("notes.md", "?")]);
    let expected = [
        "m/main.tf:2 kept = 1",
        "m/main.tf:8 lifecycle.ignore_changes = [kept]",
        "m/a.test_override.tf:5 lifecycle.prevent_destroy = false",
        "m/a.test_override.tf:3 rule = [{ n = 3 }]",
        "m/a.test_override.tf:2 set = 2",
    ];
    assert_eq!(arguments(&module.resources["a_b.c"]), expected);
    assert_eq!(&*module.resources["a_b.c"].file, "m/main.tf");
    assert_eq!(module.locals["l"].value.to_string(), "2");
}

#[test]
fn json_syntax_gives_what_the_native_syntax_gives() {
    let native = r#"resource a_b c {
        name = "x-${var.v}"
        provider = a.west
        depends_on = [d_e.f]
        lifecycle { ignore_changes = [tags["a"]] }
        rule { n = 1 }
        outer {
          dynamic inner {
            for_each = var.v
            iterator = it
            content { provider = "${it.value}" }
          }
        }
        provisioner "local-exec" { command = "a" }
        dynamic rule {
          for_each = [1]
          content { n = 2 }
        }
    }
    variable v {
        type = list(object({ a = optional(string, "b") }))
        default = "$${a}"
    }
    module m { providers = { a.east = a.west } }
    provider a { alias = "west" }
    check k {
        data d_e g { n = 1 }
    }"#;
    let in_json = r#"{"//": "a note", "resource": {"a_b": {"c": {
        "name": "x-${var.v}",
        "provider": "a.west",
        "depends_on": ["d_e.f"],
        "lifecycle": {"ignore_changes": ["tags[\"a\"]"]},
        "rule": [{"n": 1}],
        "outer": {"dynamic": {"inner": {"for_each": "${var.v}", "iterator": "it", "content": {"provider": "${it.value}"}}}},
        "provisioner": [{"local-exec": {"command": "a"}}],
        "dynamic": {"rule": {"for_each": [1], "content": {"n": 2}}}, "//": "a note"}}},
    "variable": {"v": {"type": "list(object({a = optional(string, \"b\")}))", "default": "${a}"}},
    "module": {"m": {"providers": {"a.east": "a.west"}}},
    "provider": {"a": [{"alias": "west"}]},
    "check": {"k": {"data": {"d_e": {"g": {"n": 1}}}}}}"#;
    let [native, in_json] = [("a.tf", native), ("a.tf.json", in_json)].map(|file| module(&[file]));
    let meaning = |module: &Module| {
        let blocks = [&module.resources, &module.variables, &module.calls, &module.providers];
        let arguments = blocks.into_iter().flatten().flat_map(|(address, block)| {
            block.arguments.iter().map(move |(name, it)| format!("{address} {name} = {}", it.value))
        });
        arguments.collect::<Vec<_>>()
    };
    assert_eq!(meaning(&in_json), meaning(&native));
    assert!(meaning(&native).contains(&"data.d_e.g n = 1".into()));
    assert!(meaning(&native).contains(&"a.west alias = \"west\"".into()));
    let depends_on = &in_json.resources["a_b.c"].arguments["depends_on"];
    assert_eq!((depends_on.line, depends_on.value.operands[0].line), (4, 4));
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let text =
        "# café\nresource a_b c {\n  n = [for\n x in y : x]\n  o = {\n    p = \"é\"\n  }\n}\n";
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"# caf\xe9", &text.as_bytes()["# café".len()..]].concat();
    for bytes in
        [format!("\u{feff}{text}").into(), text.replace('\n', "\r\n").into(), utf16, latin1]
    {
        let module = Module::parse("", &[SourceFile { name: "a.tf".into(), bytes }]).unwrap();
        let expected = ["a.tf:3 n = [for x in y : x]", "a.tf:5 o = { p = \"é\" }"];
        assert_eq!(arguments(&module.resources["a_b.c"]), expected);
    }
}

#[test]
fn the_resource_prefix_is_dropped_unless_it_is_a_variable() {
    let text = "locals { l = [for resource in resource.a_b.c : resource.d.e] }";
    let local = &module(&[("a.tf", text)]).locals["l"];
    assert_eq!(local.value.to_string(), "[for resource in a_b.c : resource.d.e]");
}

/// A plan of `a_b.c`, whose `name` refers to `a_b.d`.
fn planned(texts: &[(&str, &str)], header: serde_json::Value) -> Plan {
    let name = json!({"references": ["a_b.d.id", "a_b.d"]});
    let resources =
        json!([{"address": "a_b.c", "expressions": {"name": name}}, {"address": "a_b.d"}]);
    let mut plan = json!({"format_version": "1.2", "planned_values": {}, "resource_changes": [],
        "configuration": {"root_module": {"resources": resources}}});
    plan.as_object_mut().unwrap().extend(header.as_object().unwrap().clone());
    let source = Source::from_folder(|_| files(texts), None).unwrap();
    plancause::review::read(plan.to_string().as_bytes(), Some(&source)).unwrap().remove(0)
}

fn location(plan: &Plan) -> Option<String> {
    Some(plan.configuration.root.as_ref()?.block("a_b.c")?.location("name")?.to_string())
}

fn with_name(name: &str) -> String {
    format!("resource a_b d {{}}\nresource a_b c {{\n  name = {name}\n}}\n")
}

#[test]
fn valid_source_is_used() {
    for name in [
        "resource.a_b.d.id",
        "{ for k, v in a_b.d.id : k => v ?\n 1 :\n 2 }",
        "join(<<E\nE\n, <<E\n${a_b.d.id}\nE\n)",
    ] {
        let plan = planned(&[("main.tf", &with_name(name))], json!({}));
        assert_eq!(location(&plan).as_deref(), Some("main.tf:3"), "{name}");
    }
}

#[test]
fn the_note_on_a_refused_file_gives_the_reason() {
    for (name, reason) in [
        ("1 1".into(), "has a syntax error on line 3"),
        (
            "a ? 1 : ".repeat(200) + "2",
            "is nested too deeply, or chains too many operators, on line 3",
        ),
        (
            " ".repeat(16 << 20) + "1",
            "is too large, or too dense to parse within the limit of memory",
        ),
    ] {
        let plan = planned(&[("main.tf", &with_name(&name))], json!({}));
        let notes = review(&Plan { errored: true, ..plan }).notes;
        let expected = format!("`main.tf` {reason}, so its module's source was not used.");
        assert!(notes.contains(&expected), "{notes:?}");
    }
}

#[test]
fn a_tofu_file_counts_only_where_opentofu_may_have_made_the_plan() {
    let text = with_name("a_b.d.id");
    for (header, expected) in [
        (json!({"terraform_version": "1.11.5"}), "main.tofu:3"),
        (json!({"terraform_version": "1.11.4", "complete": true}), "main.tf:3"),
        (json!({"terraform_version": "1.5.7"}), "main.tf:3"),
    ] {
        let plan = planned(&[("main.tf", &text), ("main.tofu", &text)], header);
        assert_eq!(location(&plan).as_deref(), Some(expected));
    }
}

#[test]
fn json_syntax_has_moved_and_removed_blocks() {
    let text = r#"{"moved": [{"from": "a_b.old", "to": "a_b.new"}],
        "removed": {"from": "a_b.gone", "lifecycle": {"destroy": false},
        "provisioner": {"local-exec": {"when": "destroy"}}}}"#;
    let redirects = module(&[("a.tf.json", text)]).redirects;
    let value = |from: &str, name: &str| redirects[from].arguments[name].value.to_string();
    assert_eq!(value("a_b.old", "to"), r#""a_b.new""#);
    assert_eq!(value("a_b.gone", "lifecycle.destroy"), "false");
    assert_eq!(value("a_b.gone", "provisioner"), r#"[{ when = "destroy" }]"#);
}
