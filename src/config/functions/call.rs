//! One call of a function: its arguments converted as Terraform converts them, and what it has read.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::result::{Result, Stop};
use crate::config::budget::{BYTES_PER_STEP, Budget};
use crate::config::{Data, Members, Number, Read, Reads, Value, arithmetic, convert};

/// The memory that a function may use for a step on an item, and for a byte of text. Encoding a text
/// makes it several times as long, and it is copied once more at the end.
const BYTES_PER_ITEM: usize = 128;
const BYTES_PER_BYTE: usize = 8;

/// An argument by its position, or a value that was found inside one.
pub trait Operand<'a> {
    fn among(self, arguments: &'a [Value]) -> &'a Value;
}

impl<'a> Operand<'a> for usize {
    fn among(self, arguments: &'a [Value]) -> &'a Value {
        &arguments[self]
    }
}

impl<'a> Operand<'a> for &'a Value {
    fn among(self, _: &'a [Value]) -> &'a Value {
        self
    }
}

/// Every method that looks at a value records that value's own reads, but not those of its items.
pub struct Call<'a> {
    pub arguments: &'a [Value],
    budget: &'a Budget,
    reads: RefCell<Reads>,
    /// The memory of new values that the result holds more than once, so that they look like old ones.
    pub repeated_bytes: Cell<usize>,
}

impl<'a> Call<'a> {
    pub fn new(arguments: &'a [Value], budget: &'a Budget) -> Self {
        Self { arguments, budget, reads: RefCell::default(), repeated_bytes: 0.into() }
    }

    /// Runs part of the work as a call of its own, whose result reads all of these values and no others.
    pub fn apart(&self, values: &[Value], work: impl FnOnce(&Call) -> Result) -> Result {
        let call = Call::new(values, self.budget);
        let result = call.read_all(values).and_then(|()| work(&call));
        let reads = call.into_reads();
        if result == Err(Stop::Error) {
            self.read(&reads);
            return result;
        }
        self.pay(0, reads.new_bytes())?;
        Ok(result.unwrap_or_else(|stop| Data::from(stop).into()).reading(&reads))
    }

    pub fn into_reads(self) -> Reads {
        self.reads.into_inner()
    }

    pub fn read(&self, reads: &Reads) {
        self.reads.borrow_mut().add(reads);
    }

    /// The result of a function that gives another value in every run.
    pub fn volatile(&self, stop: Stop) -> Result {
        self.read(&Read::Volatile.into());
        Err(stop)
    }

    /// Reads the values to their depth, and stops unless they are wholly known.
    pub fn read_all(&self, values: &[Value]) -> Result<()> {
        let mut known = Ok(());
        for part in values.iter().flat_map(Value::walk) {
            match self.look(part) {
                Data::Unknown => known = Err(Stop::Unknown),
                Data::Opaque => known = known.and(Err(Stop::Opaque)),
                _ => {}
            }
            self.pay_for(part).inspect_err(|_| self.read(&Read::More.into()))?;
        }
        known
    }

    /// Takes steps, and memory until the function returns.
    pub fn pay(&self, steps: usize, bytes: usize) -> Result<()> {
        let fits = self.budget.spend(steps) && self.budget.take(bytes);
        if fits { Ok(()) } else { Err(Stop::Opaque) }
    }

    pub fn spend(&self, items: usize) -> Result<()> {
        self.pay(items, items.saturating_mul(BYTES_PER_ITEM))
    }

    pub fn spend_on_text(&self, bytes: usize) -> Result<()> {
        self.pay(bytes.div_ceil(BYTES_PER_STEP), bytes.saturating_mul(BYTES_PER_BYTE))
    }

    /// Pays for a copy of the values, without reading them.
    pub fn spend_on_all(&self, values: &[Value]) -> Result<()> {
        values.iter().flat_map(Value::walk).try_for_each(|part| self.pay_for(part))
    }

    fn pay_for(&self, part: &Value) -> Result<()> {
        let bytes = match &part.data {
            Data::String(text) => text.len(),
            Data::Map(members) => members.keys().map(|key| key.len()).sum(),
            _ => 0,
        };
        self.pay(1 + bytes / BYTES_PER_STEP, part.data.own_bytes() + BYTES_PER_BYTE * bytes)
    }

