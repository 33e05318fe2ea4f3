//! The expressions in code that only one commit has. When a value moves into such code and changes on
//! the way, no edit holds both its old and its new form, but two terms do.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::ptr;
use std::rc::Rc;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use super::expr::{is_one_line, name_of, reads_a_file};
use super::shown::texts;
use crate::config::syntax::{Expr, Op, ParseBudget};
use crate::config::{ChangedCode, Edit, EditId, Extent, Location, Side, Step, TermId};

/// Bounds the memory. The terms after these are not listed.
const MAX_BYTES: usize = 16 << 20;
/// Names stop growing here, since one is made for each member.
const MAX_NAME_BYTES: usize = 512;

/// A literal, or any other whole expression that stands on one line.
pub struct Term {
    pub id: TermId,
    pub expr: Expr,
    pub location: Location,
    /// The edit that it is a part of. None in a definition that only one commit has.
    pub edit: Option<EditId>,
    /// For a literal, the term that it is a part of.
    pub within: Option<Rc<Term>>,
    pub item: Option<Item>,
    /// These three are as in [`Edit`].
    pub block: String,
    pub name: String,
    pub extent: Extent,
}

/// The innermost item of a list that a term stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Item {
    node: *const Expr,
    list: *const Expr,
    pub list_length: usize,
}

impl Item {
    /// Whether the two are different items of one list.
    pub fn is_beside(self, other: Self) -> bool {
        self.list == other.list && self.node != other.node
    }
}

impl Term {
    pub fn is_literal(&self) -> bool {
        is_literal(&self.expr)
    }

    /// Whether it does no more than take a value from another place.
    pub fn only_refers(&self) -> bool {
        let mut expr = &self.expr;
        loop {
            let passes_on = match &expr.op {
                Op::Call { name, .. } => {
                    ["lookup", "try", "tolist", "tomap", "toset"].contains(&name.as_str())
                }
                op => matches!(op, Op::Attribute(_) | Op::Index),
            };
            match expr.operands.first() {
                Some(inner) if passes_on => expr = inner,
                _ => return !expr.names().is_empty() || self.expr.walk().any(reads_a_file),
            }
        }
    }

    /// The edit that makes this term out of `old`, or that writes its line anew.
    pub fn as_edit(&self, old: Option<&Self>) -> Edit {
        let shown = self.within.as_deref().filter(|_| old.is_none()).unwrap_or(self);
        let [was, is] = texts(old.map(|old| &old.expr), Some(&shown.expr));
        Edit {
            base: old.map(|old| old.location.clone()),
            head: Some(self.location.clone()),
            block: shown.block.clone(),
            name: shown.name.clone(),
            // With no old item, it may as well stand in the place of a part of an old text.
            extent: if old.is_none() && shown.extent == Extent::Item {
                Extent::Part
            } else {
                shown.extent
            },
            old: was,
            new: is,
            versions: None,
        }
    }
}

#[derive(Default)]
pub struct Terms {
    /// A node is known by its address, which stays its own as long as its code is kept.
    by_node: RefCell<HashMap<*const Expr, Rc<Term>>>,
    code: RefCell<Vec<ChangedCode>>,
    all: RefCell<Vec<Rc<Term>>>,
    /// The block and the name of each term of the base.
    names_in_base: RefCell<HashSet<(String, String)>>,
    /// The hash of the block, the name and the expression of each that stands in a list.
    items_in_base: RefCell<HashSet<u64>>,
    bytes: Cell<usize>,
    is_cut_short: Cell<bool>,
}

/// Where a walk through some code has got to.
#[derive(Clone)]
struct Place<'c> {
    code: &'c ChangedCode,
    budget: &'c ParseBudget,
    /// None in what both commits have.
    side: Option<Side>,
    edit: Option<EditId>,
    within: Option<Rc<Term>>,
    item: Option<Item>,
    name: Rc<str>,
    extent: Extent,
}

impl Terms {
    pub fn get(&self, id: TermId) -> Rc<Term> {
        self.all.borrow()[id.0].clone()
    }

    /// The term that this very node is.
    pub fn at(&self, node: &Expr) -> Option<Rc<Term>> {
        self.by_node.borrow().get(&ptr::from_ref(node)).cloned()
    }

    /// Whether `new` is another entry of a table than any that the base read, as `sizes.small` is
    /// where that read `sizes.large` and had both. It then took the place of none of them.
    pub fn is_other_entry(&self, new: &Term, read_in_base: &[Rc<Term>]) -> bool {
        let shared_keys = |old: &Term| {
            old.name.rsplit('.').zip(new.name.rsplit('.')).take_while(|(a, b)| a == b).count()
        };
        let literals = || read_in_base.iter().filter(|old| old.is_literal());
        let Some(most) = literals().map(|old| shared_keys(old)).max() else { return false };
        let Some(key) = new.name.rsplit('.').nth(most) else { return false };
        literals().filter(|old| shared_keys(old) == most).any(|old| {
            let mut keys = Vec::from_iter(old.name.split('.'));
            keys.iter_mut().nth_back(most).map(|own| *own = key).is_some()
                && self.names_in_base.borrow().contains(&(old.block.clone(), keys.join(".")))
        })
    }

