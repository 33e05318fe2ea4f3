//! Finds copies of known secrets, whole or inside longer text.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::forms::{Form, Reach};

pub struct Copies {
    forms: Vec<Form>,
    middles: AhoCorasick,
    signs: AhoCorasick,
}

impl Copies {
    pub fn new<'a>(secrets: impl Iterator<Item = &'a str>) -> Option<Self> {
        const FITS: &str = "the secrets of a plan within the size limit fit an automaton";
        let mut forms: Vec<Form> = secrets.flat_map(Form::all_of).collect();
        forms.sort_unstable();
        forms.dedup();
        if forms.is_empty() {
            return None;
        }
        let mut signs: Vec<String> = forms.iter().map(Form::sign).collect();
        signs.dedup();
        let signs = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(signs);
        let middles = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .prefilter(false)
            .build(forms.iter().map(|form| &form.middle));
        Some(Self { forms, middles: middles.expect(FITS), signs: signs.expect(FITS) })
    }

    /// A quick test on a value's JSON text.
    pub fn may_be_in(&self, json: &str) -> bool {
        self.signs.is_match(json)
    }

    /// Where copies of at least that reach lie. Overlapping ones are merged, so that no tail of a
    /// longer secret is left showing.
    pub fn find(&self, text: &str, least: Reach) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();
        for hit in self.middles.find_overlapping_iter(text) {
            let form = &self.forms[hit.pattern()];
            let Some(range) = form.around(text, hit.start()) else { continue };
            let is_known = |last: &Range<usize>| last.start <= range.start && range.end <= last.end;
            match form.reach {
                reach if reach < least || found.last().is_some_and(is_known) => {}
                Reach::Whole if range.len() < text.len() => {}
                Reach::Word if !is_word(text, &range) => {}
                Reach::Encoded => found.push(whole_base64(text, &range)),
                _ => found.push(range),
            }
        }
        found.sort_by_key(|range| range.start);
        found.dedup_by(|next, last| {
            let overlaps = next.start < last.end;
            last.end = if overlaps { last.end.max(next.end) } else { last.end };
            overlaps
        });
        found
    }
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
