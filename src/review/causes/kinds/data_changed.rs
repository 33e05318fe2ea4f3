//! A data source, read while planning, returned a new value.

use super::{Scene, Story};
use crate::review::causes::phrases::{advice, from_to, hcl};
use crate::review::prose::code;
use crate::review::snippets::ignore_changes;

pub fn tell(scene: &Scene<'_, '_>) -> Story {
    let (lookup, hits) = (code(scene.root().address()), scene.first_hits());
    let first = hits
        .first()
        .and_then(|hit| Some((&scene.graph.objects[hit.to], scene.leaves_of(hit.to).first()?)));
    let values = first.map(|(object, leaf)| from_to(object, leaf)).unwrap_or_default();
    let attributes = hits.iter().map(|hit| hit.edge.attribute.as_str());
    Story {
        summary: format!(
            "{lookup} now returns another value. That changes {}{values}, which cannot be done in place.",
            scene.targets(&hits)
        ),
        location: scene.root().location(""),
        remedies: vec![
            advice(format!(
                "To choose when this happens, pin the value: narrow {lookup} to one result, or set the value in its place."
            )),
            hcl(
                "To keep existing objects and give only new ones the new value, add this to the replaced block.",
                ignore_changes(attributes),
            ),
        ],
        ..Story::default()
    }
}
