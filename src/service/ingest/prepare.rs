//! The part of an upload that only computes: reading, reviewing and encoding.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use chrono::{DateTime, Utc};

use super::unpack;
use crate::plan::facts::Facts;
use crate::plan::{self, Plan, Source};
use crate::review;
use crate::review::across::{Commit, Outline, Surroundings};
use crate::service::across::{Foreseen, with_its_past};
use crate::service::error::{Error, Result};
use crate::store::{NewPlan, NewState, NewSummary, PlanContext};

/// A plan that has been read. Its methods belong on a blocking thread.
pub struct Received {
    pub plan: Arc<Plan>,
    made_at: Option<DateTime<Utc>>,
}

/// A plan's outline, and what is stored of that.
pub struct Outlined {
    pub outline: Arc<Outline>,
    /// The keys of what it takes away. None if it takes nothing.
    pub lookups: Option<BTreeSet<String>>,
    pub summary: NewSummary,
    pub state: Option<Arc<NewState>>,
}

impl Received {
    pub fn new(mut plan: Plan) -> Self {
        // Without it, a plan that is made again and comes out the same is a repeat.
        let made_at = plan.timestamp.take().and_then(|text| text.parse().ok());
        Self { plan: plan.into(), made_at }
    }

    /// Whether the outline passed the budget of work, and the plan does not say so yet.
    pub fn needs_refusal(&self, outlined: &Outlined) -> bool {
        outlined.outline.is_over_budget && !self.plan.facts.is_over_budget
    }

    /// The stored plan then says so, and every later review of it is a refusal too.
    pub fn over_budget(&self) -> Self {
        let plan = Plan { facts: Facts::over_budget(), ..Plan::clone(&self.plan) };
        Self { plan: plan.into(), made_at: self.made_at }
    }

    /// Also gives what stands for the surroundings that the review was told of.
    pub fn review(
        &self,
        context: PlanContext,
        among: Option<(&Outlined, &Foreseen)>,
        had_objects: bool,
    ) -> io::Result<(NewPlan, Option<u64>)> {
        let (review, digest) = match among {
            Some((Outlined { outline, lookups: Some(lookups), .. }, foreseen)) => {
                let (commit, known) = (&Commit::default(), &foreseen.known()?);
                let surroundings = Surroundings { workspace: &context.workspace, commit, known };
                (
                    review::review_among(&self.plan, outline, surroundings),
                    surroundings.digest(lookups),
                )
            }
            _ => (review::review(&self.plan), None),
        };
        let review = with_its_past(review, had_objects);
        Ok((NewPlan::new(context, &self.plan, review, had_objects)?, digest))
    }

    pub fn outline(&self, workspace: &str, shows_state: bool) -> io::Result<Outlined> {
        let outline = Arc::new(Outline::of(&self.plan));
        let lookups = outline.lookups(workspace);
        let has_state = shows_state && outline.summary.is_whole;
        Ok(Outlined {
            summary: NewSummary::new(&outline.summary, lookups.as_ref())?,
            state: has_state.then(|| NewState::new(outline.clone(), self.made_at).into()),
            outline,
            lookups,
        })
    }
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
        review::read_with_log(plan, log, source.as_ref()).map_err(|error| invalid(&error))?;
    <[Plan; 1]>::try_from(plans).map(|[plan]| plan).map_err(|plans| {
        let count = plans.len();
        Error::Invalid(format!("the body holds {count} plans; send each with its own workspace"))
    })
}
