//! The reasons for one subject, one step upstream. Each difference is evaluated, and guessed only
//! where that fails.

mod barrier;
mod deferred_read;
mod leaves;
mod stated;
mod triggers;

use std::cell::{LazyCell, RefCell};

use foldhash::{HashMap, HashSet};

use super::differences::{
    drop_reordered, forcing_leaves, is_argument, is_default_noise, is_derived,
    is_former_default_tag,
};
use super::guess::{Guesser, OwnValue};
use super::reproduce::Reproducer;
use super::subjects::Subjects;
use super::{Barrier, Basis, Because, Carries, Evidence, Reason, Subject};
use crate::plan::graph::ObjectId;
use crate::plan::{self, Action, Leaf, Path};

/// More differences than this in one object are not explained one by one.
const MAX_LEAVES: usize = 64;

pub struct Explainer<'g, 'a, 'p> {
    subjects: &'a Subjects<'a, 'p>,
    guesser: &'g Guesser<'a, 'p>,
    reproducer: Option<&'a Reproducer<'a, 'p>>,
    /// The forcing values that are an object's own, where no edit is known to be behind them.
    pub own_values: RefCell<Vec<OwnValue<'p>>>,
    holds: RefCell<HashMap<Barrier, bool>>,
    /// The reasons for subjects that were found along with those of another.
    found: RefCell<HashMap<Subject, Vec<Reason>>>,
}

impl<'g, 'a, 'p> Explainer<'g, 'a, 'p> {
    pub fn new(
        subjects: &'a Subjects<'a, 'p>,
        guesser: &'g Guesser<'a, 'p>,
        reproducer: Option<&'a Reproducer<'a, 'p>>,
    ) -> Self {
        Self {
            subjects,
            guesser,
            reproducer,
            own_values: RefCell::default(),
            holds: RefCell::default(),
            found: RefCell::default(),
        }
    }

    pub fn of(&self, subject: &Subject) -> Vec<Reason> {
        let mut reasons = match *subject {
            Subject::Barrier(ref barrier) => {
                return self.of_barrier(barrier);
            }
            Subject::Argument(id, ref name, part) => {
                let found = self.found.borrow_mut().remove(subject);
                found.unwrap_or_else(|| self.of_argument(id, self.subjects.path(name, part)))
            }
            Subject::Object(id) => match self.subjects.graph.objects[id].action() {
                Action::Read => self.of_deferred_read(id),
                Action::NoOp => self.of_unchanged(id),
                Action::Create | Action::Delete => self.of_presence(id),
                Action::Update => self.of_update(id),
                action if action.replaces() || action == Action::CreateAndForget => {
                    self.of_replacement(id)
                }
                _ => Vec::new(),
            },
        };
        // Providers add differences of their own to an object that changes for another reason.
        let is_noise = |reason: &Reason| match reason.because {
            Because::ProviderDefault | Because::Import => true,
            Because::Function => reason.evidence == Evidence::Guessed(Basis::HiddenFunction),
            Because::Unapplied | Because::Variable(_) => matches!(
                reason.evidence,
                Evidence::Guessed(Basis::NotReproduced | Basis::Opaque | Basis::References)
            ),
            _ => false,
        };
        if !reasons.iter().all(is_noise) {
            reasons.retain(|reason| !is_noise(reason));
        }
        reasons.dedup_by(|a, b| {
            (&a.because, &a.attribute, a.evidence, &a.edits)
                == (&b.because, &b.attribute, b.evidence, &b.edits)
        });
        reasons
    }

    fn of_argument(&self, id: ObjectId, path: Path) -> Vec<Reason> {
        let (change, name) = (self.subjects.graph.objects[id].change, path.attribute());
        let mut leaves = match self.reproducer.and_then(|it| it.predecessor_value(id)) {
            Some(old) => plan::differing_leaves(
                &path,
                old.at(&path),
                change.after().at(&path),
                change.unknown().mask_at(&path),
            ),
            None if change.action == Action::Create => {
                change.leaves_at(&path).into_iter().filter(|leaf| leaf.after.is_none()).collect()
            }
            None => change.leaves_at(&path),
        };
        drop_reordered(&mut leaves);
        let mut reasons = self.of_leaves(id, &leaves);
        if change.action == Action::Update || change.action.replaces() {
            reasons.extend(self.of_slight_edits(id, std::slice::from_ref(&path), &leaves));
        }
        if reasons.is_empty() {
            return vec![self.subjects.edge(
                Subject::Object(id),
                Carries::UnknownValue,
                name,
                Evidence::Exact,
            )];
        }
        reasons
    }

    /// A data source with a new result, or an object that was changed outside Terraform.
    fn of_unchanged(&self, id: ObjectId) -> Vec<Reason> {
        match self.reproducer {
            _ if !self.subjects.graph.objects[id].is_data() => {
                vec![Reason::new(Because::Drift, "", Evidence::Exact)]
            }
            Some(reproducer) => reproducer.of_new_result(id),
            None => vec![Reason::new(Because::NewResult, "", Evidence::Exact)],
        }
    }

    fn of_presence(&self, id: ObjectId) -> Vec<Reason> {
        let graph = self.subjects.graph;
        // An object that vanished is planned as a plain create.
        if graph.objects[id].action() == Action::Create
            && graph.drift_of(id).is_some_and(|drift| drift.action == Action::Delete)
        {
            return vec![Reason::new(Because::Drift, "", Evidence::Exact)];
        }
        let evaluated = self.reproducer.and_then(|it| it.of_presence(id));
        if let (Some(reproducer), Some([reason])) = (self.reproducer, evaluated.as_deref())
            && graph.objects[id].action() == Action::Delete
        {
            for edited in reproducer.edits_under_old_key(id, reason) {
                let argument = Subject::Argument(id, edited.attribute.clone(), 0);
                self.subjects.add(argument.clone());
                self.found.borrow_mut().entry(argument).or_default().push(edited);
            }
        }
        evaluated.unwrap_or_else(|| vec![Reason::new(Because::Configuration, "", Evidence::Exact)])
    }

