//! One top-level JSON object, read member by member so that two threads can share a large one.

use std::collections::BTreeMap;

use compact_str::CompactString;
use memchr::memmem;
use serde::Deserialize;

use super::changes::{deferred, entry, outputs};
use super::cursor::{Cursor, Result};
use super::state::{Named, State};
use crate::plan::{
    Change, Configuration, FORMAT_VERSION, Json, JsonBuf, Plan, ReadError, RelevantAttribute,
};

/// Below this size a second thread costs more than it saves.
const PARALLEL_BYTES: usize = 512 << 10;

/// Keys that tell other JSON from a plan.
const LOOK_ALIKES: [(&str, &str); 8] = [
    ("lineage", "a state file"),
    ("serial", "a state file"),
    ("values", "a state, which `show -json` prints when it is given no saved plan"),
    ("valid", "the output of `validate -json`"),
    ("provider_schemas", "the output of `providers schema -json`"),
    ("remote_plan_format", "the bookmark of a remote run, which `show -json` can fetch"),
    ("plan_format_version", "a remote run's redacted plan, which lacks the configuration"),
    ("encrypted_data", "an encrypted plan or state, which `tofu show -json` can open"),
];

/// A member that is absent or null is `None`.
#[derive(Default)]
pub struct Document<'a> {
    keys: Vec<CompactString>,
    pub format_version: Option<String>,
    pub tool_version: Option<String>,
    pub timestamp: Option<String>,
    pub variables: Option<BTreeMap<CompactString, Named>>,
    pub drift: Option<Vec<Change>>,
    pub changes: Option<Vec<Change>>,
    pub deferred: Option<Vec<Change>>,
    pub outputs: Option<BTreeMap<CompactString, Change>>,
    pub invocations: Option<Vec<Invocation>>,
    pub prior_state: Option<State<'a>>,
    pub configuration: Option<Configuration>,
    pub relevant_attributes: Option<Vec<RelevantAttribute>>,
    pub errored: Option<bool>,
    pub complete: Option<bool>,
    redacted_format: Option<u32>,
    redacted: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Invocation {
    pub address: String,
    pub config_values: JsonBuf,
    pub config_sensitive: JsonBuf,
}

pub enum Content<'a> {
    Terraform(Box<Document<'a>>),
    Redacted(Box<Plan>),
}

impl<'a> Document<'a> {
    /// Reads the object that opens at `start`, and says where it ends.
    pub fn parse(text: &'a str, start: usize, may_split: bool) -> Result<(Self, usize)> {
        let mut head = Cursor { text, at: start + 1 };
        let mut document = Self::default();
        if head.skip_if("}") {
            return Ok((document, head.at));
        }
        let large = may_split && text.len() - start > PARALLEL_BYTES;
        let middle = large.then(|| second_half(text, start)).flatten();
        if let Some(middle) = middle {
            // A guess: the second half counts only if the first arrives exactly at its start.
            let (mut tail, mut later) = (Cursor { text, at: middle }, Self::default());
            let (closed, rest) = rayon::join(
                || document.read_members(&mut head, Some(middle)),
                || later.read_members(&mut tail, None),
            );
            if closed? {
                return Ok((document, head.at));
            }
            rest?;
            if let Some(key) = later.keys.iter().find(|key| document.has(key)) {
                return Err(tail.repeated(key));
            }
            return Ok((document.merge(later), tail.at));
        }
        document.read_members(&mut head, None)?;
        Ok((document, head.at))
    }

    /// True at the closing brace, false on arriving at `stop`.
    fn read_members(&mut self, cursor: &mut Cursor<'a>, stop: Option<usize>) -> Result<bool> {
        loop {
            cursor.skip_space();
            if Some(cursor.at) == stop {
                return Ok(false);
            }
            let key = cursor.key()?;
            if self.read_member(&key, cursor)? {
                // A second list of changes would hide the first.
                if self.has(&key) {
                    return Err(cursor.repeated(&key));
                }
                self.keys.push(key.into());
            }
            if cursor.closes_object()? {
                return Ok(true);
            }
        }
    }

