//! What postpones the read and where, the lasting fix, and the way out for today.

use std::borrow::Cow;

use super::barrier::{Barrier, Why};
use crate::plan::{Action, Target};
use crate::review::Remedy;
use crate::review::causes::chain::Link;
use crate::review::causes::kinds::{Scene, Story};
use crate::review::causes::phrases::{advice, at, hcl, pending_change, shell};
use crate::review::causes::sets::bucket;
use crate::review::causes::trace::Carries;
use crate::review::graph::{Graph, ObjectId};
use crate::review::prose::{code, names};
use crate::review::snippets::{pasteable, shell_word};

const IF_SAME: &str = "The destroys go away if the lookup returns what it did before.";
const MOST_FIXES: usize = 4;

pub fn tell<'p>(scene: &Scene<'_, 'p>) -> Story {
    let graph = scene.graph;
    let is_root = |link: &&Link<'_, 'p>| scene.group.roots.binary_search(&link.from).is_ok();
    let waits: Vec<&Link<'_, 'p>> = scene.chain.0.iter().filter(is_root).collect();
    let hits = scene.first_hits();
    // The sentence follows one read: the one that does the most harm, or that cannot be mended.
    let is_unknown_argument = |link: &&&Link<'_, 'p>| link.edge.carries != Carries::Order;
    let is_worst = |link: &&&Link<'_, 'p>| hits.first().is_some_and(|hit| hit.from == link.to);
    let chosen = waits.iter().find(is_unknown_argument).or(waits.iter().find(is_worst));
    let Some(first) = chosen.or(waits.first()) else { return Story::default() };
    let location = first.location(graph);

    let also = match scene.group.roots.iter().filter(|&&id| id != first.from).collect::<Vec<_>>()[..]
    {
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
        "{} postpones the read of {} until the apply, through {}{}{also}. {value} is therefore unknown, which forces {}.",
        pending_change(graph, first.from),
        code(graph.objects[first.to].address()),
        route(graph, first),
        at(location.as_ref()),
        scene.targets(&hits),
    );

    let reads: Vec<ObjectId> =
        bucket(waits.iter().map(|link| (link.to, ()))).into_iter().map(|(id, _)| id).collect();
    let mut remedies = Vec::new();
    if scene.group.avoidable {
        let ordered = scene.chain.0.iter().filter(|link| link.edge.carries == Carries::Order);
        let places = bucket(ordered.map(|link| {
            (
                link.barrier.map(|barrier| {
                    (barrier.why, graph.scopes[barrier.scope].template, barrier.block)
                }),
                link,
            )
        }));
        remedies.extend(combined(
            places.iter().take(MOST_FIXES).map(|(_, links)| lasting_fix(graph, links[0])).collect(),
        ));
    } else {
        remedies.push(advice(format!(
            "No `depends_on` is to blame: an argument of the lookup is really unknown. Give it a value that stays known, such as an \
             argument of {} in place of a computed attribute. {IF_SAME}",
            code(graph.objects[first.from].address())
        )));
    }
    remedies.extend(two_steps(scene, &reads));
    Story { summary, location, remedies, ..Story::default() }
}

fn route<'p>(graph: &Graph<'p>, link: &Link<'_, 'p>) -> String {
    match link.barrier.map(|barrier| (barrier.why, barrier.scope)) {
        Some((Why::ModuleDependsOn, scope)) => {
            format!("the `depends_on` of {}", code(&graph.scopes[scope].unkeyed))
        }
        Some((Why::OwnDependsOn, _)) => "the lookup's `depends_on`".into(),
        Some((Why::Reference, _)) => format!("a reference in {}", code(&link.edge.attribute)),
        None if link.edge.carries != Carries::Order => {
            format!("an unknown {}", code(&link.edge.attribute))
        }
        _ => "a condition in the lookup's `lifecycle`".into(),
    }
}

/// Any one place postpones the read, so all of them have to be mended.
fn combined(fixes: Vec<Remedy>) -> Option<Remedy> {
    let summaries: Vec<&str> = fixes.iter().map(|fix| fix.summary.as_str()).collect();
    let code: Vec<&str> = fixes.iter().filter_map(|fix| fix.code.as_deref()).collect();
    (!fixes.is_empty()).then(|| {
        hcl(
            format!("{} {IF_SAME}", summaries.join(" Also: ")),
            (!code.is_empty()).then(|| code.join("\n\n")),
        )
    })
}

