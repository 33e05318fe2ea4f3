//! Rewrites Go's regular expressions where the library would read them otherwise.

use super::result::{Result, Stop, require};

/// Go's own limit.
const MAX_REPEAT: usize = 1000;
/// Go's `\s` lacks the vertical tab.
const SPACES: &str = r"\t\n\f\r ";
const NOT_SPACES: &str = r"\x00-\x08\x0B\x0E-\x1F!-\x{10FFFF}";

#[derive(Default)]
pub struct Translated {
    pub pattern: String,
    pub ignores_case: bool,
    /// About how many states it has.
    pub size: usize,
}

/// Fails only on what Go surely refuses.
pub fn translate(pattern: &str) -> Result<Translated> {
    let mut translator = Translator {
        rest: pattern,
        may_close_name: true,
        out: Translated { size: pattern.len(), ..Translated::default() },
    };
    translator.all()?;
    Ok(translator.out)
}

struct Translator<'a> {
    rest: &'a str,
    /// False once a search has found no `:]` in the rest, so that it is not repeated.
    may_close_name: bool,
    out: Translated,
}

/// What a repetition would apply to.
#[derive(PartialEq)]
enum Last {
    Nothing,
    Repetition,
    /// With its size.
    Item(usize),
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn skip(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// Moves this many bytes over as they are.
    fn copy(&mut self, length: usize) {
        self.out.pattern.push_str(&self.rest[..length]);
        self.rest = &self.rest[length..];
    }

    fn literal(&mut self, c: char) {
        self.out.pattern.push_str(&regex_lite::escape(c.encode_utf8(&mut [0; 4])));
    }

    fn all(&mut self) -> Result<()> {
        let (mut open, mut last) = (Vec::new(), Last::Nothing);
        let position = |this: &Self| this.out.size - this.rest.len();
        while !self.rest.is_empty() {
            if let Some((length, times)) = repetition(self.rest) {
                let Last::Item(size) = last else { return Err(Stop::Error) };
                require(times <= MAX_REPEAT)?;
                self.out.size = size
                    .checked_mul(times)
                    .and_then(|more| more.checked_add(self.out.size))
                    .ok_or(Stop::Opaque)?;
                self.copy(length + usize::from(self.rest[length..].starts_with('?')));
                last = Last::Repetition;
                continue;
            }
            last = Last::Item(1);
            match self.next().ok_or(Stop::Opaque)? {
                '\\' => self.escape(false)?,
                '[' => self.class()?,
                '(' => {
                    open.push(position(self));
                    last = if self.group()? { Last::Nothing } else { Last::Item(1) };
                }
                ')' => {
                    last = Last::Item(position(self) - open.pop().ok_or(Stop::Error)?);
                    self.out.pattern.push(')');
                }
                '|' => {
                    last = Last::Nothing;
                    self.out.pattern.push('|');
                }
                c @ ('.' | '^' | '$') => self.out.pattern.push(c),
                c => self.literal(c),
            }
        }
        require(open.is_empty())
    }

    /// Takes what follows a `(`, and says whether a group starts there rather than flags alone.
    fn group(&mut self) -> Result<bool> {
        self.out.pattern.push('(');
        let Some(rest) = self.rest.strip_prefix('?') else { return Ok(true) };
        require(!["=", "!", "<=", "<!"].iter().any(|look_around| rest.starts_with(look_around)))?;
        if let Some(named) = rest.strip_prefix("P<").or(rest.strip_prefix('<')) {
            let name = named.split_once('>').ok_or(Stop::Error)?.0;
            require(
                !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
            )?;
            self.copy(self.rest.len() - named.len() + name.len() + 1);
            return Ok(true);
        }
        let (flags, after) = rest.split_at(rest.find(|c| !"imsU-".contains(c)).ok_or(Stop::Error)?);
        require(after.starts_with([':', ')']))?;
        self.out.ignores_case |= flags.contains('i');
        self.copy(1 + flags.len() + usize::from(after.starts_with(':')));
        Ok(after.starts_with(':'))
    }

    /// Classes neither nest nor have operators in Go.
    fn class(&mut self) -> Result<()> {
        let start = if self.skip("^") { "[^" } else { "[" };
        self.out.pattern.push_str(start);
        loop {
            let named = self.rest.strip_prefix("[:").filter(|_| self.may_close_name);
            let name = named.and_then(|rest| rest.split_once(":]")).map(|(name, _)| name);
            self.may_close_name &= named.is_some() == name.is_some();
            let is_class = self
                .rest
                .strip_prefix('\\')
                .is_some_and(|rest| rest.starts_with(['d', 'D', 's', 'S', 'w', 'W']));
            match name {
                Some(name) => self.copy(name.len() + 4),
                None => self.class_member()?,
            }
            if name.is_none() && !is_class && !self.rest.starts_with("-]") && self.skip("-") {
                self.out.pattern.push('-');
                self.class_member()?;
            }
            if self.skip("]") {
                self.out.pattern.push(']');
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Result<()> {
        match self.next().ok_or(Stop::Error)? {
            '\\' => self.escape(true)?,
            c => self.literal(c),
        }
        Ok(())
    }

    fn escape(&mut self, is_in_class: bool) -> Result<()> {
        match self.next().ok_or(Stop::Error)? {
            c @ ('s' | 'S') => {
                let members = if c == 's' { SPACES } else { NOT_SPACES };
                self.out.pattern.push_str(&if is_in_class {
                    members.into()
                } else {
                    format!("[{members}]")
                });
            }
            c @ ('d' | 'D' | 'w' | 'W' | 'a' | 'f' | 'n' | 'r' | 't' | 'v') => {
                self.out.pattern.extend(['\\', c])
            }
            c @ ('A' | 'z' | 'b' | 'B') if !is_in_class => self.out.pattern.extend(['\\', c]),
            'x' => {
                self.out.pattern.push_str("\\x");
                if self.rest.starts_with('{') {
                    self.copy(self.rest.find('}').ok_or(Stop::Error)? + 1);
                }
            }
            // Unicode classes, quoted text and octal numbers.
            'p' | 'P' | 'Q' | '0' => return Err(Stop::Opaque),
            '1'..='7' if self.rest.starts_with(|c: char| c.is_digit(8)) => {
                return Err(Stop::Opaque);
            }
            c if c.is_ascii() && !c.is_ascii_alphanumeric() => self.literal(c),
            _ => return Err(Stop::Error),
        }
        Ok(())
    }
}

/// The length of the repetition that the text starts with, and the most copies that it needs. A brace
/// that starts none is an ordinary character in Go.
fn repetition(text: &str) -> Option<(usize, usize)> {
    if text.starts_with(['*', '+', '?']) {
        return Some((1, 0));
    }
    let inside = text.strip_prefix('{')?;
    let (bounds, after) = inside.split_at(inside.find(|c: char| !c.is_ascii_digit() && c != ',')?);
    let bound = |digits: &str| {
        digits.parse::<usize>().ok().filter(|_| digits == "0" || !digits.starts_with('0'))
    };
    let (least, most) = bounds.split_once(',').unwrap_or((bounds, ""));
    let times = bound(least)?.max(if most.is_empty() { 0 } else { bound(most)? });
    after.starts_with('}').then_some((bounds.len() + 2, times))
}
