//! What defers the read and where, the lasting fix, and the way out for today.

use std::borrow::Cow;

use foldhash::HashSet;

use super::context::{Context, Explanation};
use super::phrases::{advice, at, hcl, shell};
use crate::plan::facts::{Barrier, Carries, Deferral, Way};
use crate::plan::graph::Dependent;
use crate::plan::{Action, Target, bucket};
use crate::review::Remedy;
use crate::review::causes::trace::Link;
use crate::review::graph::{Graph, ObjectId};
use crate::review::prose::{code, names};
use crate::review::snippets::{pasteable, shell_word};

const IF_SAME: &str = "The destroys go away if the data source returns what it did before.";
const IF_NEW: &str = "In a new environment, check that it can be read before anything is applied.";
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
    let value = match hits.first().map(|hit| (hit.from, hit.edge.supplied.as_deref())) {
        Some((read, Some(supplied))) if read == first.to => format!("Its {}", code(supplied)),
        Some((read, _)) if read != first.to => {
            format!("The result of {}", code(graph.objects[read].address()))
        }
        _ => "Its result".into(),
    };
    let summary = format!(
        "{} defers the read of {} until the apply, through {}{}{also}. {value} is then unknown, and so is {}, which forces replacement.",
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
        remedies.push(advice(format!(
            "No `depends_on` is to blame: an argument of the data source is really unknown. Give it a value that stays known, such as an \
             argument of {} in place of a computed attribute. {IF_SAME}",
            code(graph.objects[first.from].address())
        )));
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
    (!fixes.is_empty()).then(|| {
        hcl(
            format!("{} {IF_SAME} {IF_NEW}", summaries.join(" Also: ")),
            (!code.is_empty()).then(|| code.join("\n\n")),
        )
    })
}

/// None if the place is not in the user's files.
fn lasting_fix<'p>(graph: &Graph<'p>, link: &Link<'p>) -> Option<Remedy> {
    let read = &graph.objects[link.to];
    let (data_source, place) =
        (code(&read.change.address.config_address()), at(link.location(graph).as_ref()));
    let written_in = match link.barrier.filter(|it| it.deferral == Deferral::ModuleDependsOn) {
        Some(barrier) => graph.scopes[barrier.scope(graph)].parent?,
        None => read.scope,
    };
    graph.is_editable(written_in).then(|| match link.barrier.map(|it| (it.deferral, it)) {
        Some((Deferral::ModuleDependsOn, barrier)) => module_fix(graph, barrier, &place),
        Some((Deferral::OwnDependsOn, barrier)) => hcl(
            format!("Remove `depends_on` from {data_source}{place}. To keep the ordering, put it on the resources that must wait."),
            target_list(graph, barrier).map(|targets| format!("# On the resources that must wait, not on the data source:\ndepends_on = [{targets}]")),
        ),
        Some((Deferral::Reference, _)) => {
            let upstream = graph.objects[link.from].local_block();
            let argument = read.block.and_then(|block| block.arguments.part(&link.reason.attribute));
            let reference = argument.and_then(|argument| argument.all_references().find(|reference| reference.target() == Target::Block(upstream)));
            let local = |text: &str| {
                let name = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
                format!("# In the data source, write local.{name} in place of the reference.\nlocals {{\n  {name} = {text}\n}}")
            };
            hcl(
                format!(
                    "{data_source} refers to {} directly{place}, and so waits for any change of it. Use that resource's own attributes in place \
                     of the data source, or pass the value through a local, which waits only while the value is unknown.",
                    code(upstream)
                ),
                reference.and_then(|reference| pasteable(reference.text())).map(local),
            )
        }
        _ => advice(format!(
            "A data source with a precondition or postcondition waits for all that it depends on. Move the condition of {data_source}{place} to a \
             `check` block, or to a `precondition` of the resource that uses the result."
        )),
    })
}

