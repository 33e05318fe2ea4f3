//! The edits within one expression.

use foldhash::{HashMap, HashSet};

use super::align::{self, Pair};
use super::shown::{difference_in_document, texts};
use crate::config::syntax::{Expr, Op};
use crate::config::{Edit, EditId, Edits, Extent, Location, Step};

pub struct Differ<'a> {
    pub edits: &'a mut Edits,
    /// The one edit that all differences are put down to, as when a call names another module.
    pub only: Option<EditId>,
    /// In the base and in the head.
    pub files: [&'a str; 2],
    pub block: &'a str,
    pub name: String,
    pub extent: Extent,
    /// What is compared is one line of several, and so no document of its own.
    pub is_in_text: bool,
}

impl<'a> Differ<'a> {
    pub fn new(edits: &'a mut Edits, files: [&'a str; 2]) -> Self {
        let (name, extent) = (String::new(), Extent::Whole);
        Self { edits, only: None, files, block: "", name, extent, is_in_text: false }
    }

    /// A side that lacks the expression is `None`.
    pub fn merge(&mut self, base: Option<&Expr>, head: Option<&Expr>) -> Expr {
        let (Some(base), Some(head)) = (base, head) else { return self.replace(base, head) };
        if base == head {
            return head.clone();
        }
        if base.op != head.op || is_one_line(base) && is_one_line(head) {
            return self.replace(Some(base), Some(head));
        }
        let (old, new) = (&base.operands, &head.operands);
        let operands = match head.op {
            Op::Object => self.members(old, new),
            Op::Template => self.lines(&by_line(old), &by_line(new)),
            Op::Tuple | Op::Blocks => self.items(old, new, Extent::Item),
            Op::Call { expands: false, .. } => {
                self.within(Extent::Part, |differ| differ.items(old, new, Extent::Part))
            }
            Op::Member => {
                let key =
                    self.within(Extent::Key, |differ| differ.merge(Some(&old[0]), Some(&new[0])));
                vec![key, self.inside(head, |differ| differ.merge(Some(&old[1]), Some(&new[1])))]
            }
            _ if old.len() == new.len() => self.within(Extent::Part, |differ| {
                old.iter().zip(new).map(|(old, new)| differ.merge(Some(old), Some(new))).collect()
            }),
            _ => return self.replace(Some(base), Some(head)),
        };
        Expr { op: head.op.clone(), operands, line: head.line }
    }

    fn lines(&mut self, base: &[Expr], head: &[Expr]) -> Vec<Expr> {
        let outer = self.is_in_text;
        self.is_in_text |= base.len().max(head.len()) > 1;
        let merged = self.within(Extent::Part, |differ| differ.items(base, head, Extent::Part));
        self.is_in_text = outer;
        merged
    }

    fn members(&mut self, base: &[Expr], head: &[Expr]) -> Vec<Expr> {
        let [old, new] = [base, head].map(|members| {
            members.iter().map(|member| member.operands.first()).collect::<Vec<_>>()
        });
        let score = |i: usize, j: usize| match (&base[i].operands[..], &head[j].operands[..]) {
            ([_, old], [_, new]) if old == new || !old.operands.is_empty() => {
                align::likeness(old, new)
            }
            _ => 0.0,
        };
        let replaces = |i: usize, j: usize| is_one_line(&base[i]) && is_one_line(&head[j]);
        let merge = |pair| match pair {
            Pair::Both(i, j) => self.merge(Some(&base[i]), Some(&head[j])),
            Pair::Removed(i) => self.replace(Some(&base[i]), None),
            Pair::Added(j) => self.replace(None, Some(&head[j])),
        };
        align::by_key(&old, &new, score, replaces).into_iter().map(merge).collect()
    }

    fn items(&mut self, base: &[Expr], head: &[Expr], extent: Extent) -> Vec<Expr> {
        let (pairs, moves) = align::in_order(base, head);
        let outer = self.name.len();
        let merge_item = |differ: &mut Self, i: usize, j: usize| {
            if extent == Extent::Item && head.len() > 1 && !differ.name.is_empty() {
                differ.name += &format!("[{j}]");
            }
            let merged = differ.merge(Some(&base[i]), Some(&head[j]));
            differ.name.truncate(outer);
            merged
        };
        // Leaving one place and arriving at another are one edit. Those inside the item are others.
        let [mut from, mut to] = [HashMap::default(), HashMap::default()];
        for (i, j) in moves {
            let merged = merge_item(self, i, j);
            let moved = Expr { line: base[i].line, ..head[j].clone() };
            let is_inner_line = |edit: &EditId| {
                self.edits.get(*edit).head.as_ref().is_some_and(|place| place.line == head[j].line)
            };
            let inner = merged.edits().find(is_inner_line);
            let edit = inner.unwrap_or_else(|| {
                self.within(extent, |differ| differ.record(Some(&moved), Some(&head[j])))
            });
            from.insert(i, edited(edit, Some(&merged), None));
            to.insert(j, edited(edit, None, Some(&merged)));
        }
        let merge = |pair| match pair {
            Pair::Both(i, j) => merge_item(self, i, j),
            Pair::Removed(i) => from.remove(&i).unwrap_or_else(|| {
                self.within(extent, |differ| differ.replace(Some(&base[i]), None))
            }),
            Pair::Added(j) => to.remove(&j).unwrap_or_else(|| {
                self.within(extent, |differ| differ.replace(None, Some(&head[j])))
            }),
        };
        pairs.into_iter().map(merge).collect()
    }

    fn within<T>(&mut self, extent: Extent, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.extent, extent);
        let result = work(self);
        self.extent = outer;
        result
    }

    fn replace(&mut self, base: Option<&Expr>, head: Option<&Expr>) -> Expr {
        edited(self.record(base, head), base, head)
    }

    /// Lists the edit, under the name of the innermost member that holds all of it.
    pub fn record(&mut self, base: Option<&Expr>, head: Option<&Expr>) -> EditId {
        if let Some(only) = self.only {
            return only;
        }
        let is_member = |side: Option<&Expr>| side.is_none_or(|expr| expr.op == Op::Member);
        let [old_key, new_key] =
            [base, head].map(|side| side.and_then(|member| member.operands.first()));
        if is_member(base)
            && is_member(head)
            && old_key.zip(new_key).is_none_or(|(old, new)| old == new)
            && let Some(member) = head.or(base)
        {
            let [old, new] = [base, head].map(|side| {
                side.map(|member| Expr { line: member.line, ..member.operands[1].clone() })
            });
            return self.inside(member, |differ| differ.record(old.as_ref(), new.as_ref()));
        }
        if let Some((old, new)) =
            base.zip(head).and_then(|(base, head)| only_difference(base, head))
        {
            let extent = if is_member(base) { Extent::Key } else { self.extent };
            return self.within(extent, |differ| differ.record(Some(old), Some(new)));
        }
        let location = |expr: &Expr, file: &str| Location { file: file.into(), line: expr.line };
        let sides = base.zip(head).filter(|_| !self.is_in_text);
        let inner = sides.and_then(|(base, head)| difference_in_document(base, head));
        let (name, extent, [old, new]) = match inner {
            Some((path, texts)) => (name_of(&self.name, &path), Extent::Whole, texts),
            None => (self.name.clone(), self.extent, texts(base, head)),
        };
        let edit = self.edits.add(Edit {
            base: base.map(|expr| location(expr, self.files[0])),
            head: head.map(|expr| location(expr, self.files[1])),
            block: self.block.into(),
            name,
            extent,
            old,
            new,
            versions: None,
        });
        if head.is_some_and(|head| forwards(base, head)) {
            self.edits.forwarding.insert(edit);
        } else if head.is_some_and(|head| !is_one_line(head)) {
            self.edits.rewriting.insert(edit);
        }
        edit
    }

    fn inside<T>(&mut self, member: &Expr, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.name.len();
        if let Some(key) = member.operands[0].as_str() {
            self.name = name_of(&self.name, &[Step::Key(key.into())]);
        }
        let result = self.within(Extent::Whole, work);
        self.name.truncate(outer);
        result
    }
}

