//! Numbers for `format`, as Go's `math/big` writes them.

use super::result::{Result, Stop};
use super::verb::Verb;
use crate::config::Number;
use crate::config::arithmetic::{is_binary, is_exact};

/// Past this many digits, the binary form of a decimal fraction may show.
const MAX_PRECISION: usize = 15;
const DEFAULT_PRECISION: usize = 6;

pub fn integer(verb: &Verb, number: i128) -> String {
    if number == 0 && verb.precision == Some(0) {
        return String::new();
    }
    let magnitude = number.unsigned_abs();
    let (prefix, digits) = match verb.letter {
        'b' => ("0b", format!("{magnitude:b}")),
        'o' => ("0", format!("{magnitude:o}")),
        'x' => ("0x", format!("{magnitude:x}")),
        'X' => ("0X", format!("{magnitude:X}")),
        _ => ("", magnitude.to_string()),
    };
    let digits = "0".repeat(verb.precision.unwrap_or(0).saturating_sub(digits.len())) + &digits;
    let with_zeros = verb.has('0') && !verb.has('-') && verb.precision.is_none();
    verb.padded(number < 0, if verb.has('#') { prefix } else { "" }, &digits, with_zeros)
}

pub fn float(verb: &Verb, number: Number) -> Result<String> {
    let precision = verb.precision.unwrap_or(DEFAULT_PRECISION);
    if !is_exact(number) || precision > MAX_PRECISION {
        return Err(Stop::Opaque);
    }
    let magnitude = number.abs().normalize();
    let digits = match (verb.letter, verb.precision) {
        ('f', _) => fixed(rounded(magnitude, precision as i32)?, precision),
        ('e' | 'E', _) => {
            scientific(rounded(magnitude, precision as i32 - exponent(magnitude))?, precision)
        }
        (_, None) => shortest(magnitude)?,
        (_, Some(_)) => {
            let significant = precision.max(1) as i32;
            general(rounded(magnitude, significant - 1 - exponent(magnitude))?, significant)
        }
    };
    let digits = if verb.letter.is_ascii_uppercase() { digits.to_uppercase() } else { digits };
    Ok(verb.padded(number < Number::ZERO, "", &digits, verb.has('0')))
}

/// As `%v` and `%g` write it.
pub fn shortest(number: Number) -> Result<String> {
    let sign = if number < Number::ZERO { "-" } else { "" };
    let text = sign.to_owned() + &general(number.abs().normalize(), DEFAULT_PRECISION as i32);
    is_exact(number).then_some(text).ok_or(Stop::Opaque)
}

/// The power of ten of the first digit.
fn exponent(number: Number) -> i32 {
    number.mantissa().checked_ilog10().map_or(0, |digits| digits as i32 - number.scale() as i32)
}

/// To this many places after the point. Which way a tie goes depends on its binary form.
fn rounded(number: Number, places: i32) -> Result<Number> {
    let Ok(dropped @ 1..) = u32::try_from(number.scale() as i32 - places) else {
        return Ok(number);
    };
    let unit = 10i128.checked_pow(dropped).ok_or(Stop::Opaque)?;
    let (kept, rest) = (number.mantissa() / unit, number.mantissa() % unit);
    if rest * 2 == unit && !is_binary(number) {
        return Err(Stop::Opaque);
    }
    let goes_up = rest * 2 > unit || (rest * 2 == unit && kept % 2 == 1);
    let result =
        Number::try_from_i128_with_scale((kept + i128::from(goes_up)) * unit, number.scale());
    result.map(|number| number.normalize()).map_err(|_| Stop::Opaque)
}

fn with_fraction(whole: &str, fraction: &str, places: usize) -> String {
    if places == 0 { whole.into() } else { format!("{whole}.{fraction:0<places$}") }
}

fn fixed(number: Number, places: usize) -> String {
    let text = number.to_string();
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    with_fraction(whole, fraction, places)
}

/// With all significant digits, and zeros up to this many places.
fn scientific(number: Number, places: usize) -> String {
    let digits = number.mantissa().to_string();
    let (first, others) = digits.split_at(1);
    let others = others.trim_end_matches('0');
    format!("{}e{:+03}", with_fraction(first, others, places.max(others.len())), exponent(number))
}

fn general(number: Number, max_whole_digits: i32) -> String {
    if (-4..max_whole_digits).contains(&exponent(number)) {
        number.to_string()
    } else {
        scientific(number, 0)
    }
}
