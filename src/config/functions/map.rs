//! Functions on maps and objects.

use std::collections::BTreeMap;

use super::call::Call;
use super::function::{ANY, Function, computes, picks};
use super::result::{Result, Stop, list, map, require};
use crate::config::{Data, Members, Value};

pub const FUNCTIONS: &[Function] = &[
    picks("lookup", 2..=3, lookup).with_nulls(),
    picks("merge", 0..=ANY, merge).with_nulls(),
    picks("keys", 1..=1, |call| {
        Ok(list(paid_members(call, 0)?.keys().map(|key| Data::String(key.clone()).into())))
    }),
    picks("values", 1..=1, |call| Ok(list(paid_members(call, 0)?.values().cloned()))),
    picks("zipmap", 2..=2, zipmap),
    computes("transpose", 1..=1, transpose),
];

fn paid_members<'a>(call: &'a Call, position: usize) -> Result<&'a Members> {
    let members = call.members(position)?;
    call.spend(members.len()).map(|()| members)
}

/// The default keeps its type, as it does for an object. A map would convert it to its items' type,
/// but the two look alike here.
fn lookup(call: &Call) -> Result {
    let found = call.members(0)?.get(&call.text(1)?);
    found.or(call.arguments.get(2)).cloned().ok_or(Stop::Error)
}

fn merge(call: &Call) -> Result {
    let mut merged = Members::new();
    let mut follows_null = false;
    for position in 0..call.arguments.len() {
        match call.look(position) {
            Data::Null => follows_null = true,
            // A null without a type ends Terraform's check of the arguments.
            Data::List(items) | Data::Set(items) if follows_null && items.is_empty() => {
                return Err(Stop::Opaque);
            }
            _ => merged.extend(
                paid_members(call, position)?.iter().map(|(key, item)| (key.clone(), item.clone())),
            ),
        }
    }
    Ok(map(merged))
}

fn zipmap(call: &Call) -> Result {
    let (keys, values) = (call.texts(0)?, call.list(1)?);
    require(keys.len() == values.len())?;
    Ok(map(keys.into_iter().zip(values.iter().cloned()).collect()))
}

fn transpose(call: &Call) -> Result {
    let mut keys_by_item = BTreeMap::<_, Vec<Value>>::new();
    for (key, items) in call.members(0)? {
        for item in call.texts(items)? {
            keys_by_item.entry(item).or_default().push(Data::String(key.clone()).into());
        }
    }
    Ok(map(keys_by_item.into_iter().map(|(item, keys)| (item, list(keys))).collect()))
}
