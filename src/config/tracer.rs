//! Makes a world's values read the terms that they are made of, and tries other values for some terms.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::diff::Terms;
use super::syntax::{Expr, Op};
use super::{Extent, Read, TermId};

#[derive(Clone)]
pub struct Tracer {
    pub terms: Rc<Terms>,
    /// Whether keys count. They decide which instances there are, but every value of a map reads them all.
    pub with_keys: bool,
    /// The literals that stand in for terms.
    pub replaced: Vec<(TermId, Op)>,
}

impl Tracer {
    /// For a node that is a term: what its value reads, and the literal that stands in for it.
    pub fn visit(&self, node: &Expr) -> Option<(Read, Option<Expr>)> {
        let term = self.terms.at(node).filter(|it| self.with_keys || it.extent != Extent::Key)?;
        let literal = self.replaced.iter().find(|(id, _)| *id == term.id);
        Some((Read::Term(term.id), literal.map(|(_, op)| Expr::leaf(op.clone(), node.line))))
    }

    /// What tells two tracers apart, since all those of one configuration share their terms.
    fn settings(&self) -> (bool, &[(TermId, Op)]) {
        (self.with_keys, &self.replaced)
    }
}

impl PartialEq for Tracer {
    fn eq(&self, other: &Self) -> bool {
        self.settings() == other.settings()
    }
}

impl Eq for Tracer {}

impl Hash for Tracer {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.settings().hash(state);
    }
}

impl fmt::Debug for Tracer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings().fmt(f)
    }
}
