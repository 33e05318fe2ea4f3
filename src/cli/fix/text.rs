//! One file's bytes, and where the hunks fall in them. Line ends and all other bytes are kept.

use crate::review::Hunk;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub struct Text {
    /// None if there is no such file.
    pub original: Option<Vec<u8>>,
    /// The hunks that are still to be made, each with the position of its first line today.
    pub pending: Vec<(Hunk, usize)>,
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}

fn content(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line)
}

fn contents(bytes: &[u8]) -> Vec<&[u8]> {
    lines(bytes).into_iter().map(content).collect()
}

impl Text {
    /// None unless the file is the planned one, with or without each of the hunks.
    pub fn new(original: Option<Vec<u8>>, hunks: &[&Hunk], planned: Option<&[u8]>) -> Option<Self> {
        let Some(bytes) = &original else {
            let pending = hunks.iter().map(|&hunk| hunk.is_new_file().then(|| (hunk.clone(), 0)));
            return Some(Self { original, pending: pending.collect::<Option<_>>()? });
        };
        let (mut rest, mut unpatched, mut pending) = (&contents(bytes)[..], Vec::new(), Vec::new());
        let length = rest.len();
        for &hunk in hunks {
            let between = (hunk.first_line as usize).checked_sub(unpatched.len() + 1)?;
            unpatched.extend(rest.split_off(..between)?);
            let [old, new] = [&hunk.old_text, &hunk.text].map(|text| contents(text.as_bytes()));
            // If both sides match here, one starts with the other, and the longer is the one.
            let is_made =
                rest.starts_with(&new) && (new.len() > old.len() || !rest.starts_with(&old));
            if !is_made {
                pending.push((hunk.clone(), length - rest.len()));
            }
            let side = if is_made { &new } else { &old };
            rest = rest.strip_prefix(&side[..]).filter(|_| is_made || !hunk.is_new_file())?;
            unpatched.extend(old);
        }
        unpatched.extend(rest);
        let is_planned = planned.is_none_or(|planned| contents(planned) == unpatched);
        is_planned.then_some(Self { original, pending })
    }

    /// The file with some of the pending hunks. None if it does not exist then.
    pub fn with(&self, is_wanted: impl Fn(&Hunk) -> bool) -> Option<Vec<u8>> {
        let mut hunks = self.pending.iter().filter(|(hunk, _)| is_wanted(hunk));
        let Some(bytes) = &self.original else {
            return hunks.next().map(|(hunk, _)| hunk.text.clone().into());
        };
        let (lines, mut at) = (lines(bytes), 0);
        let mut patched =
            Vec::from(if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { &[] });
        for (hunk, first) in hunks {
            let end = first + hunk.old_text.lines().count();
            let nearest = lines[..end].iter().rfind(|line| line.ends_with(b"\n"));
            let line_end =
                if nearest.is_some_and(|it| it.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
            let text = hunk.text.replace('\n', line_end);
            let is_unended = lines[..end].last().is_some_and(|line| !line.ends_with(b"\n"));
            patched.extend(lines[at..*first].concat());
            patched.extend(
                text.strip_suffix(line_end).filter(|_| is_unended).unwrap_or(&text).bytes(),
            );
            at = end;
        }
        patched.extend(lines[at..].concat());
        Some(patched)
    }
}
