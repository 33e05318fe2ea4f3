//! Whether the destroys have to happen. It answers "Avoidable:".

use super::context::Context;
use crate::review::{CauseKind, Remedy};

const NO_IGNORING: &str = "`ignore_changes` is not available: the resource is in a downloaded module, and a module call cannot set it.";

/// With `is_unasked`, the difference is one that nobody meant to make.
pub fn answer(context: &Context<'_, '_>, remedies: &[Remedy], is_unasked: bool) -> String {
    let (graph, group) = (context.graph, context.group);
    let answer = match (group.kind, group.avoidable) {
        (CauseKind::DeferredRead, true) => "Yes, if the data source returns what it did before.",
        (CauseKind::Renamed, true) => "Yes. Terraform can keep an object under a new address.",
        (CauseKind::Relocated, true) => "Yes. An object can pass from one state to another.",
        (CauseKind::IndexShift, true) => "Yes, for every item that is still in the list.",
        (CauseKind::ForcedAttribute | CauseKind::IamReplacement, true) => {
            "Yes, by moving each object to the address that has its settings."
        }
        (_, true) => "Yes.",
        _ if remedies.first().is_some_and(|it| it.automatic) => "Yes, with the fix below.",
        _ if is_unasked => "Yes, unless the new value is really wanted.",
        (CauseKind::ForcedAttribute | CauseKind::IamReplacement | CauseKind::DataChanged, _) => {
            "Only by keeping the old value."
        }
        (CauseKind::DeferredRead | CauseKind::UnknownValue, _) => {
            "Not while the value is unknown: Terraform must assume that it changes."
        }
        (CauseKind::Drift, _) => "Only by accepting or undoing what was done outside Terraform.",
        (CauseKind::Triggered, _) => "Not while the trigger covers this change.",
        (CauseKind::Tainted, _) => "Only if the object is healthy.",
        (CauseKind::Requested | CauseKind::DestroyPlan, _) => "Not with that option.",
        (CauseKind::Removed | CauseKind::ScaledDown, _) => {
            "Not as written: Terraform destroys what the configuration no longer has."
        }
        (CauseKind::Deposed, _) => "No. This finishes an earlier replacement.",
        (CauseKind::Renamed | CauseKind::Relocated | CauseKind::IndexShift, _) => "Not as written.",
        (CauseKind::Unexplained, _) => "Not known.",
    };
    // For a value that comes from outside, `ignore_changes` is what people reach for first.
    let is_from_outside = matches!(group.kind, CauseKind::DataChanged | CauseKind::Drift);
    let is_downloaded = |&id: &usize| graph.downloaded_call(graph.objects[id].scope).is_some();
    match is_from_outside && !is_unasked && group.members.iter().all(is_downloaded) {
        true => format!("{answer} {NO_IGNORING}"),
        false => answer.into(),
    }
}
