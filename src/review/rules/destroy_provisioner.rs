//! Commands that run when an object is destroyed.

use super::{Advice, Hit, Rule, RuleContext};
use crate::plan::{Action, Location};
use crate::review::Risk;
use crate::review::graph::{Graph, Object};
use crate::review::prose::code;

pub(super) const RULE: Rule = Rule {
    id: "destroy-provisioner",
    title: "A destroy runs a provisioner, whose effects the plan does not show",
    risk: Risk::Medium,
    explanation: &[
        "A provisioner with `when = destroy` runs before every delete of its object, and a replacement is a delete. \
         A new trigger on a `null_resource` is enough to run the command that was written for tearing everything down.",
        "Plan JSON does not say when a provisioner runs, so this needs the saved plan or the source. \
         Terraform skips the provisioner of a tainted object, of one that is replaced under `create_before_destroy`, and of a block that is gone.",
    ],
    fix: "Read the command. If it is meant only for the final teardown, move it to a resource of its own, whose triggers do not change.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

fn check<'p>(context: &RuleContext<'_, 'p>) -> Vec<Hit> {
    let runs_them = |object: &&&Object<'_>| {
        let change = object.change;
        matches!(change.action, Action::Delete | Action::Replace)
            && !change.tainted
            && change.deposed.is_none()
    };
    let hit = |object: &&Object<'p>| {
        let location = provisioner(context.graph, object)?;
        let step = if object.action().replaces() { "replacement" } else { "delete" };
        let summary = format!(
            "The {step} runs the destroy-time provisioner at {} with the object's old values. The plan does not show what that command does.",
            code(&location.to_string())
        );
        let hit = Hit::on(object, "", Advice::new(summary, RULE.fix)).following(object);
        Some(Hit { location: Some(location.clone()), ..hit })
    };
    context.changing.iter().filter(runs_them).filter_map(hit).collect()
}

/// A `removed` block in any module around the object may hold it.
fn provisioner<'p>(graph: &Graph<'p>, object: &Object<'p>) -> Option<&'p Location> {
    graph.enclosing(object.scope).map(|scope| &graph.scopes[scope]).find_map(|scope| {
        let all = Some(&scope.module?.destroy_provisioners).filter(|all| !all.is_empty())?;
        let address = object.change.address.config_address();
        all.get(address.strip_prefix(&scope.config_address)?.trim_start_matches('.'))
    })
}