fn lasting_fix<'p>(graph: &Graph<'p>, link: &Link<'_, 'p>) -> Remedy {
    let read = &graph.objects[link.to];
    let (lookup, place) = (code(&read.change.address.unkeyed()), at(link.location(graph).as_ref()));
    let whose = if graph.is_editable(read.scope) {
        ""
    } else {
        " The lookup is in someone else's module, so this takes a change there."
    };
    match link.barrier.map(|barrier| (barrier.why, barrier)) {
        Some((Why::ModuleDependsOn, barrier)) => module_fix(graph, barrier, &place),
        Some((Why::OwnDependsOn, barrier)) => hcl(
            format!("Remove `depends_on` from {lookup}{place}. To keep the ordering, put it on the resources that must wait.{whose}"),
            target_list(graph, barrier).map(|targets| format!("# On the resources that must wait, not on the data source:\ndepends_on = [{targets}]")),
        ),
        Some((Why::Reference, _)) => {
            let upstream = graph.objects[link.from].local_block();
            let argument = read.block.and_then(|block| block.arguments.part(&link.edge.attribute));
            let reference = argument.and_then(|argument| argument.all_references().find(|reference| reference.target() == Target::Block(upstream)));
            let local = |text: &str| {
                let name = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
                format!("# In the data source, write local.{name} in place of the reference.\nlocals {{\n  {name} = {text}\n}}")
            };
            hcl(
                format!(
                    "{lookup} refers to {} directly{place}, and so waits for any change of it. Use that resource's own attributes in place \
                     of the lookup, or pass the value through a local, which waits only while the value is unknown.{whose}",
                    code(upstream)
                ),
                reference.and_then(|reference| pasteable(&reference.text)).map(local),
            )
        }
        _ => advice(format!(
            "A data source with a precondition or postcondition waits for all that it depends on. Move the condition of {lookup}{place} to a \
             `check` block, or to a `precondition` of the resource that uses the result.{whose}"
        )),
    }
}

fn target_list<'p>(graph: &Graph<'p>, barrier: Barrier<'p>) -> Option<String> {
    let targets: Option<Vec<&str>> =
        barrier.targets(graph).iter().map(|target| pasteable(&target.text)).collect();
    Some(targets?.join(", "))
}

fn module_fix<'p>(graph: &Graph<'p>, barrier: Barrier<'p>, place: &str) -> Remedy {
    let scope = &graph.scopes[barrier.scope];
    let remove = format!(
        "Remove `depends_on` from {}{place}: it makes every lookup in the module wait.",
        code(&scope.unkeyed)
    );
    if !scope.call.is_some_and(|call| call.is_local()) {
        let targets = names(barrier.targets(graph).iter().map(|target| &target.text), 2);
        return advice(format!(
            "{remove} To keep the ordering, give one of its inputs an attribute of {targets}: then only what uses that input waits."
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
            "{remove} To keep the ordering, refer to an attribute in one of its inputs, or let only its resources wait."
        ),
        code,
    )
}

/// Targeting a read also applies all that is pending upstream of it, so that must destroy nothing.
fn two_steps(scene: &Scene<'_, '_>, reads: &[ObjectId]) -> Option<Remedy> {
    let graph = scene.graph;
    let mut applied = scene.group.roots.clone();
    for (_, ids) in bucket(reads.iter().map(|&id| {
        ((graph.scopes[graph.objects[id].scope].template, graph.objects[id].local_block()), id)
    })) {
        let read = &graph.objects[ids[0]];
        let upstream = graph.upstream_of_block(read.scope, read.block?);
        applied.extend(
            upstream
                .iter()
                .flat_map(|upstream| graph.all_instances(upstream.scope, upstream.block)),
        );
    }
    // Without source, a lookup may depend on anything that its users do.
    for hit in scene.first_hits().iter().take(MOST_FIXES) {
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
                    && scene.group.members.binary_search(id).is_err()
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
            "For today, apply in two steps. The first applies the pending change of {applied} and does the lookup; the second plan then knows its result."
        ),
        Some(format!("terraform apply {}\nterraform plan", targets.join(" \\\n  "))),
    ))
}
