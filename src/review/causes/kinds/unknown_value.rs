//! A forcing value is unknown, because its supplier is created or updated or a function makes it.

use super::{Scene, Story};
use crate::plan::Action;
use crate::review::causes::phrases::{advice, at, hcl, pending_change};
use crate::review::prose::code;
use crate::review::snippets::ignore_changes;

pub fn tell(scene: &Scene<'_, '_>) -> Story {
    let root = scene.root();
    let address = code(root.address());
    let called_at = scene.leaves_of(scene.root_id()).first().map(|leaf| leaf.path.attribute());
    if called_at.is_some() || root.action().destroys() {
        let attribute = called_at.unwrap_or_default();
        let location = root.location(attribute);
        return Story {
            summary: format!(
                "{} of {address}{} calls `timestamp()`, `uuid()` or the like, so it is unknown in every plan and forces a replacement each time.",
                code(attribute),
                at(location.as_ref()),
            ),
            location,
            remedies: vec![
                advice(
                    "Use a value that changes only when it should, such as a hash of the inputs, `time_static` or `random_uuid`.",
                ),
                hcl(
                    "To keep the first value for good, add this to the block.",
                    ignore_changes([attribute]),
                ),
            ],
            ..Story::default()
        };
    }
    let hits = scene.first_hits();
    let supplied = scene
        .chain
        .0
        .iter()
        .find(|link| link.from == scene.root_id())
        .and_then(|link| link.edge.supplied.as_deref());
    let value =
        supplied.map_or("one of its attributes".into(), |name| format!("its {}", code(name)));
    let remedy = if root.action() == Action::Create {
        format!(
            "If {address} is an existing object, import it or give it a `moved` block. Otherwise pointing at it takes a replacement."
        )
    } else {
        format!(
            "If the value will not really change, refer to an argument of {address} that stays known, or apply that update alone first."
        )
    };
    Story {
        summary: format!(
            "{} leaves {value} unknown until the apply. That value feeds {}, which cannot change in place.",
            pending_change(scene.graph, scene.root_id()),
            scene.targets(&hits)
        ),
        location: hits.first().and_then(|hit| hit.location(scene.graph)),
        remedies: vec![advice(remedy)],
        ..Story::default()
    }
}
