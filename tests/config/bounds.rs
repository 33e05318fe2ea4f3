//! No input takes unbounded time, memory or stack, and none causes a panic.

use plancause::config::eval::evaluate;
use plancause::config::syntax::{Document, Op, parse_arguments, parse_document, parse_expression};
use plancause::config::{Budget, Data, Module, Problem, SourceFile, Type};

use crate::fake_scope::FakeScope;
use crate::generated::grammar::Expression;

fn small_scope() -> FakeScope {
    FakeScope { budget: Budget::new(50_000), ..FakeScope::default() }
}

#[test]
fn aliases_cannot_multiply_a_document() {
    let level = |n: usize| format!("l{n}: &l{n} [{}]\n", format!("*l{}, ", n - 1).repeat(9));
    let wide = "l0: &l0 a\n".to_owned() + &(1..30).map(level).collect::<String>();
    let level = |n: usize| format!("l{n}: &l{n} [[[[[[[[*l{}]]]]]]]]\n", n - 1);
    let deep = "l0: &l0 a\n".to_owned() + &(1..100).map(level).collect::<String>();
    for text in [wide, deep] {
        assert_eq!(parse_document(text.as_bytes(), Document::Yaml).unwrap().op, Op::Opaque);
    }
}

#[test]
fn deep_nesting_is_refused_as_such() {
    let times = |text: &str| text.repeat(20_000);
    for value in [
        times("[") + &times("]"),
        times("{a = ") + "1" + &times("}"),
        times("\"${") + "1" + &times("}\""),
        times("!") + "a",
        times("1 + ") + "1",
        times("a ? b : ") + "c",
        "a".to_owned() + &times("[*]"),
        "(".repeat(50) + "a" + &("[0]".repeat(50) + ")").repeat(50),
    ] {
        let error = parse_arguments("a.tfvars", format!("a = {value}").as_bytes()).unwrap_err();
        assert_eq!(error.problem, Problem::TooDeep { line: 1 }, "{value:.20}");
    }
    for form in [Document::Json, Document::Yaml] {
        let parsed = parse_document((times("[") + &times("]")).as_bytes(), form);
        assert_eq!(parsed.unwrap().op, Op::Opaque);
    }
}

#[test]
fn what_multiplies_becomes_opaque() {
    let nest = |times, form: &str, start: &str| {
        (0..times).fold(start.to_owned(), |inner, _| form.replace('@', &inner))
    };
    let shared = nest(25, "[for x in @ : [x, x, x, x]]", "[1]");
    for text in [
        nest(12, "[for x in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] : @]", "x"),
        nest(4, "[for x in range(1000) : @]", "x"),
        nest(25, "[for x in @ : \"${x}${x}${x}${x}\"]", "[\"text\"]"),
        shared.clone(),
        nest(25, "[for x in @ : [[[[[[[[[[x]]]]]]]]]]]", "[1]"),
        format!("{shared} == {shared}"),
        format!("try({shared})"),
        format!("true ? {shared} : []"),
        format!("opaque ? {shared} : []"),
        "templatefile(\"self.tpl\", {})".into(),
    ] {
        let files = vec![("self.tpl", "${templatefile(\"self.tpl\", {})}".repeat(2))];
        let value = FakeScope { files, ..small_scope() }.value(&text);
        assert_eq!(value.data, Data::Opaque, "{text:.60}");
    }
}

#[test]
fn looking_into_a_large_map_does_not_cost_its_size() {
    let members: String = (0..5000).map(|n| format!("k{n} = {n}\n")).collect();
    let text =
        format!("[for all in [{{{members}}}] : [for k, v in all : try(all[k], 0)]][0][4999]");
    assert_eq!(small_scope().value(&text).data, Data::Number(999.into()));
}

#[test]
fn damaged_input_never_panics() {
    const PIECES: [&str; 20] = [
        "\"",
        "${",
        "%{",
        "~}",
        "{",
        "}",
        "[",
        "]",
        "<<-E\n",
        "\nE\n",
        "\n",
        "/*",
        "#",
        "é",
        "\\",
        " unknown ",
        " opaque ",
        "...",
        "?",
        ":",
    ];
    let mut rng = fastrand::Rng::with_seed(7);
    let mut evaluated = 0;
    for seed in 0..3000 {
        let mut text = Expression::random(seed).text();
        for _ in 0..rng.usize(..3) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..3));
            text.replace_range(start..end, PIECES[rng.usize(..PIECES.len())]);
        }
        let forms = [Document::Template, Document::Json, Document::Yaml];
        let documents = forms.map(|form| parse_document(text.as_bytes(), form));
        for expr in documents.into_iter().chain([parse_expression(&text)]).flatten() {
            let scope = small_scope();
            Type::of(&expr, &scope).convert(evaluate(&expr, &scope), &scope.budget);
            assert!(!expr.to_string().contains('\n'), "{text}");
            evaluated += 1;
        }
        let bytes = format!("locals {{\n  a = {text}\n}}\n").into();
        let _ = Module::parse("", &[SourceFile { name: "a.tf".into(), bytes }]);
    }
    assert!(evaluated > 3000);
}
