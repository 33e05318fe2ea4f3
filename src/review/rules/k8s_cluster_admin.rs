//! New holders of `cluster-admin`.

use std::collections::BTreeSet;

use super::facts::arguments::spelt_out;
use super::facts::blocks::is_data_source;
use super::facts::kubernetes::BINDING_FORMS;
use super::{Advice, Hit, Need, Reads, Rule, RuleContext};
use crate::plan::{Json, Path};
use crate::review::Risk;
use crate::review::graph::Object;
use crate::review::prose::{code, names};

pub(super) const RULE: Rule = Rule {
    id: "k8s-cluster-admin",
    title: "A binding to `cluster-admin` is created or widened",
    risk: Risk::Medium,
    explanation: &[
        "`cluster-admin` may do anything, including reading every secret and granting any role. A cluster role binding gives that everywhere, and a role binding in one namespace. \
         A binding that gains no subject raises nothing.",
    ],
    fix: "Bind a role with only the verbs and resources that the subject needs, or the built-in `admin`, `edit` or `view` in one namespace.",
    example: None,
    reads: &[
        Reads::names("kubernetes_", BINDING_FORMS.as_flattened()),
        Reads::names("kubernetes_", &["role_ref.0.name", "manifest.roleRef.name"]),
        Reads { types: "kubernetes_", need: Need::Arguments, attributes: &["role_ref.0.name"] },
    ],
    check,
    recognise: None,
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let may_bind = |object: &&&Object<'_>| {
        let change = object.change;
        change.resource_type.starts_with("kubernetes_")
            && !object.is_data()
            && change.after().raw().contains("cluster-admin")
    };
    let candidates = context.changing.iter().filter(may_bind);
    let planned =
        candidates.filter_map(|object| BINDING_FORMS.iter().find_map(|form| hit(object, form)));
    planned.chain(unreached(context)).collect()
}

/// Bindings that are not in the state, and that a failed plan did not get to.
fn unreached(context: &RuleContext<'_, '_>) -> impl Iterator<Item = Hit> {
    let graph = context.graph;
    let new = context.unreached().filter(|&(scope, block)| {
        let is_single = block.count.is_none() && block.for_each.is_none();
        is_single
            && !is_data_source(&block.address)
            && graph.instances(scope, &block.address).is_empty()
            && spelt_out(graph, scope, block, "role_ref.0.name").text() == "cluster-admin"
    });
    new.map(|(scope, block)| {
        let advice = Advice::new(
            "Once the plan gets this far, it creates a binding to `cluster-admin`.",
            RULE.fix,
        );
        Hit::at(graph.scopes[scope].absolute(&block.address), block.location("role_ref"), advice)
    })
}

fn hit(object: &Object<'_>, &[role, subjects, namespace]: &[&str; 3]) -> Option<Hit> {
    let change = object.change;
    let binds = |value: Json<'_>| {
        let role = value.dotted(role);
        role.get("name").text() == "cluster-admin" && role.get("kind").text() != "Role"
    };
    let admins = |value: Json<'_>| -> BTreeSet<String> {
        value.dotted(subjects).items().filter(|_| binds(value)).map(subject).collect()
    };
    let place = change.after().dotted(namespace);
    let old = if place == change.before().dotted(namespace) {
        admins(change.before())
    } else {
        BTreeSet::new()
    };
    let mut new = &admins(change.after()) - &old;
    if binds(change.after()) && change.unknown().mask_at(&Path::dotted(subjects)).is_true() {
        new.insert(UNKNOWN.into());
    }
    if new.is_empty() {
        return None;
    }
    let reach = place.as_str().filter(|name| !name.is_empty());
    let reach =
        reach.map_or("the whole cluster".into(), |name| format!("the namespace {}", code(&name)));
    let summary = format!(
        "This gives {} full control of {reach} as `cluster-admin`, secrets included.",
        names(&new, 3)
    );
    Some(
        Hit::on(object, role, Advice::new(summary, RULE.fix))
            .with_id_facts([reach])
            .with_id_facts(new),
    )
}

const UNKNOWN: &str = "(known after apply)";

/// Only a service account has a namespace; the provider fills one in for the others too.
fn subject(value: Json<'_>) -> String {
    let [kind, name, namespace] =
        ["kind", "name", "namespace"].map(|key| value.get(key).as_str().unwrap_or(UNKNOWN.into()));
    if kind == "ServiceAccount" {
        format!("{kind} {namespace}/{name}")
    } else {
        format!("{kind} {name}")
    }
}
