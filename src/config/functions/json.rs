//! JSON exactly as Go writes it.

use super::call::Call;
use super::result::Result;
use crate::config::{Data, Value};

pub fn to_json(call: &Call, value: &Value) -> Result<String> {
    let mut out = String::new();
    write(call, value, &mut out)?;
    Ok(out)
}

fn write(call: &Call, value: &Value, out: &mut String) -> Result<()> {
    match &value.data {
        Data::Null => out.push_str("null"),
        Data::String(text) => write_string(call, text, out)?,
        Data::List(items) | Data::Set(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.extend((index > 0).then_some(','));
                call.nested(|| write(call, item, out))?;
            }
            out.push(']');
        }
        Data::Map(members) => {
            out.push('{');
            for (index, (key, member)) in members.iter().enumerate() {
                out.extend((index > 0).then_some(','));
                write_string(call, key, out)?;
                out.push(':');
                call.nested(|| write(call, member, out))?;
            }
            out.push('}');
        }
        _ => out.push_str(&call.text(value)?),
    }
    Ok(())
}

/// Go also escapes what is unsafe in HTML and JavaScript.
fn write_string(call: &Call, text: &str, out: &mut String) -> Result<()> {
    // An escape has six bytes, so it takes more than other text does.
    call.spend_on_text(text.matches(|c: char| c.is_control() || "<>&".contains(c)).count())?;
    for c in serde_json::Value::from(text).to_string().chars() {
        match c {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                out.push_str(&format!("\\u{:04x}", c as u32))
            }
            _ => out.push(c),
        }
    }
    Ok(())
}
