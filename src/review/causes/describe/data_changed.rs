//! A data source returned a new value while planning, or is deferred and has an edited argument.

use super::context::{Context, Explanation};
use super::remedy::advice;
use super::values::from_to;
use crate::plan::Action;
use crate::plan::facts::Way;
use crate::review::prose::code;

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let (data_source, hits) = (code(context.root().address()), context.first_hits());
    let first = hits.first().and_then(|hit| {
        Some(from_to(&context.graph.objects[hit.to], context.leaves_of(hit.to).first()?, false))
    });
    let values = first.unwrap_or_default();
    let mut attributes = Vec::from_iter(hits.iter().map(|hit| hit.reason.attribute.as_str()));
    attributes.dedup();
    let replaced = Vec::from_iter(hits.iter().map(|hit| hit.to));
    let scope =
        replaced.first().map_or(context.root().scope, |&id| context.graph.objects[id].scope);
    let pin = match context.graph.downloaded_call(scope) {
        _ if context.has_tried(|way| matches!(way, Way::Inputs { .. })) => None,
        Some(call) => Some(format!(
            "To choose when this happens, pin the value in the call of {}, through the input that decides it.",
            code(&context.graph.scopes[call].config_address)
        )),
        None => Some(format!(
            "To choose when this happens, pin the value: narrow {data_source} to one result, or set the value in its place."
        )),
    };
    let purpose = "To keep existing objects and give only new ones the new value";
    let ignoring = context.ignoring(purpose, &replaced, &attributes);
    let targets = context.targets(&hits);
    let summary = match context.root().action() {
        Action::Read => format!(
            "So {data_source} will probably return another value, which forces replacement through {targets}. Its read is also deferred until the apply, which does the same."
        ),
        _ => format!(
            "{data_source} now returns another value. That changes {targets}{values}, which forces replacement."
        ),
    };
    Explanation {
        summary,
        location: context.location(context.root_id(), ""),
        remedies: pin.map(advice).into_iter().chain(ignoring).collect(),
        ..Explanation::default()
    }
}
