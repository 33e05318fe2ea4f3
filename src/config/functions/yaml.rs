//! YAML exactly as `yamlencode` writes it, which no library does: every string is quoted or a block.

use super::call::Call;
use super::result::{Result, Stop};
use crate::config::{Data, Value};

/// A quoted string is folded at the first space past this column.
const MAX_COLUMN: usize = 80;
/// A longer key is written in a form of its own.
const MAX_KEY_BYTES: usize = 128;

pub fn to_yaml(call: &Call, value: &Value) -> Result<String> {
    let mut writer = Writer { call, out: String::new(), column: 0 };
    writer.value(value, 0)?;
    writer.start_line(0)?;
    if matches!(value.data, Data::Null | Data::Bool(_) | Data::Number(_)) {
        writer.push("...\n");
    }
    Ok(writer.out)
}

struct Writer<'a> {
    call: &'a Call<'a>,
    out: String,
    column: usize,
}

fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(c, '\u{feff}' | '\u{2028}' | '\u{2029}')
}

impl Writer<'_> {
    fn push(&mut self, text: &str) {
        self.out.push_str(text);
        self.column = if text.ends_with('\n') { 0 } else { self.column + text.chars().count() };
    }

    fn start_line(&mut self, indent: usize) -> Result<()> {
        self.call.spend_on_text(indent)?;
        if self.column > 0 {
            self.push("\n");
        }
        self.push(&" ".repeat(indent));
        Ok(())
    }

    /// Writes from the present column. Further lines are indented by `indent`.
    fn value(&mut self, value: &Value, indent: usize) -> Result<()> {
        let call = self.call;
        match &value.data {
            Data::Null => self.push("null"),
            Data::String(text) => self.string(text, indent.max(2))?,
            Data::List(items) | Data::Set(items) if items.is_empty() => self.push("[]"),
            Data::Map(members) if members.is_empty() => self.push("{}"),
            Data::List(items) | Data::Set(items) => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.start_line(indent)?;
                    }
                    self.push("- ");
                    call.nested(|| self.value(item, indent + 2))?;
                }
            }
            Data::Map(members) => {
                for (index, (key, member)) in members.iter().enumerate() {
                    if index > 0 {
                        self.start_line(indent)?;
                    }
                    call.nested(|| self.member(key, member, indent))?;
                }
            }
            _ => self.push(&call.text(value)?),
        }
        Ok(())
    }

    fn member(&mut self, key: &str, value: &Value, indent: usize) -> Result<()> {
        if key.len() > MAX_KEY_BYTES || key.contains(['\n', '\r']) {
            return Err(Stop::Opaque);
        }
        self.quoted(key, None)?;
        self.push(":");
        if value.children().next().is_none() {
            self.push(" ");
            return self.value(value, indent + 2);
        }
        let indent = if matches!(value.data, Data::Map(_)) { indent + 2 } else { indent };
        self.start_line(indent)?;
        self.value(value, indent)
    }

    fn string(&mut self, text: &str, indent: usize) -> Result<()> {
        let fits_block = text.chars().all(|c| c == '\n' || is_printable(c)) && !text.ends_with(' ');
        if !text.contains('\n') || text.contains(" \n") || !fits_block {
            return self.quoted(text, Some(indent));
        }
        self.push(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        self.push(match text.strip_suffix('\n') {
            None => "-\n",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+\n",
            Some(_) => "\n",
        });
        for line in text.split_inclusive('\n') {
            if line != "\n" {
                self.start_line(indent)?;
            }
            self.push(line);
        }
        Ok(())
    }

    /// Only a string that has an indent may be folded.
    fn quoted(&mut self, text: &str, indent: Option<usize>) -> Result<()> {
        self.push("\"");
        for (at, c) in text.char_indices() {
            let may_fold = || {
                self.column > MAX_COLUMN
                    && at > 0
                    && at + 1 < text.len()
                    && !text[..at].ends_with(' ')
            };
            match (c, indent) {
                (' ', Some(indent)) if may_fold() => {
                    self.start_line(indent)?;
                    self.push(if text[at + 1..].starts_with(' ') { "\\" } else { "" });
                }
                ('"' | '\\', _) => self.push(&format!("\\{c}")),
                ('\x07'..='\r', _) => {
                    self.push(&format!("\\{}", char::from(b"abtnvfr"[c as usize - 7])))
                }
                ('\x1b', _) => self.push("\\e"),
                ('\x01'..='\x1f' | '\x7f', _) => self.push(&format!("\\x{:02X}", c as u32)),
                ('\u{10000}'.., _) => self.push(&format!("\\U{:08X}", c as u32)),
                _ if is_printable(c) => self.push(c.encode_utf8(&mut [0; 4])),
                _ => return Err(Stop::Opaque),
            }
        }
        self.push("\"");
        Ok(())
    }
}
