//! Functions on strings and paths.

use unicode_segmentation::{Graphemes, UnicodeSegmentation};

use super::call::Call;
use super::function::{ANY, Function, computes, inspects};
use super::result::{Result, Stop, boolean, list, string};

pub const FUNCTIONS: &[Function] = &[
    computes("join", 2..=ANY, join),
    computes("split", 2..=2, split),
    computes("substr", 3..=3, substr),
    computes("lower", 1..=1, |call| {
        Ok(string(call.text(0)?.chars().map(lower).collect::<String>()))
    }),
    computes("upper", 1..=1, |call| {
        call.text(0)?.chars().map(upper).collect::<Result<String>>().map(string)
    }),
    computes("title", 1..=1, title),
    computes("strrev", 1..=1, |call| {
        Ok(string(graphemes(&call.text(0)?)?.rev().collect::<String>()))
    }),
    computes("chomp", 1..=1, |call| Ok(string(call.text(0)?.trim_end_matches(['\r', '\n'])))),
    computes("indent", 2..=2, indent),
    computes("trimspace", 1..=1, |call| Ok(string(call.text(0)?.trim()))),
    computes("trim", 2..=2, trim),
    computes("trimprefix", 2..=2, |call| cut(call, |text, prefix| text.strip_prefix(prefix))),
    computes("trimsuffix", 2..=2, |call| cut(call, |text, suffix| text.strip_suffix(suffix))),
    inspects("startswith", 2..=2, startswith),
    computes("endswith", 2..=2, |call| Ok(boolean(call.text(0)?.ends_with(&*call.text(1)?)))),
    computes("strcontains", 2..=2, |call| Ok(boolean(call.text(0)?.contains(&*call.text(1)?)))),
    computes("basename", 1..=1, basename),
    computes("dirname", 1..=1, dirname),
    computes("pathexpand", 1..=1, pathexpand),
    computes("abspath", 1..=1, |_| Err(Stop::Opaque)),
];

/// What Terraform counts as characters. Versions of Unicode disagree about the scripts of India.
pub fn graphemes(text: &str) -> Result<Graphemes<'_>> {
    if text.contains(|c| matches!(c, '\u{900}'..='\u{dff}')) {
        Err(Stop::Opaque)
    } else {
        Ok(text.graphemes(true))
    }
}

fn join(call: &Call) -> Result {
    let separator = call.text(0)?;
    let parts = call.arguments[1..]
        .iter()
        .map(|items| call.texts(items))
        .collect::<Result<Vec<_>>>()?
        .concat();
    call.spend_on_text(separator.len().saturating_mul(parts.len()))?;
    Ok(string(parts.join(&*separator)))
}

fn split(call: &Call) -> Result {
    let (separator, text) = (call.text(0)?, call.text(1)?);
    let parts = text.split(&*separator).filter(|part| !separator.is_empty() || !part.is_empty());
    call.spend(parts.clone().count())?;
    Ok(list(parts.map(string)))
}

fn substr(call: &Call) -> Result {
    let (text, offset, length) = (call.text(0)?, call.int(1)?, call.int(2)?);
    let characters = graphemes(&text)?;
    let start = if offset < 0 { offset + characters.clone().count() as i64 } else { offset };
    // Terraform takes the whole rest for a length of zero after a negative offset.
    let length =
        if length < 0 || (length == 0 && offset < 0) { usize::MAX } else { length as usize };
    Ok(string(characters.skip(start.max(0) as usize).take(length).collect::<String>()))
}

/// Go maps one character to one, whatever stands around it.
fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn upper(c: char) -> Result<char> {
    let mut capitals = c.to_uppercase();
    match (capitals.next(), capitals.next()) {
        (Some(capital), None) => Ok(capital),
        // Some Greek letters also have a capital of one character, which Rust does not give.
        _ if matches!(c, '\u{1f80}'..='\u{1fff}') => Err(Stop::Opaque),
        _ => Ok(c),
    }
}

fn title(call: &Call) -> Result {
    let mut starts_word = true;
    let titled = |c: char| {
        let is_separator =
            if c.is_ascii() { !c.is_ascii_alphanumeric() && c != '_' } else { c.is_whitespace() };
        match (std::mem::replace(&mut starts_word, is_separator), c) {
            (false, _) => Ok(c),
            // Digraphs and Georgian have a title case that is not their upper case.
            (true, '\u{1c4}'..='\u{1cc}' | '\u{1f1}'..='\u{1f3}' | '\u{10d0}'..='\u{10ff}') => {
                Err(Stop::Opaque)
            }
            (true, _) => upper(c),
        }
    };
    call.text(0)?.chars().map(titled).collect::<Result<String>>().map(string)
}

fn indent(call: &Call) -> Result {
    let (width, text) = (call.size(0)?, call.text(1)?);
    call.spend_on_text(width.saturating_mul(text.split('\n').count()))?;
    Ok(string(text.replace('\n', &("\n".to_owned() + &" ".repeat(width)))))
}

fn trim(call: &Call) -> Result {
    let unwanted: std::collections::BTreeSet<_> = call.text(1)?.chars().collect();
    Ok(string(call.text(0)?.trim_matches(|c| unwanted.contains(&c))))
}

fn cut(call: &Call, strip: for<'a> fn(&'a str, &str) -> Option<&'a str>) -> Result {
    let text = call.text(0)?;
    Ok(string(strip(&text, &call.text(1)?).unwrap_or(&text)))
}

fn startswith(call: &Call) -> Result {
    let prefix = call.text(1)?;
    // Terraform may know how an unknown string starts.
    let text =
        call.text(0).map_err(|stop| if stop == Stop::Unknown { Stop::Opaque } else { stop })?;
    Ok(boolean(text.starts_with(&*prefix)))
}

fn basename(call: &Call) -> Result {
    let path = call.text(0)?;
    Ok(string(path.rsplit('/').find(|name| !name.is_empty()).unwrap_or(if path.is_empty() {
        "."
    } else {
        "/"
    })))
}

fn dirname(call: &Call) -> Result {
    let path = call.text(0)?;
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut names = Vec::new();
    for name in path.rsplit_once('/').unwrap_or_default().0.split('/') {
        match name {
            "" | "." => {}
            ".." if names.last().map_or(root == "/", |last| *last != "..") => drop(names.pop()),
            _ => names.push(name),
        }
    }
    Ok(string(if root.is_empty() && names.is_empty() {
        ".".into()
    } else {
        root.to_owned() + &names.join("/")
    }))
}

fn pathexpand(call: &Call) -> Result {
    Some(call.text(0)?).filter(|path| !path.starts_with('~')).map(string).ok_or(Stop::Opaque)
}
