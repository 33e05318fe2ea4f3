//! `replace_triggered_by` names a resource that is updated in place.

use super::context::{Context, Explanation};
use super::phrases::at;
use super::remedy::advice;
use crate::review::graph::ObjectId;
use crate::review::prose::code;

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let hits = context.first_hits();
    let location = hits.first().and_then(|hit| context.location_of_link(hit));
    let triggered: Vec<ObjectId> = hits.iter().map(|hit| hit.to).collect();
    let names_an_attribute = hits.iter().all(|hit| hit.edge.supplied.is_some());
    let is_editable = |&id: &ObjectId| context.graph.is_editable(context.graph.objects[id].scope);
    Explanation {
        summary: format!(
            "{} sets off the `replace_triggered_by` of {}{}.",
            context.pending_change(context.root_id()),
            context.names(&triggered),
            at(location.as_ref())
        ),
        location,
        remedies: vec![advice(if names_an_attribute {
            "The trigger names this attribute, so if the edit is needed, so is the replacement."
                .into()
        } else if !triggered.iter().all(is_editable) {
            "The trigger is in a downloaded module, so if the edit is needed, so is the replacement.".into()
        } else {
            format!(
                "If not every change of {} should do that, name only the attribute that matters in `replace_triggered_by`.",
                code(context.root().address())
            )
        })],
        ..Explanation::default()
    }
}
