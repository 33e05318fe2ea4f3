//! The edits among the arguments of a block or a file.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;

use super::align::{self, Pair};
use super::expr::{Differ, edited, is_one_line};
use crate::config::syntax::{Expr, Op};
use crate::config::{Argument, Block, ChangedCode, EditId, Edits};

pub type Arguments = BTreeMap<CompactString, Argument>;
type Named<'a> = (&'a CompactString, &'a Argument);

pub struct Merger<'a> {
    pub edits: &'a mut Edits,
    /// See [`Differ::only`].
    pub only: Option<EditId>,
}

impl Merger<'_> {
    pub fn block(&mut self, address: &str, base: &Block, head: &Block) -> Block {
        let arguments = self.arguments(address, "", &base.arguments, &head.arguments);
        Block { file: head.file.clone(), line: head.line, arguments }
    }

    /// An edit is named `prefix` and the argument's name.
    pub fn arguments(
        &mut self,
        block: &str,
        prefix: &str,
        base: &Arguments,
        head: &Arguments,
    ) -> Arguments {
        let [old, new] = [base, head]
            .map(|all| in_source_order(all, |argument| (&argument.file, argument.line)));
        // `count` that becomes `for_each` is one edit, wherever they stand.
        let key = |(name, _): &Named<'_>| {
            if *name == "count" && !block.is_empty() { "for_each".into() } else { (*name).clone() }
        };
        let [old_keys, new_keys] =
            [&old, &new].map(|all| all.iter().map(key).collect::<Vec<CompactString>>());
        let replaces =
            |i: usize, j: usize| is_one_line(&old[i].1.value) && is_one_line(&new[j].1.value);
        let score = |i: usize, j: usize| {
            if replaces(i, j) { 0.0 } else { align::likeness(&old[i].1.value, &new[j].1.value) }
        };
        let mut arguments = Arguments::new();
        for pair in align::by_key(&old_keys, &new_keys, score, replaces) {
            let (name, was, is) = match pair {
                Pair::Both(i, j) if old[i].0 != new[j].0 => {
                    let is_renamed = old_keys[i] != new_keys[j] && !replaces(i, j);
                    arguments.extend(self.exchange(block, prefix, [old[i], new[j]], is_renamed));
                    continue;
                }
                Pair::Both(i, j) => (new[j].0, Some(old[i].1), Some(new[j].1)),
                Pair::Removed(i) => (old[i].0, Some(old[i].1), None),
                Pair::Added(j) => (new[j].0, None, Some(new[j].1)),
            };
            arguments
                .insert(name.clone(), self.argument(block, &format!("{prefix}{name}"), was, is));
        }
        arguments
    }

    /// One argument written in the place of another. If it `is_renamed`, its value has edits of its own.
    fn exchange(
        &mut self,
        block: &str,
        prefix: &str,
        [base, head]: [Named<'_>; 2],
        is_renamed: bool,
    ) -> [(CompactString, Argument); 2] {
        let merged = is_renamed.then(|| {
            self.argument(block, &format!("{prefix}{}", head.0), Some(base.1), Some(head.1)).value
        });
        let [old, new] =
            [base, head].map(|(_, argument)| merged.as_ref().unwrap_or(&argument.value));
        let [was, is] = [(base, old), (head, new)].map(|((name, argument), value)| {
            let key = Expr::leaf(Op::String(name.as_str().into()), argument.line);
            Expr { op: Op::Member, operands: vec![key, (**value).clone()], line: argument.line }
        });
        let edit =
            self.differ([&base.1.file, &head.1.file], block, "").record(Some(&was), Some(&is));
        [(base, edited(edit, Some(old), None)), (head, edited(edit, None, Some(new)))].map(
            |((name, argument), value)| {
                let argument = Argument { value: value.into(), ..argument.clone() };
                let code = ChangedCode::of(block, &format!("{prefix}{name}"), &argument);
                self.edits.changed_code.push(code);
                (name.clone(), argument)
            },
        )
    }

    pub fn argument(
        &mut self,
        block: &str,
        name: &str,
        base: Option<&Argument>,
        head: Option<&Argument>,
    ) -> Argument {
        let last = head.or(base).expect("one side has the argument");
        let [old, new] = [base, head].map(|side| side.map(|argument| &*argument.value));
        if old == new {
            return last.clone();
        }
        let files = [&*base.unwrap_or(last).file, &*last.file];
        let mut differ = self.differ(files, block, name);
        // When an override goes, the line that it hid shows again, but that line was not edited.
        let loses_override = files[0].contains("override.") && !files[1].contains("override.");
        let value = if loses_override {
            edited(differ.record(old, None), old, new)
        } else {
            differ.merge(old, new)
        };
        let merged = Argument { value: value.into(), ..last.clone() };
        let files = [base.unwrap_or(last).file.clone(), last.file.clone()];
        self.edits
            .changed_code
            .push(ChangedCode { files, ..ChangedCode::of(block, name, &merged) });
        merged
    }

    fn differ<'d>(&'d mut self, files: [&'d str; 2], block: &'d str, name: &str) -> Differ<'d> {
        Differ { only: self.only, block, name: name.into(), ..Differ::new(self.edits, files) }
    }
}

pub fn in_source_order<T>(
    items: &BTreeMap<CompactString, T>,
    place: fn(&T) -> (&Arc<str>, u32),
) -> Vec<(&CompactString, &T)> {
    let mut items: Vec<_> = items.iter().collect();
    items.sort_by_key(|(_, item)| place(item));
    items
}
