//! Explains a difference by evaluating the configuration: with the head it must give the plan's new
//! value, and with the base and the previous results its old one. What lies between is to blame.

mod blame;
mod compare;
mod edits;
mod key_format;
mod known;
mod memory;
mod modules;
mod moved;
mod new_code;
mod presence;
mod previous;
mod rekeyed;
mod remedies;
mod reproducer;
mod sensitive;
mod shared_worlds;
mod state;
mod switches;
#[cfg(test)]
mod tests;
mod unknown;

use std::collections::BTreeMap;

use foldhash::HashMap;

pub use compare::is_equivalent;
pub use edits::{NewReference, ReadEdit};
pub use reproducer::Reproducer;

use super::subjects::Subjects;
use super::{BaseCommit, Facts};
use crate::config::{
    Base, BaseFiles, Budget, Checkout, Commits, Configuration, Reads, RootCode, RootVariables, Tree,
};
use crate::plan::graph::{Graph, ObjectId, ROOT};
use crate::plan::wanted::Wishes;
use crate::plan::{Action, Source, SourceGap};
use modules::planned_module;
use previous::PreviousState;
use remedies::TrialContext;
use state::State;

/// The work that evaluation may take, in the steps of [`Budget`]. Past it, facts are guessed.
const BASE_STEPS: usize = 10_000_000;
const STEPS_PER_CHANGE: usize = 2_000;
const MAX_STEPS: usize = 50_000_000;
/// The memory that its values may take at any one time.
const BASE_BYTES: usize = 128 << 20;
const BYTES_PER_CHANGE: usize = 4 << 10;
const MAX_BYTES: usize = 1 << 30;

const NOT_PLANNED: &str = "the checkout does not hold the configuration that was planned";

type Explain = for<'a, 'p> fn(&'a Subjects<'a, 'p>, Option<&'a Reproducer<'a, 'p>>) -> Facts;

/// Calls `explain` with as much as can be evaluated: with the base, without it, or nothing.
pub fn with_reproducer(
    graph: &Graph<'_>,
    source: Option<&Source>,
    wishes: &Wishes,
    explain: Explain,
) -> Facts {
    let checkout = source.and_then(|source| source.checkout.as_ref());
    let (base, mut status) = match checkout.map(Checkout::base) {
        Some(Base::Found(base)) => (Some(&**base), BaseCommit::NotUsed(NOT_PLANNED.into())),
        Some(Base::Missing(why)) => (None, BaseCommit::NotUsed(why.clone())),
        Some(Base::NotGiven) | None => (None, BaseCommit::NotGiven),
    };
    let Some(source) = source.filter(|_| graph.scopes[ROOT].has_source() || base.is_some()) else {
        return Facts { base: status, ..explain(&Subjects::new(graph), None) };
    };
    let previous = source.previous_state().and_then(|bytes| PreviousState::parse(&bytes));
    let attempt = |checkout, base| {
        attempt(graph, source, previous.as_ref(), (checkout, base), wishes, explain)
    };
    if base.is_some() {
        match attempt(checkout, base) {
            Ok(facts) => return Facts { base: BaseCommit::Used, ..facts },
            Err(why) => status = BaseCommit::NotUsed(why),
        }
    }
    let facts = attempt(checkout, None).or_else(|_| attempt(None, None));
    Facts { base: status, ..facts.unwrap_or_else(|_| explain(&Subjects::new(graph), None)) }
}

/// Fails with the reason why the checkout or its base cannot be used.
fn attempt<'a>(
    graph: &'a Graph<'_>,
    source: &'a Source,
    previous: Option<&PreviousState>,
    (checkout, base): (Option<&Checkout>, Option<&dyn BaseFiles>),
    wishes: &Wishes,
    explain: Explain,
) -> Result<Facts, String> {
    let modules = |key: &str| planned_module(graph, source, key);
    let is_refused =
        graph.plan.source_gaps.iter().any(|it| matches!(it, SourceGap::Refused { .. }));
    let root = modules("").ok_or(if is_refused {
        "the root module's source was not used"
    } else {
        NOT_PLANNED
    })?;
    let commits =
        Commits::new(checkout.map(|it| &*it.head), base, checkout.map_or("", |it| &it.root))
            .within(source.budget.clone());
    let changes = graph.plan.changes.len();
    let budget = Budget::new(MAX_STEPS.min(BASE_STEPS + STEPS_PER_CHANGE * changes))
        .with_bytes(MAX_BYTES.min(BASE_BYTES + BYTES_PER_CHANGE * changes));
    let values: BTreeMap<_, _> = graph
        .plan
        .variables
        .iter()
        .map(|(name, value)| (name.clone(), compare::to_value(value.view())))
        .collect();
    let variables = RootVariables::find(&commits, &root.module, &values, &budget);
    let code = match commits.head {
        Some(_) => variables.root_code(root.files.unwrap_or_default()).ok_or(NOT_PLANNED)?,
        None => RootCode::Downloaded(Reads::NONE),
    };
    if let (RootCode::Local(dir), Some(base)) = (&code, base)
        && base.names_in(dir).is_empty()
    {
        return Err("it does not have the root module's folder".into());
    }
    let own_code = match &code {
        RootCode::Local(dir) => Some(dir.clone()),
        RootCode::Downloaded(_) => checkout.is_none().then(String::new),
    };
    let tree = Tree::new(&commits, &modules, code);
    let predecessors = predecessors(graph, &tree);
    let state = State::new(graph, previous, source.workspace(), &predecessors);
    let subjects = Subjects::new(graph);
    let configuration =
        Configuration { tree: &tree, variables: &variables, externals: &state, budget: &budget };
    let reproducer = Reproducer::new(&subjects, configuration, &state);
    let facts = explain(&subjects, Some(&reproducer));
    if facts.is_over_budget {
        return Ok(facts);
    }
    let unparsed =
        || commits.unreadable().map_or(Ok(()), |file| Err(format!("its {file} does not parse")));
    unparsed()?;
    let remedies =
        remedies::find(&TrialContext::new(&reproducer, &facts, source, wishes, own_code));
    unparsed().map(|()| Facts { remedies, ..facts })
}

fn predecessors(graph: &Graph<'_>, tree: &Tree<'_>) -> HashMap<ObjectId, ObjectId> {
    let created = graph
        .changes()
        .filter(|(_, object)| object.action() == Action::Create && tree.commits.base.is_some());
    let old = created.filter_map(|(id, object)| {
        Some((id, graph.find(&tree.address_in_base(&object.change.address)?)?))
    });
    old.filter(|(_, old)| graph.objects[*old].action() == Action::Delete).collect()
}
