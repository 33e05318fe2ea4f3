//! `.tf.json` files, turned into the blocks that the native syntax would give.

use hcl_edit::Ident;
use hcl_edit::expr::{Expression, Object, ObjectKey};
use hcl_edit::parser::{parse_expr, parse_template};
use hcl_edit::structure::{Attribute, Block, Body};
use hcl_edit::template::StringTemplate;
use serde_json::Value;

/// Arguments whose strings are bare references, not templates.
const BARE: [&str; 4] = ["depends_on", "replace_triggered_by", "iterator", "provider"];

pub fn parse(text: &str) -> Option<Body> {
    let mut body = Body::new();
    for (kind, content) in serde_json::from_str::<Value>(text).ok()?.as_object()? {
        let labels = match kind.as_str() {
            "resource" | "data" | "ephemeral" => 2,
            "module" | "output" | "variable" | "provider" => 1,
            "locals" => 0,
            _ => continue,
        };
        push_blocks(&mut body, &Block::new(Ident::try_new(kind).ok()?), labels, content);
    }
    Some(body)
}

/// Each missing label is a level of objects, and any level may be an array of several.
fn push_blocks(parent: &mut Body, block: &Block, missing_labels: usize, content: &Value) {
    match content {
        Value::Array(several) => {
            several.iter().for_each(|one| push_blocks(parent, block, missing_labels, one))
        }
        Value::Object(members) if missing_labels > 0 => {
            for (label, inner) in members.iter().filter(|(label, _)| *label != "//") {
                let mut labelled = block.clone();
                labelled.labels.push(label.as_str().into());
                push_blocks(parent, &labelled, missing_labels - 1, inner);
            }
        }
        Value::Object(members) => {
            let mut block = block.clone();
            for (name, value) in members {
                let Ok(ident) = Ident::try_new(name) else { continue };
                match name.as_str() {
                    _ if block.has_ident("locals") => {
                        block.body.push(Attribute::new(ident, expression(value, false)))
                    }
                    "dynamic" => push_blocks(&mut block.body, &Block::new(ident), 1, value),
                    "content" if block.has_ident("dynamic") => {
                        push_blocks(&mut block.body, &Block::new(ident), 0, value)
                    }
                    "lifecycle" | "precondition" | "postcondition" => {
                        push_blocks(&mut block.body, &Block::new(ident), 0, value)
                    }
                    name => block
                        .body
                        .push(Attribute::new(ident, expression(value, BARE.contains(&name)))),
                }
            }
            parent.push(block);
        }
        _ => {}
    }
}

fn expression(value: &Value, bare: bool) -> Expression {
    match value {
        Value::String(text) if bare => parse_expr(text).unwrap_or_else(|_| Expression::null()),
        Value::String(text) if text.contains("${") || text.contains("%{") => {
            match parse_template(text) {
                Ok(template) => {
                    match template.as_single_element().and_then(|only| only.as_interpolation()) {
                        Some(only) => only.expr.clone(),
                        None => StringTemplate::from(template).into(),
                    }
                }
                Err(_) => Expression::null(),
            }
        }
        Value::String(text) => text.as_str().into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Array(items) => items.iter().map(|item| expression(item, bare)).collect(),
        Value::Object(members) => {
            let member = |(key, value): (&String, &Value)| {
                (ObjectKey::from(expression(&key.as_str().into(), false)), expression(value, bare))
            };
            members.iter().map(member).collect::<Object>().into()
        }
        Value::Null | Value::Number(_) => Expression::null(),
    }
}
