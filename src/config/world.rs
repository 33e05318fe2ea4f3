//! One way to set every switch: which edits are made, and which outside values are the new ones.

use super::syntax::{Expr, Op};
use super::{EditId, Read, Reads, Side, Tracer};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct World {
    pub edits: Side,
    pub externals: Side,
    /// Those that take the other side, in order.
    pub flipped: Vec<Read>,
    /// Edits that take the other side too.
    pub stripe: Option<Stripe>,
    /// Whether an entry of a collection reads only the edits that bring it about, and not those that
    /// add or remove its siblings. The values are the same either way.
    pub is_by_entry: bool,
    pub tracer: Option<Tracer>,
}

/// Every so many edits. Those of one row of a table are consecutive, so it has one of each row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stripe {
    period: usize,
    offset: usize,
}

impl Stripe {
    pub fn through(edit: EditId, period: usize) -> Self {
        Self { period, offset: edit.0 % period }
    }

    pub fn has(self, edit: EditId) -> bool {
        edit.0 % self.period == self.offset
    }
}

impl World {
    /// What was planned.
    pub const HEAD: Self = Self::new(Side::Head, Side::Head);
    /// What was last applied, if the base commit was.
    pub const BASE: Self = Self::new(Side::Base, Side::Base);
    /// The new configuration, while everything around it is as it was.
    pub const EDITS_ONLY: Self = Self::new(Side::Head, Side::Base);

    const fn new(edits: Side, externals: Side) -> Self {
        Self {
            edits,
            externals,
            flipped: Vec::new(),
            stripe: None,
            is_by_entry: false,
            tracer: None,
        }
    }

    pub fn by_entry(self) -> Self {
        Self { is_by_entry: true, ..self }
    }

    /// The same switches, evaluated in the ordinary way.
    pub fn untraced(&self) -> Self {
        Self { tracer: None, is_by_entry: false, ..self.clone() }
    }

    /// Whether it tries something out, and so is of use for only a few values.
    pub fn is_an_attempt(&self) -> bool {
        self.flips() || self.tracer.as_ref().is_some_and(|it| !it.replaced.is_empty())
    }

    pub fn flipping(self, flipped: &[Read]) -> Self {
        Self { flipped: flipped.to_vec(), ..self }
    }

    /// Whether any switch takes the other side.
    pub fn flips(&self) -> bool {
        !self.flipped.is_empty() || self.stripe.is_some()
    }

    /// The same world, with this switch on the side of the base.
    pub fn undoing(&self, read: Read) -> Self {
        let mut world = self.clone();
        match (self.side(read), self.flipped.binary_search(&read)) {
            (Side::Base, _) => {}
            (Side::Head, Ok(position)) => _ = world.flipped.remove(position),
            (Side::Head, Err(position)) => world.flipped.insert(position, read),
        }
        world
    }

    pub fn side(&self, read: Read) -> Side {
        let usual = if matches!(read, Read::Edit(_)) { self.edits } else { self.externals };
        let is_in_stripe = self.stripe.zip(read.edit()).is_some_and(|(it, edit)| it.has(edit));
        match (usual, is_in_stripe || self.flipped.binary_search(&read).is_ok()) {
            (Side::Head, false) | (Side::Base, true) => Side::Head,
            _ => Side::Base,
        }
    }

    /// The expression, unless an edit leaves it out here. What decided that is added to `reads`.
    pub fn pick<'a>(&self, expr: &'a Expr, reads: &mut Reads) -> Option<&'a Expr> {
        match expr.op {
            Op::Edited(edit) => {
                reads.add(&Read::Edit(edit).into());
                self.pick(&expr.operands[self.side(Read::Edit(edit)) as usize], reads)
            }
            Op::Absent => None,
            _ => Some(expr),
        }
    }
}
