//! Instance addresses, such as `module.site["eu"].data.aws_ami.base[0]`.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize, Serializer};

use super::Step;
use super::path::{brackets_length, split_name};

/// An address as Terraform wrote it. Any text is accepted, since plans can be typed by hand.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "String")]
pub struct Address {
    text: String,
    local_start: usize,
    key_start: usize,
}

/// One `module.NAME[KEY]` of an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Call<'a> {
    pub name: &'a str,
    /// With its brackets, or empty.
    pub key_text: &'a str,
    /// The address up to and including this call.
    pub path: &'a str,
}

impl Call<'_> {
    pub fn key(&self) -> Option<Step> {
        Step::split_first(self.key_text).map(|(key, _)| key)
    }
}

/// The module calls that an address starts with, outermost first.
pub fn split_calls(address: &str) -> impl Iterator<Item = Call<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (name, rest) = split_name(address.get(start..)?.strip_prefix("module.")?);
        let (key, rest) = rest.split_at(brackets_length(rest).unwrap_or(0));
        let end = address.len() - rest.len();
        start = end + 1;
        (rest.is_empty() || rest.starts_with('.')).then(|| Call {
            name,
            key_text: key,
            path: &address[..end],
        })
    })
}

impl From<String> for Address {
    fn from(text: String) -> Self {
        let calls_end = split_calls(&text).last().map_or(0, |call| call.path.len() + 1);
        let local_start = calls_end.min(text.len());
        let key_start = text[local_start..].find('[').map_or(text.len(), |at| local_start + at);
        Self { text, local_start, key_start }
    }
}

impl Address {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The module instance, empty at the root.
    pub fn module(&self) -> &str {
        let prefix = &self.text[..self.local_start];
        prefix.strip_suffix('.').unwrap_or(prefix)
    }

    /// The block within its module: `data.aws_ami.base`.
    pub fn local_block(&self) -> &str {
        &self.text[self.local_start..self.key_start]
    }

    /// The block within its module instance, and its key.
    pub fn local(&self) -> &str {
        &self.text[self.local_start..]
    }

    /// Everything but the last key.
    pub fn block(&self) -> &str {
        &self.text[..self.key_start]
    }

    /// The instance key with its brackets, or empty.
    pub fn key_text(&self) -> &str {
        &self.text[self.key_start..]
    }

    pub fn key(&self) -> Option<Step> {
        Step::split_first(self.key_text()).map(|(key, _)| key)
    }

    pub fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        split_calls(self.module())
    }

    /// The ways to cut an index out of it: what is before the index, the index, and what is after.
    pub fn cuts(&self) -> impl Iterator<Item = (&str, usize, &str)> {
        let keys = self.calls().map(|call| (call.key_text, call.path.len()));
        [(self.key_text(), self.len())].into_iter().chain(keys).filter_map(|(key, end)| {
            let index = key.strip_prefix('[')?.strip_suffix(']')?.parse().ok()?;
            Some((&self[..end - key.len()], index, &self[end..]))
        })
    }

    pub fn is_data(&self) -> bool {
        self.local_block().starts_with("data.")
    }

    /// Without any key, as `depends_on` in a state writes it.
    pub fn config_address(&self) -> String {
        let calls = self.calls().flat_map(|call| ["module.", call.name, "."]);
        calls.chain([self.local_block()]).collect()
    }
}

impl Deref for Address {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl Ord for Address {
    fn cmp(&self, other: &Self) -> Ordering {
        natural_order(&self.text, &other.text)
    }
}

impl PartialOrd for Address {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Text order, but `[2]` comes before `[10]`.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    // Addresses in one module share a long start, which is passed eight bytes at a time.
    let words = a.as_bytes().as_chunks::<8>().0.iter().zip(b.as_bytes().as_chunks::<8>().0);
    let start = 8 * words.take_while(|(a, b)| a == b).count();
    let bytes = a.as_bytes()[start..].iter().zip(&b.as_bytes()[start..]);
    let shared = start + bytes.take_while(|(a, b)| a == b).count();
    let (a_rest, b_rest) = (&a.as_bytes()[shared..], &b.as_bytes()[shared..]);
    let before = a.as_bytes()[..shared].iter().rev().find(|byte| !byte.is_ascii_digit());
    let digits = |rest: &[u8]| rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let by_length =
        if before == Some(&b'[') { digits(a_rest).cmp(&digits(b_rest)) } else { Ordering::Equal };
    by_length.then_with(|| a_rest.cmp(b_rest))
}
