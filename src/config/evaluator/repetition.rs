//! `count` and `for_each`: which instances a block has, and what each of them sees.

use std::sync::Arc;

use rust_decimal::prelude::ToPrimitive;

use crate::config::convert::{to_bool, to_number, to_text};
use crate::config::footprint::MEMBER_BYTES;
use crate::config::{Budget, Data, Members, Read, Step, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Repetition {
    Single,
    Count,
    ForEach,
}

#[derive(Clone)]
pub struct Instances {
    repetition: Repetition,
    /// A bool, a number or a map, by the repetition. Anything else if that is not known.
    keys: Value,
}

/// What `count` and `each` mean in one instance.
pub struct Each(Option<(Step, Instances)>);

impl Instances {
    pub fn opaque() -> Self {
        Self { repetition: Repetition::Single, keys: Data::Opaque.into() }
    }

    pub fn new(repetition: Repetition, value: Value, budget: &Budget) -> Self {
        let mut reads = value.reads.clone();
        let data = match (repetition, &value.data) {
            (_, Data::Opaque | Data::Unknown | Data::Error)
            | (Repetition::ForEach, Data::Map(_)) => Some(value.data.clone()),
            (Repetition::Single, data) => to_bool(data).map(Data::Bool),
            (Repetition::Count, data) => to_number(data)
                .filter(|count| count.to_usize().is_some_and(|count| budget.spend(count)))
                .map(Data::Number),
            (Repetition::ForEach, Data::Set(items) | Data::List(items))
                if !budget.take(MEMBER_BYTES * items.len()) =>
            {
                reads.add(&Read::More.into());
                None
            }
            // Plan JSON has no sets, so a list may be one.
            (Repetition::ForEach, Data::Set(items) | Data::List(items)) => {
                if !reads.contains(Read::Entries) {
                    reads = value.deep_reads().of_whole();
                }
                let members: Option<Members> = items
                    .iter()
                    .map(|item| Some((to_text(&item.data)?, item.clone().whole())))
                    .collect();
                members.map(|members| Data::Map(members.into()))
            }
            _ => Some(Data::Error),
        };
        Self { repetition, keys: Value { data: data.unwrap_or(Data::Opaque), reads } }
    }

    pub fn has(&self, key: Option<Step>) -> Value {
        if let (Data::Map(members), Some(Step::Key(key))) = (&self.keys.data, &key)
            && self.keys.reads.contains(Read::Entries)
            && let Some(member) = members.get(key.as_str())
        {
            let member = member.data.clone().reading(member.reads.without(Read::Overridable));
            return Data::Bool(true).reading(member.presence()).reading(&self.keys.presence());
        }
        let data = match (&self.keys.data, self.repetition, key) {
            (Data::Bool(is_enabled), _, None) => Data::Bool(*is_enabled),
            (Data::Number(count), _, Some(Step::Index(index))) => Data::Bool(*count > index.into()),
            (Data::Map(members), _, Some(Step::Key(key))) => {
                Data::Bool(members.contains_key(key.as_str()))
            }
            (data, Repetition::Single, None)
            | (data, Repetition::Count, Some(Step::Index(_)))
            | (data, Repetition::ForEach, Some(Step::Key(_))) => data.clone(),
            _ => Data::Bool(false),
        };
        Value { data, reads: self.keys.reads.of_whole() }
    }

    pub fn each(self, key: Option<Step>) -> Each {
        Each(key.map(|key| (key, self)))
    }

    /// The value of a reference to the block, given that of each instance.
    pub fn collect(
        &self,
        budget: &Budget,
        mut instance: impl FnMut(Option<Step>) -> Value,
    ) -> Value {
        let mut counted = |key: Step| {
            let value = budget.take(MEMBER_BYTES).then(|| instance(Some(key)))?;
            budget.take(value.new_bytes());
            Some(value)
        };
        let data = match &self.keys.data {
            Data::Bool(true) => {
                let only = instance(None).reading(&self.keys.reads);
                budget.take(only.new_bytes());
                return only;
            }
            Data::Bool(false) => Some(Data::Null),
            Data::Number(count) => {
                let indexes = (0..count.to_usize().unwrap_or(0)).map(Step::Index);
                indexes.map(counted).collect::<Option<_>>().map(Data::List)
            }
            Data::Map(members) => {
                let member =
                    |key: &Arc<str>| Some((key.clone(), counted(Step::Key((**key).into()))?));
                let members: Option<Members> = members.keys().map(member).collect();
                members.map(|members| Data::Map(members.into()))
            }
            other => Some(other.clone()),
        };
        data.map_or_else(Budget::exceeded, Value::from).reading(&self.keys.reads.of_whole())
    }
}

impl Each {
    pub const NONE: Self = Self(None);

    pub fn index(&self) -> Value {
        match &self.0 {
            Some((Step::Index(index), _)) => Data::Number((*index).into()).into(),
            _ => Data::Error.into(),
        }
    }

    pub fn key(&self) -> Value {
        self.0.as_ref().and_then(|(key, _)| key.as_key()).map_or(Data::Error.into(), Value::from)
    }

    pub fn value(&self) -> Value {
        let Some((Step::Key(key), Instances { keys, .. })) = &self.0 else {
            return Data::Error.into();
        };
        match &keys.data {
            Data::Map(members) => members
                .get(key.as_str())
                .map(|member| member.clone().reading(&keys.presence()))
                .unwrap_or_else(|| Data::Error.reading(keys.reads.clone())),
            Data::Opaque | Data::Unknown => keys.clone(),
            _ => Value::from(Data::Error).reading(&keys.reads),
        }
    }
}
