//! Where an unknown value comes from.

use super::pool::Supply;
use super::suppliers::{Argument, Wanted};
use super::text::mentions;
use super::{Guess, Guesser, MAX_CHOSEN, Origin};
use crate::plan::facts::Basis;
use crate::plan::graph::ObjectId;
use crate::plan::{Action, Json, Leaf};

impl<'p> Guesser<'_, 'p> {
    pub fn of_unknown_leaf(&self, id: ObjectId, leaf: &Leaf<'p>) -> Vec<Guess> {
        let object = &self.graph.objects[id];
        let attribute = leaf.path.attribute();
        let argument = self.argument(id, &leaf.path);
        let expression = object.block.and_then(|block| block.arguments.part(attribute));
        let has_source = self.graph.scopes[object.scope].has_source();
        // Plan JSON has no trace of a dynamic block, but a list may be one.
        let may_be_dynamic = !has_source
            && (leaf.path.len() > 1 || leaf.before.is_array())
            && expression.is_none_or(|blocks| !blocks.parts.is_empty());
        let is_hidden =
            !argument.sources.hidden.is_empty() || may_be_dynamic || object.block.is_none();

        let visible = self.visible(id, &argument, leaf);
        let mut guesses: Vec<Guess> =
            visible.iter().map(|supply| supply.guess(self.basis(id))).collect();
        if is_hidden {
            let hidden = self.hidden(id, &argument, leaf, visible.is_empty()).into_iter();
            let hidden =
                hidden.filter(|hidden| !visible.iter().any(|supply| supply.id == hidden.id));
            guesses.extend(hidden.map(|supply| supply.guess(Basis::StateDependencies)));
        }
        // An argument that is null leaves a computed attribute unknown too, but never forces it.
        let is_forcing = object.change.replace_paths.iter().any(|path| path.overlaps(&leaf.path));
        let function = match expression {
            _ if argument.sources.volatile => Some(Basis::Opaque),
            Some(_) if has_source || object.action() == Action::Create => None,
            Some(_) if !guesses.is_empty() => {
                is_own_timestamp(leaf, &visible).then_some(Basis::Resemblance)
            }
            Some(expression) => {
                (is_forcing && expression.constant.is_none()).then_some(Basis::HiddenFunction)
            }
            None => None,
        };
        guesses.extend(function.map(|basis| Guess { origin: Origin::Function, basis }));
        guesses
    }

    fn visible<'a>(
        &self,
        id: ObjectId,
        argument: &'a Argument<'p>,
        leaf: &Leaf<'p>,
    ) -> Vec<&'a Supply<'p>> {
        let pool = argument.unknown.get_or_init(|| {
            let unknown = |is_loop_only| {
                let reads =
                    argument.sources.reads.iter().filter(|it| it.is_loop_only == is_loop_only);
                self.pool(reads.map(|read| (Wanted::Unknown, read.clone())), |_, _| true)
            };
            Some(unknown(false)).filter(|pool| !pool.is_empty()).unwrap_or_else(|| unknown(true))
        });
        let object = &self.graph.objects[id];
        let key = object.change.address.key();
        let mut chosen: Vec<_> =
            pool.with_key(key.as_ref()).filter(|supply| supply.only_for.is_some()).collect();
        if pool.open().nth(1).is_none() {
            chosen.extend(pool.open());
            return chosen;
        }
        // The old value tells which upstream object is meant.
        let old = leaf.before.texts();
        let mut matched = pool.equal_to(key.as_ref(), &old);
        let is_whole = !matched.is_empty() && !leaf.before.is_collection();
        if matched.is_empty() {
            matched.extend(
                pool.comparable(key.as_ref())
                    .filter(|supply| supply.values.iter().any(|value| mentions(&old, value))),
            );
        }
        // Several instances can have had the same value.
        let own_key = key.or_else(|| self.graph.scopes[object.scope].key.clone());
        let alike: Vec<_> =
            pool.with_key(own_key.as_ref()).filter(|supply| supply.only_for.is_none()).collect();
        let is_alike = |supply: &Supply<'p>| alike.iter().any(|other| other.id == supply.id);
        let has_alike_twin = |supply: &Supply<'p>| {
            alike
                .iter()
                .any(|other| other.id != supply.id && self.is_same_block(other.id, supply.id))
        };
        if !leaf.before.is_collection() && matched.iter().any(|supply| is_alike(supply)) {
            matched.retain(|supply| is_alike(supply) || !has_alike_twin(supply));
        }
        if !is_whole {
            // What is created or read has no old value to be recognised by.
            let is_open = |supply: &&Supply<'p>| matched.is_empty() || supply.values.is_empty();
            let others = alike.iter().copied().chain(
                pool.open()
                    .take(8 * MAX_CHOSEN)
                    .filter(|supply| !is_alike(supply) && !has_alike_twin(supply)),
            );
            let others: Vec<_> = others.filter(is_open).take(MAX_CHOSEN).collect();
            matched.extend(others);
        }
        chosen.extend(matched.into_iter().filter(|supply| supply.only_for.is_none()));
        chosen
    }

    fn is_same_block(&self, a: ObjectId, b: ObjectId) -> bool {
        let [a, b] = [a, b].map(|id| &self.graph.objects[id]);
        a.local_block() == b.local_block()
            && self.graph.scopes[a.scope].first_instance
                == self.graph.scopes[b.scope].first_instance
    }

    /// The supply with its old values, if what it supplies is unknown.
    pub(super) fn if_unknown(&self, supply: Supply<'p>) -> Option<Supply<'p>> {
        let change = self.graph.objects[supply.id].change;
        if !change.is_unknown(&supply.path) {
            return None;
        }
        let before = change.before();
        let old: Vec<Json<'p>> = if supply.path.is_empty() {
            let unknown: Vec<_> = change
                .unknown()
                .entries()
                .filter(|(_, mask)| mask.marks_anything())
                .map(|(name, _)| name)
                .collect();
            before
                .entries()
                .filter(|(name, _)| unknown.contains(name))
                .map(|(_, value)| value)
                .collect()
        } else {
            before.select(&supply.path)
        };
        let values = old
            .into_iter()
            .flat_map(Json::scalars)
            .filter(|value| !matches!(value.raw(), "true" | "false" | "\"\""));
        Some(Supply { values: values.map(Json::text).collect(), ..supply })
    }
}

/// Whether the old value was a time, as `timestamp()` writes it, that no supplier had.
fn is_own_timestamp(leaf: &Leaf<'_>, suppliers: &[&Supply<'_>]) -> bool {
    let is_time = |old: &str| old.len() == 20 && chrono::DateTime::parse_from_rfc3339(old).is_ok();
    leaf.before.as_str().is_some_and(|old| {
        is_time(&old) && !suppliers.iter().any(|supply| supply.values.contains(&old))
    })
}
