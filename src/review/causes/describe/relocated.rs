//! An object passes to another workspace: it is forgotten here and imported there.

use foldhash::HashSet;

use super::context::{Context, Explanation};
use super::phrases::and_the_rest;
use crate::plan::bucket;
use crate::review::across::Relocation;
use crate::review::catalogue::across;
use crate::review::graph::{Graph, ObjectId};
use crate::review::prose::{code, names, visible};
use crate::review::snippets::{REMOVED_NEEDS, import_block, moved_block, removed_block};
use crate::review::{Addition, Hop, Language, Remedy};

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let all = &context.group.relocations;
    let first = &all[0].1;
    let others = and_the_rest(all.len());
    let outcome = match first.is_imported {
        true => "That workspace imports it, but this one still deletes it.",
        false => {
            "Terraform deletes it here and creates it there, and neither plan knows of the other."
        }
    };
    let hop = |(_, it): &(ObjectId, Relocation)| Hop {
        from: it.from.clone(),
        to: format!("{}: {}", it.target, it.to),
        attribute: "new workspace".into(),
        location: None,
        inferred: it.evidence.is_guessed(),
    };
    Explanation {
        summary: format!(
            "{} moves to the workspace {}, as {}.{others} {outcome}",
            code(&first.from),
            code(&first.target),
            code(&first.to)
        ),
        location: context.graph.call_site(context.root().scope, []),
        remedies: vec![remedy(context, all)],
        first_hops: all.iter().map(hop).collect(),
        ..Explanation::default()
    }
}

fn remedy(context: &Context<'_, '_>, all: &[(ObjectId, Relocation)]) -> Remedy {
    let (graph, Relocation { source, target, .. }) = (context.graph, &all[0].1);
    let (mut imports, mut unknown) = (Vec::new(), Vec::new());
    for (id, relocation) in all.iter().filter(|(_, it)| !it.is_imported) {
        let change = graph.objects[*id].change;
        let id = across().import_id(&change.resource_type, change.before());
        match id.and_then(|id| import_block(&relocation.to, &id)) {
            Some(block) => imports.push(block),
            None => unknown.push(&relocation.to),
        }
    }
    let (here, there) = (code(source), code(target));
    let mut summary = match imports.len() + unknown.len() {
        0 => format!("Add these blocks, to forget the objects in {here}"),
        _ => {
            format!("Add these blocks, to forget the objects in {here} and import them in {there}")
        }
    };
    summary += &format!(" ({REMOVED_NEEDS}). Plan again, and apply {there} first.");
    if !unknown.is_empty() {
        summary += &format!(
            " The id that imports {} is not known, so write that `import` block yourself, as the provider documents it.",
            names(unknown, 3)
        );
    }
    let Some(forgetting) = forgetting(graph, all) else {
        return Remedy { summary, ..Remedy::default() };
    };
    let additions = [(target, imports), (source, forgetting)].into_iter();
    let additions = additions.filter(|(_, blocks)| !blocks.is_empty());
    let additions =
        Vec::from_iter(additions.map(|(it, blocks)| Addition { workspace: it.clone(), blocks }));
    let written =
        |it: &Addition| format!("# In {}\n{}", visible(&it.workspace), it.blocks.join("\n\n"));
    Remedy {
        summary,
        reasoning: Some(
            "In that order, nothing is ever unmanaged. `plancause fix` writes the blocks from both plans."
                .into(),
        ),
        code: Some(Vec::from_iter(additions.iter().map(written)).join("\n\n")),
        language: Some(Language::Hcl),
        spares: all.iter().map(|(_, it)| it.from.clone()).collect(),
        automatic: true,
        additions,
        ..Remedy::default()
    }
}

/// `removed` cannot name one instance. Where others stay or are really deleted, an instance is
/// first moved to an address of its own.
fn forgetting(graph: &Graph<'_>, all: &[(ObjectId, Relocation)]) -> Option<Vec<String>> {
    let by_block =
        all.iter().map(|(id, _)| (graph.objects[*id].change.address.config_address(), *id));
    let (mut blocks, mut taken) = (Vec::new(), HashSet::default());
    for (block, ids) in bucket(by_block) {
        let old = &graph.objects[ids[0]];
        if old.block.is_none()
            && graph.all_instances(old.scope, old.local_block()).len() == ids.len()
        {
            blocks.push(removed_block(&block)?);
            continue;
        }
        for change in ids.into_iter().map(|id| graph.objects[id].change) {
            let words = change.address.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let words =
                words.filter(|it| !matches!(*it, "" | "module") && *it != change.resource_type);
            let mut name =
                format!("{}.relocated_{}", change.resource_type, Vec::from_iter(words).join("_"));
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            blocks.push([moved_block(&change.address, &name)?, removed_block(&name)?].join("\n\n"));
        }
    }
    Some(blocks)
}
