//! A `moved` block sends an object to an address that has another's settings.

use super::context::{Context, Explanation};
use super::remedy::advice;
use crate::plan::facts::misdirected;
use crate::review::graph::ObjectId;
use crate::review::prose::{and, code, count, sentences};

/// Further corrections are only counted.
const MAX_TOLD: usize = 4;

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let (graph, roots) = (context.graph, &context.group.roots);
    let whose = if roots.len() == 1 { "its" } else { "their" };
    let summary = format!(
        "That moves {} away from {whose} settings, which are now at another address. The difference forces replacement.",
        count(roots.len(), "object", "objects")
    );
    let places = misdirected(graph);
    let correction = |id: &ObjectId| {
        let from = graph.objects[*id].change.previous_address.as_deref()?;
        Some(format!("{} to {}", code(from), code(graph.objects[*places.get(id)?].address())))
    };
    let mut corrections = Vec::from_iter(roots.iter().filter_map(correction).take(MAX_TOLD));
    let untold = roots.len() - corrections.len();
    if untold > 0 {
        let which = if corrections.is_empty() { "each object" } else { "the rest" };
        corrections.push(format!("{which} to the address that has its settings"));
    }
    let is_taken = |place: &&ObjectId| {
        graph.objects[**place].action().replaces() && roots.binary_search(place).is_err()
    };
    let taken = match roots.iter().filter_map(|id| places.get(id)).find(is_taken) {
        Some(&place) => {
            format!("Take out the block that now leads to {}.", context.names(&[place]))
        }
        None => String::new(),
    };
    let fix = format!("Correct the `moved` blocks: move {}.", and(&corrections));
    let remedies = vec![advice(sentences([fix, taken]))];
    Explanation { summary, remedies, ..Explanation::default() }
}
