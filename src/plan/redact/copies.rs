//! Finds copies of known secrets, whole or inside longer text.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::forms::{Form, Reach, Secret, Spot};

const MAX_DFA_FORMS: usize = 1000;

pub struct Copies {
    /// In order. Thousands of connection strings can have the same middle.
    forms: Vec<Form>,
    /// Where each run of forms with one layout starts, and then the end. Each run is one pattern.
    runs: Vec<usize>,
    middles: AhoCorasick,
}

impl Copies {
    /// `objects` is how many will be searched.
    pub fn new(secrets: &[Secret], objects: usize) -> Option<Self> {
        const FITS: &str = "the secrets of a plan within the size limit fit an automaton";
        let mut forms: Vec<Form> = secrets.iter().flat_map(Form::all_of).collect();
        forms.sort_unstable();
        forms.dedup();
        if forms.is_empty() {
            return None;
        }
        let mut runs = vec![0];
        for run in forms.chunk_by(|a, b| a.layout() == b.layout()) {
            runs.push(runs[runs.len() - 1] + run.len());
        }
        // A DFA searches several times as fast, but takes longer to build than a small plan to search.
        let is_worth_it = forms.len() <= (objects / 4).min(MAX_DFA_FORMS);
        let kind = if is_worth_it { AhoCorasickKind::DFA } else { AhoCorasickKind::ContiguousNFA };
        let middles = AhoCorasick::builder()
            .kind(Some(kind))
            .prefilter(is_worth_it)
            .build(runs.windows(2).map(|run| &forms[run[0]].middle));
        Some(Self { forms, runs, middles: middles.expect(FITS) })
    }

    /// A quick test on JSON text. The forms include what Terraform's escapes make of a secret, but
    /// not every other writer's.
    pub fn may_be_in(&self, json: &str) -> bool {
        self.middles.is_match(json) || json.contains("\\u") || json.contains("\\/")
    }

    /// Where copies lie. They may overlap.
    pub fn find(&self, text: &str, spot: Spot) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();
        for hit in self.middles.find_overlapping_iter(text) {
            let run = hit.pattern().as_usize();
            let alike = &self.forms[self.runs[run]..self.runs[run + 1]];
            let Some(reach) = alike[0].reaches.at(spot) else { continue };
            let Some(range) = Form::around(alike, text, hit.start()) else { continue };
            let is_known = |last: &Range<usize>| last.start <= range.start && range.end <= last.end;
            match reach {
                _ if found.last().is_some_and(is_known) => {}
                Reach::Segment if !is_segment(text, &range) => {}
                Reach::Word if !is_word(text, &range) => {}
                Reach::Encoded => found.push(whole_base64(text, &range)),
                _ => match found
                    .last_mut()
                    .filter(|last| (last.start..last.end).contains(&range.start))
                {
                    Some(last) => last.end = range.end,
                    None => found.push(range),
                },
            }
        }
        found
    }
}

fn is_segment(text: &str, range: &Range<usize>) -> bool {
    let (before, after) = (&text[..range.start], &text[range.end..]);
    (before.is_empty() || before.ends_with('/')) && (after.is_empty() || after.starts_with('/'))
}

fn is_word(text: &str, range: &Range<usize>) -> bool {
    let (before, after) = (&text.as_bytes()[..range.start], &text.as_bytes()[range.end..]);
    // The letters of an escape, such as `\n` or `%3D`, belong to no word.
    let is_escape =
        matches!(before, [.., b'\\', _] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _]);
    (is_escape || !before.last().is_some_and(u8::is_ascii_alphanumeric))
        && !after.first().is_some_and(u8::is_ascii_alphanumeric)
}

fn whole_base64(text: &str, part: &Range<usize>) -> Range<usize> {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let before = text[..part.start].bytes().rev().take_while(is_base64).count();
    part.start - before..part.end + text[part.end..].bytes().take_while(is_base64).count()
}
