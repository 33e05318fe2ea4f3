//! Puts tokens in place of a plan's secrets.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::constants::withhold_constants;
use super::copies::Copies;
use super::forms::Secret;
use super::looks::{is_key_like, is_random};
use super::mask::Mask;
use super::names::Hint;
use super::search::{Hit, Place, Search};
use super::token::Tokens;
use super::withhold::{Sent, Withholding};
use super::{Found, is_secret_name};
use crate::plan::wanted::Wishes;
use crate::plan::{Action, Change, Json, JsonBuf, Path, Plan, Step, parallel};

pub struct Redactor<'w> {
    pub(super) wishes: &'w Wishes,
    copies: Option<Copies>,
    tokens: Tokens,
    /// For each change, whether its values need only a look for copies.
    are_plain: Vec<bool>,
}

/// What is sent of one change, and where the secrets stand in that.
pub struct Searched {
    /// None if all of it is.
    sent: Option<Sent>,
    /// None if it has no secret, as most have not.
    hits: Option<Box<Hits>>,
}

struct Hits {
    /// In its value before and after, in its identifiers, and in its mask of unknowns.
    values: [Vec<Hit>; 4],
    /// In each step of each path that forces a replacement.
    steps: Vec<Vec<Hit>>,
}

#[derive(Clone, Copy)]
enum List {
    Planned,
    Drift,
    Outputs,
}

impl<'w> Redactor<'w> {
    /// Learns the secrets of a plan in the clear. `found` has those of its input's other parts.
    pub fn new(plan: &Plan, mut found: Found, wishes: &'w Wishes) -> Self {
        let in_change = |change: &Change| {
            let (mut found, wish) = (Found::default(), wishes.of(&change.resource_type));
            let is_plain = found.add_object(change, &wish.names_and_settings);
            (found, is_plain)
        };
        let ((), in_changes) = parallel::join(
            plan.changes.len(),
            || found.add_from_context(plan),
            || parallel::map(plan.lists().into_iter().flatten().collect(), in_change),
        );
        let are_plain = in_changes.iter().map(|(_, is_plain)| *is_plain).collect();
        in_changes.into_iter().for_each(|(more, _)| found.extend(more));
        let mut secrets = found.with_parts();
        if !secrets.is_empty() {
            // What an address spells out is public, and hiding it elsewhere would only blind the reader.
            let addresses = plan.changes.iter().map(|change| change.address.as_str());
            let public: HashSet<&str> =
                addresses.flat_map(|address| address.split(['.', '"', '['])).collect();
            secrets.retain(|it| it.is_name || !public.contains(&*it.text) || is_key_like(&it.text));
        }
        let mut copies = Copies::new(&secrets, plan.changes.len());
        let rotated = copies.as_ref().map(|it| rotated(plan, it, &secrets)).unwrap_or_default();
        if !rotated.0.is_empty() {
            secrets.extend(rotated.0);
            copies = Copies::new(&secrets, plan.changes.len());
        }
        Self { wishes, copies, tokens: Tokens::default(), are_plain }
    }

    /// Leaves alone the numbers of the tokens that the plan came with.
    pub fn keeping_tokens_of(self, plan: &Plan) -> Self {
        Self { tokens: Tokens::after(&serde_json::to_string(plan).unwrap_or_default()), ..self }
    }

    /// Whether `text`, the value or the source of what is called `name`, may be shown as it is.
    pub fn is_clean_text(&self, name: &str, text: &str) -> bool {
        let place = Place { hint: Hint::of(name), ..Place::PLAIN };
        let is_clean = |text: &str| self.search().text(text, place).is_empty();
        !is_secret_name(name) && is_clean(text) && is_clean(text.trim_matches('"'))
    }

