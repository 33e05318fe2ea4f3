//! Where a new Kubernetes object lands, and when.

use foldhash::HashMap;

use super::facts::blocks::{same_provider, waits_for};
use super::facts::kubernetes::unversioned;
use super::{Advice, Hit, ParsedDiagnostic, Reads, Rule, RuleContext};
use crate::plan::{Action, Block, Path, has_secret};
use crate::review::graph::{Graph, ModuleId, Object};
use crate::review::prose::code;
use crate::review::snippets::pasteable;
use crate::review::{Language, Risk};

pub(super) const RULE: Rule = Rule {
    id: "k8s-implicit-namespace",
    title: "A new object names no namespace, or does not wait for the one that it names",
    risk: Risk::Medium,
    explanation: &[
        "An object without a `namespace` lands in `default`, whatever the kubeconfig's context says. That is `low`.",
        "If it names a namespace that the same plan creates, but as plain text, Terraform may create the two in either order. The apply then fails with \"namespace not found\" some of the time.",
    ],
    fix: "Set `namespace`, and refer to the namespace's resource where this configuration creates it.",
    example: Some((Language::Hcl, "namespace = kubernetes_namespace_v1.shop.metadata[0].name")),
    reads: &[Reads::names("kubernetes_", &["metadata.0.name", "manifest.metadata.namespace"])],
    check,
    recognise: Some(recognise),
};

const NAMESPACE: &str = "kubernetes_namespace";

fn check<'p>(context: &RuleContext<'_, 'p>) -> Vec<Hit> {
    let created =
        || context.changing.iter().copied().filter(|object| object.action() == Action::Create);
    let mut namespaces: HashMap<_, Vec<_>> = HashMap::default();
    for object in created().filter(|object| unversioned(&object.change.resource_type) == NAMESPACE)
    {
        namespaces
            .entry(object.change.after().dotted("metadata.0.name").text())
            .or_default()
            .push(object);
    }
    let mut orders = HashMap::default();
    let hit = |object: &Object<'p>| {
        let (attribute, block) = (namespace_attribute(object)?, object.block?);
        let name = object.change.after().dotted(attribute).as_str().unwrap_or_default();
        if object.kind?.namespaced
            && is_left_out(block, attribute)
            && (matches!(&*name, "" | "default") || has_secret(&name))
        {
            let summary = format!(
                "This new {} names no namespace, so it lands in `default`.",
                object.kind?.noun
            );
            let advice = Advice::new(summary, "Set `namespace`, even if `default` is meant.");
            return Some(Hit::on(object, attribute, advice).with_risk(Risk::Low));
        }
        let namespace =
            namespaces.get(&name)?.iter().find(|other| same_provider(Some(block), other.block))?;
        let key = (object.scope, object.local_block(), namespace.scope, namespace.local_block());
        let is_ordered = *orders.entry(key).or_insert_with(|| {
            may_wait_for(context.graph, object.scope, block, attribute, namespace)
        });
        (!is_ordered).then(|| {
            Hit::on(object, attribute, unordered(object, &name, namespace))
                .with_id_facts([namespace.address()])
        })
    };
    created().filter_map(hit).collect()
}

fn namespace_attribute(object: &Object<'_>) -> Option<&'static str> {
    if object.change.resource_type == "kubernetes_manifest" {
        return Some("manifest.metadata.namespace");
    }
    let kind = object.kind.filter(|kind| kind.namespaced)?;
    let link = kind.parents.iter().find(|parent| parent.resource_type == NAMESPACE)?;
    Some(&link.attribute)
}

/// Plan JSON hides a `dynamic` block, so a missing `metadata` proves nothing.
fn is_left_out(block: &Block, attribute: &str) -> bool {
    let outer = attribute
        .rsplit_once('.')
        .map_or(Some(&block.arguments), |(outer, _)| block.arguments.dotted(outer));
    outer.is_some_and(|outer| !outer.parts.is_empty() && outer.part("namespace").is_none())
}

fn may_wait_for<'p>(
    graph: &Graph<'p>,
    scope: ModuleId,
    block: &'p Block,
    attribute: &str,
    namespace: &Object<'p>,
) -> bool {
    let named = graph.sources_of(scope, block, &Path::dotted(attribute));
    named.reads.iter().any(|read| read.scope == namespace.scope && read.block == namespace.local_block())
        // Without the source, a local may hold the reference.
        || !graph.sources_of(scope, block, &[]).hidden.is_empty()
        || waits_for(graph, scope, block, namespace)
}

fn unordered(object: &Object<'_>, name: &str, namespace: &Object<'_>) -> Advice {
    let summary = format!(
        "This goes into the namespace {}, which {} creates in the same apply, but nothing makes it wait. The apply can fail with \"namespace not found\".",
        code(name),
        code(namespace.address())
    );
    if object.scope == namespace.scope {
        Advice::new(summary, "Refer to the namespace's resource in place of its name.").with_hcl(
            pasteable(namespace.change.address.local())
                .map(|it| format!("namespace = {it}.metadata[0].name")),
        )
    } else {
        Advice::new(
            summary,
            format!(
                "Pass `metadata[0].name` of {} to this module in place of the plain name.",
                code(namespace.address())
            ),
        )
    }
}

fn recognise(context: &RuleContext<'_, '_>, diagnostic: &ParsedDiagnostic<'_>) -> Option<Advice> {
    let after_name = diagnostic.text.split_once("namespaces \"")?.1.split_once('"')?.1;
    let creates_one = !context.has_configuration()
        || context.blocks().any(|(_, block)| block.address.starts_with(NAMESPACE));
    (after_name.starts_with(" not found") && !diagnostic.is_data_source() && creates_one).then(|| {
        Advice::new(
            format!("The namespace of {} did not exist yet. If this configuration creates it, nothing ordered the two.", diagnostic.subject("an object")),
            "Refer to the namespace's resource in place of its name, and apply again.",
        )
    })
}