pub fn edited(edit: EditId, base: Option<&Expr>, head: Option<&Expr>) -> Expr {
    let line = head.or(base).map_or(0, |expr| expr.line);
    let side = |expr: Option<&Expr>| expr.cloned().unwrap_or(Expr::leaf(Op::Absent, line));
    Expr { op: Op::Edited(edit), operands: vec![side(base), side(head)], line }
}

pub fn is_one_line(expr: &Expr) -> bool {
    expr.walk().all(|node| node.line == expr.line)
}

/// The name of a part of something.
pub fn name_of(whole: &str, path: &[Step]) -> String {
    let name = path.iter().fold(whole.to_owned(), |name, step| name + &step.to_string());
    if whole.is_empty() { name.trim_start_matches('.').into() } else { name }
}

pub fn reads_a_file(expr: &Expr) -> bool {
    matches!(&expr.op, Op::Call { name, .. } if name.starts_with("file") || name == "templatefile")
}

/// Whether the head takes something from a place that the base does not.
fn forwards(base: Option<&Expr>, head: &Expr) -> bool {
    let is_reference = |node: &&Expr| !node.names().is_empty() || reads_a_file(node);
    let old: HashSet<&Expr> = base.into_iter().flat_map(Expr::walk).filter(is_reference).collect();
    head.walk().filter(is_reference).any(|reference| !old.contains(reference))
}

/// The one pair of members or blocks in which two objects differ, or the keys of a renamed member.
fn only_difference<'a>(base: &'a Expr, head: &'a Expr) -> Option<(&'a Expr, &'a Expr)> {
    let is_container = matches!(head.op, Op::Object | Op::Blocks | Op::Member);
    if !is_container || base.op != head.op || base.operands.len() != head.operands.len() {
        return None;
    }
    let mut differing = base.operands.iter().zip(&head.operands).filter(|(old, new)| old != new);
    differing.next().filter(|_| differing.next().is_none())
}

/// A template's parts, with those of one line joined, so that lines are compared as wholes.
fn by_line(parts: &[Expr]) -> Vec<Expr> {
    let join = |parts: &[Expr]| match parts {
        [only] => only.clone(),
        _ => Expr { op: Op::Template, operands: parts.to_vec(), line: parts[0].line },
    };
    parts.chunk_by(|a, b| a.line == b.line && is_one_line(b)).map(join).collect()
}
