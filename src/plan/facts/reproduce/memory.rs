//! What was found out for one object, and serves others too.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::config::syntax::Op;
use crate::config::{EditId, Read, Reads, TermId};
use crate::plan::graph::ObjectId;

#[derive(Default)]
pub struct Memory {
    /// The literal that brought a deleted object back in the place of a term, and the edit that this is.
    pub restoring: RefCell<HashMap<TermId, (Op, EditId)>>,
    /// The terms whose text each edit in new code shows. None where their names tell of a secret.
    pub shown_terms: RefCell<HashMap<EditId, Option<Reads>>>,
    /// The steps that searches in new code have taken.
    pub search_steps: Cell<usize>,
    /// The listed edits that were tried for whether they only change keys.
    pub tried_alone: RefCell<HashSet<usize>>,
    /// By module instance and block.
    pub rekeyed: RefCell<HashMap<(String, String), Rc<Rekeyed>>>,
    /// Where each object belongs that is moved to a wrong address.
    pub misdirected: OnceCell<HashMap<ObjectId, ObjectId>>,
}

/// A block whose `count` becomes `for_each`.
pub struct Rekeyed {
    /// The other switches that decide which instances it has.
    pub counted: Vec<Read>,
    /// For the index of each item that leaves, the edits to blame.
    pub leaving: HashMap<usize, Vec<Read>>,
}
