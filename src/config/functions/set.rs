//! Functions on sets.

use std::collections::BTreeSet;

use super::call::Call;
use super::function::{ANY, Function, computes, inspects, picks};
use super::result::{Result, list};
use crate::config::convert::{SetKey, set_of};
use crate::config::{Data, Value};

pub const FUNCTIONS: &[Function] = &[
    inspects("setunion", 1..=ANY, |call| Ok(set_of(operands(call)?.concat()))),
    computes("setintersection", 1..=ANY, |call| filter_first(call, true)),
    computes("setsubtract", 2..=2, |call| filter_first(call, false)),
    picks("setproduct", 2..=ANY, setproduct),
];

/// The items of each argument, all of one type.
fn operands(call: &Call) -> Result<Vec<Vec<Value>>> {
    let sets = each_unified(call, |argument| call.elements(argument))?;
    let mut items = call.unified(&sets.concat())?.into_iter();
    Ok(sets.iter().map(|set| items.by_ref().take(set.len()).collect()).collect())
}

fn each_unified<'a>(
    call: &'a Call,
    items: impl Fn(&'a Value) -> Result<&'a [Value]>,
) -> Result<Vec<Vec<Value>>> {
    call.arguments.iter().map(|argument| call.unified(items(argument)?)).collect()
}

/// The items of the first set that are in all others, or in none.
fn filter_first(call: &Call, is_in_others: bool) -> Result {
    let mut sets = operands(call)?.into_iter();
    let mut kept = sets.next().unwrap_or_default();
    for other in sets {
        let keys: BTreeSet<_> = other.iter().map(|item| SetKey::of(&item.data)).collect();
        kept.retain(|item| keys.contains(&SetKey::of(&item.data)) == is_in_others);
    }
    Ok(set_of(kept))
}

fn setproduct(call: &Call) -> Result {
    let factors = each_unified(call, |argument| call.items(argument))?;
    let count = factors.iter().fold(1, |count: usize, items| count.saturating_mul(items.len()));
    call.spend(count.saturating_mul(factors.len() + 1))?;
    let copies = factors.iter().flatten().map(|it| it.new_bytes() + it.new_bytes_inside());
    call.repeated_bytes.set(copies.sum());
    let row = |position: usize| {
        let mut stride = count;
        list(factors.iter().map(|items| {
            stride /= items.len();
            items[position / stride % items.len()].clone()
        }))
    };
    let rows: Vec<_> = (0..count).map(row).collect();
    if call.arguments.iter().any(|argument| matches!(argument.data, Data::Set(_))) {
        call.spend_on_all(&rows)?;
        return Ok(set_of(rows));
    }
    Ok(list(rows))
}
