//! A forcing value is unknown, because its supplier is created or updated or a function makes it.

use super::context::{Context, Explanation};
use super::phrases::at;
use super::remedy::advice;
use crate::plan::Action;
use crate::plan::facts::Because;
use crate::review::prose::code;

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let root = context.root();
    let address = code(root.address());
    let called_at = context
        .reasons(context.root_id())
        .iter()
        .find(|reason| reason.because == Because::Function)
        .map(|reason| &*reason.attribute);
    if called_at.is_some() || root.action().destroys() {
        let attribute = called_at.unwrap_or_default();
        let location = context.location(context.root_id(), attribute);
        let steady = match context.graph.is_editable(root.scope) {
            true => {
                "Use a value that changes only when it should, such as a hash of the inputs, `time_static` or `random_uuid`."
            }
            false => {
                "Give the module's input a value that changes only when it should. If the module itself calls the function, no edit of your files ends this."
            }
        };
        let purpose = "To keep the first value for good";
        let ignoring = context.ignoring(purpose, &context.group.roots, &[attribute]);
        return Explanation {
            summary: format!(
                "{} of {address}{} calls `timestamp()`, `plantimestamp()`, `uuid()` or the like, so it is new in every plan and forces a replacement each time.",
                code(attribute),
                at(location.as_ref()),
            ),
            location,
            remedies: [advice(steady)].into_iter().chain(ignoring).collect(),
            ..Explanation::default()
        };
    }
    let hits = context.first_hits();
    let supplied = context
        .chain
        .iter()
        .find(|link| link.from == context.root_id())
        .and_then(|link| link.edge.supplied.as_deref());
    let value =
        supplied.map_or("one of its attributes".into(), |name| format!("its {}", code(name)));
    let remedy = if root.action() == Action::Create && !context.edits.is_empty() {
        format!(
            "Unless the new value is needed, undo that edit. If {address} exists already, import it or give it a `moved` block."
        )
    } else if root.action() == Action::Create {
        format!(
            "If {address} is an existing object, import it or give it a `moved` block. If it is really new, whatever uses its value has to be replaced."
        )
    } else {
        format!(
            "If the value will not really change, refer to an argument of {address} that stays known, or apply that update alone first."
        )
    };
    Explanation {
        summary: format!(
            "{} leaves {value} unknown until the apply. So {} is unknown too, which forces replacement.",
            context.pending_change(context.root_id()),
            context.targets(&hits)
        ),
        location: hits.first().and_then(|hit| context.location_of_link(hit)),
        remedies: vec![advice(remedy)],
        ..Explanation::default()
    }
}
