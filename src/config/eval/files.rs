//! The functions that read files or parse text. A file is an expression that holds its own edits,
//! so a value reads only the lines that it comes from.

use globset::GlobBuilder;

use super::Document;
use super::interpreter::Interpreter;
use super::outcome::{Outcome, to};
use crate::config::convert::set_of;
use crate::config::syntax::{Expr, Op, ParseBudget, parse_document_within};
use crate::config::{Budget, Data, Value, functions};

/// About what compiling a pattern costs.
const GLOB_STEPS: usize = 1000;
const GLOB_BYTES_PER_BYTE: usize = 1 << 10;
const PARSED_BYTES_PER_STEP: usize = 128;

impl Interpreter<'_> {
    /// None for any other function.
    pub fn file_function(&self, name: &str, arguments: &[Value]) -> Option<Value> {
        let of_text = |function, path| {
            let text = self.read(path, Document::Text, None);
            match text.data {
                Data::String(_) => functions::call(function, &[text], self.budget),
                _ => text,
            }
        };
        Some(match (name, arguments) {
            ("file", [path]) => self.read(path, Document::Text, None),
            ("filebase64", [path]) => of_text("base64encode", path),
            ("filemd5" | "filesha1" | "filesha256" | "filesha512", [path])
            | ("filebase64sha256" | "filebase64sha512", [path]) => {
                of_text(&name["file".len()..], path)
            }
            ("fileexists", [path]) => with_text(path, |path| self.exists(path)),
            ("fileset", [dir, pattern]) => {
                with_text(dir, |dir| with_text(pattern, |pattern| self.matching(dir, pattern)))
                    .reading(&pattern.reads)
            }
            ("templatefile" | "templatestring", [template, variables]) => match variables.data {
                Data::Unknown => variables.clone().reading(&template.reads),
                _ if template.data == Data::Opaque => {
                    self.without_template(template.clone(), Some(variables))
                }
                Data::Map(_) | Data::Opaque if name == "templatefile" => {
                    self.read(template, Document::Template, Some(variables))
                }
                Data::Map(_) | Data::Opaque => {
                    self.parse(template, Document::Template, Some(variables))
                }
                _ => Data::Error.reading(variables.reads.clone()),
            },
            (_, [text]) => self.parse(text, decoder(name)?, None),
            _ => return None,
        })
    }

    /// The value of `yamldecode(file(path))` or `jsondecode(file(path))`, and None for other calls.
    pub fn decoded_file(&mut self, name: &str, text: &Expr) -> Option<Value> {
        let (form, text) = (decoder(name)?, self.side(text));
        match (&text.expr.op, &text.expr.operands[..]) {
            (Op::Call { name, expands: false }, [path]) if name == "file" => {
                let path = self.value(path);
                Some(self.read(&path, form, None).reading(&text.reads))
            }
            _ => None,
        }
    }

    fn read(&self, path: &Value, form: Document, variables: Option<&Value>) -> Value {
        with_text(path, |path| match self.scope.document(path, form) {
            Ok(document) => self.run(&document, variables),
            Err(instead) => self.without_template(instead, variables),
        })
    }

    fn parse(&self, text: &Value, form: Document, variables: Option<&Value>) -> Value {
        with_text(text, |text| {
            // Parsing costs far more for each byte than copying, and most of all for HCL.
            let steps = if form == Document::Template { text.len() * 8 } else { text.len() / 2 };
            if !self.budget.spend(steps) {
                return Budget::exceeded();
            }
            let room = ParseBudget::fixed(self.budget.bytes_left());
            let parsed = parse_document_within(text.as_bytes(), form, &room);
            // An alias makes far more nodes than it has bytes, also in a text that is then refused.
            let steps =
                if form == Document::Yaml { room.turnover() / PARSED_BYTES_PER_STEP } else { 0 };
            let bytes = self.budget.bytes_left().saturating_sub(room.left());
            if !(self.budget.spend(steps) && self.budget.take(bytes)) {
                return Budget::exceeded();
            }
            parsed.map_or(Data::Error.into(), |parsed| self.run(&parsed, variables))
        })
    }

    fn run(&self, document: &Expr, variables: Option<&Value>) -> Value {
        let side = self.side(document);
        match side.expr.op {
            Op::Absent => Data::Error.reading(side.reads),
            Op::Opaque => self.without_template(Data::Opaque.reading(side.reads), variables),
            _ => Interpreter::new(self.scope, variables.cloned()).value_of(&side),
        }
    }

    /// A template that cannot be looked at may read any of its variables.
    fn without_template(&self, instead: Value, variables: Option<&Value>) -> Value {
        match variables.filter(|_| instead.data == Data::Opaque) {
            Some(variables) => instead.reading(&self.budget.deep_reads(variables)),
            None => instead,
        }
    }

    fn exists(&self, path: &str) -> Value {
        match self.scope.document(path, Document::Text) {
            Ok(document) => {
                let side = self.side(&document);
                Data::Bool(side.is_present()).reading(side.shape)
            }
            Err(missing) if missing.data == Data::Error => Data::Bool(false).reading(missing.reads),
            Err(instead) => instead,
        }
    }

    fn matching(&self, dir: &str, pattern: &str) -> Value {
        let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
        if pattern.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Data::Opaque.into();
        }
        let all = self.scope.files_below(dir);
        let (Data::List(paths) | Data::Set(paths)) = &all.data else { return all };
        if !self.budget.spend(GLOB_STEPS + pattern.len() + paths.len())
            || !self.budget.take(GLOB_BYTES_PER_BYTE * pattern.len() + all.new_bytes_inside())
        {
            return Budget::exceeded();
        }
        let glob = GlobBuilder::new(pattern).literal_separator(true).empty_alternates(true).build();
        let Ok(glob) = glob.and_then(|glob| globset::GlobSet::new([glob])) else {
            return Data::Opaque.into();
        };
        let matches = |path: &&Value| path.as_str().is_some_and(|path| glob.is_match(path));
        set_of(paths.iter().filter(matches).cloned().collect()).reading(&all.reads)
    }
}

pub fn decoder(name: &str) -> Option<Document> {
    match name {
        "jsondecode" => Some(Document::Json),
        "yamldecode" => Some(Document::Yaml),
        _ => None,
    }
}

fn with_text(text: &Value, then: impl FnOnce(&str) -> Value) -> Value {
    let mut outcome = Outcome::default();
    match outcome.need_as(text.clone(), to::text) {
        Some(text) => then(&text).reading(&outcome.reads),
        None => outcome.finish(Data::Error),
    }
}
