//! Reads the document's changes of objects and outputs, still in the clear.

use std::collections::BTreeMap;

use compact_str::CompactString;

use super::cursor::{Cursor, Result};
use crate::plan::{Action, Change, Json, JsonBuf, Step};

/// What an address is made of, which old versions give in its place.
#[derive(Default)]
pub struct AddressParts<'a> {
    mode: Json<'a>,
    pub resource_type: CompactString,
    name: Json<'a>,
    pub index: Json<'a>,
}

impl<'a> AddressParts<'a> {
    /// `key` is `mode`, `type`, `name` or `index`.
    pub fn read(&mut self, key: &str, cursor: &mut Cursor<'a>) -> Result<()> {
        match key {
            "mode" => self.mode = cursor.json()?,
            "type" => self.resource_type = cursor.parse()?,
            "name" => self.name = cursor.json()?,
            _ => self.index = cursor.json()?,
        }
        Ok(())
    }

    pub fn address_in(&self, module: &str) -> String {
        let dot = if module.is_empty() { "" } else { "." };
        let data = if self.mode.text() == "data" { "data." } else { "" };
        let key = serde_json::from_str::<Option<Step>>(self.index.raw()).unwrap_or_default();
        let key = key.map(|key| key.bracketed()).unwrap_or_default();
        format!("{module}{dot}{data}{}.{}{key}", self.resource_type, self.name.text())
    }
}

/// An entry of `resource_changes` or `resource_drift`.
pub fn entry(cursor: &mut Cursor<'_>) -> Result<Change> {
    let (mut address, mut module, mut parts) =
        (None::<String>, Json::NULL, AddressParts::default());
    let (mut change, mut reason, mut deposed, mut previous_address) = (None, None, None, None);
    let keys = [
        "address",
        "module_address",
        "mode",
        "type",
        "name",
        "index",
        "change",
        "action_reason",
        "deposed",
        "previous_address",
    ];
    cursor.members(keys, |key, cursor| {
        match key {
            "address" => address = cursor.parse()?,
            "module_address" => module = cursor.json()?,
            "change" => change = Some(values(cursor)?),
            "action_reason" => reason = cursor.parse()?,
            "deposed" => deposed = cursor.parse()?,
            "previous_address" => previous_address = cursor.parse()?,
            _ => parts.read(key, cursor)?,
        }
        Ok(())
    })?;
    let change = change.ok_or_else(|| cursor.expected("a `change` in each entry"))?;
    let address = address.unwrap_or_else(|| parts.address_in(&module.as_str().unwrap_or_default()));
    let mut change = Change {
        address: address.into(),
        resource_type: parts.resource_type,
        reason,
        deposed: deposed.filter(|key: &String| !key.is_empty()),
        previous_address,
        ..change
    };
    if change.resource_type.is_empty() {
        let named = change.address.local_block().rsplit('.').nth(1);
        change.resource_type = named.unwrap_or_default().into();
    }
    Ok(change)
}

/// An entry of `deferred_changes`.
pub fn deferred(cursor: &mut Cursor<'_>) -> Result<Change> {
    let mut change = None;
    cursor.members(["resource_change"], |_, cursor| entry(cursor).map(|it| change = Some(it)))?;
    change.ok_or_else(|| cursor.expected("a `resource_change` in each entry"))
}

/// `output_changes`, by name.
pub fn outputs(cursor: &mut Cursor<'_>) -> Result<BTreeMap<CompactString, Change>> {
    let mut outputs = BTreeMap::new();
    cursor.entries(|name, cursor| {
        let (address, resource_type) = (format!("output.{name}").into(), "output".into());
        outputs.insert(name.into(), Change { address, resource_type, ..values(cursor)? });
        Ok(())
    })?;
    Ok(outputs)
}

fn values(cursor: &mut Cursor<'_>) -> Result<Change> {
    let (mut change, mut steps) = (Change::default(), Vec::<CompactString>::new());
    let [mut before, mut after, mut marked_before, mut marked_after] = [Json::NULL; 4];
    let keys = [
        "actions",
        "before",
        "after",
        "after_unknown",
        "before_sensitive",
        "after_sensitive",
        "replace_paths",
        "importing",
    ];
    cursor.members(keys, |key, cursor| {
        match key {
            "actions" => steps = cursor.parse()?,
            "before" => before = cursor.json()?,
            "after" => after = cursor.json_like(before)?,
            "after_unknown" => change.unknown = mask(cursor.json()?),
            "before_sensitive" => marked_before = cursor.json()?,
            "after_sensitive" => marked_after = cursor.json_like(marked_before)?,
            "replace_paths" => {
                change.replace_paths = cursor.parse::<Option<_>>()?.unwrap_or_default()
            }
            _ => change.importing = cursor.skip()? != "null",
        }
        Ok(())
    })?;
    if steps.is_empty() {
        return Err(cursor.expected("`actions` in each change"));
    }
    change.action = Action::from_steps(&Vec::from_iter(steps.iter().map(CompactString::as_str)));
    change.before = before.into();
    if change.action != Action::NoOp || before.raw() != after.raw() {
        change.after = after.into();
    }
    change.sensitive = [marked_before, marked_after].map(mask);
    Ok(change)
}

pub fn mask(marks: Json<'_>) -> JsonBuf {
    if marks.marks_anything() { marks.into() } else { JsonBuf::default() }
}
