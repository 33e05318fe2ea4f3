//! Pieces of wording that several kinds of cause use.

use super::values::from_to;
use crate::plan::facts::{is_derived, undoes_drift};
use crate::plan::{Action, Location};
use crate::review::graph::{Graph, ObjectId};
use crate::review::prose::{code, count, names};

/// " (`main.tf:14`)", or nothing.
pub fn at(location: Option<&Location>) -> String {
    location.map(|location| format!(" ({})", code(&location.to_string()))).unwrap_or_default()
}

/// " The same goes for 3 more objects.", after a sentence about the first of `all`.
pub fn and_the_rest(all: usize) -> String {
    match all.saturating_sub(1) {
        0 => String::new(),
        more => format!(" The same goes for {}.", count(more, "more object", "more objects")),
    }
}

/// "A change of `tags` on `aws_vpc.main`", "Creating `aws_subnet.a`".
pub fn pending_change(graph: &Graph<'_>, id: ObjectId) -> String {
    let object = &graph.objects[id];
    let address = code(object.address());
    match object.action() {
        Action::Update => {
            let mut leaves = object.change.leaves_at(&[]);
            leaves.retain(|leaf| leaf.after.is_some());
            // Only a provider's default tags change `tags_all` alone.
            if !leaves.iter().all(|leaf| is_derived(leaf.path.attribute())) {
                leaves.retain(|leaf| !is_derived(leaf.path.attribute()));
            }
            let mut edited: Vec<&str> = leaves.iter().map(|leaf| leaf.path.attribute()).collect();
            edited.dedup();
            match names(edited, 2) {
                edited if edited.is_empty() => format!("An update of {address}"),
                edited if leaves.iter().all(|leaf| undoes_drift(graph, id, leaf)) => {
                    format!("Undoing a change made outside Terraform to {edited} on {address}")
                }
                _ if leaves.iter().all(|leaf| is_derived(leaf.path.attribute())) => {
                    let is_tags = leaves[0].path.attribute() == "tags_all";
                    let setting = if is_tags { "`default_tags`" } else { "defaults" };
                    format!("Applying the provider's {setting} to {address}")
                }
                edited => {
                    let values = match &leaves[..] {
                        [leaf] => from_to(object, leaf, false),
                        _ => String::new(),
                    };
                    format!("A change of {edited}{values} on {address}")
                }
            }
        }
        Action::Create => format!("Creating {address}"),
        action if action.replaces() => format!("Replacing {address}"),
        Action::Delete => format!("Deleting {address}"),
        _ => format!("A pending change of {address}"),
    }
}
