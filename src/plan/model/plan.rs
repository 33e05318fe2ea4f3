//! The plan as a whole, and its serial form.

use std::collections::BTreeMap;
use std::io::{self, Write};

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::facts::Facts;
use super::{Arguments, Change, Configuration, Links};
use crate::config::{Address, Location, Path};
use crate::plan::JsonBuf;

/// Version of the serial form that [`Plan::write`] produces.
pub const FORMAT_VERSION: u32 = 2;

/// One run of Terraform or OpenTofu, with every secret replaced by a token. Of what Terraform would
/// not print, it has only identifiers and what was [`crate::plan::Wanted`]; the rest reads as [`crate::plan::Json::WITHHELD`].
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    /// The plan JSON's own `format_version`. A log has none.
    pub json_format: Option<String>,
    pub tool_version: Option<String>,
    /// When it was made, as RFC 3339. Terraform says so from 1.5 on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<String>,
    pub errored: bool,
    /// False when targeted or deferred. Absent where the input cannot tell.
    pub complete: Option<bool>,
    /// Whether it was made with `-destroy`. Only a saved plan tells.
    pub destroy_mode: Option<bool>,
    /// `resource_changes`, no-ops included, in address order.
    pub changes: Vec<Change>,
    /// Objects of the prior state without an entry in `changes`, as no-ops: the data sources read
    /// while planning, and whatever a targeted or failed plan did not reach.
    pub unlisted: Vec<Change>,
    /// Changes made outside Terraform. These are not planned actions.
    pub drift: Vec<Change>,
    /// Root outputs that change, each under the address `output.NAME`.
    pub outputs: Vec<Change>,
    /// Addresses whose planning was put off to a later run.
    pub deferred: Vec<String>,
    /// Addresses of the actions that the apply will invoke.
    pub invocations: Vec<String>,
    /// What the changing resources and outputs refer to.
    pub relevant_attributes: Vec<RelevantAttribute>,
    /// Empty once the plan has been read. Format 1 has them.
    #[serde(skip_serializing)]
    pub variables: BTreeMap<CompactString, JsonBuf>,
    /// Only in a failed plan.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub arguments: Arguments,
    pub configuration: Configuration,
    /// Errors from a log.
    pub diagnostics: Vec<Diagnostic>,
    /// Source that was given but not used, and why.
    pub source_gaps: Vec<SourceGap>,
    /// Where the changes on the way to each destroy come from.
    pub facts: Facts,
    #[serde(skip_serializing_if = "Links::is_empty")]
    pub links: Links,
}

impl Plan {
    /// Writes the serial form, which [`crate::plan::read`] takes back.
    pub fn write(&self, mut writer: impl Write) -> io::Result<()> {
        write!(writer, r#"{{"plancause_format":{FORMAT_VERSION},"plan":"#)?;
        serde_json::to_writer(&mut writer, self)?;
        writer.write_all(b"}\n")
    }

    /// What Terraform counts as "to destroy".
    pub fn destroy_count(&self) -> usize {
        self.changes.iter().filter(|change| change.action.destroys()).count()
    }

    /// False where the tool that made it surely ignores `.tofu` files. They came with OpenTofu 1.8,
    /// and from 1.8 on Terraform alone says whether a plan is complete.
    pub(in crate::plan) fn may_read_tofu_files(&self) -> bool {
        self.complete.is_none() && !matches!(self.minor_version()[..], [0, _] | [1, ..8])
    }

    /// Whether one side of `&&` or `||` can decide alone, as from Terraform 1.12 and OpenTofu 1.10 on.
    pub(in crate::plan) fn short_circuits(&self) -> bool {
        !matches!(
            (&self.minor_version()[..], self.complete),
            ([0, _] | [1, ..10], _) | ([1, ..12], Some(_))
        )
    }

    fn minor_version(&self) -> Vec<u32> {
        let numbers = self.tool_version.iter().flat_map(|version| version.split('.').take(2));
        numbers.filter_map(|number| number.parse().ok()).collect()
    }

    /// Every object and output.
    pub(in crate::plan) fn lists(&self) -> [&Vec<Change>; 4] {
        [&self.changes, &self.unlisted, &self.drift, &self.outputs]
    }

    pub(in crate::plan) fn lists_mut(&mut self) -> [&mut Vec<Change>; 4] {
        [&mut self.changes, &mut self.unlisted, &mut self.drift, &mut self.outputs]
    }

    /// Gives the same plan the same order, however its input was arranged.
    pub(in crate::plan) fn sort(&mut self) {
        for list in self.lists_mut() {
            list.sort_by(Change::order);
        }
        self.deferred.sort();
        self.invocations.sort();
        self.relevant_attributes.sort();
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RelevantAttribute {
    pub resource: Address,
    #[serde(default)]
    pub attribute: Path,
}

/// One error of a failed run. Its text is a provider's own, and nothing in it marks secrets.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
pub struct Diagnostic {
    pub summary: String,
    pub detail: String,
    pub address: Option<String>,
    #[schema(value_type = Option<String>)]
    pub location: Option<Location>,
    /// The enclosing block, such as `resource "aws_vpc" "main"`.
    pub context: Option<String>,
    /// What the failing expression saw, such as `var.zones is empty list of string`.
    pub values: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceGap {
    /// A file that does not parse, in a plan that was stored without the reason.
    Unreadable(String),
    /// A file that cannot be used.
    Refused { file: String, problem: crate::config::Problem },
    /// A module folder that is not the one that was planned.
    Different(String),
}
