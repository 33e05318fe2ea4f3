//! Functions on numbers.

use super::call::Call;
use super::function::{ANY, Function, computes};
use super::result::{Result, Stop, list, number, require};
use crate::config::arithmetic::{add, is_exact, is_too_close};
use crate::config::{Data, Number};

/// Terraform's own limit.
const MAX_RANGE: usize = 1024;
/// A 64-bit float holds every whole number below this.
const MAX_WHOLE_FLOAT: f64 = (1u64 << 53) as f64;

pub const FUNCTIONS: &[Function] = &[
    computes("abs", 1..=1, |call| Ok(number(call.number(0)?.abs()))),
    computes("ceil", 1..=1, |call| Ok(number(roundable(call.number(0)?)?.ceil().normalize()))),
    computes("floor", 1..=1, |call| Ok(number(roundable(call.number(0)?)?.floor().normalize()))),
    computes("max", 1..=ANY, |call| {
        numbers(call)?.into_iter().max().map(number).ok_or(Stop::Error)
    }),
    computes("min", 1..=ANY, |call| {
        numbers(call)?.into_iter().min().map(number).ok_or(Stop::Error)
    }),
    computes("signum", 1..=1, |call| Ok(number(call.int(0)?.signum()))),
    computes("sum", 1..=1, sum),
    computes("range", 1..=3, range),
    computes("pow", 2..=2, pow),
    computes("log", 2..=2, log),
    computes("parseint", 2..=2, parseint),
];

fn numbers(call: &Call) -> Result<Vec<Number>> {
    call.arguments.iter().map(|argument| call.number(argument)).collect()
}

/// Stops if the number is so near a whole one that Terraform may have it on the other side.
fn roundable(number: Number) -> Result<Number> {
    if is_too_close(number, number.round()) { Err(Stop::Opaque) } else { Ok(number) }
}

fn sum(call: &Call) -> Result {
    let terms = call.items(0)?.iter().map(|item| call.number(item)).collect::<Result<Vec<_>>>()?;
    require(!terms.is_empty())?;
    terms.into_iter().try_fold(Number::ZERO, add).map(number).ok_or(Stop::Opaque)
}

fn range(call: &Call) -> Result {
    let toward =
        |start, end| (start, end, if end < start { Number::NEGATIVE_ONE } else { Number::ONE });
    let (mut next, end, step) = match numbers(call)?[..] {
        [end] => toward(Number::ZERO, end),
        [start, end] => toward(start, end),
        [start, end, step] => (start, end, step),
        _ => return Err(Stop::Error),
    };
    let ahead =
        if step < Number::ZERO { std::cmp::Ordering::Greater } else { std::cmp::Ordering::Less };
    let mut items = Vec::new();
    loop {
        if is_too_close(next, end) {
            return Err(Stop::Opaque);
        }
        if next.cmp(&end) != ahead {
            return require(next == end || !items.is_empty()).map(|()| list(items));
        }
        require(items.len() < MAX_RANGE)?;
        call.spend(1)?;
        items.push(number(next));
        next = add(next, step).ok_or(Stop::Opaque)?;
    }
}

fn floats(call: &Call) -> Result<(f64, f64)> {
    let float = |number: Number| {
        number.to_string().parse().ok().filter(|_| is_exact(number)).ok_or(Stop::Opaque)
    };
    let (left, right) = (call.number(0)?, call.number(1)?);
    Ok((float(left)?, float(right)?))
}

/// Go's result may differ in its last bit, so this gives a number that counts as rounded. It still
/// serves `ceil` and `floor`.
fn approximate(float: f64) -> Result {
    require(!float.is_nan())?;
    let rounded =
        Number::from_f64_retain(float).filter(|number| !is_exact(*number) && float.abs() < 1e5);
    roundable(rounded.ok_or(Stop::Opaque)?).map(number)
}

fn pow(call: &Call) -> Result {
    let (base, exponent) = floats(call)?;
    let power = base.powf(exponent);
    if base.fract() == 0.0
        && exponent.fract() == 0.0
        && exponent >= 0.0
        && power.abs() < MAX_WHOLE_FLOAT
    {
        return Ok(number(power.round() as i64));
    }
    approximate(power)
}

fn log(call: &Call) -> Result {
    let (argument, base) = floats(call)?;
    let logarithm = argument.ln() / base.ln();
    // Every library has the same logarithms of the powers of two.
    let is_power_of_two = |float: f64| float.fract() == 0.0 && (float as u64).is_power_of_two();
    let is_same_in_go = argument == 1.0 || (is_power_of_two(argument) && is_power_of_two(base));
    if is_same_in_go && logarithm.fract() == 0.0 {
        return Ok(number(logarithm as i64));
    }
    approximate(logarithm)
}

fn parseint(call: &Call) -> Result {
    let (Data::String(text), base @ 2..=62) = (call.look(0), call.int(1)?) else {
        return Err(Stop::Error);
    };
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    require(!digits.is_empty())?;
    let mut total = Some(Number::ZERO);
    for c in digits.chars() {
        // Past base 36, capital letters are digits of their own.
        let offset = if base > 36 && c.is_ascii_uppercase() { 26 } else { 0 };
        let digit =
            c.to_digit(36).map(|digit| i64::from(digit) + offset).filter(|digit| *digit < base);
        let digit = digit.ok_or(Stop::Error)?;
        total = total.and_then(|total| total.checked_mul(base.into())?.checked_add(digit.into()));
    }
    let total = total.ok_or(Stop::Opaque)?;
    Ok(number(if text.starts_with('-') { -total } else { total }.normalize()))
}
