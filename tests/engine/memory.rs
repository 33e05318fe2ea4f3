//! Small source that would take gigabytes to parse or to evaluate, and large source that must work.

use std::process::Command;

use plancause::plan::{Source, SourceFile};
use plancause::review::{Confidence, Review, read};
use serde_json::json;

use crate::support::{change, check_all, plan_with};

/// The 256 MiB that `docs/plans.md` allows beside 64 times the source, and the program itself.
const MAX_MIB: usize = 320;

type Files = Vec<(&'static str, String)>;

fn main_with(locals: &str) -> (&'static str, String) {
    let block = "resource \"aws_db_instance\" \"main\" {\nname = length(local.a)\n}\n";
    ("main.tf", format!("locals {{\na = {locals}\n}}\n{block}"))
}

/// The review of a replaced database, which must have kept to the bound.
fn review(files: &Files) -> Review {
    let dir = tempfile::tempdir().unwrap();
    for (path, text) in files {
        std::fs::create_dir_all(dir.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(dir.path().join(path), text).unwrap();
    }
    let (address, names) = ("aws_db_instance.main", ["1", "200000"]);
    let [before, after] = names.map(|name| json!({"name": name}));
    let mut plan = plan_with([change(address, &["delete", "create"], before, after)]);
    plan["resource_changes"][0]["change"]["replace_paths"] = json!([["name"]]);
    let block = json!({"address": address, "expressions": {"name": {"references": ["local.a"]}}});
    let calls = files.iter().filter_map(|(path, _)| path.strip_suffix("/main.tf"));
    let calls = serde_json::Map::from_iter(calls.map(|name| (name.into(), json!({"module": {}}))));
    plan["configuration"] = json!({"root_module": {"resources": [block], "module_calls": calls}});
    std::fs::write(dir.path().join("plan.json"), plan.to_string()).unwrap();

    // Python's standard library can tell a child's peak, which Rust's cannot.
    let script = "import resource, subprocess, sys\n\
                  subprocess.run(sys.argv[1:], check=True)\n\
                  peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss\n\
                  print(peak >> (20 if sys.platform == 'darwin' else 10), file=sys.stderr)";
    let run = Command::new("python3")
        .args(["-c", script, env!("CARGO_BIN_EXE_plancause"), "review", "plan.json"])
        .args(["--source", ".", "--base", "none", "--format", "json"])
        .current_dir(dir.path())
        .output()
        .unwrap();
    let errors = String::from_utf8(run.stderr).unwrap();
    let peak: usize = errors.trim().parse().unwrap_or_else(|_| panic!("{errors}"));
    let size: usize = files.iter().map(|(_, text)| text.len()).sum();
    assert!(peak <= MAX_MIB + ((64 * size) >> 20), "{peak} MiB for {size} bytes");
    let review: Review = serde_json::from_slice(&run.stdout).unwrap();
    assert_eq!(review.data_loss, [address]);
    review
}

/// Checks each case, which is a name and its files.
fn check(cases: &[(&str, Files)], holds: fn(&Review) -> bool) {
    let names = Vec::from_iter(cases.iter().map(|(name, _)| *name).zip(0..));
    check_all(&names, |&(_, at): &(&str, usize)| {
        let review = review(&cases[at].1);
        let fault = || format!("{:?} {:?}", review.notes, review.causes[0].caveat);
        Vec::from_iter((!holds(&review)).then(fault))
    });
}

fn is_inferred(review: &Review) -> bool {
    review.causes[0].confidence == Confidence::Inferred
}

#[test]
fn source_that_is_too_dense_to_parse_is_left_out_and_named() {
    let list = |item: &str| vec![main_with(&format!("[{}]", item.repeat(1_000_000 / item.len())))];
    let copied = |bound: String, times| {
        vec![main_with(&format!("[for x in {bound} : [{}]]", "x,".repeat(times)))]
    };
    let beside = |name, text: String| vec![main_with("[]"), (name, text)];
    let references = String::from_iter((0..60).map(|at| format!("a.b{at},")));
    let labelled =
        format!(r#"{{"output": {{"{}": [{}{{}}]}}}}"#, "a".repeat(50_000), "{},".repeat(50_000));
    let cases = [
        ("names", list("a,")),
        ("traversals", list("a.b,")),
        ("brackets", list("[[[[[[[[a]]]]]]]],")),
        ("operators", list("!!!!!!!!a,")),
        ("objects", list("{a=a},")),
        ("lines", vec![main_with(&format!("<<E\n{}E", "\n".repeat(2_000_000)))]),
        ("copies of many references", copied(format!("[{references}]"), 50_000)),
        ("copies of a long reference", copied(format!("a.{}", "b".repeat(100_000)), 5_000)),
        ("copies of a label", beside("a.tf.json", labelled)),
        (
            "a quoted type",
            beside("a.tf", format!("variable a {{ type = \"[{}]\" }}", "a,".repeat(500_000))),
        ),
    ];
    check(&cases, |review| {
        is_inferred(review) && review.notes.iter().any(|it| it.contains("is too large"))
    });
}

#[test]
fn a_file_that_is_too_dense_to_parse_is_opaque() {
    let cases = [
        ("yamldecode(file(\"a\"))", format!("[{}]", "1,".repeat(2_000_000))),
        ("jsondecode(file(\"a\"))", format!("[{}1]", "1,".repeat(2_000_000))),
        ("templatefile(\"a\", {})", format!("${{[{}]}}", "1,".repeat(2_000_000))),
        ("file(\"a\")", "\n".repeat(4_000_000)),
    ];
    check(&cases.map(|(value, text)| (value, vec![main_with(value), ("a", text)])), is_inferred);
}

#[test]
fn values_that_outgrow_the_memory_are_opaque() {
    let often = |item: &str, shared: &str| {
        let value = format!("[for x in range(1000) : [for y in range(1000) : {item}]]");
        vec![main_with(&format!("{value}\nb = {shared}"))]
    };
    let table = "{ for x in range(1000) : x => { a = x } }";
    let repeated =
        |text: &str, times: usize| format!(r#"replace(indent({times}, "\n"), " ", "{text}")"#);
    let call = "module \"m\" {\nsource = \"./m\"\ncount = 3000000\n}\n";
    let output = "output \"o\" {\nvalue = 1\n}\n";
    let cases = [
        ("lists", often("range(1000)", "0")),
        ("objects", often("{ a = y }", "0")),
        ("merge", often("merge(local.b)", table)),
        ("chunklist", often("chunklist(local.b, 1)", "range(1000)")),
        ("transpose", often("transpose(local.b)", "{ a = range(1000) }")),
        ("setproduct", often("setproduct([local.b, local.b], [1, 2])", table)),
        ("split", often(r#"split("", local.b)"#, &repeated("a", 100_000))),
        ("templates", often(r#""${local.b}${y}""#, &repeated("a", 100_000))),
        ("jsonencode", often("jsonencode(jsonencode(local.b))", &repeated("<", 6_000_000))),
        ("csvdecode", often(r#"csvdecode("a${local.b}")"#, &repeated("1\\n", 1_000_000))),
        ("yamldecode", often(r#"yamldecode("[${local.b}]")"#, &repeated("1,", 2_000_000))),
        (
            "instances",
            vec![main_with("module.m[*].o"), ("m.tf", call.into()), ("m/main.tf", output.into())],
        ),
    ];
    check(&cases, is_inferred);
}

#[test]
fn calls_go_without_their_source_once_its_copies_pass_the_budget() {
    let names = || (0..3000).map(|at| format!("m{at}"));
    let calls = names().map(|name| format!("module {name} {{\nsource = \"./m\"\n}}\n"));
    let output = format!("output o {{\nvalue = [{}]\n}}\n", "a.b,".repeat(10_000));
    let texts: [String; 2] = [calls.collect(), output];
    let files_in = |dir: &str| {
        let bytes = texts[usize::from(dir == "m")].clone().into();
        vec![SourceFile { name: "main.tf".into(), bytes }]
    };
    let source = Source::from_folder(files_in, None).unwrap();
    let call = json!({"module": {"outputs": {"o": {"expression": {}}}}});
    let calls = serde_json::Map::from_iter(names().map(|name| (name, call.clone())));
    let mut plan = plan_with([]);
    plan["configuration"] = json!({"root_module": {"module_calls": calls}});
    let plan = read(plan.to_string().as_bytes(), Some(&source)).unwrap().remove(0);
    let calls = plan.configuration.root.unwrap().calls;
    let with_source = calls.values().filter(|call| call.module.has_source).count();
    assert!((1..100).contains(&with_source), "{with_source}");
}

#[test]
fn large_source_is_evaluated_and_what_is_freed_does_not_count() {
    let rows = String::from_iter((0..200_000).map(|at| format!("  k{at} = \"{at}\"\n")));
    let copied = "sum([for x in range(1000) : length(merge(local.b)) + length(merge(local.b))])";
    let wasteful = format!(
        "{copied} > 0 ? indent(199999, \"\\n\") : \"\"\nb = {{ for x in range(1000) : x => x }}"
    );
    let cases = [
        ("a map of 200,000 keys", vec![main_with(&format!("{{\n{rows}}}"))]),
        ("2,000 copies of a map", vec![main_with(&wasteful)]),
    ];
    check(&cases, |review| review.causes[0].confidence == Confidence::Proven);
}
