//! The built-in functions that need only their arguments.

mod call;
mod cidr;
mod conversion;
mod date;
mod encoding;
mod format;
mod format_number;
mod function;
mod hash;
mod json;
mod list;
mod map;
mod number;
mod regex;
mod regex_syntax;
mod result;
mod search;
mod set;
mod string;
mod verb;
mod yaml;

use super::{Budget, Data, Value};
use function::{ANY, Function, inspects};
use result::Stop;

const TABLES: [&[Function]; 13] = [
    map::FUNCTIONS,
    list::FUNCTIONS,
    search::FUNCTIONS,
    conversion::FUNCTIONS,
    string::FUNCTIONS,
    format::FUNCTIONS,
    regex::FUNCTIONS,
    number::FUNCTIONS,
    set::FUNCTIONS,
    encoding::FUNCTIONS,
    cidr::FUNCTIONS,
    hash::FUNCTIONS,
    date::FUNCTIONS,
];

/// Stands for a provider's function, or one that is newer than this program.
const UNLISTED: Function = inspects("", 0..=ANY, |_| Err(Stop::Opaque)).with_nulls();

/// The result of a function, with what it read. It is an error only where Terraform would fail, and
/// opaque where Terraform's result cannot be matched exactly.
pub fn call(name: &str, arguments: &[Value], budget: &Budget) -> Value {
    if let Some(failed) = arguments.iter().find(|argument| matches!(argument.data, Data::Error)) {
        return failed.clone();
    }
    TABLES
        .into_iter()
        .flatten()
        .find(|function| function.name == name)
        .unwrap_or(&UNLISTED)
        .call(arguments, budget)
}

/// The names of the functions that [`call`] knows.
pub fn names() -> impl Iterator<Item = &'static str> {
    TABLES.into_iter().flatten().map(|function| function.name)
}
