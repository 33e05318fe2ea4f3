//! The built-in functions that need only their arguments.

mod cidr;
mod conversion;
mod date;
mod encoding;
mod format;
mod format_number;
mod function;
mod hash;
mod invocation;
mod json;
mod list;
mod map;
mod number;
mod regex;
mod regex_syntax;
mod search;
mod set;
mod string;
mod yaml;

use super::{Data, Value};
use crate::config::Budget;
use function::{ANY, Function, inspects};
use invocation::Stop;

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
    let name = name.strip_prefix("core::").unwrap_or(name);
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
