//! Functions that look for an item or an argument.

use std::collections::BTreeSet;

use super::call::Call;
use super::function::{ANY, Function, inspects, picks};
use super::result::{Result, Stop, boolean, list, number, require};
use crate::config::convert::{self, SetKey};
use crate::config::{Data, Value, arithmetic};

pub const FUNCTIONS: &[Function] = &[
    picks("coalesce", 1..=ANY, coalesce).with_nulls(),
    picks("coalescelist", 1..=ANY, coalescelist).with_nulls(),
    inspects("contains", 2..=2, contains).with_nulls(),
    inspects("index", 2..=2, index),
    inspects("alltrue", 1..=1, alltrue),
    inspects("anytrue", 1..=1, anytrue),
    inspects("matchkeys", 3..=3, matchkeys),
];

fn coalesce(call: &Call) -> Result {
    // An unknown fallback is taken to have the type of the argument that is chosen.
    for argument in call.unified_by(convert::unify, call.arguments)? {
        match call.look(&argument) {
            Data::Null => {}
            Data::String(text) if text.is_empty() => {}
            data @ (Data::Unknown | Data::Opaque) => return Err(Stop::at(data)),
            _ => return Ok(argument),
        }
    }
    Err(Stop::Error)
}

fn coalescelist(call: &Call) -> Result {
    // Terraform checks types up to the first unknown argument. It takes a null only if that is typed as a list.
    for argument in call
        .arguments
        .iter()
        .take_while(|argument| !matches!(argument.data, Data::Unknown | Data::Opaque))
    {
        match argument.data {
            Data::List(_) => {}
            Data::Null => return Err(Stop::Opaque),
            _ => return Err(Stop::at(call.look(argument))),
        }
    }
    for argument in call.arguments {
        if !call.list(argument)?.is_empty() {
            return Ok(argument.clone());
        }
    }
    Err(Stop::Error)
}

/// Whether two values are equal, or else why that cannot be told.
fn equals(left: &Value, right: &Value) -> Result<bool> {
    let is_settled = |value: &Value| {
        value.walk().all(|part| match part.data {
            Data::Number(number) => arithmetic::is_exact(number),
            _ => !matches!(part.data, Data::Unknown | Data::Opaque),
        })
    };
    match (&left.data, &right.data) {
        _ if is_settled(left) && is_settled(right) => Ok(left == right),
        // Terraform may know that an unknown value is not null.
        (Data::Unknown, Data::Null) | (Data::Null, Data::Unknown) => Err(Stop::Opaque),
        (Data::Unknown, _) | (_, Data::Unknown) => Err(Stop::Unknown),
        _ => Err(Stop::Opaque),
    }
}

/// Whether any answer is yes. If none is, one that is opaque might still be.
fn any(answers: impl Iterator<Item = Result<bool>>) -> Result {
    let mut result = Ok(false);
    for answer in answers {
        match answer {
            Ok(true) => return Ok(boolean(true)),
            Err(_) if result != Err(Stop::Opaque) => result = answer,
            _ => {}
        }
    }
    result.map(boolean)
}

fn contains(call: &Call) -> Result {
    let items = call.elements(0)?;
    match call.look(1) {
        data @ (Data::Unknown | Data::Opaque) => Err(Stop::at(data)),
        // Whether this fails depends on Terraform's version.
        Data::Null => Err(Stop::Opaque),
        _ => any(items.iter().map(|item| compare(call, item))),
    }
}

fn index(call: &Call) -> Result {
    if let data @ (Data::Unknown | Data::Opaque) = call.look(1) {
        return Err(Stop::at(data));
    }
    for (position, item) in call.list(0)?.iter().enumerate() {
        if compare(call, item)? {
            return Ok(number(position));
        }
    }
    Err(Stop::Error)
}

/// Compares an item with the second argument.
fn compare(call: &Call, item: &Value) -> Result<bool> {
    call.spend_on_all(&call.arguments[1..])?;
    equals(item, &call.arguments[1])
}

/// The items as booleans, with null as false. One that is no boolean fails the call wherever it stands.
fn flags(call: &Call) -> Result<Vec<Result<bool>>> {
    let flag = |item: &Value| match &item.data {
        Data::Null => Ok(false),
        data => convert::to_bool(data).ok_or(Stop::at(data)),
    };
    let flags: Vec<_> = call.items(0)?.iter().map(flag).collect();
    require(!flags.contains(&Err(Stop::Error))).map(|()| flags)
}

fn alltrue(call: &Call) -> Result {
    flags(call)?.into_iter().find(|flag| *flag != Ok(true)).unwrap_or(Ok(true)).map(boolean)
}

fn anytrue(call: &Call) -> Result {
    any(flags(call)?.into_iter())
}

fn matchkeys(call: &Call) -> Result {
    let (values, keys, wanted) = (call.unified(call.items(0)?)?, call.items(1)?, call.items(2)?);
    require(values.len() == keys.len())?;
    let both = call.unified(&[call.unified(keys)?, call.unified(wanted)?].concat())?;
    let (keys, wanted) = both.split_at(keys.len());
    if wanted.is_empty() {
        return Ok(list([]));
    }
    call.read_all(&call.arguments[..2])?;
    call.read_all(wanted).map_err(|_| Stop::Opaque)?;
    let wanted: BTreeSet<_> = wanted.iter().map(|key| SetKey::of(&key.data)).collect();
    Ok(list(
        values
            .into_iter()
            .zip(keys)
            .filter(|(_, key)| wanted.contains(&SetKey::of(&key.data)))
            .map(|pair| pair.0),
    ))
}
