//! The `moved` blocks for a refactor: one for a whole module or resource where one will do.

use foldhash::{HashMap, HashSet};

use crate::plan::{Action, Address};
use crate::review::Hop;
use crate::review::causes::doubt::Doubt;
use crate::review::causes::kinds::{Scene, Story};
use crate::review::causes::phrases::hcl;
use crate::review::causes::sets::bucket;
use crate::review::graph::{Graph, Object, ObjectId};
use crate::review::prose::{code, count};
use crate::review::snippets::moved_block;

pub fn tell(scene: &Scene<'_, '_>) -> Story {
    let graph = scene.graph;
    let moves = widest_moves(graph, &scene.group.moves);
    let (from, to) = moves[0];
    let others = match moves.len() - 1 {
        0 => String::new(),
        more => {
            format!(", and {} too", count(more, "more address changes", "more addresses change"))
        }
    };
    let blocks: Option<Vec<String>> =
        moves.iter().map(|(from, to)| moved_block(from, to)).collect();
    let hop = |&(old, new): &(ObjectId, ObjectId)| Hop {
        from: graph.objects[old].address().into(),
        to: graph.objects[new].address().into(),
        attribute: "new address".into(),
        location: graph.objects[new].location(""),
        inferred: scene.group.doubt == Some(Doubt::Likeness),
    };
    // Where a chain is cut short, the pairs that others follow matter most.
    let followed: HashSet<ObjectId> = scene.chain.0.iter().map(|link| link.from).collect();
    let mut pairs = scene.group.moves.clone();
    pairs.sort_by_key(|(_, new)| !followed.contains(new));
    Story {
        summary: format!(
            "{} is now {}{others}. Without a `moved` block, Terraform deletes what is at the old address and creates it anew.",
            code(from),
            code(to),
        ),
        location: graph.objects[scene.group.moves[0].1].location(""),
        remedies: vec![hcl(
            "Add this to the root module, or let `plancause fix` write it.",
            blocks.map(|blocks| blocks.join("\n\n")),
        )],
        first_hops: pairs.iter().map(hop).collect(),
        ..Story::default()
    }
}

/// For each pair, the shortest prefixes of its addresses whose move takes nothing else astray.
fn widest_moves<'p>(graph: &Graph<'p>, moves: &[(ObjectId, ObjectId)]) -> Vec<(&'p str, &'p str)> {
    let options: Vec<Vec<(&str, &str)>> = moves
        .iter()
        .map(|&(old, new)| prefixes(&graph.objects[old], &graph.objects[new]))
        .collect();
    let mut agreeing: HashMap<(&str, &str), usize> = HashMap::default();
    options.iter().flatten().for_each(|option| *agreeing.entry(*option).or_default() += 1);
    let movers: HashSet<ObjectId> = moves.iter().map(|(old, _)| *old).collect();
    let mut verdicts = HashMap::default();
    let mut will_do = |option: (&'p str, &'p str)| {
        *verdicts.entry(option).or_insert_with(|| {
            let (old, new) = (graph.under(option.0), graph.under(option.1));
            let managed = |ids: &[ObjectId], action: Action| {
                ids.iter()
                    .all(|&id| graph.objects[id].is_data() || graph.objects[id].action() == action)
            };
            managed(&old, Action::Delete)
                && managed(&new, Action::Create)
                && old.iter().filter(|id| movers.contains(id)).count() == agreeing[&option]
                && !is_declared(graph, option.0)
        })
    };
    let widest = options.into_iter().filter_map(|options| {
        let (exact, wider) = options.split_last()?;
        Some((wider.iter().copied().find(|option| will_do(*option)).unwrap_or(*exact), ()))
    });
    bucket(widest).into_iter().map(|(option, _)| option).collect()
}

/// Terraform refuses to move a whole block or call that the configuration still has.
fn is_declared(graph: &Graph<'_>, prefix: &str) -> bool {
    !prefix.ends_with(']')
        && graph.split(prefix).is_some_and(|(scope, block)| {
            graph.scopes[scope]
                .module
                .is_some_and(|module| block.is_empty() || module.block(block).is_some())
        })
}

/// The prefixes of two addresses after which they are the same, shortest first, ending with the whole.
fn prefixes<'p>(old: &Object<'p>, new: &Object<'p>) -> Vec<(&'p str, &'p str)> {
    let ends = |address: &'p Address| {
        let calls = address.calls().flat_map(|call| {
            [(call.path.len() - call.key_text.len(), true), (call.path.len(), true)]
        });
        calls.chain([(address.block().len(), false), (address.len(), false)])
    };
    let (old, new) = (&old.change.address, &new.change.address);
    let same_rest = |(end, is_module): (usize, bool)| {
        let twin = ends(new).find(|&(other, other_is_module)| {
            is_module == other_is_module && old[end..] == new[other..]
        })?;
        Some((&old[..end], &new[..twin.0]))
    };
    let mut found: Vec<_> = ends(old).filter_map(same_rest).collect();
    found.dedup();
    found
}
