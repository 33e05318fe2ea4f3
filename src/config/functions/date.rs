//! Functions on timestamps.

use chrono::{DateTime, Datelike, FixedOffset, SecondsFormat, TimeDelta, Timelike};

use super::call::Call;
use super::function::{Function, computes, inspects};
use super::result::{Result, Stop, number, require, string};
use crate::config::{Data, Number, convert};

type Time = DateTime<FixedOffset>;

pub const FUNCTIONS: &[Function] = &[
    inspects("timestamp", 0..=0, |call| call.volatile(Stop::Unknown)),
    inspects("plantimestamp", 0..=0, |call| call.volatile(Stop::Opaque)),
    computes("formatdate", 2..=2, formatdate),
    computes("timeadd", 2..=2, timeadd),
    computes("timecmp", 2..=2, |call| Ok(number(time(call, 0)?.cmp(&time(call, 1)?) as i8))),
];

fn time(call: &Call, position: usize) -> Result<Time> {
    let text = call.text(position)?;
    let time = DateTime::parse_from_rfc3339(&text).map_err(|_| Stop::Error)?;
    // The library also takes other separators, and leap seconds.
    require(
        text.is_ascii() && !text.contains(['t', 'z', ' ']) && time.nanosecond() < 1_000_000_000,
    )?;
    Ok(time)
}

fn timeadd(call: &Call) -> Result {
    let sum = time(call, 0)?.checked_add_signed(duration(&call.text(1)?)?);
    let sum = sum.filter(|time| (0..=9999).contains(&time.year())).ok_or(Stop::Opaque)?;
    Ok(string(sum.to_rfc3339_opts(SecondsFormat::Secs, true)))
}

/// Reads Go's form, such as `-1h30m` or `1.5s`.
fn duration(text: &str) -> Result<TimeDelta> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    require(!rest.is_empty())?;
    if rest == "0" {
        return Ok(TimeDelta::zero());
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0i64;
    while !rest.is_empty() {
        let (amount, after) = rest.split_at(rest.find(|c| !is_numeric(c)).ok_or(Stop::Error)?);
        let unit;
        (unit, rest) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let nanoseconds: i64 = match unit {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            _ => return Err(Stop::Error),
        };
        let amount = match convert::numeric(&Data::String(amount.into())) {
            Data::Number(amount) => amount.checked_mul(Number::from(nanoseconds)),
            other => return Err(Stop::at(&other)),
        };
        total = amount
            .and_then(|amount| total.checked_add(amount.try_into().ok()?))
            .ok_or(Stop::Error)?;
    }
    Ok(TimeDelta::nanoseconds(if text.starts_with('-') { -total } else { total }))
}

fn formatdate(call: &Call) -> Result {
    let (specification, time) = (call.text(0)?, time(call, 1)?);
    let (mut characters, mut out) = (specification.chars().peekable(), String::new());
    while let Some(c) = characters.next() {
        match c {
            '\'' if characters.next_if_eq(&'\'').is_some() => out.push('\''),
            '\'' => loop {
                match characters.next() {
                    // Terraform takes a doubled quote at the very end as closing the literal.
                    None if specification.ends_with('\'') => return Err(Stop::Opaque),
                    None => return Err(Stop::Error),
                    Some('\'') if characters.next_if_eq(&'\'').is_none() => break,
                    Some(literal) => out.push(literal),
                }
            },
            _ if c.is_ascii_alphabetic() => {
                let count = 1 + std::iter::from_fn(|| characters.next_if_eq(&c)).count();
                out.push_str(&field(time, c, count)?);
            }
            _ => out.push(c),
        }
    }
    Ok(string(out))
}

fn field(time: Time, letter: char, count: usize) -> Result<String> {
    let is_utc = time.offset().local_minus_utc() == 0;
    let pattern = match (letter, count) {
        ('Y', 2) => "%y",
        ('Y', 4) => "%Y",
        ('M', 1) => "%-m",
        ('M', 2) => "%m",
        ('M', 3) => "%b",
        ('M', 4) => "%B",
        ('D', 1) => "%-d",
        ('D', 2) => "%d",
        ('E', 3) => "%a",
        ('E', 4) => "%A",
        ('h', 1) => "%-H",
        ('h', 2) => "%H",
        ('H', 1) => "%-I",
        ('H', 2) => "%I",
        ('A', 2) => "%p",
        ('a', 2) => "%P",
        ('m', 1) => "%-M",
        ('m', 2) => "%M",
        ('s', 1) => "%-S",
        ('s', 2) => "%S",
        ('Z', 1) if is_utc => "Z",
        ('Z', 3) if is_utc => "UTC",
        ('Z', 3 | 4) => "%z",
        ('Z', 1 | 5) => "%:z",
        _ => return Err(Stop::Error),
    };
    Ok(time.format(pattern).to_string())
}