    /// Whether `old` is in a list of the base, in which some item had the value of `new` in that place.
    pub fn was_beside(&self, new: &Term, old: &Term) -> bool {
        old.item.is_some() && self.items_in_base.borrow().contains(&item_hash(old, &new.expr))
    }

    pub fn are_complete(&self) -> bool {
        !self.is_cut_short.get()
    }

    pub fn add(&self, code: ChangedCode, budget: &ParseBudget) {
        let (side, name) = (code.only_in, code.name.as_str().into());
        let (edit, within, item) = (None, None, None);
        let start =
            Place { code: &code, budget, side, edit, within, item, name, extent: Extent::Whole };
        self.walk(&code.value, &start);
        self.code.borrow_mut().push(code);
    }

    fn walk(&self, expr: &Expr, place: &Place<'_>) {
        let inner = |name: Rc<str>, extent| Place { name, extent, ..place.clone() };
        match (&expr.op, &expr.operands[..]) {
            _ if !self.are_complete() => {}
            (Op::Edited(edit), sides) => {
                for (expr, side) in sides.iter().zip([Side::Base, Side::Head]) {
                    let side = Some(side);
                    self.walk(expr, &Place { side, edit: Some(*edit), ..place.clone() });
                }
            }
            (Op::Member, [key, value]) => {
                self.walk(key, &inner(place.name.clone(), Extent::Key));
                let key = key.as_str().filter(|key| place.name.len() + key.len() <= MAX_NAME_BYTES);
                let name = key.map(|key| name_of(&place.name, &[Step::Key(key.into())]).into());
                self.walk(value, &inner(name.unwrap_or(place.name.clone()), Extent::Whole));
            }
            (Op::Object | Op::Absent, members) => {
                members.iter().for_each(|member| self.walk(member, place));
            }
            (Op::Tuple | Op::Blocks, items) => {
                for node in items {
                    let own = Item { node, list: expr, list_length: items.len() };
                    let item = (expr.op == Op::Tuple).then_some(own).or(place.item);
                    self.walk(node, &Place { item, ..inner(place.name.clone(), Extent::Item) });
                }
            }
            _ if is_literal(expr) => _ = self.list(expr, place),
            (_, operands) => {
                let is_whole = || place.side.is_some() && is_one_line(expr);
                let within = place.within.clone();
                let within = within.or_else(|| is_whole().then(|| self.list(expr, place))?);
                let part = Place { within, ..inner(place.name.clone(), Extent::Part) };
                // A file's path is no part of the value.
                let parts = operands.iter().skip(reads_a_file(expr).into());
                parts.for_each(|expr| self.walk(expr, &part));
            }
        }
    }

    fn list(&self, expr: &Expr, place: &Place<'_>) -> Option<Rc<Term>> {
        let file = place.code.files[place.side? as usize].to_string();
        let texts = file.len() + 2 * (place.code.block.len() + place.name.len());
        let bytes = 2 * size_of::<Term>() + texts + expr.bytes();
        self.bytes.set(self.bytes.get() + bytes);
        // Room is left for the files that are still to be read.
        if self.bytes.get() > MAX_BYTES.min(place.budget.left())
            || place.budget.take(bytes).is_err()
        {
            self.is_cut_short.set(true);
            return None;
        }
        let mut all = self.all.borrow_mut();
        let term = Rc::new(Term {
            id: TermId(all.len()),
            expr: expr.clone(),
            location: Location { file, line: expr.line },
            edit: place.edit,
            within: place.within.clone(),
            item: place.item,
            block: place.code.block.clone(),
            name: place.name.to_string(),
            extent: place.extent,
        });
        if place.side == Some(Side::Base) {
            self.names_in_base.borrow_mut().insert((term.block.clone(), term.name.clone()));
            self.items_in_base.borrow_mut().extend(term.item.map(|_| item_hash(&term, expr)));
        }
        all.push(term.clone());
        self.by_node.borrow_mut().insert(expr, term.clone());
        Some(term)
    }
}

fn item_hash(place: &Term, value: &Expr) -> u64 {
    FixedState::default().hash_one((&place.block, &place.name, value))
}

fn is_literal(expr: &Expr) -> bool {
    matches!(expr.op, Op::Null | Op::Bool(_) | Op::Number(_) | Op::String(_))
}
