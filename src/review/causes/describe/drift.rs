//! The real object was changed outside Terraform.

use super::context::{Context, Explanation};
use super::remedy::advice;
use crate::plan::Action;
use crate::review::prose::{code, names};

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let (root, address) = (context.root(), code(context.root().address()));
    if !root.action().destroys() {
        let event = if root.action() == Action::Create {
            "was deleted outside Terraform and is created again"
        } else {
            "was changed outside Terraform"
        };
        return Explanation {
            summary: format!(
                "{address} {event}. That changes {}, which forces replacement.",
                context.targets(&context.first_hits())
            ),
            location: context.location(context.root_id(), ""),
            remedies: vec![advice(format!(
                "Find out who changed {address} and why. If it can be put back as it was, do that and plan again."
            ))],
            ..Explanation::default()
        };
    }
    let mut attributes: Vec<&str> =
        context.reasons(context.root_id()).iter().map(|reason| &*reason.attribute).collect();
    attributes.dedup();
    let changed = names(&attributes, 3);
    let accept = format!(
        "To keep the object as it is now, set {changed} in the configuration to the real value."
    );
    let purpose = "If something else is meant to manage that value";
    let ignoring = context.ignoring(purpose, &context.group.roots, &attributes);
    Explanation {
        summary: format!(
            "{changed} of {address} was changed outside Terraform, and only a replacement can put it back.",
        ),
        location: context.location(context.root_id(), attributes.first().unwrap_or(&"")),
        remedies: [advice(accept)].into_iter().chain(ignoring).collect(),
        ..Explanation::default()
    }
}