    /// `searched` is what [`Self::search_changes`] gave. Tokens are given out here, in one order.
    pub fn redact(mut self, plan: &mut Plan, searched: Vec<Searched>) {
        let (mut root, objects) = (plan.configuration.root.take(), plan.changes.len());
        let withhold =
            || root.iter_mut().for_each(|root| root.for_each_mut(&mut withhold_constants));
        let changes = plan.lists_mut().into_iter().flatten().zip(searched).collect();
        let (with_secrets, ()) =
            parallel::join(objects, || parallel::map(changes, keep_sent), withhold);
        with_secrets
            .into_iter()
            .flatten()
            .for_each(|(change, hits)| self.redact_change(change, *hits));
        plan.configuration.root = root;
        self.redact_context(plan);
    }

    fn redact_change(&mut self, change: &mut Change, Hits { values, steps }: Hits) {
        let own =
            [&mut change.before, &mut change.after, &mut change.identifiers, &mut change.unknown];
        own.into_iter().zip(values).for_each(|(value, hits)| self.replace_in_json(value, hits));
        let own = change.replace_paths.iter_mut().flat_map(|path| &mut path.0);
        own.zip(steps).for_each(|(step, hits)| self.replace_in_step(step, hits));
    }

    /// It changes nothing, so the facts can be derived meanwhile.
    pub fn search_changes(&self, plan: &Plan) -> Vec<Searched> {
        let withholding = Withholding::new(plan, self.wishes);
        let spelt_out = LazyLock::new(|| spelt_out_keys(plan));
        let is_public_key = |key: &str| spelt_out.contains(key);
        let lists = [List::Planned, List::Planned, List::Drift, List::Outputs];
        let all = (plan.lists().into_iter().zip(lists))
            .flat_map(|(changes, list)| changes.iter().map(move |change| (change, list)));
        parallel::map(all.zip(&self.are_plain).collect(), |((change, list), is_plain)| {
            let (sent, planned) = match list {
                List::Planned => (withholding.of_planned(change), None),
                // Drift may lack marks that the same object's planned change has.
                List::Drift => {
                    let position = plan.changes.binary_search_by(|it| it.order(change));
                    (Some(withholding.of_drift(change)), position.ok().map(|at| &plan.changes[at]))
                }
                List::Outputs => (None, None),
            };
            let mask = Mask::of([change].into_iter().chain(planned));
            let search = Search::new(self.copies.as_ref(), &is_public_key);
            self.search_change(search, change, sent, &mask, *is_plain)
        })
    }

    fn search_change(
        &self,
        mut search: Search<'_>,
        change: &Change,
        sent: Option<Sent>,
        mask: &Mask,
        is_plain: bool,
    ) -> Searched {
        let names = &self.wishes.of(&change.resource_type).names_and_settings;
        let place =
            Place { mask, names, hint: Hint::No, is_block: change.resource_type != "output" };
        let hits = |search: &mut Search<'_>, value: &JsonBuf| {
            let has_copy = |copies: &Copies| copies.may_be_in(value.view().raw());
            let is_clean =
                is_plain && mask.is_nothing() && !self.copies.as_ref().is_some_and(has_copy);
            if is_clean { Vec::new() } else { search.json(value.view(), place) }
        };
        let (before, after, identifiers) = match &sent {
            Some(sent) => (&sent.before, &sent.after, &sent.identifiers),
            None => (&change.before, &change.after, &change.identifiers),
        };
        let [before, after] = [before, after].map(|value| hits(&mut search, value));
        let identifiers = search.json(identifiers.view(), Place::PLAIN);
        search.keys_only = true;
        let paths = change.replace_paths.iter();
        let steps = Vec::from_iter(paths.flat_map(|path| hits_in_path(&mut search, path, place)));
        let values = [before, after, identifiers, hits(&mut search, &change.unknown)];
        let has_secret = values.iter().chain(&steps).any(|hits| !hits.is_empty());
        Searched { sent, hits: has_secret.then(|| Box::new(Hits { values, steps })) }
    }

    fn search(&self) -> Search<'_> {
        Search::new(self.copies.as_ref(), &|_| false)
    }

    pub(super) fn json(&mut self, value: &mut JsonBuf, place: Place<'_>) {
        let hits = self.search().json(value.view(), place);
        self.replace_in_json(value, hits);
    }

    pub(super) fn text(&mut self, text: &mut String) {
        let hits = self.search().text(text, Place::PLAIN);
        *text = self.replaced(text, hits);
    }

    pub(super) fn path(&mut self, path: &mut Path) {
        let hits = hits_in_path(&mut self.search(), path, Place::PLAIN);
        path.0.iter_mut().zip(hits).for_each(|(step, hits)| self.replace_in_step(step, hits));
    }

    fn replace_in_json(&mut self, value: &mut JsonBuf, hits: Vec<Hit>) {
        if !hits.is_empty() {
            *value = JsonBuf::parse(self.replaced(value.view().raw(), hits));
        }
    }

    fn replace_in_step(&mut self, step: &mut Step, hits: Vec<Hit>) {
        if let Step::Key(key) = step
            && !hits.is_empty()
        {
            *key = self.replaced(key, hits).into();
        }
    }

    fn replaced(&mut self, text: &str, hits: Vec<Hit>) -> String {
        let (mut clean, mut at) = (String::with_capacity(text.len()), 0);
        for Hit { range, secret, is_bare } in hits {
            let quote = if is_bare { "\"" } else { "" };
            clean.extend([&text[at..range.start], quote, &self.tokens.of(secret), quote]);
            at = range.end;
        }
        clean + &text[at..]
    }
}

