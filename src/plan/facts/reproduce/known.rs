//! Why a known value differs.

use super::blame::Probe;
use super::compare::{agrees, have_same_form, is_unset, select};
use super::reproducer::{Difference, Reproducer};
use super::state::External;
use crate::config::{Data, Read, Reads, Value, World};
use crate::plan::facts::differences::is_derived;
use crate::plan::facts::{Basis, Because, Evidence, Reason};
use crate::plan::graph::ObjectId;
use crate::plan::{Leaf, differing_leaves};

impl Reproducer<'_, '_> {
    pub(super) fn of_known(
        &self,
        difference: &Difference<'_>,
        after: &Value,
    ) -> Option<Vec<Reason>> {
        let Difference { attribute, probe, .. } = *difference;
        let (base, head, reads) = (probe(&World::BASE), probe(&World::HEAD), Self::reads(probe));
        if head.deep_reads().contains(Read::Volatile) && !head.is_wholly_known() {
            return Some(vec![self.of_function(difference)]);
        }
        if !head.is_wholly_known()
            || !self.subjects.graph.scopes[self.subjects.graph.objects[difference.id].scope]
                .has_source()
        {
            return None;
        }
        let evidence = Evidence::guessed_if(!agrees(&head, after), Basis::NotReproduced);
        let before = difference.before.as_ref()?;
        if base != head && agrees(&base, before) {
            return Some(self.blamed(probe, attribute, evidence));
        }
        if let Some(upgrade) = self.of_upgrade(&reads, attribute, evidence) {
            // The same value, typed by the user, may as well have been waiting for an apply.
            let is_typed =
                !is_unset(before) && head.as_str().is_some_and(|text| self.is_in_a_call(text));
            return Some(vec![
                upgrade.weakened(Evidence::guessed_if(is_typed, Basis::OldModuleVersion)),
            ]);
        }
        if self.has_external(&reads, &External::NoPreviousResult) && base == head
            || !base.is_wholly_known()
        {
            return None;
        }
        if base == head {
            return Some(self.of_unedited(difference, &reads, evidence));
        }
        // The base does not give the old value: it was never applied, or the provider rewrites the value.
        if evidence.is_guessed() || !have_same_form(&base, before) {
            return Some(self.blamed(probe, attribute, Evidence::Guessed(Basis::NotReproduced)));
        }
        Some(vec![self.of_earlier_change(
            &reads,
            attribute,
            Evidence::Guessed(if self.has_base() { Basis::UnappliedBase } else { Basis::NoBase }),
        )])
    }

    /// The base and the head give the same value, and the state has another.
    pub(super) fn of_unedited(
        &self,
        difference: &Difference<'_>,
        reads: &Reads,
        evidence: Evidence,
    ) -> Vec<Reason> {
        let Difference { id, attribute, probe, .. } = *difference;
        let edits = self.no_longer_ignored(id, attribute);
        if !edits.is_empty() {
            return vec![Reason::new(Because::Configuration, attribute, evidence).blaming(edits)];
        }
        let change = self.subjects.graph.objects[id].change;
        if change.importing {
            return vec![Reason::new(Because::Import, attribute, evidence)];
        }
        if !is_unset(&probe(&World::HEAD)) {
            return vec![self.of_earlier_change(reads, attribute, evidence)];
        }
        let from_provider = self.of_provider(id, attribute, |provider| provider(attribute));
        if from_provider.is_empty() {
            let because =
                if self.has_base() { Because::ProviderDefault } else { Because::Configuration };
            return vec![Reason::new(because, attribute, evidence)];
        }
        from_provider
    }

    /// What changed the configuration's value, when no edit did.
    pub(super) fn of_earlier_change(
        &self,
        reads: &Reads,
        attribute: &str,
        evidence: Evidence,
    ) -> Reason {
        if !self.has_base() {
            return Reason::new(Because::Configuration, attribute, evidence);
        }
        let evidence = evidence.and(self.completeness(reads));
        let variable = reads.iter().find_map(|read| match self.state.external(read)? {
            External::Variable(name) => Some(name),
            _ => None,
        });
        let variables = self.configuration.variables;
        let evidence =
            evidence.and(Evidence::guessed_if(variables.may_miss_edits, Basis::VariableFile));
        match variable {
            Some(name) => Reason::new(
                Because::Variable(name),
                attribute,
                evidence.and(Evidence::guessed_if(self.changes_other_files(), Basis::ChangedFile)),
            ),
            None => Reason::new(Because::Unapplied, attribute, evidence),
        }
    }

