//! Reads the prior state, and joins it to the changes.

use std::collections::BTreeMap;

use compact_str::CompactString;
use foldhash::HashMap;
use serde::Deserialize;

use super::changes::{AddressParts, mask};
use super::cursor::{Cursor, Result};
use crate::plan::json::MAX_DEPTH;
use crate::plan::{Action, Change, Json, JsonBuf, Reason};

/// A root variable, or an output of the prior state.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Named {
    pub value: JsonBuf,
    pub sensitive: bool,
}

#[derive(Default)]
pub struct State<'a> {
    pub outputs: BTreeMap<CompactString, Named>,
    /// Those of every module, without the deposed ones.
    objects: Vec<StateObject<'a>>,
}

/// Most are among the changes too, so their values are only borrowed.
#[derive(Default)]
struct StateObject<'a> {
    address: String,
    parts: AddressParts<'a>,
    values: Json<'a>,
    sensitive: Json<'a>,
    depends_on: Json<'a>,
    tainted: bool,
}

impl<'a> State<'a> {
    pub fn read(cursor: &mut Cursor<'a>) -> Result<Self> {
        let mut state = Self::default();
        cursor.members(["values"], |_, cursor| {
            cursor.members(["outputs", "root_module"], |key, cursor| match key {
                "outputs" => cursor.parse().map(|outputs| state.outputs = outputs),
                _ => state.read_module(cursor, 0),
            })
        })?;
        Ok(state)
    }

    fn read_module(&mut self, cursor: &mut Cursor<'a>, depth: usize) -> Result<()> {
        if depth == MAX_DEPTH {
            return Err(cursor.too_deep());
        }
        let (mut module, mut own) = (String::new(), 0..0);
        cursor.members(["address", "resources", "child_modules"], |key, cursor| match key {
            "address" => cursor.parse().map(|address| module = address),
            "resources" => {
                let start = self.objects.len();
                cursor.items(|cursor| object(cursor).map(|it| self.objects.extend(it)))?;
                own = start..self.objects.len();
                Ok(())
            }
            _ => cursor.items(|cursor| self.read_module(cursor, depth + 1)),
        })?;
        // Terraform 0.12 leaves the module and the key out of the address.
        for StateObject { address, parts, .. } in &mut self.objects[own] {
            let lacks_key = !parts.index.is_null() && !address.ends_with(']');
            if lacks_key || address.is_empty() || !address.starts_with(&module) {
                *address = parts.address_in(&module);
            }
        }
        Ok(())
    }

    /// Gives each change what the state knows of it, and returns the objects that have no change.
    pub fn join(&self, changes: &mut [Change]) -> Vec<Change> {
        let positions: HashMap<&str, usize> =
            self.objects.iter().enumerate().map(|(at, object)| (&*object.address, at)).collect();
        let mut is_listed = vec![false; self.objects.len()];
        for change in changes.iter_mut().filter(|change| change.deposed.is_none()) {
            let Some(&position) = positions.get(change.address.as_str()) else { continue };
            is_listed[position] = true;
            change.depends_on = self.objects[position].depends_on.into();
            change.tainted = self.objects[position].tainted;
            // Before 0.15 only the state says so, and since then a trigger can hide it.
            if change.tainted && change.action.replaces() {
                change.reason = Some(Reason::ReplaceBecauseTainted);
            }
        }
        let unlisted = self.objects.iter().zip(is_listed).filter(|(_, is_listed)| !is_listed);
        unlisted.map(|(object, _)| at_rest(object)).collect()
    }
}

/// None for a deposed object.
fn object<'a>(cursor: &mut Cursor<'a>) -> Result<Option<StateObject<'a>>> {
    let (mut object, mut is_deposed) = (StateObject::default(), false);
    let keys = [
        "address",
        "mode",
        "type",
        "name",
        "index",
        "values",
        "sensitive_values",
        "depends_on",
        "tainted",
        "deposed_key",
    ];
    cursor.members(keys, |key, cursor| {
        match key {
            "address" => object.address = cursor.parse()?,
            "values" => object.values = cursor.json()?,
            "sensitive_values" => object.sensitive = cursor.json()?,
            "depends_on" => object.depends_on = cursor.json()?,
            "tainted" => object.tainted = cursor.parse()?,
            "deposed_key" => is_deposed = cursor.skip()? != "null",
            _ => object.parts.read(key, cursor)?,
        }
        Ok(())
    })?;
    Ok((!is_deposed).then_some(object))
}

fn at_rest(object: &StateObject<'_>) -> Change {
    Change {
        address: object.address.clone().into(),
        resource_type: object.parts.resource_type.clone(),
        action: Action::NoOp,
        before: object.values.into(),
        sensitive: [mask(object.sensitive), JsonBuf::default()],
        depends_on: object.depends_on.into(),
        ..Change::default()
    }
}
