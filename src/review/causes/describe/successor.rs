//! An object passes to a successor type: by `moved` where the provider allows it, and otherwise by
//! forgetting it at the old address and importing it at the new one.

use super::context::{Context, Explanation};
use super::phrases::and_the_rest;
use super::remedy::{advice, shell};
use crate::plan::{bucket, has_secret};
use crate::review::causes::group::Succession;
use crate::review::graph::Graph;
use crate::review::prose::{and, code};
use crate::review::snippets::{REMOVED_NEEDS, Snippet, shell_word};
use crate::review::{Handover, Hop, Import, Move, Remedy, catalogue};

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let (graph, all) = (context.graph, &context.group.successions);
    let address = |id: usize| graph.objects[id].address();
    let others = and_the_rest(all.len());
    let hop = |it: &Succession| Hop {
        from: address(it.old).into(),
        to: address(it.new).into(),
        attribute: "new type".into(),
        location: graph.objects[it.new].location(""),
        inferred: context.group.evidence.is_guessed(),
    };
    let (movable, others_way): (Vec<_>, Vec<_>) =
        all.iter().copied().partition(|it| it.successor.moved.is_some());
    Explanation {
        summary: format!(
            "{} and {} are one object, under an old and a new resource type.{others} Terraform deletes it and creates it, in no fixed order.",
            code(address(all[0].old)),
            code(address(all[0].new))
        ),
        location: context.location(all[0].new, ""),
        remedies: moving(graph, &movable)
            .into_iter()
            .chain(importing(graph, &others_way))
            .collect(),
        first_hops: all.iter().map(hop).collect(),
        ..Explanation::default()
    }
}

fn moving(graph: &Graph<'_>, all: &[Succession]) -> Option<Remedy> {
    let releases = all.first()?.successor.moved.as_ref()?;
    let address = |id: usize| graph.objects[id].address().to_owned();
    let moves = all.iter().map(|it| Move::new(address(it.old), address(it.new)));
    let summary = format!(
        "Add `moved` blocks to the root module, or let `plancause fix` write them. Between these types that takes {releases}, or later."
    );
    Some(Remedy::new(summary, Snippet::MovedBlocks(moves.collect())))
}

fn importing(graph: &Graph<'_>, all: &[Succession]) -> Option<Remedy> {
    all.first()?;
    let refusal = "The provider refuses a `moved` block between these types.";
    let check = "Then plan again: it should import, and replace nothing.";
    if let Some(handovers) = handovers(graph, all) {
        let summary = format!(
            "Add these `removed` and `import` blocks to the root module ({REMOVED_NEEDS}). {check}"
        );
        return Some(Remedy::new(summary, Snippet::Handovers(handovers)).because(refusal));
    }
    let commands = |it: &Succession| {
        let [old, new] = [it.old, it.new].map(|id| shell_word(graph.objects[id].address()));
        let id = shlex::try_quote(&import_id(graph, it)?).ok()?.into_owned();
        Some(format!("terraform import {} {id}\nterraform state rm {}", new?, old?))
    };
    Some(match all.iter().map(commands).collect::<Option<Vec<_>>>() {
        Some(commands) => shell(
            "Import the object at its new address and remove the old one from the state, just before you plan.",
            Some(commands.join("\n")),
        )
        .because(format!("{refusal} A `removed` block would cover other instances too.")),
        None => {
            let types = bucket(all.iter().map(|it| (code(&it.successor.resource_type), ())));
            let types: Vec<_> = types.into_iter().map(|(name, _)| name).collect();
            advice(format!(
                "Forget the old address with a `removed` block, and add an `import` block with the id that {} documents. {check}",
                and(&types)
            ))
            .because(refusal)
        }
    })
}

/// One for each old block. None if an id is not known, or if a block has instances that are to stay
/// or to be really deleted, since `removed` cannot name one instance.
pub fn handovers(graph: &Graph<'_>, all: &[Succession]) -> Option<Vec<Handover>> {
    let by_block = all.iter().map(|it| (graph.objects[it.old].change.address.config_address(), it));
    let handover = |(from, successions): (String, Vec<&Succession>)| {
        let old = &graph.objects[successions[0].old];
        let instances = graph.all_instances(old.scope, old.local_block());
        let import = |it: &&Succession| {
            Some(Import { to: graph.objects[it.new].address().into(), id: import_id(graph, it)? })
        };
        let imports = successions.iter().map(import).collect::<Option<_>>()?;
        (old.block.is_none() && instances.len() == successions.len())
            .then_some(Handover { from, imports })
    };
    bucket(by_block).into_iter().map(handover).collect()
}

fn import_id(graph: &Graph<'_>, succession: &Succession) -> Option<String> {
    let (successor, before) = (succession.successor, graph.objects[succession.old].change.before());
    let id = catalogue::filled(successor.import.as_ref()?, before).filter(|id| !has_secret(id))?;
    Some(successor.respell.iter().fold(id, |id, (old, new)| id.replace(old, new)))
}