    /// The edits of a provider block that change what `value` takes from its arguments.
    fn of_provider(
        &self,
        id: ObjectId,
        attribute: &str,
        value: impl Fn(&dyn Fn(&str) -> Value) -> Value,
    ) -> Vec<Reason> {
        let Some(block) = self.subjects.graph.objects[id].block else { return Vec::new() };
        let probe: &Probe<'_> =
            &|world| value(&|name| self.world(world).provider_argument(&block.provider, name));
        let mut reasons = self.blamed_if_differs(probe, attribute);
        reasons.extend(self.edited(&self.edits_in(id, "provider"), attribute, Evidence::Exact));
        reasons
    }

    /// Why a tag or label differs that the resource's own block does not set.
    pub fn of_default_tag(&self, id: ObjectId, tag: &Leaf<'_>) -> Vec<Reason> {
        let key = tag.path.below_attribute();
        let value = |provider: &dyn Fn(&str) -> Value| {
            let tags = select(&provider("default_tags"), &[crate::plan::Step::Key("tags".into())]);
            Data::List([select(&tags, key), select(&provider("default_labels"), key)].into()).into()
        };
        let reasons = self.of_provider(id, tag.path.attribute(), value);
        if reasons.is_empty() && self.has_base() {
            return vec![Reason::new(
                Because::ProviderDefault,
                tag.path.attribute(),
                Evidence::Exact,
            )];
        }
        reasons
    }

    /// A data source's known arguments that differ from those of its previous read.
    fn changed_arguments(&self, id: ObjectId) -> Option<Vec<Leaf<'_>>> {
        let object = &self.subjects.graph.objects[id];
        let mut leaves = differing_leaves(
            &[],
            self.state.old_value(id)?,
            object.change.after(),
            object.change.unknown(),
        );
        leaves.retain(|leaf| {
            let name = leaf.path.attribute();
            let is_set = |world| {
                !is_unset(&select(&self.argument(id, name, world), leaf.path.below_attribute()))
            };
            leaf.after.is_some()
                && !is_derived(name)
                && [&World::BASE, &World::HEAD].into_iter().any(is_set)
        });
        Some(leaves)
    }

    /// The known arguments of a deferred read that are not those of its previous one.
    pub fn new_arguments(&self, id: ObjectId) -> Vec<Leaf<'_>> {
        let is_rewritten = |leaf: &Leaf<'_>| {
            leaf.after.is_some_and(|after| super::is_equivalent(after, leaf.before))
        };
        self.changed_arguments(id).into_iter().flatten().filter(|it| !is_rewritten(it)).collect()
    }

    /// Why an argument differs between the base and the head, if it does.
    pub fn of_whole_argument(&self, id: ObjectId, name: &str) -> Vec<Reason> {
        self.blamed_if_differs(&|world| self.argument(id, name, world), name)
    }

    pub(super) fn blamed_if_differs(&self, probe: &Probe<'_>, attribute: &str) -> Vec<Reason> {
        match probe(&World::BASE) == probe(&World::HEAD) {
            true => Vec::new(),
            false => self.blamed(probe, attribute, Evidence::Exact),
        }
    }

    /// Why a data source returns something new: its arguments, a file that it reads, or neither.
    pub fn of_new_result(&self, id: ObjectId) -> Vec<Reason> {
        let names = self.subjects.graph.objects[id]
            .block
            .into_iter()
            .flat_map(|block| &block.arguments.parts);
        let mut reasons: Vec<Reason> = match self.changed_arguments(id) {
            Some(leaves) => {
                leaves.iter().filter_map(|leaf| self.reasons(id, leaf)).flatten().collect()
            }
            None => names.clone().flat_map(|(name, _)| self.of_whole_argument(id, name)).collect(),
        };
        // An argument that the provider fills in is a part of the result.
        reasons.retain(|reason| {
            reason.evidence != Evidence::Guessed(Basis::NotReproduced) || !reason.edits.is_empty()
        });
        for (name, _) in names {
            let edits = self
                .argument(id, name, &World::HEAD)
                .as_str()
                .map(|path| self.configuration.tree.commits.edits_below(path))
                .unwrap_or_default();
            reasons.extend(self.edited(&edits, name, Evidence::Guessed(Basis::ChangedFile)));
        }
        if reasons.is_empty() {
            let is_elsewhere = !self
                .of_provider(id, "", |provider| {
                    Data::List(
                        ["region", "project", "profile", "assume_role", "subscription_id"]
                            .map(provider)
                            .into(),
                    )
                    .into()
                })
                .is_empty();
            reasons.push(Reason::new(
                Because::NewResult,
                "",
                Evidence::guessed_if(is_elsewhere, Basis::OtherProvider),
            ));
        }
        reasons
    }
}
