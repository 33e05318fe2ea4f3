//! What defers the read and where, and the lasting fix.

use foldhash::HashSet;

use super::context::{Context, Explanation};
use super::phrases::at;
use super::remedy::{advice, hcl};
use super::two_steps::two_steps;
use crate::plan::facts::{Barrier, Carries, Deferral, Way};
use crate::plan::{Target, bucket};
use crate::review::Remedy;
use crate::review::causes::trace::Link;
use crate::review::graph::{Graph, ObjectId};
use crate::review::prose::{code, names, sentences};
use crate::review::rewiring::EARLY_READ;
use crate::review::snippets::pasteable;

const MAX_FIXES: usize = 4;

pub fn explain<'p>(context: &Context<'_, 'p>) -> Explanation {
    let graph = context.graph;
    let is_root = |link: &&Link<'p>| context.group.roots.binary_search(&link.from).is_ok();
    let waits: Vec<&Link<'p>> = context.chain.iter().filter(is_root).collect();
    let hits = context.first_hits();
    // The sentence follows one read: the one that does the most harm, or that cannot be fixed.
    let is_unknown_argument = |link: &&&Link<'p>| link.edge.carries != Carries::Order;
    let is_worst = |link: &&&Link<'p>| hits.first().is_some_and(|hit| hit.from == link.to);
    let chosen = waits.iter().find(is_unknown_argument).or(waits.iter().find(is_worst));
    let Some(first) = chosen.or(waits.first()) else { return Explanation::default() };
    let location = context.location_of_link(first);

    let also =
        match context.group.roots.iter().filter(|&&id| id != first.from).collect::<Vec<_>>()[..] {
            [] => String::new(),
            [&other] => format!(", as does the change of {}", code(graph.objects[other].address())),
            ref others => format!(", as do {} more pending changes", others.len()),
        };
    let summary = format!(
        "{} defers the read of {} until the apply, through {}{}{also}. So {} is unknown and forces replacement.",
        context.pending_change(first.from),
        code(graph.objects[first.to].address()),
        route(graph, first),
        at(location.as_ref()),
        context.targets(&hits),
    );

    let reads: Vec<ObjectId> =
        bucket(waits.iter().map(|link| (link.to, ()))).into_iter().map(|(id, _)| id).collect();
    let mut remedies = Vec::new();
    let rewirings = context.tried().filter(|(tried, _)| matches!(tried.way, Way::Rewire(_)));
    let spared: HashSet<ObjectId> = rewirings.flat_map(|(_, spared)| spared).collect();
    if context.group.avoidable {
        let ordered = context.chain.iter().filter(|link| link.edge.carries == Carries::Order);
        // The places that a tried edit fixes need no advice.
        let is_fixed = |link: &&Link<'p>| {
            let mut steps = context.tried().flat_map(|(tried, _)| match &tried.way {
                Way::Rewire(rewiring) => &rewiring.steps[..],
                _ => &[],
            });
            spared.len() == context.group.members.len()
                || link.barrier.is_some_and(|it| steps.any(|(other, _)| other.is_same_place(it)))
        };
        let places = bucket(ordered.filter(|link| !is_fixed(link)).map(|link| {
            (link.barrier.map(|barrier| (barrier.deferral, &barrier.module, &barrier.block)), link)
        }));
        let fixes = places.iter().take(MAX_FIXES).map(|(_, links)| lasting_fix(graph, links[0]));
        remedies.extend(combined(fixes.collect()));
    } else {
        let supplier = code(graph.objects[first.from].address());
        let fix = advice(format!(
            "Give the data source a value that stays known, such as an argument of {supplier} in place of a computed attribute."
        ));
        remedies.push(fix.because(
            "No `depends_on` is to blame: the argument is really unknown. The destroys go away if the data source returns what it did before.",
        ));
    }
    remedies.extend(two_steps(context, &reads));
    Explanation { summary, location, remedies, ..Explanation::default() }
}

fn route<'p>(graph: &Graph<'p>, link: &Link<'p>) -> String {
    match link.barrier.map(|barrier| (barrier.deferral, barrier.scope(graph))) {
        Some((Deferral::ModuleDependsOn, scope)) => {
            format!("the `depends_on` of {}", code(&graph.scopes[scope].config_address))
        }
        Some((Deferral::OwnDependsOn, _)) => "the data source's `depends_on`".into(),
        Some((Deferral::Reference, _)) => {
            format!("a reference in {}", code(&link.reason.attribute))
        }
        None if link.edge.carries != Carries::Order => {
            format!("an unknown {}", code(&link.reason.attribute))
        }
        _ => "a condition in the data source's `lifecycle`".into(),
    }
}