    /// Whether the key means anything to us.
    fn read_member(&mut self, key: &str, cursor: &mut Cursor<'a>) -> Result<bool> {
        match key {
            "format_version" => self.format_version = cursor.parse()?,
            "terraform_version" => self.tool_version = cursor.parse()?,
            "timestamp" => self.timestamp = cursor.parse()?,
            "variables" => self.variables = cursor.parse()?,
            "resource_drift" => self.drift = cursor.unless_null(|it| it.list(entry))?,
            "resource_changes" => self.changes = cursor.unless_null(|it| it.list(entry))?,
            "deferred_changes" => self.deferred = cursor.unless_null(|it| it.list(deferred))?,
            "output_changes" => self.outputs = cursor.unless_null(outputs)?,
            "action_invocations" => self.invocations = cursor.parse()?,
            "prior_state" => self.prior_state = cursor.unless_null(State::read)?,
            "configuration" => self.configuration = cursor.parse()?,
            "relevant_attributes" => self.relevant_attributes = cursor.parse()?,
            "errored" => self.errored = cursor.parse()?,
            "complete" => self.complete = cursor.parse()?,
            "plancause_format" => self.redacted_format = cursor.parse()?,
            "plan" => self.redacted = cursor.unless_null(Cursor::skip)?,
            _ => {
                cursor.skip()?;
                return Ok(
                    key == "planned_values" || LOOK_ALIKES.iter().any(|(sign, _)| *sign == key)
                );
            }
        }
        Ok(true)
    }

    fn merge(self, later: Self) -> Self {
        Self {
            keys: [self.keys, later.keys].concat(),
            format_version: self.format_version.or(later.format_version),
            tool_version: self.tool_version.or(later.tool_version),
            timestamp: self.timestamp.or(later.timestamp),
            variables: self.variables.or(later.variables),
            drift: self.drift.or(later.drift),
            changes: self.changes.or(later.changes),
            deferred: self.deferred.or(later.deferred),
            outputs: self.outputs.or(later.outputs),
            invocations: self.invocations.or(later.invocations),
            prior_state: self.prior_state.or(later.prior_state),
            configuration: self.configuration.or(later.configuration),
            relevant_attributes: self.relevant_attributes.or(later.relevant_attributes),
            errored: self.errored.or(later.errored),
            complete: self.complete.or(later.complete),
            redacted_format: self.redacted_format.or(later.redacted_format),
            redacted: self.redacted.or(later.redacted),
        }
    }

    fn has(&self, key: &str) -> bool {
        self.keys.iter().any(|seen| seen == key)
    }

    pub fn content(self) -> Result<Content<'a>> {
        match (self.redacted_format, self.redacted) {
            (Some(version), _) if version > FORMAT_VERSION => {
                return Err(ReadError::TooNew(version));
            }
            (Some(_), Some(raw)) if Json::of(raw).get("changes").is_array() => {
                let plan = serde_json::from_str(raw);
                return plan
                    .map(Content::Redacted)
                    .map_err(|error| ReadError::for_json(&error, raw, 0));
            }
            _ => {}
        }
        // Even an empty plan has `planned_values`.
        match &self.format_version {
            Some(version) if self.has("planned_values") || self.changes.is_some() => {
                match version.split('.').next().and_then(|major| major.parse().ok()) {
                    Some(major @ 2..) => Err(ReadError::TooNew(major)),
                    _ => Ok(Content::Terraform(Box::new(self))),
                }
            }
            _ => Err(ReadError::LookAlike(
                match LOOK_ALIKES.iter().find(|(sign, _)| self.has(sign)) {
                    Some((_, what)) => what,
                    None if self.keys == ["format_version"] => "an empty state",
                    None => "JSON without `format_version` and `planned_values`",
                },
            )),
        }
    }
}

/// Where a member seems to start that divides the work well. The prior state follows the changes,
/// which hold each of its objects twice, so it starts late unless the configuration is most of the text.
fn second_half(text: &str, start: usize) -> Option<usize> {
    let middle = start.midpoint(text.len());
    let state =
        memmem::find(&text.as_bytes()[middle..], br#""prior_state":"#).map(|at| middle + at);
    state.or_else(|| {
        memmem::find(&text.as_bytes()[start..], br#""configuration":{"provider_config""#)
            .map(|at| start + at)
    })
}
