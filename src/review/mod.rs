//! A [`Plan`] to a [`Review`]. Nothing here is async, or knows of SQL, HTTP or policy.

pub mod across;
pub mod catalogue;
mod causes;
mod consequences;
mod damage;
mod failure;
mod fingerprint;
mod found_change;
mod graph;
mod impact;
mod model;
pub mod prose;
mod rebuild;
mod rewiring;
pub mod rules;
mod snippets;
mod wanted;

pub use damage::{Damage, damage};
pub use found_change::FoundChange;
pub use model::*;
pub use rules::{note_earlier_objects, state_has_objects};
pub use snippets::{handover_blocks, moved_block};
pub use wanted::{read, read_with_log, wanted};

use crate::plan::facts::BaseCommit;
use crate::plan::{Action, Plan, SourceGap, bucket, parallel};
use across::{Outline, Surroundings};
use fingerprint::Fingerprint;
use graph::Graph;
use prose::{code, count, names};

/// Changes with anything that could change a review.
pub const ENGINE_VERSION: &str = env!("PLANCAUSE_ENGINE");

/// The review of a plan by itself.
pub fn review(plan: &Plan) -> Review {
    review_with(plan, None)
}

/// The review of a plan, with what it does to other workspaces. `outline` is the plan's own.
pub fn review_among(plan: &Plan, outline: &Outline, surroundings: Surroundings<'_>) -> Review {
    if outline.is_over_budget {
        refusal(plan)
    } else {
        review_with(plan, Some((outline, surroundings)))
    }
}

fn review_with(plan: &Plan, among: Option<(&Outline, Surroundings<'_>)>) -> Review {
    if plan.facts.is_over_budget {
        return refusal(plan);
    }
    let graph = Graph::new(plan, catalogue::lookup);
    let leaving = among.map(|(_, surroundings)| surroundings.leaving()).unwrap_or_default();
    let (explain, check) = (|| causes::explain(&graph, &leaving), || rules::check(&graph));
    let (causes::Explained { mut causes, moved }, mut raised) =
        parallel::join(graph.objects.len(), explain, check);
    let mut notes = notes(plan, !causes.is_empty() || !raised.is_empty() || plan.errored);
    if let Some((outline, surroundings)) = among {
        let reach = across::reach(&graph, outline, surroundings);
        reach.add_order(&mut causes);
        raised.extend(rules::used_elsewhere::raise(&graph, &reach));
        raised.sort_by_key(|raised| std::cmp::Reverse(raised.finding.risk));
        notes.splice(..0, surroundings.arrival_notes());
    }
    let mut findings = consequences::attach(&mut causes, raised);
    // Nobody can act on a line of a downloaded module, and no annotation can sit there.
    for finding in &mut findings {
        let scope = graph.split(&finding.address).map(|(scope, _)| scope);
        finding.location =
            scope.and_then(|scope| graph.call_site(scope, [])).or(finding.location.take());
    }
    let failure = failure::explain(&graph, &findings);
    if graph.budget.is_exceeded() {
        return refusal(plan);
    }
    let partial = partial(plan).filter(|_| failure.is_none());
    let counts = counts(plan);

    let (status, least_risk) = match (&failure, &partial) {
        (Some(_), _) => (Status::Failed, Risk::High),
        (_, Some(_)) => (Status::Partial, Risk::Medium),
        _ => (Status::Complete, if counts.forget > 0 { Risk::Low } else { Risk::None }),
    };
    let risks =
        causes.iter().map(|cause| cause.risk).chain(findings.iter().map(|finding| finding.risk));
    let impacts = causes.iter().flat_map(|cause| &cause.impacts);
    Review {
        status,
        risk: risks.fold(least_risk, Risk::max),
        counts,
        data_loss: impacts
            .filter(|impact| impact.loses.is_data_loss())
            .map(|impact| impact.address.clone())
            .collect(),
        causes,
        moved,
        findings,
        failure,
        partial,
        notes,
    }
}

/// Stands for the review of a plan that would take more than its budget of work. It counts as a
/// failed run, so that nothing takes the lack of causes for safety.
pub fn refusal(plan: &Plan) -> Review {
    Review {
        status: Status::Failed,
        risk: Risk::High,
        counts: counts(plan),
        causes: Vec::new(),
        data_loss: Vec::new(),
        moved: Vec::new(),
        findings: Vec::new(),
        failure: Some(failure::over_budget(plan)),
        partial: None,
        notes: Vec::new(),
    }
}

fn counts(plan: &Plan) -> Counts {
    let mut counts = Counts { outputs: plan.outputs.len(), ..Counts::default() };
    for change in &plan.changes {
        *match change.action {
            Action::NoOp => &mut counts.noop,
            Action::Create => &mut counts.create,
            Action::Read => &mut counts.read,
            Action::Update => &mut counts.update,
            Action::Delete => &mut counts.delete,
            Action::Replace | Action::CreateBeforeDestroy => &mut counts.replace,
            Action::Forget | Action::CreateAndForget => &mut counts.forget,
            Action::Unknown | Action::UnknownWithDelete => &mut counts.unknown,
        } += 1;
        counts.import += usize::from(change.importing);
        counts.moved += usize::from(change.previous_address.is_some());
    }
    counts
}

fn partial(plan: &Plan) -> Option<Partial> {
    let summary = match (plan.deferred.len(), plan.complete) {
        (0, Some(false)) => "This plan was made with `-target`, `-exclude` or `-refresh-only`, so it leaves out whatever else would change.".into(),
        (0, _) => return None,
        (deferred, _) => {
            let changes = count(deferred, "change", "changes");
            format!("This plan defers {changes} to a later run: {}.", names(&plan.deferred, 3))
        }
    };
    let mut fingerprint = Fingerprint::of("partial");
    for change in plan.changes.iter().filter(|change| change.action != Action::NoOp) {
        fingerprint.add(&change.key()).add(change.action.into());
    }
    plan.deferred.iter().for_each(|address| _ = fingerprint.add(address));
    Some(Partial { id: fingerprint.id(), summary })
}

/// A module that does not parse is worth a note only if there is something to explain.
fn notes(plan: &Plan, has_damage: bool) -> Vec<String> {
    let gaps = plan.source_gaps.iter().filter_map(|gap| match gap {
        SourceGap::Unreadable(file) => has_damage.then_some((Some("does not parse".into()), file)),
        SourceGap::Refused { file, problem } => {
            has_damage.then(|| (Some(problem.to_string()), file))
        }
        SourceGap::Different(dir) => Some((None, dir)),
    });
    let gaps = bucket(gaps).into_iter().take(5).map(|(problem, places)| {
        let others = match places.len() - 1 {
            0 => String::new(),
            more => format!(" The same goes for {}.", count(more, "more file", "more files")),
        };
        match problem {
            Some(problem) => {
                format!(
                    "{} {problem}, so its module's source was not used.{others}",
                    code(places[0])
                )
            }
            None => format!(
                "The source in {} is not what was planned, so it was not used.",
                names(places, 3)
            ),
        }
    });
    let untold = (plan.complete.is_none() && !plan.errored).then(|| {
        "This version's JSON does not say whether the plan was targeted; the saved plan does."
            .to_owned()
    });
    let base = match &plan.facts.base {
        BaseCommit::NotUsed(why) => {
            Some(format!("No edit is named, since the base commit was not used: {}.", code(why)))
        }
        _ => None,
    };
    gaps.chain(base).chain(untold).collect()
}
