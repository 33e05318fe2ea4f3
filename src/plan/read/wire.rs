//! The parts of plan JSON that we read, borrowed from the input and not yet redacted.

use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::plan::json::shallow;
use crate::plan::{Action, Address, Json, Path, Reason, Step};

pub type Raw<'a> = Option<&'a RawValue>;

/// An entry of `resource_changes` or `resource_drift`.
#[derive(Deserialize)]
pub struct Entry<'a> {
    pub address: Option<String>,
    #[serde(borrow)]
    module_address: Raw<'a>,
    #[serde(borrow)]
    mode: Raw<'a>,
    #[serde(rename = "type", default)]
    pub resource_type: CompactString,
    #[serde(borrow)]
    name: Raw<'a>,
    #[serde(borrow)]
    index: Raw<'a>,
    pub deposed: Option<String>,
    pub previous_address: Option<String>,
    pub action_reason: Option<Reason>,
    #[serde(borrow)]
    pub change: Values<'a>,
}

impl Entry<'_> {
    pub fn take_address(&mut self) -> Address {
        let built = || {
            let module = Json::from(self.module_address).as_str().unwrap_or_default();
            build_address(&module, self.mode, &self.resource_type, self.name, self.index)
        };
        self.address.take().unwrap_or_else(built).into()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Values<'a> {
    #[serde(deserialize_with = "action")]
    pub actions: Action,
    #[serde(borrow, deserialize_with = "shallow")]
    pub before: Raw<'a>,
    #[serde(borrow, deserialize_with = "shallow")]
    pub after: Raw<'a>,
    #[serde(borrow, deserialize_with = "shallow")]
    pub after_unknown: Raw<'a>,
    #[serde(borrow, deserialize_with = "shallow")]
    pub before_sensitive: Raw<'a>,
    #[serde(borrow, deserialize_with = "shallow")]
    pub after_sensitive: Raw<'a>,
    pub replace_paths: Option<Vec<Path>>,
    #[serde(borrow)]
    pub importing: Raw<'a>,
}

fn action<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Action, D::Error> {
    let steps = Json::from(Raw::deserialize(deserializer)?).items();
    let steps: Vec<&str> = steps.map(|step| step.raw().trim_matches('"')).collect();
    Ok(Action::from_steps(&steps))
}

#[derive(Deserialize)]
pub struct Deferred<'a> {
    #[serde(borrow)]
    pub resource_change: Entry<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Invocation<'a> {
    pub address: String,
    #[serde(borrow, deserialize_with = "shallow")]
    pub config_values: Raw<'a>,
    #[serde(borrow, deserialize_with = "shallow")]
    pub config_sensitive: Raw<'a>,
}

/// A root variable, or an output of the prior state.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Named<'a> {
    #[serde(borrow, deserialize_with = "shallow")]
    pub value: Raw<'a>,
    pub sensitive: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct State<'a> {
    #[serde(borrow)]
    pub values: StateValues<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StateValues<'a> {
    #[serde(borrow)]
    pub outputs: BTreeMap<CompactString, Named<'a>>,
    #[serde(borrow)]
    pub root_module: StateModule<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StateModule<'a> {
    address: String,
    #[serde(borrow)]
    resources: Vec<StateObject<'a>>,
    #[serde(borrow)]
    child_modules: Vec<StateModule<'a>>,
}

impl<'a> StateModule<'a> {
    /// Moves every object into one list, each under its full address.
    pub fn flatten(self, objects: &mut Vec<StateObject<'a>>) {
        for mut object in self.resources {
            // Terraform 0.12 leaves the module and the key out of the address.
            let lacks_key = object.index.is_some() && !object.address.ends_with(']');
            if lacks_key || object.address.is_empty() || !object.address.starts_with(&self.address)
            {
                object.address = build_address(
                    &self.address,
                    object.mode,
                    &object.resource_type,
                    object.name,
                    object.index,
                );
            }
            objects.push(object);
        }
        self.child_modules.into_iter().for_each(|child| child.flatten(objects));
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StateObject<'a> {
    pub address: String,
    #[serde(borrow)]
    mode: Raw<'a>,
    #[serde(rename = "type")]
    pub resource_type: CompactString,
    #[serde(borrow)]
    name: Raw<'a>,
    #[serde(borrow)]
    index: Raw<'a>,
    #[serde(borrow, deserialize_with = "shallow")]
    pub values: Raw<'a>,
    #[serde(borrow, deserialize_with = "shallow")]
    pub sensitive_values: Raw<'a>,
    #[serde(borrow, deserialize_with = "shallow")]
    pub depends_on: Raw<'a>,
    pub tainted: bool,
    #[serde(borrow)]
    pub deposed_key: Raw<'a>,
}

fn build_address(
    module: &str,
    mode: Raw<'_>,
    resource_type: &str,
    name: Raw<'_>,
    index: Raw<'_>,
) -> String {
    let dot = if module.is_empty() { "" } else { "." };
    let data = if Json::from(mode).text() == "data" { "data." } else { "" };
    let key = index.and_then(|raw| serde_json::from_str::<Step>(raw.get()).ok());
    let key = key.map(|key| key.bracketed()).unwrap_or_default();
    format!("{module}{dot}{data}{resource_type}.{}{key}", Json::from(name).text())
}
