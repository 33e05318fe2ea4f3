//! The errors of a failed run, from its `-json` log or from what it printed.

mod prefix;
mod printed;

use serde::Deserialize;

use self::prefix::{Line, is_in_diff, visible};
use self::printed::{MAX_ERRORS, PrintedErrors, assigned_reference};
use crate::plan::{Diagnostic, Location};

/// Whether the text starts as Terraform's `-json` log does, or Terragrunt's.
pub fn is_json_log(text: &str) -> bool {
    let start = &text[..text.floor_char_boundary(200)];
    start.contains("\"@level\"")
        || start.contains("\"@message\"")
        || start.starts_with("{\"time\":") && start.contains("\"level\":")
}

pub fn errors(text: &str) -> Vec<Diagnostic> {
    let mut reader = Reader::default();
    // Progress lines end in a bare carriage return.
    for line in text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')) {
        reader.read(Line::of(&visible(line)));
    }
    let mut errors = [reader.logged, reader.printed.errors].concat();
    // Terragrunt's error only repeats Terraform's, where there is one.
    if errors.is_empty() {
        errors.extend(reader.of_terragrunt);
    }
    errors.truncate(MAX_ERRORS);
    for error in &mut errors {
        error.detail = error.detail.trim().into();
        [&mut error.summary, &mut error.detail].into_iter().for_each(hide_helm_value);
    }
    errors
}

#[derive(Default)]
struct Reader {
    logged: Vec<Diagnostic>,
    printed: PrintedErrors,
    of_terragrunt: Option<Diagnostic>,
}

impl Reader {
    fn read(&mut self, line: Line) {
        let relayed = Some(line.text).filter(|text| text.starts_with("{\"time\":"));
        let Some(relayed) = relayed.and_then(|text| serde_json::from_str::<Relayed>(text).ok())
        else {
            return self.read_output(&line);
        };
        let stream = line.stream + &relayed.folder + &relayed.level;
        let is_error = relayed.level == "error" && relayed.program.is_none();
        for text in relayed.msg.lines() {
            self.read_output(&Line { stream: stream.clone(), text: &visible(text), is_error });
        }
    }

    fn read_output(&mut self, line: &Line) {
        let error = |summary: &str| Diagnostic { summary: summary.into(), ..Diagnostic::default() };
        if line.is_error && self.of_terragrunt.is_none() {
            self.of_terragrunt = Some(error(line.text.trim()));
        }
        // The wrapper of GitHub Actions repeats the output in lines that start with `::`.
        let start = line.text.find('{').filter(|start| {
            let (lead, json) = line.text.split_at(*start);
            json.contains("\"@level\"") && !lead.starts_with("::") && !is_in_diff(lead)
        });
        let Some(json) = start.map(|start| &line.text[start..]) else {
            return self.printed.read(line);
        };
        match serde_json::from_str::<Message>(json) {
            _ if self.logged.len() == MAX_ERRORS => {}
            Ok(message) if message.level == "error" => self.logged.push(message.into()),
            // An error that we cannot take apart still fails the run.
            Err(_) if json.contains(r#""@level":"error""#) => self
                .logged
                .push(error("The log has an error in a form that plancause does not know")),
            _ => {}
        }
    }
}

/// A line of Terragrunt's `json` log.
#[derive(Deserialize)]
struct Relayed {
    level: String,
    #[serde(rename = "working-dir", default)]
    folder: String,
    #[serde(rename = "tf-path")]
    program: Option<String>,
    msg: String,
}

/// Helm repeats a value that it cannot parse, even one from `set_sensitive`.
fn hide_helm_value(text: &mut String) {
    let start = text.find("failed parsing key ");
    if let Some(value) = start.and_then(|start| Some(start + text[start..].find("with value")?)) {
        text.replace_range(value.., "with a value that is not shown");
    }
}

#[derive(Deserialize)]
struct Message {
    #[serde(rename = "@level")]
    level: String,
    #[serde(rename = "@message", default)]
    message: String,
    diagnostic: Option<Logged>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Logged {
    summary: String,
    detail: String,
    address: Option<String>,
    range: Option<Range>,
    snippet: Snippet,
}

#[derive(Deserialize)]
struct Range {
    filename: String,
    start: Position,
}

#[derive(Deserialize)]
struct Position {
    line: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Snippet {
    context: Option<String>,
    code: String,
    values: Option<Vec<Seen>>,
}

#[derive(Deserialize)]
struct Seen {
    traversal: String,
    statement: String,
}

impl From<Message> for Diagnostic {
    fn from(message: Message) -> Self {
        let logged =
            message.diagnostic.unwrap_or(Logged { summary: message.message, ..Logged::default() });
        let seen = logged.snippet.values.into_iter().flatten();
        let mut values: Vec<_> =
            seen.map(|seen| format!("{} {}", seen.traversal, seen.statement)).collect();
        if values.is_empty() {
            values.extend(assigned_reference(&logged.snippet.code));
        }
        Self {
            summary: logged.summary,
            detail: logged.detail,
            address: logged.address,
            location: logged
                .range
                .map(|range| Location { file: range.filename, line: range.start.line }),
            context: logged.snippet.context,
            values,
        }
    }
}
