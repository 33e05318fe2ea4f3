//! `format` and `formatlist`.

use super::call::Call;
use super::format_number::{float, integer, shortest};
use super::function::{ANY, Function, computes, picks};
use super::json::to_json;
use super::result::{Result, Stop, list, require, string};
use super::string::graphemes;
use super::verb::Verb;
use crate::config::{Data, Value, convert};

pub const FUNCTIONS: &[Function] = &[
    computes("format", 1..=ANY, format).with_nulls(),
    picks("formatlist", 1..=ANY, formatlist).with_nulls(),
];

fn format(call: &Call) -> Result {
    let specification = call.text(0)?;
    // For a null without a type, some versions give an unknown value.
    if call.arguments.iter().any(|argument| matches!(argument.data, Data::Null)) {
        return Err(Stop::Opaque);
    }
    let (mut rest, mut out) = (&*specification, String::new());
    let (mut position, mut last_used) = (0, 0);
    while let Some((literal, after)) = rest.split_once('%') {
        out.push_str(literal);
        if let Some(after) = after.strip_prefix('%') {
            out.push('%');
            rest = after;
            continue;
        }
        rest = after;
        let verb = Verb::take(&mut rest)?;
        position = verb.position.unwrap_or(position + 1);
        last_used = last_used.max(position);
        call.spend_on_text(verb.width.saturating_add(verb.precision.unwrap_or(0)))?;
        let text = apply(call, &verb, call.arguments.get(position).ok_or(Stop::Error)?)?;
        call.spend_on_text(text.len())?;
        out.push_str(&text);
    }
    require(last_used + 1 == call.arguments.len())?;
    Ok(string(out + rest))
}

fn apply(call: &Call, verb: &Verb, argument: &Value) -> Result<String> {
    let text = match (verb.letter, &argument.data) {
        ('t', data) => {
            return convert::to_bool(data).map(|flag| flag.to_string()).ok_or(Stop::Error);
        }
        ('b' | 'd' | 'o' | 'x' | 'X', _) => return Ok(integer(verb, call.whole(argument)?)),
        ('e' | 'E' | 'f' | 'g' | 'G', _) => return float(verb, call.number(argument)?),
        ('v', Data::String(text)) if !verb.has('#') => text.to_string(),
        ('v', Data::Number(number)) if !verb.has('#') => shortest(*number)?,
        ('v', _) => to_json(call, argument)?,
        ('s' | 'q', _) => {
            let text = call.text(argument)?;
            let text = match verb.precision {
                None | Some(0) => text.to_string(),
                Some(length) => graphemes(&text)?.take(length).collect(),
            };
            if verb.letter == 'q' { to_json(call, &string(text))? } else { text }
        }
        _ => return Err(Stop::Error),
    };
    let missing =
        if verb.width == 0 { 0 } else { verb.width.saturating_sub(graphemes(&text)?.count()) };
    let padding = if verb.has('0') { "0" } else { " " }.repeat(missing);
    Ok(if verb.has('-') { text + &padding } else { padding + &text })
}

fn formatlist(call: &Call) -> Result {
    // Its text decides the items, and not their number.
    call.apart(&call.arguments[..1], |call| call.text(0).map(string))?;
    let mut count = None;
    for (position, argument) in call.arguments.iter().enumerate() {
        match &argument.data {
            Data::List(_) | Data::Set(_) => {
                let length = call.items(argument)?.len();
                require(*count.get_or_insert(length) == length)?;
            }
            Data::Unknown if position == 0 => return Err(Stop::Unknown),
            // An unknown string makes each item unknown, and an unknown list the whole result.
            Data::Unknown | Data::Opaque | Data::Null => return Err(Stop::Opaque),
            _ => {}
        }
    }
    let is_sequence = |argument: &&Value| matches!(argument.data, Data::List(_) | Data::Set(_));
    let has_several = call.arguments.iter().filter(is_sequence).count() > 1;
    let mut items: Vec<Value> = Vec::new();
    for index in 0..count.unwrap_or(1) {
        // After an unknown item, Terraform's lists may be out of step with each other.
        if has_several && items.last().is_some_and(|last| last.as_str().is_none()) {
            return Err(Stop::Opaque);
        }
        let row = call.arguments.iter().map(|argument| match &argument.data {
            Data::List(items) | Data::Set(items) => items[index].clone(),
            _ => argument.clone(),
        });
        items.push(call.apart(&row.collect::<Vec<_>>(), format)?);
    }
    Ok(list(items))
}
