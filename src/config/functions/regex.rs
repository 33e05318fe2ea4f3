//! Functions that match regular expressions, and `replace`.

use std::sync::Arc;

use regex_lite::{Captures, Regex, RegexBuilder};

use super::call::Call;
use super::function::{Function, computes, inspects};
use super::regex_syntax::translate;
use super::result::{Result, Stop, list, map, require, string};
use crate::config::Data;
use crate::config::budget::BYTES_PER_STEP;
use crate::config::footprint::{MAP_BYTES, MEMBER_BYTES};

const MAX_COMPILED_BYTES: usize = 1 << 20;
/// A class such as `\w` is written out, and each part becomes a node.
const BYTES_PER_BYTE_OF_PATTERN: usize = 256;

pub const FUNCTIONS: &[Function] = &[
    computes("replace", 3..=3, replace),
    inspects("regex", 2..=2, regex),
    inspects("regexall", 2..=2, regexall),
];

fn compile(call: &Call, pattern: &str, text: &str) -> Result<Regex> {
    call.pay(0, BYTES_PER_BYTE_OF_PATTERN * pattern.len())?;
    let translated = translate(pattern)?;
    // The library folds the case of ASCII letters only.
    if translated.ignores_case && !(pattern.is_ascii() && text.is_ascii()) {
        return Err(Stop::Opaque);
    }
    call.pay(translated.size.saturating_mul(text.len() + 1).div_ceil(BYTES_PER_STEP), 0)?;
    RegexBuilder::new(&translated.pattern)
        .size_limit(MAX_COMPILED_BYTES)
        .build()
        .map_err(|_| Stop::Opaque)
}

/// Each search may run to the end of the text, though few do.
fn matches<'t>(
    call: &Call,
    regex: &Regex,
    text: &'t str,
) -> impl Iterator<Item = Result<Captures<'t>>> {
    regex
        .captures_iter(text)
        .map(|found| call.pay(found.len() + text.len() / 256, 0).map(|()| found))
}

/// The pattern and the text. Terraform checks the pattern even if the text is unknown.
fn search(call: &Call) -> Result<(Regex, Arc<str>)> {
    let (pattern, text) = (call.text(0)?, call.text(1));
    let regex = compile(call, &pattern, text.as_deref().unwrap_or_default())?;
    let named = regex.capture_names().flatten().count();
    require(named == 0 || named + 1 == regex.captures_len())?;
    Ok((regex, text?))
}

/// The match itself if there are no groups, else a list or an object of them.
fn result(call: &Call, regex: &Regex, found: &Captures) -> Result {
    call.spend_on_text(found.iter().flatten().map(|group| group.len()).sum())?;
    call.pay(0, MAP_BYTES + MEMBER_BYTES * found.len())?;
    let groups = found
        .iter()
        .skip(1)
        .map(|group| group.map_or(Data::Null.into(), |group| string(group.as_str())));
    Ok(match regex.capture_names().nth(1) {
        None => string(&found[0]),
        Some(None) => list(groups),
        Some(Some(_)) => map(regex.capture_names().flatten().map(Into::into).zip(groups).collect()),
    })
}

fn regex(call: &Call) -> Result {
    let (regex, text) = search(call)?;
    result(call, &regex, &regex.captures(&text).ok_or(Stop::Error)?)
}

fn regexall(call: &Call) -> Result {
    let (regex, text) = search(call)?;
    matches(call, &regex, &text)
        .map(|found| result(call, &regex, &found?))
        .collect::<Result<Vec<_>>>()
        .map(list)
}

fn replace(call: &Call) -> Result {
    let (text, search, replacement) = (call.text(0)?, call.text(1)?, call.text(2)?);
    let Some(pattern) = search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        call.spend_on_text(text.matches(&*search).count().saturating_mul(replacement.len()))?;
        return Ok(string(text.replace(&*search, &replacement)));
    };
    let regex = compile(call, pattern, &text)?;
    let (mut out, mut copied) = (String::new(), 0);
    for found in matches(call, &regex, &text) {
        let found = found?;
        let whole = found.get(0).ok_or(Stop::Opaque)?;
        call.spend_on_text(
            replacement.len() + replacement.matches('$').count().saturating_mul(whole.len()),
        )?;
        out.push_str(&text[copied..whole.start()]);
        expand(&replacement, &found, &mut out);
        copied = whole.end();
    }
    Ok(string(out + &text[copied..]))
}

/// Fills in `$1` and `${name}`. Go and the library disagree about which names are well formed.
fn expand(mut template: &str, found: &Captures, out: &mut String) {
    while let Some((literal, rest)) = template.split_once('$') {
        out.push_str(literal);
        let start = rest.strip_prefix('{').unwrap_or(rest);
        let (name, after) = start.split_at(
            start.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(start.len()),
        );
        let after = if rest.starts_with('{') { after.strip_prefix('}') } else { Some(after) };
        let Some(after) = after.filter(|_| !name.is_empty()) else {
            out.push('$');
            template = rest.strip_prefix('$').unwrap_or(rest);
            continue;
        };
        let index = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
        out.extend(
            index
                .map_or_else(|| found.name(name), |index| found.get(index))
                .map(|group| group.as_str()),
        );
        template = after;
    }
    out.push_str(template);
}
