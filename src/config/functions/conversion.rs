//! Functions that change a value's type or its marks.

use super::call::Call;
use super::function::{Function, inspects, picks};
use super::result::{Result, Stop, boolean, list, map, number};
use crate::config::Data;
use crate::config::convert::{set_of, to_bool};

pub const FUNCTIONS: &[Function] = &[
    inspects("tostring", 1..=1, |call| {
        unless_null(call, || Ok(Data::String(call.text(0)?).into()))
    })
    .with_nulls(),
    inspects("tonumber", 1..=1, |call| unless_null(call, || call.number(0).map(number)))
        .with_nulls(),
    inspects("tobool", 1..=1, |call| unless_null(call, || tobool(call))).with_nulls(),
    picks("tolist", 1..=1, |call| unless_null(call, || call.unified(call.items(0)?).map(list)))
        .with_nulls(),
    inspects("toset", 1..=1, |call| {
        unless_null(call, || call.unified(call.elements(0)?).map(set_of))
    })
    .with_nulls(),
    picks("tomap", 1..=1, |call| unless_null(call, || tomap(call))).with_nulls(),
    // Values carry no marks here.
    picks("sensitive", 1..=1, unchanged).with_nulls(),
    picks("nonsensitive", 1..=1, unchanged).with_nulls(),
    picks("ephemeralasnull", 1..=1, unchanged).with_nulls(),
];

fn unless_null(call: &Call, convert: impl FnOnce() -> Result) -> Result {
    if matches!(call.look(0), Data::Null) { unchanged(call) } else { convert() }
}

fn unchanged(call: &Call) -> Result {
    Ok(call.arguments[0].clone())
}

fn tobool(call: &Call) -> Result {
    to_bool(call.look(0)).map(boolean).ok_or(Stop::at(call.look(0)))
}

fn tomap(call: &Call) -> Result {
    let members = call.members(0)?;
    let values = call.unified(&members.values().cloned().collect::<Vec<_>>())?;
    Ok(map(members.keys().cloned().zip(values).collect()))
}
