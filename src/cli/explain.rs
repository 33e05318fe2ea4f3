//! `plancause explain`: the rules, for a terminal or as the manual's page.

use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use clap::builder::PossibleValuesParser;

use super::output::print_styled;
use crate::render::markdown::fence;
use crate::render::text::{paragraph, style};
use crate::review::rules::{self, RULES, Rule};

const BOLD: Style = Style::new().bold();

const INTRODUCTION: &str = "\
# Rules

A rule finds damage that a plan does not show as a destroy. It reports what the plan introduces or \
sets off, not old faults that the plan leaves alone. Many rules also explain the error of a failed \
run; any other error is `unexplained`, and shown as it came. A policy can mute a rule.

`plancause explain RULE` prints the same text as this page, and \
`plancause explain --format markdown > docs/rules.md` writes the page.";

#[derive(clap::Args)]
pub struct Arguments {
    /// The rule's id; without one, the rules are listed
    #[arg(value_parser = PossibleValuesParser::new(RULES.iter().map(|rule| rule.id)), hide_possible_values = true)]
    rule: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Markdown,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let output = match (arguments.rule.as_deref().and_then(rules::find), arguments.format) {
        (Some(rule), Format::Text) => text(rule),
        (Some(rule), Format::Markdown) => section(rule),
        (None, Format::Text) => list(),
        (None, Format::Markdown) => manual(),
    };
    print_styled(&output)?;
    Ok(ExitCode::SUCCESS)
}

fn heading(rule: &Rule) -> String {
    let risk = style(rule.risk);
    format!("{BOLD}{}{BOLD:#}  {risk}{}{risk:#}\n{}", rule.id, rule.risk, paragraph(2, rule.title))
}

fn list() -> String {
    RULES.iter().map(heading).collect::<String>()
        + "\nRead about one with `plancause explain RULE`.\n"
}

fn text(rule: &Rule) -> String {
    let mut parts = vec![heading(rule)];
    parts.extend(rule.explanation.iter().map(|prose| paragraph(2, prose)));
    parts.push(paragraph(2, &format!("Fix: {}", rule.fix)));
    parts.extend(
        rule.example.map(|(_, code)| code.lines().map(|line| format!("      {line}\n")).collect()),
    );
    parts.join("\n")
}

fn section(rule: &Rule) -> String {
    let mut parts =
        vec![format!("## {}", rule.id), format!("{}. Usual risk: `{}`.", rule.title, rule.risk)];
    parts.extend(rule.explanation.iter().map(ToString::to_string));
    parts.push(format!("**Fix:** {}", rule.fix));
    parts.extend(rule.example.map(|(language, code)| fence(&language.to_string(), code)));
    parts.join("\n\n") + "\n"
}

fn manual() -> String {
    let row =
        |rule: &Rule| format!("| [`{0}`](#{0}) | {1} | {2} |\n", rule.id, rule.risk, rule.title);
    let rows: String = RULES.iter().map(row).collect();
    let sections: Vec<_> = RULES.iter().map(section).collect();
    format!(
        "{INTRODUCTION}\n\n| rule | risk | finds |\n|---|---|---|\n{rows}\n{}",
        sections.join("\n")
    )
}
