//! An entry in the table of functions, and the rules that all functions share.

use std::ops::RangeInclusive;

use super::call::Call;
use super::result::{Result, Stop};
use crate::config::{Budget, Data, Value};

/// Ends the arity of a function that takes any number of arguments.
pub const ANY: usize = usize::MAX;

type Body = fn(&Call) -> Result;

pub struct Function {
    pub name: &'static str,
    arity: RangeInclusive<usize>,
    kind: Kind,
    takes_nulls: bool,
    body: Body,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Computes,
    Inspects,
    Picks,
}

/// A function that reads all of its arguments, and runs only if they are wholly known.
pub const fn computes(name: &'static str, arity: RangeInclusive<usize>, body: Body) -> Function {
    Function { name, arity, kind: Kind::Computes, takes_nulls: false, body }
}

/// A function that reads all of its arguments, but may have a result when parts of them are unknown.
pub const fn inspects(name: &'static str, arity: RangeInclusive<usize>, body: Body) -> Function {
    Function { name, arity, kind: Kind::Inspects, takes_nulls: false, body }
}

/// A function that picks or rearranges items. It reads only what it looks at through its [`Call`],
/// and the items that it passes on keep their own reads.
pub const fn picks(name: &'static str, arity: RangeInclusive<usize>, body: Body) -> Function {
    Function { name, arity, kind: Kind::Picks, takes_nulls: false, body }
}

impl Function {
    /// Without this, a null argument is an error.
    pub const fn with_nulls(mut self) -> Self {
        self.takes_nulls = true;
        self
    }

    pub fn call(&self, arguments: &[Value], budget: &Budget) -> Value {
        let call = Call::new(arguments, budget);
        let result = budget.deriving(|| {
            self.run(&call).unwrap_or_else(|stop| {
                // Any item may end up in a result that is not known.
                if self.kind == Kind::Picks && stop != Stop::Error {
                    let _ = call.read_all(arguments);
                }
                Data::from(stop).into()
            })
        });
        budget.take(call.repeated_bytes.get());
        result.reading(&call.into_reads())
    }

    fn run(&self, call: &Call) -> Result {
        let known = if self.kind == Kind::Picks { Ok(()) } else { call.read_all(call.arguments) };
        if !self.arity.contains(&call.arguments.len()) {
            return Err(Stop::Error);
        }
        if !self.takes_nulls
            && let Some(null) =
                call.arguments.iter().find(|argument| matches!(argument.data, Data::Null))
        {
            call.read(&null.reads);
            return Err(Stop::Error);
        }
        if self.kind == Kind::Computes {
            known?;
        }
        call.spend(1)?;
        (self.body)(call)
    }
}
