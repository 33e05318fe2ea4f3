//! What goes with a Helm release.

use super::{Advice, Hit, Rule, RuleContext};
use crate::review::graph::Object;
use crate::review::{Language, Risk};

pub(super) const RULE: Rule = Rule {
    id: "helm-uninstall",
    title: "A Helm release is uninstalled, with all that its chart made",
    risk: Risk::Medium,
    explanation: &[
        "Deleting or replacing a `helm_release` is `helm uninstall`. It deletes every object of the chart's templates, and the plan lists none of them. \
         A volume claim may take its disk along. A custom resource definition takes every object of its kind, in the whole cluster.",
        "Helm leaves what is in the chart's `crds/` folder, what has the annotation below, and the claims that a stateful set made. \
         `create_before_destroy` is no way out for a chart with cluster-wide objects: the install fails, since the old release owns them.",
    ],
    fix: "Look for `CustomResourceDefinition` and `PersistentVolumeClaim` in `helm get manifest`. \
          Give those that must stay the annotation `helm.sh/resource-policy: keep` in an upgrade of its own, and apply that first.",
    example: Some((Language::Shell, "helm get manifest RELEASE --namespace NAMESPACE")),
    reads: &[],
    check,
    recognise: None,
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let is_uninstalled = |object: &&&Object<'_>| {
        object.change.resource_type == "helm_release" && object.action().destroys()
    };
    context.changing.iter().filter(is_uninstalled).map(|release| hit(release)).collect()
}

fn hit(release: &Object<'_>) -> Hit {
    let step = if release.action().replaces() { "replacement" } else { "delete" };
    let summary = format!(
        "The {step} is an uninstall, which deletes all that the chart's templates made: its volume claims, and its custom resource definitions with every object of those kinds. The plan cannot see whether it has any."
    );
    let [name, namespace] =
        ["name", "namespace"].map(|it| release.change.before().get(it).as_str());
    let advice = Advice::new(summary, RULE.fix).with_command(&[
        "helm",
        "get",
        "manifest",
        name.as_deref().unwrap_or("RELEASE"),
        "--namespace",
        namespace.as_deref().unwrap_or("default"),
    ]);
    Hit::on(release, "", advice).following(release)
}
