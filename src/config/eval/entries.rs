//! Evaluation by entry. A table's keys read every edit that adds or removes a row, so to find the
//! one behind an instance would take a world for each. Here a collection reads [`Read::Entries`] in
//! their place, and each entry its own. Whatever is not known to keep entries apart reads
//! [`Read::Siblings`], and then says nothing.

use super::interpreter::Interpreter;
use super::sources::{Sources, with_reads};
use crate::config::convert::to_text;
use crate::config::{Budget, Data, Members, Read, Reads, Value};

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
        if *count == Reads::NONE
            && let Some(found) = self.found(name, arguments, &result)
        {
            return found;
        }
        if !result.is_collection() {
            return result.reading(count).whole();
        }
        let has_entries = reads.contains(Read::Entries);
        let result = match (name, arguments) {
            ("flatten", [_]) if *count == Reads::NONE => self.joined(arguments, usize::MAX),
            ("concat", _) => self.joined(arguments, 1).reading(count),
            ("merge", _) if has_entries => merged(arguments, count, self.budget),
            (_, _) if !has_entries || *count != Reads::NONE => {
                return result.reading(count).whole();
            }
            ("toset" | "tolist" | "tomap" | "reverse" | "values", _) => result.data.reading(reads),
            ("coalesce", [first, ..]) if first.is_collection() => {
                result.data.reading(first.reads.clone())
            }
            ("sort" | "compact" | "distinct" | "setunion" | "setsubtract", _) => {
                match self.by_value(name, arguments, &result) {
                    Some(traced) => traced.reading(&reads),
                    None => return result.whole(),
                }
            }
            ("keys", [map]) => {
                let keys = result.children().zip(map.children());
                let keys = keys.map(|(key, value)| key.clone().reading(&value.presence()));
                Data::List(keys.collect()).reading(reads)
            }
            ("setproduct", _) => {
                let row = |row: &Value| {
                    let mut reads = Reads::NONE;
                    row.children().for_each(|item| reads.add(&item.presence()));
                    self.budget.take(reads.new_bytes()).then_some(reads)
                };
                with_reads(&result, row).map_or_else(Budget::exceeded, |rows| rows.reading(reads))
            }
            _ => return result.whole(),
        };
        result.children().for_each(|entry| self.budget.spend_on_new(entry));
        result
    }

    /// The result of a search that found an entry, which no other entry can change.
    fn found(&self, name: &str, arguments: &[Value], result: &Value) -> Option<Value> {
        let [within, wanted, ..] = arguments else { return None };
        let found = match (name, &within.data, &result.data) {
            (_, _, Data::Error | Data::Opaque) => return None,
            ("lookup", Data::Map(members), _) => members.get(&to_text(&wanted.data)?)?.clone(),
            ("contains", _, Data::Bool(true)) if within.reads.contains(Read::Entries) => {
                let sources = Sources::of(&arguments[..1], self.budget)?;
                // An object is found by all of its members.
                Data::Bool(true)
                    .reading(sources.of_any(wanted).filter(|_| !wanted.is_collection())?)
            }
            _ => return None,
        };
        Some(found.reading(&within.presence()).reading(&wanted.reads.of_whole()))
    }

    /// The result of a function that keeps, drops or orders items by their values.
    fn by_value(&self, name: &str, arguments: &[Value], result: &Value) -> Option<Value> {
        let (lists, others) =
            arguments.split_at(if name == "setunion" { arguments.len() } else { 1 });
        let sources = Sources::of(lists, self.budget)?;
        let keeps_repeats = matches!(name, "sort" | "compact");
        let traced = with_reads(result, |item| match keeps_repeats {
            true => sources.of_each(item),
            false => sources.of_any(item),
        });
        // Any item of what is subtracted may be the one that takes an entry away.
        let subtracted = others.iter().map(|other| other.deep_reads().of_whole());
        Some(subtracted.fold(traced?.into(), |all: Value, reads| all.reading(&reads)))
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
                    for item in inner.iter().rev().map(|item| item.clone().reading(&presence)) {
                        if !self.budget.take(item.reads.new_bytes()) {
                            return Budget::exceeded();
                        }
                        pending.push((item, level + 1));
                    }
                }
                _ => items.push(value),
            }
        }
        Data::List(items.into()).reading(reads)
    }
}

fn merged(maps: &[Value], count: &Reads, budget: &Budget) -> Value {
    let (mut members, mut may_be_overridden) = (Members::new(), *count != Reads::NONE);
    for map in maps.iter().rev() {
        let mut reads = map.presence();
        if may_be_overridden {
            reads.add(&Read::Overridable.into());
        }
        if let Data::Map(own) = &map.data {
            for (key, value) in own.iter() {
                let member =
                    members.entry(key.clone()).or_insert_with(|| value.clone().reading(&reads));
                if !budget.take(member.reads.new_bytes()) {
                    return Budget::exceeded();
                }
            }
        }
        may_be_overridden |= map.reads != Reads::NONE;
    }
    Data::Map(members.into()).reading(Read::Entries.into()).reading(count)
}
