//! Files of either syntax.

use std::borrow::Cow;

use super::body::{Attribute, RawBlock};
use super::{Body, Op, ParseBudget, ParseError, Problem, json, native};

/// Larger files are generated data, and would cost far more to parse than their lines are worth.
pub const MAX_FILE_BYTES: usize = 16 << 20;

#[derive(Clone, PartialEq, Eq)]
pub struct SourceFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl SourceFile {
    pub fn is_configuration(name: &str) -> bool {
        !name.starts_with('.') && split_name(name).is_some()
    }

    /// Whether only OpenTofu reads it.
    pub fn is_tofu(&self) -> bool {
        split_name(&self.name).is_some_and(|(_, extension)| extension.starts_with(".tofu"))
    }

    /// The name of the file that OpenTofu ignores in favour of this one.
    pub(super) fn shadows(&self) -> Option<String> {
        let (stem, extension) = split_name(&self.name)?;
        Some(format!("{stem}.tf{}", extension.strip_prefix(".tofu")?))
    }

    pub(super) fn is_override(&self) -> bool {
        split_name(&self.name)
            .is_some_and(|(stem, _)| stem == "override" || stem.ends_with("_override"))
    }
}

fn split_name(name: &str) -> Option<(&str, &'static str)> {
    [".tf", ".tf.json", ".tofu", ".tofu.json"]
        .into_iter()
        .find_map(|extension| Some((name.strip_suffix(extension)?, extension)))
}

/// Reads a file of variables or a `terragrunt.hcl`. In a `.json` file, strings are not templates.
pub fn parse_arguments(path: &str, bytes: &[u8]) -> Result<Body, ParseError> {
    parse_arguments_within(path, bytes, &ParseBudget::default())
}

/// As [`parse_arguments`], for one of several files that share a budget.
pub fn parse_arguments_within(
    path: &str,
    bytes: &[u8],
    budget: &ParseBudget,
) -> Result<Body, ParseError> {
    let parse = if path.ends_with(".json") { json_arguments } else { native::body };
    let raw = budget.parse(bytes.len(), |budget| parse(&decode(bytes)?, budget), RawBlock::bytes);
    let raw = raw.map_err(|problem| ParseError { file: path.into(), problem })?;
    Ok(raw.into_body(&path.into()))
}

fn json_arguments(text: &str, budget: &ParseBudget) -> Result<RawBlock, Problem> {
    let object = json::parse(text, budget)?;
    if object.op != Op::Object {
        return Err(Problem::Syntax { line: object.line });
    }
    let members = json::into_members(object).filter(|(name, ..)| name != "//");
    let attributes = members.map(|(name, line, value)| Attribute { name, line, value }).collect();
    Ok(RawBlock { attributes, ..RawBlock::default() })
}

/// Text from UTF-8, or from UTF-16 with a byte order mark. Terraform allows any byte in a comment,
/// so one that is not valid is replaced.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Problem::TooLarge);
    }
    Ok(encoding_rs::UTF_8.decode(bytes).0)
}
