//! For the functions that go by their items' values, which items each item of the result comes from.

use std::collections::BTreeMap;

use crate::config::convert::SetKey;
use crate::config::{Budget, Data, Reads, Value};

/// What brings each value into some lists, given that the lists themselves are there.
pub struct Sources(BTreeMap<SetKey, Source>);

struct Source {
    /// What brings the first such item, or any of them where there are several.
    reads: Reads,
    /// Whether no edit touches one of them.
    has_constant: bool,
}

impl Sources {
    /// None unless all items are known.
    pub fn of(lists: &[Value], budget: &Budget) -> Option<Self> {
        let mut sources = BTreeMap::<_, Source>::new();
        for list in lists {
            (budget.spend_on_copy(list) && list.is_wholly_known()).then_some(())?;
            for item in list.children() {
                let all = item.deep_reads().of_whole();
                let has_constant = all == Reads::NONE;
                let source = (sources.entry(SetKey::of(&item.data)))
                    .and_modify(|source| source.reads.add(&all))
                    .or_insert_with(|| Source { reads: item.presence(), has_constant });
                source.has_constant |= has_constant;
                budget
                    .take(size_of::<(SetKey, Source)>() + source.reads.new_bytes())
                    .then_some(())?;
            }
        }
        Some(Self(sources))
    }

    /// What it takes for the lists to have this value at least once.
    pub fn of_any(&self, value: &Value) -> Option<Reads> {
        let source = self.0.get(&SetKey::of(&value.data))?;
        Some(if source.has_constant { Reads::NONE } else { source.reads.clone() })
    }

    /// What decides how often they have it.
    pub fn of_each(&self, value: &Value) -> Option<Reads> {
        Some(self.0.get(&SetKey::of(&value.data))?.reads.clone())
    }
}

/// A list or a set whose items read what `reads` gives for them too.
pub fn with_reads(result: &Value, reads: impl Fn(&Value) -> Option<Reads>) -> Option<Data> {
    let items = result.children().map(|item| Some(item.clone().reading(&reads(item)?)));
    let items = items.collect::<Option<_>>()?;
    Some(if matches!(result.data, Data::Set(_)) { Data::Set(items) } else { Data::List(items) })
}