    fn of_update(&self, id: ObjectId) -> Vec<Reason> {
        let object = &self.subjects.graph.objects[id];
        let (derived, mut leaves): (Vec<_>, Vec<_>) = object
            .change
            .leaves_at(&[])
            .into_iter()
            .partition(|leaf| is_derived(leaf.path.attribute()));
        // Plan JSON has no trace of a dynamic block, so a list may be set although it is no argument.
        let may_be_set = |leaf: &Leaf<'_>| {
            is_argument(object, leaf)
                || object.block.is_some() && leaf.before.is_array() && !leaf.before.is_empty()
        };
        leaves.retain(|leaf| leaf.after.is_some() || may_be_set(leaf));
        leaves.retain(|leaf| !is_former_default_tag(self.subjects.graph, id, leaf));
        drop_reordered(&mut leaves);
        let paths = LazyCell::new(|| {
            let arguments = object.block.into_iter().flat_map(|block| &block.arguments.parts);
            Vec::from_iter(arguments.map(|(name, _)| Path::dotted(name)))
        });
        if leaves.is_empty() && derived.is_empty() {
            leaves = object.change.slight_leaves(&paths);
            leaves.retain(Leaf::is_slight);
        }
        let mut reasons = self.of_leaves(id, &leaves);
        if self.reproducer.is_some() {
            reasons.extend(self.of_slight_edits(id, &paths, &leaves));
        }
        let own_keys = LazyCell::new(|| HashSet::from_iter(leaves.iter().map(|it| it.path.last())));
        let is_own_tag = |tag: &Leaf<'_>| own_keys.contains(&tag.path.last());
        let from_provider = derived.iter().filter(|tag| tag.after.is_some() && !is_own_tag(tag));
        reasons.extend(
            from_provider
                .take(MAX_LEAVES)
                .flat_map(|tag| self.reproducer.map(|it| it.of_default_tag(id, tag)))
                .flatten(),
        );
        reasons
    }

    fn of_replacement(&self, id: ObjectId) -> Vec<Reason> {
        let object = &self.subjects.graph.objects[id];
        let (mut leaves, evidence) = forcing_leaves(object);
        // The new object gets the configured value of what is ignored, but that forces nothing.
        let ignored = self.reproducer.map(|it| it.ignored(id)).unwrap_or_default();
        let counts = |leaf: &Leaf<'_>| !ignored.iter().any(|path| leaf.path.starts_with(path));
        if leaves.iter().any(counts) {
            leaves.retain(counts);
        }
        let mut reasons: Vec<_> = self
            .of_leaves(id, &leaves)
            .into_iter()
            .map(|reason| reason.weakened(evidence))
            .collect();
        reasons.extend(self.of_slight_edits(id, &object.change.replace_paths, &leaves));
        match object.change.reason {
            Some(plan::Reason::ReplaceBecauseTainted) => {
                reasons.push(Reason::new(Because::Tainted, "", Evidence::Exact))
            }
            Some(plan::Reason::ReplaceByRequest) => {
                reasons.push(Reason::new(Because::Requested, "", Evidence::Exact))
            }
            Some(plan::Reason::ReplaceByTriggers) => {
                reasons.extend(triggers::reasons(self.subjects, self.guesser, self.reproducer, id))
            }
            _ if reasons.is_empty() && !object.change.replace_paths.is_empty() => {
                reasons = self.of_computed_attribute(id, &leaves)
            }
            _ => {}
        }
        self.own_values.borrow_mut().extend(self.own_value(id, leaves, &reasons));
        reasons
    }

    fn own_value(
        &self,
        id: ObjectId,
        mut leaves: Vec<Leaf<'p>>,
        reasons: &[Reason],
    ) -> Option<OwnValue<'p>> {
        let supplier = |reason: &Reason| {
            let from = self
                .subjects
                .get(reason.edge().filter(|edge| edge.carries == Carries::KnownValue)?.from)?;
            from.object().filter(|&id| {
                matches!(from, Subject::Argument(..))
                    || matches!(
                        self.subjects.graph.objects[id].action(),
                        Action::Create | Action::Update
                    )
            })
        };
        let is_own = |reason: &&Reason| {
            reason.because.is_own_value() && reason.edits.is_empty() || supplier(reason).is_some()
        };
        let own: Vec<&Reason> = reasons.iter().filter(is_own).collect();
        leaves.retain(|leaf| own.iter().any(|reason| reason.attribute == leaf.path.attribute()));
        (!own.is_empty()).then(|| OwnValue {
            id,
            leaves,
            supplier: own.iter().find_map(|reason| supplier(reason)),
        })
    }

    /// The forcing attribute is unknown and nothing supplies it, so the provider works it out from others.
    fn of_computed_attribute(&self, id: ObjectId, forcing: &[Leaf<'p>]) -> Vec<Reason> {
        let object = &self.subjects.graph.objects[id];
        let mut others = object.change.leaves_at(&[]);
        let forcing = HashSet::from_iter(forcing.iter().map(|leaf| &leaf.path));
        others.retain(|leaf| {
            is_argument(object, leaf)
                && !is_default_noise(leaf)
                && !forcing.contains(&leaf.path)
                && !is_derived(leaf.path.attribute())
        });
        let guessed = |reason: Reason| reason.weakened(Evidence::Guessed(Basis::ComputedAttribute));
        self.of_leaves(id, &others).into_iter().map(guessed).collect()
    }
}
