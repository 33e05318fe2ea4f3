//! `plancause explain`, and the page made from it.

use std::process::{Command, Output};

use plancause::review::rules::RULES;

fn explain(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_plancause")).arg("explain").args(arguments).output().unwrap()
}

fn printed(arguments: &[&str]) -> String {
    String::from_utf8(explain(arguments).stdout).unwrap()
}

#[test]
fn the_page_is_up_to_date() {
    assert!(
        printed(&["--format", "markdown"]) == include_str!("../../docs/rules.md"),
        "run `cargo run -- explain --format markdown > docs/rules.md`"
    );
}

#[test]
fn every_rule_is_listed_once_and_explained() {
    let list = printed(&[]);
    for rule in RULES {
        assert_eq!(list.lines().filter(|line| line.starts_with(rule.id)).count(), 1);
        let page = printed(&[rule.id]);
        assert!(page.starts_with(rule.id) && page.contains("Fix: "), "{page}");
    }
}

#[test]
fn a_misspelt_rule_is_an_error_that_names_the_right_one() {
    let output = explain(&["iam-rice"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("iam-race"));
}
