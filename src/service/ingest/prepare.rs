//! The part of an upload that only computes: reading, reviewing and encoding.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use bytes::Bytes;

use super::unpack;
use crate::plan::facts::Facts;
use crate::plan::{self, Action, Plan, Source};
use crate::review;
use crate::review::across::{Summary, lookups};
use crate::service::across::{shows_state, with_its_past};
use crate::service::error::{Error, Result};
use crate::store::{KnownWorkspace, NewPlan, NewState, NewSummary, PlanContext};

pub struct Prepared {
    pub new: NewPlan,
    /// The plan itself, if it takes something away and so may be reviewed again at once.
    pub plan: Option<Arc<Plan>>,
    pub summary: NewSummary,
    pub state: Option<NewState>,
    /// The addresses at which it only creates, if that could use up an approval.
    pub creates: HashSet<String>,
}

pub fn prepare(
    mut plan: Plan,
    context: PlanContext,
    known: KnownWorkspace,
) -> io::Result<Prepared> {
    // Without it, a plan that is made again and comes out the same is a repeat.
    let made_at = plan.timestamp.take().and_then(|text| text.parse().ok());
    let (workspace, shows_state) = (context.workspace.clone(), shows_state(&context, known));
    let summarise = || {
        let (summary, encoded) = summarise(&plan, &workspace)?;
        let is_over_budget = summary.is_over_budget;
        let state = (shows_state && summary.is_whole).then(|| NewState::new(summary, made_at));
        io::Result::Ok((encoded, state, is_over_budget))
    };
    let encode = || {
        let review = with_its_past(review::review(&plan), known.had_objects);
        NewPlan::new(context.clone(), &plan, review, known.had_objects)
    };
    let (summarised, new) = rayon::join(summarise, encode);
    let (summary, state, is_over_budget) = summarised?;
    if is_over_budget && !plan.facts.is_over_budget {
        // The stored plan says so, and every later review of it is then a refusal too.
        return prepare(Plan { facts: Facts::over_budget(), ..plan }, context, known);
    }
    let creates =
        plan.changes.iter().filter(|it| known.has_approvals && it.action == Action::Create);
    let creates = creates.map(|it| it.address.as_str().into()).collect();
    let plan = summary.takes_away().then(|| Arc::new(plan));
    Ok(Prepared { new: new?, plan, summary, state, creates })
}

pub fn summarise(plan: &Plan, workspace: &str) -> io::Result<(Summary, NewSummary)> {
    let (mut summary, lookups) = (Summary::of(plan), lookups(workspace, plan));
    summary.is_over_budget |= lookups.is_none();
    let encoded = NewSummary::new(&summary, &lookups.unwrap_or_default())?;
    Ok((summary, encoded))
}

pub fn read(
    [plan, source, log]: [Bytes; 3],
    sizes: [usize; 3],
    configuration: Option<Source>,
) -> Result<Plan> {
    let invalid = |error: &dyn std::error::Error| Error::Invalid(error.to_string());
    let (plan, log) = (unpack::unpack(plan, sizes[0])?, unpack::unpack(log, sizes[2])?);
    let source = Some(unpack::unpack(source, sizes[1])?).filter(|source| !source.is_empty());
    // An encrypted plan or a remote run's bookmark shows no source, and the JSON is enough.
    let source = source.filter(|source| !plan::is_sealed(source));
    let source = source.map(|archive| Source::from_archive(&archive)).transpose();
    let source = source.map_err(|error| invalid(&error))?.or(configuration);
    // A run that fails early leaves only its log.
    let (plan, log) = if plan.is_empty() { (log, None) } else { (plan, Some(log)) };
    let log = log.as_deref().filter(|log| !log.is_empty());
    let plans =
        review::read_with_log(&plan, log, source.as_ref()).map_err(|error| invalid(&error))?;
    <[Plan; 1]>::try_from(plans).map(|[plan]| plan).map_err(|plans| {
        let count = plans.len();
        Error::Invalid(format!("the body holds {count} plans; send each with its own workspace"))
    })
}
