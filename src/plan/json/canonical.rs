//! Equality of values, whatever their spacing, order of keys and escapes.

use std::borrow::Cow;
use std::fmt;

use super::view::Json;
use crate::config::Step;

/// The same text for equal values, however they were spaced, ordered or escaped.
impl fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_collection() {
            let mut children: Vec<_> = self.children().collect();
            children.sort_by(|a, b| a.0.cmp(&b.0));
            f.write_str(&self.raw()[..1])?;
            for (position, (step, child)) in children.iter().enumerate() {
                f.write_str(if position == 0 { "" } else { "," })?;
                if let Step::Key(key) = step {
                    write!(f, "{}:", serde_json::Value::from(key.as_str()))?;
                }
                child.fmt(f)?;
            }
            return f.write_str(&self.raw()[self.raw().len() - 1..]);
        }
        match self.as_str() {
            Some(Cow::Owned(text)) => write!(f, "{}", serde_json::Value::from(text)),
            _ => f.write_str(self.raw()),
        }
    }
}

impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        if self.raw() == other.raw() {
            true
        } else if self.is_collection() {
            other.is_collection() && self.to_string() == other.to_string()
        } else {
            self.as_str().is_some_and(|text| Some(text) == other.as_str())
        }
    }
}
