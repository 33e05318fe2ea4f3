//! Colour, wrapping and indentation on a terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use crate::review::Risk;
use crate::review::prose::{Span, spans, visible};

const WIDTH: usize = 100;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const CODE: Style = AnsiColor::Cyan.on_default();

pub fn style(risk: Risk) -> Style {
    match risk {
        Risk::High => AnsiColor::Red,
        Risk::Medium => AnsiColor::Yellow,
        Risk::Low | Risk::None => AnsiColor::Green,
    }
    .on_default()
    .bold()
}

/// Prose with its quoted parts coloured, wrapped and indented. It ends with a line break.
pub fn paragraph(indent: usize, prose: &str) -> String {
    " ".repeat(indent) + &wrapped(prose, indent, indent, Style::new())
}

/// The same after a label, with the later lines further in.
pub fn labelled(label: &str, prose: &str) -> String {
    format!("  {BOLD}{label}:{BOLD:#} {}", wrapped(prose, label.len() + 4, 4, Style::new()))
}

/// Prose that starts at `column`.
pub fn wrapped(prose: &str, mut column: usize, indent: usize, plain: Style) -> String {
    let (mut out, mut after_space) = (String::new(), false);
    let mut put = |word: &str, style: Style| {
        let text = word.trim_end_matches(' ');
        if after_space && column + 1 + text.chars().count() > WIDTH {
            out.extend(["\n", &" ".repeat(indent)]);
            column = indent;
        } else if after_space {
            out.push(' ');
            column += 1;
        }
        write!(out, "{style}{text}{style:#}").expect("a string grows");
        (column, after_space) = (column + text.chars().count(), text.len() < word.len());
    };
    for span in spans(prose) {
        match span {
            Span::Words(words) => {
                words.split_inclusive(' ').for_each(|word| put(&visible(word), plain))
            }
            // The backticks still mark it where colour is stripped, as in a CI log.
            Span::Code(text) => put(&format!("`{}`", visible(text)), CODE),
        }
    }
    out + "\n"
}

/// The rows that it takes. An address is never broken, so that it can be copied, and may take several.
pub fn height(text: &str) -> usize {
    let width = |line| anstream::adapter::strip_str(line).flat_map(str::chars).count();
    text.lines().map(|line| width(line).div_ceil(WIDTH).max(1)).sum()
}

pub fn listing(code: &str) -> String {
    let line = |line: &str| match line {
        "" => "\n".into(),
        _ => format!("      {CODE}{}{CODE:#}\n", visible(line)),
    };
    code.lines().map(line).collect()
}

/// A heading between parts of the text.
pub fn title(text: &str) -> String {
    format!("\n{BOLD}== {} =={BOLD:#}\n", visible(text))
}