fn target_list<'p>(graph: &Graph<'p>, barrier: &Barrier) -> Option<String> {
    let targets: Option<Vec<&str>> =
        barrier.targets(graph).iter().map(|target| pasteable(target.text())).collect();
    Some(targets?.join(", "))
}

fn module_fix<'p>(graph: &Graph<'p>, barrier: &Barrier, place: &str) -> Remedy {
    let scope = &graph.scopes[barrier.scope(graph)];
    let remove = format!(
        "The `depends_on` of {}{place} defers every data source in the module. Do not simply remove it if the order matters.",
        code(&scope.config_address)
    );
    if !scope.call.is_some_and(|call| call.is_local()) {
        let targets = names(barrier.targets(graph).iter().map(|target| target.text()), 2);
        return advice(format!(
            "{remove} In its place, give one of the inputs an attribute of {targets}: then only what uses that input waits."
        ));
    }
    let code = target_list(graph, barrier).zip(pasteable(scope.name)).map(|(targets, name)| {
        format!(
            "# In module \"{name}\", in place of depends_on:\nwait_for = [{targets}]\n\n\
             # Inside the module:\nvariable \"wait_for\" {{\n  type    = any\n  default = null\n}}\n\n\
             # On each of its resources that must wait:\ndepends_on = [var.wait_for]"
        )
    });
    hcl(
        format!(
            "{remove} In its place, refer to an attribute in one of the inputs, or let only the resources wait."
        ),
        code,
    )
}

/// Targeting a read also applies all that is pending upstream of it, so that must destroy nothing.
fn two_steps(context: &Context<'_, '_>, reads: &[ObjectId]) -> Option<Remedy> {
    let graph = context.graph;
    let mut applied = context.group.roots.clone();
    for (_, ids) in bucket(reads.iter().map(|&id| {
        (
            (graph.scopes[graph.objects[id].scope].first_instance, graph.objects[id].local_block()),
            id,
        )
    })) {
        let read = &graph.objects[ids[0]];
        let max = graph.max_awaited();
        let upstream = graph.pending_upstream(Dependent::Block(read.scope, read.block?), max + 1);
        let objects = upstream.iter().flat_map(|it| graph.pending_instances(it.scope, it.block));
        let known = applied.len();
        applied.extend(objects.take(max + 1));
        if applied.len() - known > max {
            return None;
        }
    }
    // Without source, a data source may depend on anything that its users do.
    for hit in context.first_hits().iter().take(MAX_FIXES) {
        let user = &graph.objects[hit.to];
        for address in user
            .change
            .depends_on()
            .filter(|_| !graph.scopes[graph.objects[hit.from].scope].has_source())
        {
            let Cow::Borrowed(address) = address else { continue };
            let ids = graph
                .split(address)
                .map_or(&[][..], |(scope, block)| graph.all_instances(scope, block));
            let is_other_destroy = |id: &&ObjectId| {
                graph.objects[**id].action().destroys()
                    && context.group.members.binary_search(id).is_err()
            };
            applied.extend(ids.iter().filter(is_other_destroy));
        }
    }
    applied.retain(|&id| graph.objects[id].is_pending());
    applied.sort_unstable();
    applied.dedup();
    if applied
        .iter()
        .any(|&id| !matches!(graph.objects[id].action(), Action::Create | Action::Update))
    {
        return None;
    }
    let blocks = bucket(reads.iter().map(|&id| (graph.objects[id].change.address.block(), ())));
    let targets: Vec<String> = blocks
        .iter()
        .map(|(block, _)| Some(format!("-target={}", shell_word(block)?)))
        .collect::<Option<_>>()?;
    let applied = names(applied.iter().map(|&id| graph.objects[id].address()), 10);
    Some(shell(
        format!(
            "For today, apply in two steps. The first applies the pending change of {applied} and reads the data source; the second plan then knows its result."
        ),
        Some(format!("terraform apply {}\nterraform plan", targets.join(" \\\n  "))),
    ))
}
