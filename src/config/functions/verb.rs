//! The verbs of `format`, such as `%-5.2f`.

use super::result::{Result, Stop};

/// What follows a `%`.
pub struct Verb<'a> {
    flags: &'a str,
    pub width: usize,
    pub precision: Option<usize>,
    /// Of the argument, counted from 1.
    pub position: Option<usize>,
    pub letter: char,
}

fn take_while<'a>(rest: &mut &'a str, test: fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|c| !test(c)).unwrap_or(rest.len()));
    taken
}

fn take_size(rest: &mut &str) -> Result<usize> {
    let digits = take_while(rest, |c| c.is_ascii_digit());
    // Go refuses sizes past a million in its own way.
    if digits.len() > 6 { Err(Stop::Opaque) } else { Ok(digits.parse().unwrap_or(0)) }
}

fn skip(rest: &mut &str, c: char) -> bool {
    rest.strip_prefix(c).map(|after| *rest = after).is_some()
}

impl<'a> Verb<'a> {
    pub fn take(rest: &mut &'a str) -> Result<Self> {
        let flags = take_while(rest, |c| "0#-+ ".contains(c));
        let width = take_size(rest)?;
        let precision = skip(rest, '.').then(|| take_size(rest)).transpose()?;
        let mut position = None;
        if skip(rest, '[') {
            let starts_well = rest.starts_with(|c| matches!(c, '1'..='9'));
            position = Some(take_size(rest)?);
            if !starts_well || !skip(rest, ']') {
                return Err(Stop::Error);
            }
        }
        let letter = rest.chars().next().ok_or(Stop::Error)?;
        skip(rest, letter);
        Ok(Self { flags, width, precision, position, letter })
    }

    pub fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    /// A number with its sign, filled to the width.
    pub fn padded(
        &self,
        is_negative: bool,
        prefix: &str,
        digits: &str,
        with_zeros: bool,
    ) -> String {
        let sign = if is_negative {
            Some('-')
        } else {
            ['+', ' '].into_iter().find(|flag| self.has(*flag))
        };
        let start: String = sign.into_iter().chain(prefix.chars()).collect();
        let missing = self.width.saturating_sub(start.len() + digits.len());
        match (with_zeros, self.has('-')) {
            (true, _) => start + &"0".repeat(missing) + digits,
            (false, true) => start + digits + &" ".repeat(missing),
            (false, false) => " ".repeat(missing) + &start + digits,
        }
    }
}
