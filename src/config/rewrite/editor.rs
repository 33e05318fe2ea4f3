//! Collects changes of text, and turns them into whole files and into hunks.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::{File, Tokens};
use crate::config::Hunk;

type Splice = (Range<usize>, String);

#[derive(Clone, Default)]
pub struct Editor {
    files: BTreeMap<String, (Rc<File>, Vec<Splice>)>,
    new_files: BTreeMap<String, String>,
}

impl Editor {
    /// Puts text in place of some bytes.
    pub(super) fn splice(&mut self, file: &Rc<File>, bytes: Range<usize>, text: impl Into<String>) {
        let text = text.into();
        if file.text[bytes.clone()] != text {
            let entry = self.files.entry(file.path.clone());
            entry.or_insert_with(|| (file.clone(), Vec::new())).1.push((bytes, text));
        }
    }

    pub fn replace(&mut self, file: &Rc<File>, tokens: &Tokens, text: impl Into<String>) {
        self.splice(file, file.span(tokens), text);
    }

    /// Adds top-level blocks after the line on which a token ends.
    pub fn add_after(&mut self, file: &Rc<File>, token: usize, blocks: &str) {
        let end = file.line_around(file.span(&(token..token + 1)).end).end;
        self.splice(file, end..end, format!("\n\n{blocks}"));
    }

    pub fn create(&mut self, path: String, text: String) {
        self.new_files.insert(path, text);
    }

    /// Makes another editor's changes too.
    pub fn include(&mut self, other: &Self) {
        for (file, splices) in other.files.values() {
            splices.iter().for_each(|(bytes, text)| self.splice(file, bytes.clone(), text));
        }
        self.new_files.extend(other.new_files.clone());
    }

    /// The patch, and the new text of each file by its path. None if two changes overlap.
    pub fn finish(self) -> Option<(Vec<Hunk>, BTreeMap<String, String>)> {
        let new = self.new_files.iter();
        let mut patch = Vec::from_iter(new.map(|(to, it)| Hunk::new_file(to.clone(), it.clone())));
        let mut texts = self.new_files;
        for (path, (file, mut splices)) in self.files {
            splices.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
            splices.dedup();
            if splices.windows(2).any(|pair| pair[0].0.end > pair[1].0.start) {
                return None;
            }
            let lines_of = |(bytes, text): &Splice| {
                // A line that loses its line feed runs on into the next one, unless all of it goes.
                let ends_a_line = text.ends_with('\n')
                    || text.is_empty() && file.line_around(bytes.start).start == bytes.start;
                let last = bytes.end - usize::from(ends_a_line && !bytes.is_empty());
                [bytes.start, last].map(|offset| file.lines.at(offset))
            };
            let outline = file.outline();
            for run in splices.chunk_by(|a, b| lines_of(a)[1] + 1 >= lines_of(b)[0]) {
                let [first_line, last_line] = [lines_of(&run[0])[0], lines_of(run.last()?)[1]];
                let start = file.line_around(run[0].0.start).start;
                let end = file.lines.0.get(last_line as usize - 1);
                let bytes = start..end.map_or(file.text.len(), |end| end + 1);
                let [old_text, text] = [&[], run].map(|it| whole_lines(spliced(&file, &bytes, it)));
                let offset = run[0].0.start;
                let next = outline.get(outline.partition_point(|(bytes, _)| bytes.end < offset));
                let block = next.filter(|(bytes, _)| bytes.start <= offset);
                let block = block.map(|(_, address)| address.to_string()).unwrap_or_default();
                patch.push(Hunk {
                    file: path.clone(),
                    first_line,
                    last_line,
                    text,
                    old_text,
                    block,
                });
            }
            texts.insert(path, spliced(&file, &(0..file.text.len()), &splices));
        }
        patch.sort();
        // Bytes that are no UTF-8, as a comment may have, could not be written back.
        let is_faithful = patch.iter().all(|hunk| !hunk.old_text.contains('\u{fffd}'));
        (is_faithful && !patch.is_empty()).then_some((patch, texts))
    }
}

fn spliced(file: &File, bytes: &Range<usize>, splices: &[Splice]) -> String {
    let (mut text, mut at) = (String::new(), bytes.start);
    for (replaced, new) in splices {
        text.extend([&file.text[at..replaced.start], new]);
        at = replaced.end;
    }
    text + &file.text[at..bytes.end]
}

fn whole_lines(text: String) -> String {
    if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" }
}
