//! Functions that measure, cut and join lists.

use std::collections::BTreeSet;

use super::call::Call;
use super::function::{ANY, Function, computes, inspects, picks};
use super::result::{Result, Stop, list, number, require};
use super::string::graphemes;
use crate::config::convert::SetKey;
use crate::config::{Data, Value};

pub const FUNCTIONS: &[Function] = &[
    picks("length", 1..=1, length),
    picks("element", 2..=2, element),
    picks("concat", 1..=ANY, concat),
    picks("flatten", 1..=1, flatten),
    picks("slice", 3..=3, slice),
    picks("reverse", 1..=1, reverse),
    picks("chunklist", 2..=2, chunklist),
    picks("one", 1..=1, one),
    computes("compact", 1..=1, compact),
    computes("distinct", 1..=1, distinct),
    inspects("sort", 1..=1, sort),
];

fn length(call: &Call) -> Result {
    Ok(number(match call.look(0) {
        Data::String(text) => {
            call.spend_on_text(text.len()).and_then(|()| graphemes(text))?.count()
        }
        Data::Map(members) => members.len(),
        _ => call.items(0)?.len(),
    }))
}

fn element(call: &Call) -> Result {
    let (items, index) = (call.list(0)?, call.int(1)?);
    let index = index.checked_rem_euclid(items.len() as i64).ok_or(Stop::Error)?;
    Ok(items[index as usize].clone())
}

/// Items keep their types, as those of tuples do. Lists would be unified, but the two look alike here.
fn concat(call: &Call) -> Result {
    let lists =
        call.arguments.iter().map(|argument| call.list(argument)).collect::<Result<Vec<_>>>()?;
    call.spend(lists.iter().map(|items| items.len()).sum())?;
    Ok(list(lists.into_iter().flatten().cloned()))
}

fn flatten(call: &Call) -> Result {
    let mut flat = Vec::new();
    flatten_into(call, &call.arguments[0], &mut flat)?;
    Ok(list(flat))
}

fn flatten_into(call: &Call, nested: &Value, flat: &mut Vec<Value>) -> Result<()> {
    let items = call.items(nested)?;
    call.spend(items.len())?;
    for item in items {
        match item.data {
            Data::List(_) | Data::Set(_) => call.nested(|| flatten_into(call, item, flat))?,
            // An unknown string stays an item and an unknown list makes the result unknown.
            Data::Unknown | Data::Opaque => return Err(Stop::Opaque),
            // It may stand for a list.
            Data::Null => flat.push(call.look(item).clone().into()),
            _ => flat.push(item.clone()),
        }
    }
    Ok(())
}

fn slice(call: &Call) -> Result {
    let (items, start, end) = (call.list(0), call.size(1), call.size(2));
    // Terraform checks what it knows of the bounds, even if the rest is unknown.
    let known = [start, end, items.map(<[Value]>::len)];
    if known.contains(&Err(Stop::Error)) || !known.iter().flatten().is_sorted() {
        // It skips the check for an unknown list that has no type.
        return Err(if items == Err(Stop::Unknown) { Stop::Opaque } else { Stop::Error });
    }
    let items = &items?[start?..end?];
    call.spend(items.len())?;
    Ok(list(items.iter().cloned()))
}

fn reverse(call: &Call) -> Result {
    let items = call.elements(0)?;
    call.spend(items.len())?;
    Ok(list(items.iter().rev().cloned()))
}

fn chunklist(call: &Call) -> Result {
    let (items, size) = (call.unified(call.items(0)?)?, call.size(1)?);
    Ok(list(
        items
            .chunks(if size == 0 { usize::MAX } else { size })
            .map(|chunk| list(chunk.iter().cloned())),
    ))
}

fn one(call: &Call) -> Result {
    let items = call.items(0)?;
    require(items.len() <= 1)?;
    Ok(items.first().cloned().unwrap_or(Data::Null.into()))
}

fn compact(call: &Call) -> Result {
    let present =
        call.items(0)?.iter().filter(|item| item.data != Data::Null && item.as_str() != Some(""));
    present
        .map(|item| Ok(Data::String(call.text(item)?).into()))
        .collect::<Result<Vec<_>>>()
        .map(list)
}

fn distinct(call: &Call) -> Result {
    let mut seen = BTreeSet::new();
    Ok(list(
        call.unified(call.items(0)?)?
            .into_iter()
            .filter(|item| seen.insert(SetKey::of(&item.data))),
    ))
}

fn sort(call: &Call) -> Result {
    let items = call.items(0)?;
    if call.read_all(items) == Err(Stop::Unknown) {
        // Terraform still knows the length.
        return Ok(list(items.iter().map(|_| Data::Unknown.into())));
    }
    let mut texts = call.texts(0)?;
    texts.sort_unstable();
    Ok(list(texts.into_iter().map(|text| Data::String(text).into())))
}
