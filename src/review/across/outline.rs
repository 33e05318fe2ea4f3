//! What one plan has to do with other workspaces: what it uses, and what it takes away.

use std::collections::BTreeSet;

use super::losses::Losses;
use super::summary::Summary;
use super::uses::Identifiers;
use crate::plan::Plan;
use crate::review::catalogue;
use crate::review::graph::Graph;

/// Both parts need the identifiers of every object, so they are made together.
#[derive(Default)]
pub struct Outline {
    pub summary: Summary,
    /// Making it passed the budget of work, so it is empty, and the plan must not pass.
    pub is_over_budget: bool,
    /// None if the plan takes nothing away.
    pub(in crate::review) losses: Option<Losses>,
}

impl Outline {
    pub fn of(plan: &Plan) -> Self {
        let over_budget = Self { is_over_budget: true, ..Self::default() };
        if plan.facts.is_over_budget {
            return over_budget;
        }
        let graph = Graph::new(plan, catalogue::lookup);
        let identifiers = Vec::from_iter(graph.objects.iter().map(Identifiers::of));
        let (summary, losses) =
            (Summary::of(&graph, &identifiers), Losses::of(&graph, &identifiers));
        if graph.budget.is_exceeded() {
            return over_budget;
        }
        Self { summary, is_over_budget: false, losses }
    }

    /// The keys of the uses that can matter to the plan's review. None if no other workspace can.
    pub fn lookups(&self, workspace: &str) -> Option<BTreeSet<String>> {
        let keys = self.losses.as_ref()?.lookups(workspace);
        (!keys.is_empty() || self.summary.departs()).then_some(keys)
    }
}