/// Gives the change back if secrets are left in it.
fn keep_sent((change, searched): (&mut Change, Searched)) -> Option<(&mut Change, Box<Hits>)> {
    if let Some(Sent { before, after, identifiers }) = searched.sent {
        (change.before, change.after, change.identifiers) = (before, after, identifiers);
    }
    change.sensitive = Default::default();
    Some(change).zip(searched.hits)
}

fn hits_in_path(search: &mut Search<'_>, path: &Path, mut place: Place<'_>) -> Vec<Vec<Hit>> {
    let in_step = |step: &Step| {
        let hits = step.as_key().map(|key| search.key(key, place)).unwrap_or_default();
        place = place.at(step, Hint::No);
        hits
    };
    path.iter().map(in_step).collect()
}

/// The keys that the configuration's references name. Causes follow values by them.
fn spelt_out_keys(plan: &Plan) -> HashSet<String> {
    let mut keys = HashSet::default();
    let mut modules: Vec<_> = plan.configuration.root.iter().collect();
    while let Some(module) = modules.pop() {
        modules.extend(module.calls.values().map(|call| &call.module));
        let named = module.outputs.values().chain(module.locals.values());
        let expressions = (module.blocks.iter().map(|block| &block.arguments))
            .chain(module.calls.values().map(|call| &call.arguments))
            .chain(named.map(|named| &named.expression));
        for reference in expressions.flat_map(|expression| expression.all_references()) {
            keys.extend(reference.path().iter().filter_map(Step::as_key).map(String::from));
        }
    }
    keys
}

/// The values that a secret takes the place of. Only the new one is in the configuration, by its name.
fn rotated(plan: &Plan, copies: &Copies, secrets: &[Secret]) -> Found {
    let known: HashSet<&str> = secrets.iter().map(|secret| &*secret.text).collect();
    let is_generated = |text: &str| is_key_like(text) || is_random(text);
    let old_values = |change: &Change| {
        let mut found = Found::default();
        let may_have_one = !change.before.is_null() && copies.may_be_in(change.after.view().raw());
        for leaf in if may_have_one { change.leaves_at(&[]) } else { Vec::new() } {
            if let Some((old, new)) = leaf.before.as_str().zip(leaf.after.and_then(Json::as_str))
                && known.contains(&*new)
                && !known.contains(&*old)
                && is_generated(&new)
                && is_generated(&old)
            {
                found.add(&old);
            }
        }
        found
    };
    let changed = plan.changes.iter().filter(|change| change.action != Action::NoOp);
    Found(parallel::map(changed.collect(), old_values).into_iter().flat_map(|it| it.0).collect())
}
