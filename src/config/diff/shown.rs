//! The old and the new text by which an edit is shown.

use std::borrow::Cow;

use crate::config::Step;
use crate::config::syntax::{Expr, Op, parse_json};

/// A longer text is no use in a sentence.
const MAX_TEXT_BYTES: usize = 2000;

/// Without quotation marks and outer white space, unless those are all that differs.
pub fn texts(base: Option<&Expr>, head: Option<&Expr>) -> [Option<String>; 2] {
    let plain = [base, head].map(|side| side.and_then(text));
    let Some((base, head)) = base.zip(head).filter(|(base, head)| base != head) else {
        return plain;
    };
    let [Some(old), Some(new)] = &plain else { return plain };
    if old.trim_matches('"') != new.trim_matches('"') {
        return plain;
    }
    let exact = match base.as_str().zip(head.as_str()) {
        Some((old, new)) => [old, new].map(String::from),
        None => [base, head].map(Expr::to_string),
    };
    exact.map(|text| (text.len() <= MAX_TEXT_BYTES).then_some(text))
}

fn text(expr: &Expr) -> Option<String> {
    expr.walk().nth(MAX_TEXT_BYTES).is_none().then_some(())?;
    let plain = expr.as_str().map(str::trim).filter(|text| !text.is_empty());
    let text = plain.map_or_else(|| Cow::from(expr.to_string()), Cow::from);
    // A line of a template is shown as it stands in its file.
    let line = text
        .strip_prefix('"')
        .and_then(|inner| inner.strip_suffix("\\n\""))
        .filter(|_| expr.op == Op::Template);
    (text.len() <= MAX_TEXT_BYTES).then(|| line.map_or(&*text, str::trim).into())
}

/// For two versions of a document, the path and the texts of the smallest part that has all
/// their differences. None if that is the whole.
pub fn difference_in_document(
    base: &Expr,
    head: &Expr,
) -> Option<(Vec<Step>, [Option<String>; 2])> {
    let (base, head) = (document(base)?, document(head)?);
    let (mut path, mut old, mut new) = (Vec::new(), &*base, &*head);
    while let Some((step, was, is)) = only_differing_child(old, new) {
        path.push(step);
        (old, new) = (was, is);
    }
    (!path.is_empty()).then(|| (path, texts(Some(old), Some(new))))
}

/// The data that a call encodes, or that a text holds as JSON.
fn document(expr: &Expr) -> Option<Cow<'_, Expr>> {
    let parts = match (&expr.op, &expr.operands[..]) {
        (Op::Call { name, .. }, [data]) if name == "jsonencode" || name == "yamlencode" => {
            return Some(Cow::Borrowed(data));
        }
        (Op::Template, parts) => parts,
        _ => std::slice::from_ref(expr),
    };
    parts.first()?.as_str()?.trim_start().starts_with(['{', '[']).then_some(())?;
    let written = |part: &Expr| match part.as_str() {
        Some(text) => text.into(),
        None => format!("${{{part}}}").replace('"', "\\\""),
    };
    parse_json(&String::from_iter(parts.iter().map(written))).ok().map(Cow::Owned)
}

fn only_differing_child<'e>(base: &'e Expr, head: &'e Expr) -> Option<(Step, &'e Expr, &'e Expr)> {
    (base.op == head.op && base.operands.len() == head.operands.len()).then_some(())?;
    let pairs = base.operands.iter().zip(&head.operands).enumerate();
    let mut differing = pairs.filter(|(_, (old, new))| old != new);
    let (index, (old, new)) = differing.next().filter(|_| differing.next().is_none())?;
    match (&head.op, &old.operands[..], &new.operands[..]) {
        (Op::Tuple, ..) => Some((Step::Index(index), old, new)),
        (Op::Object, [old_key, old], [key, new]) if old_key == key => {
            Some((Step::Key(key.as_str()?.into()), old, new))
        }
        _ => None,
    }
}
