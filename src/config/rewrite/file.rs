//! Where the blocks, arguments and references of one file stand in its text.

use std::ops::Range;

use foldhash::HashMap;

use super::tokens::{Lexed, lex};
use crate::config::syntax::{Lines, SourceFile};

/// Some consecutive tokens, by their positions.
pub type Tokens = Range<usize>;

/// The inside of a block, by the position of its opening brace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Body(pub usize);

/// An argument or a nested block.
#[derive(Clone)]
pub struct Entry {
    /// The position of its first token.
    pub name: usize,
    /// For a block, its braces and what they hold.
    pub value: Tokens,
    pub is_block: bool,
}

pub struct File {
    pub path: String,
    /// Without a byte order mark, and with line feeds alone.
    pub text: String,
    pub is_json: bool,
    pub(super) lexed: Lexed,
    pub(super) lines: Lines,
    /// By address within the module: `aws_vpc.main`, `data.aws_ami.base`, `module.app`, `output.id`.
    blocks: HashMap<String, Body>,
}

impl File {
    /// A YAML file has only its lines.
    pub fn new(path: String, bytes: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let is_json = path.ends_with(".json");
        let is_yaml = path.ends_with(".yaml") || path.ends_with(".yml");
        let lexed = if is_yaml { Lexed::default() } else { lex(&text, is_json)? };
        let lines = Lines::of(&text);
        let mut file = Self { path, text, is_json, lexed, lines, blocks: HashMap::default() };
        file.blocks = if is_json { file.json_blocks() } else { file.native_blocks() };
        Some(file)
    }

    pub fn block(&self, address: &str) -> Option<Body> {
        self.blocks.get(address).copied()
    }

    /// The blocks in order: the bytes from the start of the first line, and the address. A variable
    /// file has none, since its keys are values and may be secret.
    pub(super) fn outline(&self) -> Vec<(Range<usize>, &str)> {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        let blocks = self.blocks.iter().filter(|_| SourceFile::is_configuration(name));
        let mut outline = Vec::from_iter(blocks.map(|(address, &Body(opening))| {
            let braces = self.span(&(opening..self.partner(opening) + 1));
            (self.line_around(braces.start).start..braces.end, address.as_str())
        }));
        outline.sort_unstable_by_key(|(bytes, _)| bytes.end);
        outline
    }

    fn native_blocks(&self) -> HashMap<String, Body> {
        let named = |entry: Entry| {
            let words = (entry.name..entry.value.start).map(|at| self.word(at));
            (address(words.filter(|word| *word != "\"").collect()), Body(entry.value.start))
        };
        self.entries_in(self.all()).into_iter().filter(|entry| entry.is_block).map(named).collect()
    }

    fn json_blocks(&self) -> HashMap<String, Body> {
        let (mut blocks, mut pending) = (HashMap::default(), vec![(Vec::new(), 0)]);
        while let Some((names, at)) = pending.pop() {
            let depth = if matches!(names.first(), Some(&("resource" | "data"))) { 3 } else { 2 };
            match self.word(at) {
                "[" => pending.extend(self.items(at).iter().map(|it| (names.clone(), it.start))),
                "{" if names.len() == depth => _ = blocks.insert(address(names), Body(at)),
                "{" => {
                    pending.extend(self.entries(Body(at)).iter().map(|entry| {
                        ([&names[..], &[self.name(entry)]].concat(), entry.value.start)
                    }))
                }
                _ => {}
            }
        }
        blocks
    }

    pub fn all(&self) -> Tokens {
        0..self.lexed.tokens.len()
    }

    /// The tokens between a bracket and its partner.
    pub fn inside(&self, opening: usize) -> Tokens {
        opening + 1..self.partner(opening)
    }

    pub fn partner(&self, at: usize) -> usize {
        self.lexed.tokens[at].partner
    }

    /// One token's text, which is empty past the end.
    pub fn word(&self, at: usize) -> &str {
        self.lexed.tokens.get(at).map_or("", |token| &self.text[token.span.clone()])
    }

    pub fn words(&self, tokens: Tokens) -> Vec<&str> {
        tokens.map(|at| self.word(at)).collect()
    }

    /// The bytes of one or more tokens.
    pub fn span(&self, tokens: &Tokens) -> Range<usize> {
        self.lexed.tokens[tokens.start].span.start..self.lexed.tokens[tokens.end - 1].span.end
    }

    pub fn source(&self, tokens: &Tokens) -> &str {
        &self.text[self.span(tokens)]
    }

    pub fn name(&self, entry: &Entry) -> &str {
        self.word(entry.name).trim_matches('"')
    }

    pub fn entries(&self, body: Body) -> Vec<Entry> {
        self.entries_in(self.inside(body.0))
    }

    pub fn entry(&self, body: Body, name: &str) -> Option<Entry> {
        self.entries(body).into_iter().find(|entry| self.name(entry) == name)
    }

    /// The arguments and blocks of a body, or of the whole file.
    pub fn entries_in(&self, tokens: Tokens) -> Vec<Entry> {
        let entry = |part: Tokens| {
            let is_block = !matches!(self.word(part.start + 1), "=" | ":");
            let start = if is_block { self.partner(part.end - 1) } else { part.start + 2 };
            (start < part.end).then_some(Entry {
                name: part.start,
                value: start..part.end,
                is_block,
            })
        };
        let separator = if self.is_json { "," } else { "\n" };
        self.split(tokens, separator).into_iter().filter_map(entry).collect()
    }

    /// The items of the list that opens here.
    pub fn items(&self, opening: usize) -> Vec<Tokens> {
        self.split(self.inside(opening), ",")
    }

    /// The parts between the separators that no bracket encloses, without empty ones.
    pub fn split(&self, tokens: Tokens, separator: &str) -> Vec<Tokens> {
        let (mut parts, mut start, mut at) = (Vec::new(), tokens.start, tokens.start);
        while at < tokens.end {
            if self.word(at) == separator {
                parts.push(start..at);
                start = at + 1;
            }
            at = self.partner(at).max(at) + 1;
        }
        parts.push(start..tokens.end);
        parts.retain(|part| !part.is_empty());
        parts
    }

    /// The tokens from `at` on, if they are these words and not the rest of a longer reference.
    pub fn reads(&self, at: usize, words: &[&str]) -> Option<Tokens> {
        let is_same = words.iter().zip(at..).all(|(word, at)| self.word(at) == *word);
        (is_same && (at == 0 || self.word(at - 1) != ".")).then_some(at..at + words.len())
    }

    /// Where the line around a byte starts, and where its line feed is.
    pub(super) fn line_around(&self, offset: usize) -> Range<usize> {
        let (ends, line) = (&self.lines.0, self.lines.at(offset) as usize - 1);
        let start = line.checked_sub(1).map_or(0, |before| ends[before] + 1);
        start..ends.get(line).copied().unwrap_or(self.text.len())
    }

    pub(super) fn indentation(&self, offset: usize) -> &str {
        let line = &self.text[self.line_around(offset)];
        &line[..line.len() - line.trim_start().len()]
    }

    /// Whether only white space stands before a byte on its line.
    pub(super) fn starts_line(&self, offset: usize) -> bool {
        self.text[self.line_around(offset).start..offset].trim().is_empty()
    }
}

fn address(names: Vec<&str>) -> String {
    names.strip_prefix(&["resource"]).unwrap_or(&names).join(".")
}
