//! Whether a known difference was handed down from upstream, or is the object's own.

use std::borrow::Cow;

use super::pool::{Pool, Supply};
use super::suppliers::{Argument, Wanted};
use super::text::mentions;
use super::{Guess, Guesser, Origin, results};
use crate::plan::facts::Basis;
use crate::plan::graph::{ObjectId, Read};
use crate::plan::{Action, Json, Leaf, Path, Step};

impl<'p> Guesser<'_, 'p> {
    pub fn of_known_leaf(&self, id: ObjectId, leaf: &Leaf<'p>) -> Guess {
        let own = Guess { origin: Origin::Configuration, basis: self.basis(id) };
        let argument = self.argument(id, &leaf.path);
        let pool = argument.changed.get_or_init(|| self.changed(id, &argument));
        if pool.is_empty() {
            return own;
        }
        let key = self.graph.objects[id].change.address.key();
        let (old, new) = (leaf.before.texts(), leaf.after.unwrap_or(Json::NULL).texts());
        let equal = pool.equal_to(key.as_ref(), &[&old[..], &new[..]].concat());
        let mut candidates = equal.into_iter().chain(pool.comparable(key.as_ref()));
        let transformed = || {
            let mut supplies = pool.comparable(key.as_ref());
            let sole = supplies.next().filter(|_| supplies.next().is_none())?;
            (is_only_source(&argument) && self.may_be_behind(sole, &old, &new)).then_some(sole)
        };
        let supply =
            candidates.find(|supply| self.propagates(supply, &old, &new)).or_else(transformed);
        supply.map_or(own, |supply| supply.guess(Basis::Resemblance))
    }

    /// Whether a function may have made the values from the supply, which then leaves no trace.
    fn may_be_behind(
        &self,
        supply: &Supply<'p>,
        old: &[Cow<'_, str>],
        new: &[Cow<'_, str>],
    ) -> bool {
        !supply.path.is_empty()
            && !supply.values.iter().any(|value| mentions(old, value) || mentions(new, value))
            && (!self.graph.objects[supply.id].is_data()
                || results::may_be_behind(&supply.values, old, new))
    }

    fn propagates(&self, supply: &Supply<'p>, old: &[Cow<'_, str>], new: &[Cow<'_, str>]) -> bool {
        if self.graph.objects[supply.id].is_data() {
            return results::shows(&supply.values, old, new);
        }
        // A managed supply's values are pairs of an old and a new value.
        supply.values.chunks_exact(2).any(|pair| {
            let [was, is] = [&pair[0], &pair[1]];
            (was.is_empty() || mentions(old, was))
                && (if is.is_empty() { !mentions(new, was) } else { mentions(new, is) })
                && !(mentions(old, is) && mentions(new, was))
        })
    }

    /// The data sources that an argument reads, and the objects whose attribute it reads and that differs.
    fn changed(&self, id: ObjectId, argument: &Argument<'p>) -> Pool<'p> {
        let reads = &argument.sources.reads;
        let changed =
            reads.iter().filter(|it| !it.is_loop_only).map(|it| (Wanted::Changed, it.clone()));
        let dropped = reads.iter().map(|it| (Wanted::Dropped, it.clone()));
        let stored = (!argument.sources.hidden.is_empty()).then(|| self.stored_dependencies(id));
        let stored = stored.into_iter().flatten().map(|read| (Wanted::AnyChanged, read));
        self.pool(changed.chain(dropped).chain(stored), |wanted, supply| {
            wanted != Wanted::AnyChanged
                || !self.is_downstream(id, supply.id) && !self.shares_a_local(supply.id, argument)
        })
    }

    /// The supply with its old and new values, or a data source's results, if it has any.
    pub(super) fn if_changed(&self, supply: Supply<'p>) -> Option<Supply<'p>> {
        let values = self.changed_values(&supply);
        (!values.is_empty()).then_some(Supply { values, ..supply })
    }

    /// Deleted instances of a block that is read as a whole, whose values then leave the result.
    pub(super) fn dropped(&self, read: &Read<'p>) -> Vec<Supply<'p>> {
        let is_deleted = |id: &&ObjectId| self.graph.objects[**id].action() == Action::Delete;
        let deleted = self.graph.instances(read.scope, read.block).iter().filter(is_deleted);
        let path = match read.path.split_first() {
            Some((Step::Any, path)) => path,
            _ if read.path.is_empty() || !self.graph.scopes[read.scope].remains => &read.path,
            _ => return Vec::new(),
        };
        deleted.map(|&id| Supply::new(id, Path(path.to_vec()))).collect()
    }

    /// Whether both read one variable or local. Then the two change alike because of one edit, and neither follows the other.
    fn shares_a_local(&self, other: ObjectId, argument: &Argument<'p>) -> bool {
        self.graph.objects[other].change.replace_paths.iter().any(|path| {
            let theirs = self.argument(other, path);
            theirs.sources.hidden.iter().any(|scope| argument.sources.hidden.contains(scope))
                || theirs.sources.inputs.iter().any(|a| {
                    argument
                        .sources
                        .inputs
                        .iter()
                        .any(|b| (a.scope, a.target) == (b.scope, b.target))
                })
        })
    }

    fn changed_values(&self, supply: &Supply<'p>) -> Vec<Cow<'p, str>> {
        let object = &self.graph.objects[supply.id];
        if object.is_data() {
            // A data source only echoes its arguments.
            let is_result =
                |name: &str| object.block.is_none_or(|block| block.arguments.part(name).is_none());
            let results: Vec<Json<'p>> = match supply.path.attribute() {
                "" => object
                    .change
                    .before()
                    .entries()
                    .filter(|(name, _)| is_result(name))
                    .map(|(_, value)| value)
                    .collect(),
                name if is_result(name) => object.change.before().select(&supply.path),
                _ => Vec::new(),
            };
            return results
                .into_iter()
                .flat_map(Json::texts)
                .flat_map(results::as_used)
                .filter(|text| !supply.path.is_empty() || text.len() >= 5)
                .collect();
        }
        let change = match object.action() {
            Action::NoOp => self.graph.drift_of(supply.id),
            Action::Create => None,
            _ => Some(object.change),
        };
        let literal = supply
            .path
            .iter()
            .take_while(|step| matches!(step, Step::Key(_) | Step::Index(_)))
            .count();
        let leaves =
            change.into_iter().flat_map(|change| change.leaves_at(&supply.path[..literal]));
        let text = |value: Json<'p>| if value.is_null() { "".into() } else { value.text() };
        // Across a whole object, two unrelated switches or numbers can easily change alike.
        let is_distinctive = |leaf: &Leaf<'p>| {
            let mut sides =
                [leaf.before].into_iter().chain(leaf.after.filter(|after| !after.is_null()));
            !supply.path.is_empty() || sides.all(|side| side.raw().len() > 5)
        };
        leaves
            .filter(is_distinctive)
            .filter_map(|leaf| Some([text(leaf.before), text(leaf.after?)]))
            .flatten()
            .collect()
    }
}

/// Whether one attribute is all that the argument is made from.
fn is_only_source(argument: &Argument<'_>) -> bool {
    let sources = &argument.sources;
    sources.reads.len() == 1
        && sources.hidden.is_empty()
        && sources.inputs.iter().all(|input| input.value.is_none())
}
