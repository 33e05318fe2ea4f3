//! The built-in functions: their edge cases, their reads and their cost.

use plancause::config::{Budget, Data, Members, Read, Value, functions};

use crate::fake_scope::{FakeScope, edits, json};
use crate::generated::oracle::{self, Agreement, agreement};

pub const CALLS: &str = include_str!("calls.txt");

fn value(text: &str) -> Value {
    FakeScope::default().value(text)
}

fn calls(mark: &str) -> Vec<String> {
    let marked: Vec<_> =
        CALLS.lines().filter_map(|line| line.strip_prefix(mark)).map(String::from).collect();
    assert!(!marked.is_empty());
    marked
}

#[test]
fn edge_cases_give_what_the_real_programs_give() {
    let mut report = String::new();
    for (mark, program) in [("= ", "terraform"), ("tofu ", "tofu")] {
        for (text, theirs) in calls(mark).iter().zip(oracle::results(program, &calls(mark))) {
            if agreement(&value(text), &theirs) != Agreement::Reproduced {
                report += &format!("{text}\n  {}\n  {theirs}\n", json(&value(text)));
            }
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn what_cannot_be_matched_is_opaque() {
    for text in calls("? ") {
        assert_eq!(value(&text).data, Data::Opaque, "{text}");
    }
}

#[test]
fn results_read_only_what_they_depend_on() {
    // `#1` is a string that edit 1 made.
    for (text, expected) in [
        ("merge({a = #1, b = #2}, {a = #3})", &[2, 3][..]),
        ("merge({a = #1}, edit(2, null, {})).a", &[1, 2]),
        ("lookup({a = #1, b = #2}, \"a\", #3)", &[1]),
        ("lookup({a = #1}, #2, #3)", &[2, 3]),
        ("lookup({a = #1}, #2)", &[2]),
        ("coalesce(edit(1, null, \"\"), #2, #3)", &[1, 2]),
        ("coalescelist([#1], [#2])", &[1]),
        ("element(concat([#1], [#2, #3]), 4)", &[2]),
        ("length(flatten([[#1], edit(2, null, [#3])]))", &[2]),
        ("keys(tomap({a = #1}))", &[]),
        ("values({a = #1, b = #2})[1]", &[2]),
        ("zipmap([#1, \"b\"], [#2, #3]).b", &[1, 3]),
        ("one(slice(reverse(tolist([#1, #2])), 0, 1))", &[2]),
        ("setproduct([#1, #2], [#3, #4])[1]", &[1, 4]),
        ("chunklist([#1, #2, #3], 2)[1]", &[3]),
        ("formatlist(\"%s%s\", #1, [#2, #3])[0]", &[1, 2]),
        ("length(formatlist(\"%s%s\", #1, [#2, #3]))", &[]),
        ("sensitive([#1, #2])[0]", &[1]),
        ("length(toset([#1, #2]))", &[1, 2]),
        ("sort([#1, #2])[0]", &[1, 2]),
        ("merge(opaque, {a = #1})", &[1]),
        ("provider::a::b([#1], {a = #2})", &[1, 2]),
    ] {
        let marked = (1..=4).fold(text.to_owned(), |text, n| {
            text.replace(&format!("#{n}"), &format!("edit({n}, null, \"v{n}\")"))
        });
        assert_eq!(edits(&value(&marked)), expected, "{text}");
    }
    for text in ["timestamp()", "plantimestamp()", "md5(uuid())", "bcrypt(\"a\")"] {
        assert!(value(text).reads.contains(Read::Volatile), "{text}");
    }
}

#[test]
fn one_item_of_a_large_collection_takes_few_steps() {
    let items = || (0..10_000).map(|index| Value::from(format!("{index:05}").as_str()));
    let members: Members = items().map(|item| (item.as_str().unwrap().into(), item)).collect();
    let (map, list, set) =
        (Data::Map(members.into()), Data::List(items().collect()), Data::Set(items().collect()));
    for (name, arguments, expected) in [
        ("lookup", vec![map.clone().into(), "00007".into()], serde_json::json!("00007")),
        ("element", vec![list.clone().into(), "7".into()], "00007".into()),
        ("length", vec![map.into()], 10_000.into()),
        ("length", vec![list.into()], 10_000.into()),
        ("length", vec![set.into()], 10_000.into()),
    ] {
        assert_eq!(json(&functions::call(name, &arguments, &Budget::new(5))), expected, "{name}");
    }
}

#[test]
fn results_too_large_for_the_budget_are_opaque() {
    let long = "format(\"%900000s\", \"\")";
    for text in [
        "setproduct(range(1000), range(1000), range(1000), range(1000))".into(),
        "indent(1e15, \"a\\nb\")".into(),
        "formatlist(\"%900000d\", range(1000))[999]".into(),
        format!("replace({long}, \" \", {long})"),
        format!("replace({long}, \"/ /\", {long})"),
        format!("join({long}, range(1000))"),
        format!("regexall(\"( {{900}}){{900}}\", {long})"),
    ] {
        assert_eq!(value(&text).data, Data::Opaque, "{text}");
    }
}

#[test]
fn no_arguments_make_a_function_panic() {
    let samples = value(
        r#"[null, true, 0, -1, 2, 128, 0.5, 1 / 3, 1e-28, 79228162514264337593543950335, -79228162514264337593543950335,
        -9223372036854775808, "", "é", "%é", "%.99999[1]g", "%.15e", "/[é-/", "/(é){2}(?i)\\é/", "'", "\"", "$${é", "::/0",
        "255.255.255.255/32", "9999-12-31T23:59:59Z", "2562047h", [], [null], [1, "a"], [[], {}], [unknown, 1], [opaque],
        toset([unknown, "a"]), {}, {a = [null]}, unknown, opaque]"#,
    );
    let samples: Vec<_> = samples.children().cloned().collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for name in functions::names() {
        for _ in 0..3000 {
            let arguments: Vec<_> =
                (0..rng.usize(..4)).map(|_| samples[rng.usize(..samples.len())].clone()).collect();
            let result = functions::call(name, &arguments, &Budget::new(2000));
            assert!(
                result.walk().skip(1).all(|part| part.data != Data::Error),
                "{name}{arguments:?}"
            );
        }
    }
}
