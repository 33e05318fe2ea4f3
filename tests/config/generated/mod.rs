//! Random expressions with every operator and function, beside Terraform's own results.
//! `PLANCAUSE_EXPRESSIONS=0..20000` runs other seeds.

pub mod grammar;
pub mod oracle;

use std::collections::BTreeMap;
use std::ops::Range;

use plancause::config::{Data, Value, functions};

use crate::fake_scope::{FakeScope, edits, json};
use grammar::{Expression, FORMS};
use oracle::{Agreement, agreement};

const BATCH: usize = 2000;

fn seeds() -> Range<u64> {
    let seeds = std::env::var("PLANCAUSE_EXPRESSIONS").unwrap_or_else(|_| "0..800".into());
    let (first, end) = seeds.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn values_are_those_of_terraform() {
    compare_with("terraform");
}

#[test]
fn values_are_those_of_opentofu() {
    compare_with("tofu");
}

fn compare_with(program: &str) {
    let short_circuits = oracle::results(program, &["true || [][0]".into()]) == [true];
    let texts: Vec<_> = seeds().map(|seed| Expression::random(seed).text()).collect();
    let results = texts.chunks(BATCH).flat_map(|batch| oracle::results(program, batch));
    let mut counts = BTreeMap::<_, usize>::new();
    for ((seed, text), theirs) in seeds().zip(&texts).zip(results) {
        let ours = FakeScope { short_circuits, ..FakeScope::default() }.value(text);
        let agreement = agreement(&ours, &theirs);
        *counts.entry(agreement).or_default() += 1;
        if agreement > Agreement::Opaque {
            println!("seed {seed}: {text}\n  here: {}\n  {program}: {theirs}", json(&ours));
        }
    }
    println!("{program}: {counts:?}");
    let share =
        |agreement| counts.get(&agreement).map_or(0.0, |count| *count as f64 / texts.len() as f64);
    // Values carry no types, and unknown ones no bounds, so a long run meets a few that differ.
    // The usual run is too short to be allowed any.
    assert!(share(Agreement::Differs) < 0.001);
    assert!(share(Agreement::MissesError) < 0.003);
    assert!(share(Agreement::Reproduced) > 0.94);
}

#[test]
fn inputs_that_are_not_read_do_not_change_the_result() {
    let (mut tried, mut report) = (0, String::new());
    for seed in seeds() {
        let expression = Expression::random(seed);
        let evaluate = |is_changed: &dyn Fn(usize) -> bool| -> (String, Value) {
            let chosen = |number, value: &str, other: &str| {
                if is_changed(number) { other } else { value }.to_owned()
            };
            let marked = expression.written(|number, value, other| {
                format!("edit({number}, null, {})", chosen(number, value, other))
            });
            (expression.written(chosen), FakeScope::default().value(&marked))
        };
        let (text, before) = evaluate(&|_| false);
        let read = edits(&before);
        let (changed_text, after) = evaluate(&|number| !read.contains(&number));
        tried += usize::from(text != changed_text);
        // A part that is dropped can still start to fail. Then it is the new result that reads it.
        let may_have_failed =
            after.data == Data::Error || text.contains("try(") || text.contains("can(");
        let is_explained =
            may_have_failed && edits(&after).iter().any(|number| !read.contains(number));
        let is_opaque = after.walk().any(|part| part.data == Data::Opaque);
        if before != after && !is_explained && !is_opaque {
            report += &format!(
                "seed {seed}:\n  {text}\n  {changed_text}\n  {}\n  {}\n",
                json(&before),
                json(&after)
            );
        }
    }
    assert!(report.is_empty(), "{report}");
    assert!(
        tried * 10 > seeds().count(),
        "only {tried} expressions had inputs that they did not read"
    );
}

#[test]
fn every_function_is_generated_or_written_out() {
    let forms =
        FORMS.values().flatten().copied().collect::<Vec<_>>().join(" ") + crate::functions::CALLS;
    let called: Vec<_> = forms
        .split('(')
        .filter_map(|text| text.rsplit(|c: char| !c.is_alphanumeric()).next())
        .collect();
    let missing: Vec<_> = functions::names().filter(|name| !called.contains(name)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
