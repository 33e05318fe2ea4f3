//! Turns a group into a [`Cause`].

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::caveat::{Inputs, caveat};
use super::context::{Context, Explanation};
use super::{
    avoidable, data_changed, deferred_read, deposed, destroy_plan, drift, edits, forced_attribute,
    index_shift, misdirected, relocated, removed, renamed, requested, scaled_down, special_cases,
    successor, tainted, tried, triggered, unasked, unexplained, unknown_value,
};
use crate::config::Side;
use crate::plan::Path;
use crate::plan::facts::{BaseCommit, Basis, Because, Evidence};
use crate::review::causes::group::Group;
use crate::review::causes::trace::{Trace, chain};
use crate::review::fingerprint::Fingerprint;
use crate::review::graph::Object;
use crate::review::impact::{Destroyed, Losses};
use crate::review::prose::{names, sentences};
use crate::review::{Account, Cause, CauseKind, Confidence, EditedLine, Hop, Impact, impact};

pub fn cause<'p>(trace: &Trace<'_, 'p>, group: &Group<'p>) -> Cause {
    let (graph, kind) = (trace.reasons.graph, group.kind);
    // If another block takes a removed one's place, the guilty line is the removed block's.
    let side = if matches!(kind, CauseKind::Removed | CauseKind::Relocated)
        && is_replaced_in_place(trace, group)
    {
        Side::Base
    } else {
        Side::Head
    };
    let mut guilty: Vec<_> =
        group.blame.edits.iter().map(|&edit| &graph.plan.facts.edits[edit]).collect();
    guilty.sort_by_key(|edit| edits::place(edit, side));
    let deferring = if kind == CauseKind::DeferredRead { &group.roots[..] } else { &[] };
    let context = Context {
        graph,
        trace,
        group,
        chain: chain(trace, &group.members, deferring),
        edits: guilty,
    };
    let mut explanation = explain(&context);
    let is_unasked = unasked::replace_explanation(&context, &mut explanation);
    tried::add(&context, &mut explanation.remedies);
    special_cases::replace_remedies(&context, &mut explanation);

    let members: Vec<&Object<'_>> = group.members.iter().map(|&id| &graph.objects[id]).collect();
    let impacts: Vec<Impact> =
        members.iter().map(|member| impact::impact(graph, member, kind)).collect();
    let losses = Losses::of(group.members.iter().zip(&impacts).map(|(id, impact)| Destroyed {
        object: &graph.objects[*id],
        impact,
        is_root: group.roots.binary_search(id).is_ok(),
    }));
    let introduced = introduced(&context);
    let evidence = if introduced.is_some() {
        group.evidence.and(group.blame.evidence)
    } else {
        group.evidence
    };
    let [edit, opening] = match introduced {
        Some(true) => [(); 2].map(|()| edits::describe(&context.edits, side)),
        Some(false) => not_this_change(&context, is_unasked, !evidence.is_guessed()),
        None => Default::default(),
    };
    let (title, summary) =
        (losses.title(), sentences([&opening, &explanation.summary, &losses.by_address()]));
    let avoidable = avoidable::answer(&context, &explanation.remedies, is_unasked);
    let account = Some(Account { edit, effect: explanation.summary, avoidable });
    let (confidence, caveat) = match (kind, evidence) {
        (CauseKind::Unexplained, _) => (Confidence::Unknown, explanation.caveat),
        (_, Evidence::Guessed(basis)) => {
            (Confidence::Inferred, Some(caveat(basis, inputs(&context), introduced == Some(false))))
        }
        (_, Evidence::Exact) => (Confidence::Proven, None),
    };
    let lines = context.edits.iter().filter_map(|edit| edits::place(edit, side));
    let lines: Vec<_> =
        lines.map(|(location, side)| EditedLine { location: location.clone(), side }).collect();
    let roots = group.roots.iter().filter(|_| kind != CauseKind::Unexplained);
    Cause {
        id: fingerprint(kind, &members, &impacts),
        kind,
        risk: impacts.iter().map(|impact| impact.risk).max().unwrap_or_default(),
        avoidable: group.avoidable,
        confidence,
        caveat,
        introduced,
        roots: roots.map(|&id| graph.objects[id].change.key().into()).collect(),
        members: impacts.iter().map(|impact| impact.address.clone()).collect(),
        summary,
        account,
        title,
        location: context.edits.iter().find_map(|edit| edit.head.clone()).or(explanation.location),
        edits: lines,
        chain: explanation.first_hops.into_iter().chain(hops(&context)).collect(),
        remedies: explanation.remedies,
        impacts,
        consequences: Vec::new(),
    }
}

fn explain(context: &Context<'_, '_>) -> Explanation {
    match context.group.kind {
        CauseKind::DeferredRead => deferred_read::explain(context),
        CauseKind::UnknownValue => unknown_value::explain(context),
        kind if kind.is_forced() && context.group.avoidable => misdirected::explain(context),
        CauseKind::ForcedAttribute | CauseKind::IamReplacement => {
            forced_attribute::explain(context)
        }
        CauseKind::DataChanged => data_changed::explain(context),
        CauseKind::Drift => drift::explain(context),
        CauseKind::Triggered => triggered::explain(context),
        CauseKind::Tainted => tainted::explain(context),
        CauseKind::Requested => requested::explain(context),
        CauseKind::Renamed if !context.group.successions.is_empty() => successor::explain(context),
        CauseKind::Renamed => renamed::explain(context),
        CauseKind::Relocated => relocated::explain(context),
        CauseKind::IndexShift => index_shift::explain(context),
        CauseKind::Removed => removed::explain(context),
        CauseKind::ScaledDown => scaled_down::explain(context),
        CauseKind::DestroyPlan => destroy_plan::explain(),
        CauseKind::Deposed => deposed::explain(context),
        CauseKind::Unexplained => unexplained::explain(context),
    }
}