/// Any one place defers the read, so all of them have to be fixed.
fn combined(fixes: Vec<Option<Remedy>>) -> Option<Remedy> {
    let Some(fixes) = fixes.into_iter().collect::<Option<Vec<_>>>() else {
        return Some(advice(
            "What defers the read is in a downloaded module, so no edit of your files ends that for good.",
        ));
    };
    let summaries: Vec<&str> = fixes.iter().map(|fix| fix.summary.as_str()).collect();
    let code: Vec<&str> = fixes.iter().filter_map(|fix| fix.code.as_deref()).collect();
    let reasoning = sentences(fixes.iter().filter_map(|fix| fix.reasoning.as_deref()));
    (!fixes.is_empty()).then(|| {
        let summary = format!("{} {EARLY_READ}", summaries.join(" Also: "));
        hcl(summary, (!code.is_empty()).then(|| code.join("\n\n"))).because(reasoning)
    })
}

/// None if the place is not in the user's files.
fn lasting_fix<'p>(graph: &Graph<'p>, link: &Link<'p>) -> Option<Remedy> {
    let read = &graph.objects[link.to];
    let place = at(link.location(graph).as_ref());
    let data_source = code(&read.change.address.config_address()) + &place;
    let written_in = match link.barrier.filter(|it| it.deferral == Deferral::ModuleDependsOn) {
        Some(barrier) => graph.scopes[barrier.scope(graph)].parent?,
        None => read.scope,
    };
    if !graph.is_editable(written_in) {
        return None;
    }
    Some(match link.barrier.map(|it| (it.deferral, it)) {
        Some((Deferral::ModuleDependsOn, barrier)) => module_fix(graph, barrier, &place),
        Some((Deferral::OwnDependsOn, barrier)) => {
            let remark = "# On the resources that must wait, not on the data source:";
            hcl(
                format!("Move the `depends_on` of {data_source} to the resources that must wait."),
                target_list(graph, barrier).map(|it| format!("{remark}\ndepends_on = [{it}]")),
            )
        }
        Some((Deferral::Reference, _)) => reference_fix(graph, link, &data_source),
        _ => advice(format!(
            "Move the condition of {data_source} to a `check` block, or to a `precondition` of the resource that uses the result."
        ))
        .because("A data source with a condition waits for all that it depends on."),
    })
}

fn reference_fix<'p>(graph: &Graph<'p>, link: &Link<'p>, data_source: &str) -> Remedy {
    let upstream = graph.objects[link.from].local_block();
    let block = graph.objects[link.to].block;
    let argument = block.and_then(|block| block.arguments.part(&link.reason.attribute));
    let mut references = argument.into_iter().flat_map(|argument| argument.all_references());
    let reference = references.find(|reference| reference.target() == Target::Block(upstream));
    let local = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let name = Vec::from_iter(words).join("_");
        format!(
            "# In the data source, write local.{name} in place of the reference.\nlocals {{\n  {name} = {text}\n}}"
        )
    };
    hcl(
        format!("Let {data_source} refer to {} through a local.", code(upstream)),
        reference.and_then(|reference| pasteable(reference.text())).map(local),
    )
    .because(
        "A direct reference waits for any change of the resource, and a local only while the value is unknown. \
         The resource's own attributes may also do in place of the data source.",
    )
}

fn target_list<'p>(graph: &Graph<'p>, barrier: &Barrier) -> Option<String> {
    let targets: Option<Vec<&str>> =
        barrier.targets(graph).iter().map(|target| pasteable(target.text())).collect();
    Some(targets?.join(", "))
}

fn module_fix<'p>(graph: &Graph<'p>, barrier: &Barrier, place: &str) -> Remedy {
    let scope = &graph.scopes[barrier.scope(graph)];
    let depends_on = format!("the `depends_on` of {}{place}", code(&scope.config_address));
    let why = "It defers every data source in the module, but with none at all the order is lost.";
    if !scope.call.is_some_and(|call| call.is_local()) {
        let targets = names(barrier.targets(graph).iter().map(|target| target.text()), 2);
        let fix = format!(
            "In place of {depends_on}, give an input an attribute of {targets}. Only what uses that input then waits."
        );
        return advice(fix).because(why);
    }
    let code = target_list(graph, barrier).zip(pasteable(scope.name)).map(|(targets, name)| {
        format!(
            "# In module \"{name}\", in place of depends_on:\nwait_for = [{targets}]\n\n\
             # Inside the module:\nvariable \"wait_for\" {{\n  type    = any\n  default = null\n}}\n\n\
             # On each of its resources that must wait:\ndepends_on = [var.wait_for]"
        )
    });
    hcl(format!("Move {depends_on} to the resources in it that must wait."), code).because(why)
}
