//! Evaluation by entry. A table's keys read every edit that adds or removes a row, so to find the
//! one behind an instance would take a world for each. Here a collection reads [`Read::Entries`] in
//! their place, and each entry its own. Whatever is not known to keep entries apart reads
//! [`Read::Siblings`], and then says nothing.

use super::interpreter::Interpreter;
use crate::config::{Data, Members, Read, Reads, Value};

impl Interpreter<'_> {
    /// What a collection reads, if these decide whether it has some entry.
    pub fn shape(&self, reads: &Reads) -> Reads {
        match self.scope.is_by_entry() && *reads != Reads::NONE {
            true => Read::Entries.into(),
            false => reads.clone(),
        }
    }

    /// A function's result, with the reads of its arguments passed down to its entries. `count`
    /// is what decided how many arguments there are.
    pub fn by_entry(&self, name: &str, call: (&[Value], &Reads), result: Value) -> Value {
        let (arguments, count) = call;
        let mut reads = count.clone();
        arguments.iter().for_each(|argument| reads.add(&argument.reads));
        if !result.is_collection() {
            return result.reading(count).whole();
        }
        let has_entries = reads.contains(Read::Entries);
        let result = match (name, arguments) {
            ("flatten", [_]) if *count == Reads::NONE => self.joined(arguments, usize::MAX),
            ("concat", _) => self.joined(arguments, 1).reading(count),
            ("merge", _) if has_entries => merged(arguments, count),
            (_, _) if !has_entries || *count != Reads::NONE => {
                return result.reading(count).whole();
            }
            ("toset" | "tolist" | "tomap" | "distinct" | "values", _) => result.data.reading(reads),
            ("keys", [map]) => {
                let keys = result.children().zip(map.children());
                let keys = keys.map(|(key, value)| key.clone().reading(&value.presence()));
                Data::List(keys.collect()).reading(reads)
            }
            ("setproduct", _) => {
                let row = |row: &Value| {
                    row.children().fold(row.clone(), |row, item| row.reading(&item.presence()))
                };
                let rows = result.children().map(row).collect();
                let is_set = matches!(result.data, Data::Set(_));
                (if is_set { Data::Set(rows) } else { Data::List(rows) }).reading(reads)
            }
            _ => return result.whole(),
        };
        result.children().for_each(|entry| self.budget.spend_on_new(entry));
        result
    }

    /// The items of lists, and of the lists in them down to a depth.
    fn joined(&self, lists: &[Value], depth: usize) -> Value {
        let (mut items, mut reads) = (Vec::new(), Reads::NONE);
        let mut pending = Vec::from_iter(lists.iter().rev().map(|list| (list.clone(), 0)));
        while let Some((value, level)) = pending.pop() {
            match &value.data {
                Data::List(inner) | Data::Set(inner) if level < depth => {
                    reads.add(&self.shape(&value.reads));
                    let presence = value.presence();
                    let inner = inner.iter().rev().map(|item| item.clone().reading(&presence));
                    pending.extend(inner.map(|item| (item, level + 1)));
                }
                _ => items.push(value),
            }
        }
        Data::List(items.into()).reading(reads)
    }
}

fn merged(maps: &[Value], count: &Reads) -> Value {
    let (mut members, mut may_be_overridden) = (Members::new(), *count != Reads::NONE);
    for map in maps.iter().rev() {
        let mut reads = map.presence();
        if may_be_overridden {
            reads.add(&Read::Overridable.into());
        }
        if let Data::Map(own) = &map.data {
            for (key, value) in own.iter() {
                members.entry(key.clone()).or_insert_with(|| value.clone().reading(&reads));
            }
        }
        may_be_overridden |= map.reads != Reads::NONE;
    }
    Data::Map(members.into()).reading(Read::Entries.into()).reading(count)
}