    pub fn nested<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.budget.nested(work).unwrap_or(Err(Stop::Opaque))
    }

    pub fn look<'v>(&'v self, operand: impl Operand<'v>) -> &'v Data {
        let value = operand.among(self.arguments);
        self.read(&value.reads);
        &value.data
    }

    pub fn text<'v>(&'v self, operand: impl Operand<'v>) -> Result<Arc<str>> {
        match convert::stringified(self.look(operand)) {
            Data::String(text) => Ok(text),
            other => Err(Stop::at(&other)),
        }
    }

    pub fn number<'v>(&'v self, operand: impl Operand<'v>) -> Result<Number> {
        match convert::numeric(self.look(operand)) {
            Data::Number(number) => Ok(number),
            other => Err(Stop::at(&other)),
        }
    }

    pub fn whole<'v>(&'v self, operand: impl Operand<'v>) -> Result<i128> {
        let number = self.number(operand)?.normalize();
        match number.scale() {
            0 => Ok(number.mantissa()),
            _ if arithmetic::is_exact(number) => Err(Stop::Error),
            _ => Err(Stop::Opaque),
        }
    }

    /// A whole number that fits Go's `int`.
    pub fn int<'v>(&'v self, operand: impl Operand<'v>) -> Result<i64> {
        self.whole(operand)?.try_into().map_err(|_| Stop::Error)
    }

    /// The same, not negative.
    pub fn size<'v>(&'v self, operand: impl Operand<'v>) -> Result<usize> {
        self.int(operand)?.try_into().map_err(|_| Stop::Error)
    }

    pub fn members<'v>(&'v self, operand: impl Operand<'v>) -> Result<&'v Members> {
        match self.look(operand) {
            Data::Map(members) => Ok(members),
            other => Err(Stop::at(other)),
        }
    }

    /// The items of a list, where a set will not do.
    pub fn list<'v>(&'v self, operand: impl Operand<'v>) -> Result<&'v [Value]> {
        match self.look(operand) {
            Data::List(items) => Ok(items),
            other => Err(Stop::at(other)),
        }
    }

    /// The items of a list or a set, even if some of the set's may turn out to be repeats.
    pub fn elements<'v>(&'v self, operand: impl Operand<'v>) -> Result<&'v [Value]> {
        match self.look(operand) {
            Data::List(items) | Data::Set(items) => Ok(items),
            other => Err(Stop::at(other)),
        }
    }

    /// The items of a list, or of a set whose length is known.
    pub fn items<'v>(&'v self, operand: impl Operand<'v>) -> Result<&'v [Value]> {
        let value = operand.among(self.arguments);
        let items = self.elements(value)?;
        if let (Data::Set(_), [first, _, ..]) = (&value.data, items) {
            // Among primitive values, the unknown ones come last but for a null.
            let is_primitive =
                matches!(first.data, Data::String(_) | Data::Number(_) | Data::Bool(_));
            self.read_all(if is_primitive { &items[items.len() - 2..] } else { items })?;
        }
        Ok(items)
    }

    /// The items of a list or a set as strings, of which none may be null.
    pub fn texts<'v>(&'v self, operand: impl Operand<'v>) -> Result<Vec<Arc<str>>> {
        let items = self.items(operand)?;
        self.spend(items.len())?;
        items.iter().map(|item| self.text(item)).collect()
    }

    /// The values, converted to one type.
    pub fn unified(&self, values: &[Value]) -> Result<Vec<Value>> {
        self.unified_by(convert::unify_surely, values)
    }

    pub fn unified_by(
        &self,
        unify: fn(&mut [Value]) -> bool,
        values: &[Value],
    ) -> Result<Vec<Value>> {
        self.spend_on_all(values)?;
        let mut converted = values.to_vec();
        if unify(&mut converted) {
            return Ok(converted);
        }
        // A value without a type can make Terraform take any mixture.
        self.read_all(values).map_err(|_| Stop::Opaque)?;
        Err(if values.iter().any(|value| value.data == Data::Null) {
            Stop::Opaque
        } else {
            Stop::Error
        })
    }
}
