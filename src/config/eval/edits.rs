//! Picks the side of an edit that a scope applies.

use super::Scope;
use crate::config::syntax::{Expr, Op};
use crate::config::{Read, Reads};

/// What stands in a place, once the edits directly there are decided.
pub struct ChosenSide<'a> {
    pub expr: &'a Expr,
    /// Those edits.
    pub reads: Reads,
    /// Those of them that add or remove it, or give a member another key.
    pub shape: Reads,
}

impl<'a> ChosenSide<'a> {
    pub fn of(mut expr: &'a Expr, scope: &dyn Scope) -> Self {
        let (mut reads, mut shape) = (Reads::NONE, Reads::NONE);
        while let (Op::Edited(edit), [base, head]) = (&expr.op, &expr.operands[..]) {
            let read = Read::Edit(*edit).into();
            reads.add(&read);
            let keeps_shape = match (&base.op, &head.op) {
                (Op::Absent | Op::Dynamic(_), _) | (_, Op::Absent | Op::Dynamic(_)) => false,
                (Op::Member, _) | (_, Op::Member) => base.operands.first() == head.operands.first(),
                _ => true,
            };
            if !keeps_shape {
                shape.add(&read);
            }
            expr = if scope.is_applied(*edit) { head } else { base };
        }
        Self { expr, reads, shape }
    }

    pub fn is_present(&self) -> bool {
        self.expr.op != Op::Absent
    }
}