fn inputs(Context { graph, group, .. }: &Context<'_, '_>) -> Inputs {
    let objects = group.members.iter().chain(group.moves.iter().map(|(_, new)| new));
    let mut scopes = objects.map(|&id| &graph.scopes[graph.objects[id].scope]);
    Inputs {
        has_base: graph.plan.facts.base == BaseCommit::Used,
        is_from_new_code: group.blame.evidence == Evidence::Guessed(Basis::SharedInput),
        is_out_of_steps: graph.plan.facts.is_out_of_steps,
        has_source: scopes.all(|scope| scope.module.is_none() || scope.has_source()),
    }
}

fn is_replaced_in_place(trace: &Trace<'_, '_>, group: &Group<'_>) -> bool {
    let mut edits = group.blame.edits.iter().map(|&edit| &trace.reasons.facts.edits[edit]);
    edits.any(|edit| edit.is_block() && edit.base.is_some() && edit.head.is_some())
}

/// That no line of the change did it, and what did: as an answer, and as the start of a summary.
fn not_this_change(context: &Context<'_, '_>, is_unasked: bool, is_proven: bool) -> [String; 2] {
    let source =
        context.group.blame.outside.and_then(|it| edits::source(it, context.group.kind, is_proven));
    if source.is_none() && !is_unasked {
        return Default::default();
    }
    let source = source.filter(|_| !is_unasked).unwrap_or_default();
    let own_edits = if is_unasked { String::new() } else { own_edits_too(context) };
    edits::not_to_blame(is_proven).map(|lead| sentences([lead, &source, &own_edits]))
}

/// For a cause that the change did not bring: its edits that would bring it as well.
fn own_edits_too(context: &Context<'_, '_>) -> String {
    let reasons = context.group.roots.iter().flat_map(|&id| context.trace.reasons.of_object(id));
    let edits =
        reasons.flat_map(|reason| &reason.edits).map(|&edit| &context.graph.plan.facts.edits[edit]);
    let lines: BTreeSet<String> =
        edits.filter_map(|edit| Some(edit.place()?.0.to_string())).collect();
    if lines.is_empty() {
        String::new()
    } else {
        format!("This change's own edit at {} would do the same.", names(lines, 3))
    }
}

fn introduced(context: &Context<'_, '_>) -> Option<bool> {
    let has_base = context.graph.plan.facts.base == BaseCommit::Used;
    match context.group.blame.outside.map(|reason| &reason.because) {
        _ if !context.edits.is_empty() => Some(true),
        _ if matches!(context.group.kind, CauseKind::DestroyPlan | CauseKind::Deposed) => {
            Some(false)
        }
        Some(Because::Drift | Because::Tainted | Because::Requested) => Some(false),
        // The `import` block is most often new in this change, but the commits' are not compared.
        Some(Because::Import) => None,
        Some(_) if has_base => Some(false),
        _ => None,
    }
}

fn hops(context: &Context<'_, '_>) -> impl Iterator<Item = Hop> {
    let (graph, mut seen) = (context.graph, HashSet::default());
    let links = context
        .chain
        .iter()
        .filter(move |link| seen.insert((link.from, link.to, &link.reason.attribute)));
    links.map(|link| Hop {
        from: graph.objects[link.from].address().into(),
        to: graph.objects[link.to].address().into(),
        attribute: link.reason.attribute.to_string(),
        location: link.location(graph),
        inferred: link.reason.evidence.is_guessed(),
    })
}

/// Covers all that an approver is shown of the damage. It leaves out the objects' own ids, so that
/// the same cause has the same id in every workspace.
fn fingerprint(kind: CauseKind, members: &[&Object<'_>], impacts: &[Impact]) -> String {
    let mut fingerprint = Fingerprint::of(kind.into());
    for (member, impact) in members.iter().zip(impacts) {
        let change = member.change;
        fingerprint.add(&impact.address).add(change.action.into()).add(&impact.loses.to_string());
        // A `moved` block can put another object under an approved address.
        change.previous_address.iter().for_each(|old| _ = fingerprint.add(old));
        for guard in member.kind.into_iter().flat_map(|kind| kind.active_guards(change.before())) {
            fingerprint.add(&guard.attribute).add(&change.before().dotted(&guard.attribute).text());
        }
        let whole = [Path::default()];
        let forcing = if change.replace_paths.is_empty() && kind.is_forced() {
            &whole[..]
        } else {
            &change.replace_paths
        };
        for leaf in change.leaves_at_each(forcing).flatten() {
            fingerprint.add(&leaf.path.to_string());
            if let Some(after) = leaf.after {
                fingerprint.add(&leaf.before.text()).add(&after.text());
            }
        }
    }
    fingerprint.id()
}

impl CauseKind {
    fn is_forced(self) -> bool {
        matches!(self, Self::ForcedAttribute | Self::IamReplacement)
    }
}
