//! The `moved` blocks for a refactor: one for a whole module or resource where one will do.

use foldhash::{HashMap, HashSet};

use super::context::{Context, Explanation};
use super::remedy::WHEN_TO_RUN;
use crate::plan::facts::{Basis, Evidence};
use crate::plan::{Action, Address, bucket};
use crate::review::graph::{Graph, Object, ObjectId};
use crate::review::prose::{code, count};
use crate::review::snippets::{Snippet, pasteable};
use crate::review::{CauseKind, Hop, Move, Remedy, impact};

pub fn explain(context: &Context<'_, '_>) -> Explanation {
    let graph = context.graph;
    let moves = widest_moves(context);
    let olds = context.group.moves.iter().map(|&(old, _)| &graph.objects[old]);
    let gravest = olds.min_by_key(|old| impact::loss(old)).map_or("", Object::address);
    let moves_gravest = |(from, _): &&(&str, &str)| {
        gravest.strip_prefix(from).is_some_and(|it| it.is_empty() || it.starts_with(['.', '[']))
    };
    let (from, to) = *moves.iter().find(moves_gravest).unwrap_or(&moves[0]);
    let others = match moves.len() - 1 {
        0 => String::new(),
        more => {
            format!(", and likewise for {}", count(more, "more address", "more addresses"))
        }
    };
    let hop = |&(old, new): &(ObjectId, ObjectId)| Hop {
        from: graph.objects[old].address().into(),
        to: graph.objects[new].address().into(),
        attribute: "new address".into(),
        location: graph.objects[new].location(""),
        inferred: context.group.evidence == Evidence::Guessed(Basis::EqualSettings),
    };
    // Where a chain is cut short, the pairs that others follow matter most.
    let followed: HashSet<ObjectId> = context.chain.iter().map(|link| link.from).collect();
    let mut pairs = context.group.moves.clone();
    pairs.sort_by_key(|(_, new)| !followed.contains(new));
    let is_said =
        moves.len() == 1 && context.edits.iter().any(|edit| edit.new.as_deref() == Some(to));
    let change = if is_said {
        String::new()
    } else {
        format!("{} is now {}{others}. ", code(from), code(to))
    };
    Explanation {
        summary: format!(
            "{change}Without a `moved` block, Terraform deletes what is at the old address and creates it anew."
        ),
        location: context.location(context.group.moves[0].1, ""),
        remedies: vec![remedy(context, &moves)],
        first_hops: pairs.iter().map(hop).collect(),
        ..Explanation::default()
    }
}

fn remedy(context: &Context<'_, '_>, moves: &[(&str, &str)]) -> Remedy {
    let graph = context.graph;
    let is_tainted = |id: &ObjectId| graph.objects[*id].change.tainted;
    let tainted = match context.group.roots.iter().copied().filter(is_tainted).collect::<Vec<_>>() {
        none if none.is_empty() => String::new(),
        ids => format!(
            " It does not spare what is tainted, unless you `untaint` that: {}.",
            context.names(&ids)
        ),
    };
    // Giving an object a key within its own block or call is allowed.
    let is_refused = |(from, to): &(&str, &str)| {
        is_declared(graph, from) && graph.split(from) != graph.split(to)
    };
    let typed: Vec<Move> = moves.iter().map(|&(from, to)| Move::new(from, to)).collect();
    if moves.iter().any(is_refused) {
        let summary = format!(
            "An old address is still in the configuration, so Terraform would refuse a `moved` block. Move it in the state. {WHEN_TO_RUN}{tainted}"
        );
        return Remedy::new(summary, Snippet::StateMoves(typed));
    }
    let (blocks, unusual): (Vec<_>, Vec<_>) = typed
        .into_iter()
        .partition(|pair| pasteable(&pair.from).and(pasteable(&pair.to)).is_some());
    let by_hand = match unusual.len() {
        0 => String::new(),
        left => format!(
            " For {} with an unusual key, write the block yourself.",
            count(left, "address", "addresses")
        ),
    };
    let summary = format!(
        "Add `moved` blocks to the root module, or let `plancause fix` write them.{by_hand}{tainted}"
    );
    Remedy::new(summary, Snippet::MovedBlocks(blocks))
}

/// For each pair, the shortest prefixes of its addresses whose move takes nothing else astray.
fn widest_moves<'p>(context: &Context<'_, 'p>) -> Vec<(&'p str, &'p str)> {
    let (graph, moves) = (context.graph, &context.group.moves);
    let options: Vec<Vec<(&str, &str)>> = moves
        .iter()
        .map(|&(old, new)| prefixes(&graph.objects[old], &graph.objects[new]))
        .collect();
    let mut agreeing: HashMap<(&str, &str), usize> = HashMap::default();
    options.iter().flatten().for_each(|option| *agreeing.entry(*option).or_default() += 1);
    let is_renamed = |id: ObjectId| {
        let origin = context.trace.of(id).map(|traced| &traced.origin);
        origin.is_some_and(|origin| origin.kind == CauseKind::Renamed)
    };
    let mut verdicts = HashMap::default();
    let mut will_do = |option: (&'p str, &'p str)| {
        *verdicts.entry(option).or_insert_with(|| {
            // A block or module that is split, or merged with another, moves piece by piece.
            let moves_as_one = |prefix: &str, action: Action| {
                let mut ids = graph.under(prefix);
                ids.retain(|&id| !graph.objects[id].is_data());
                ids.iter().all(|&id| graph.objects[id].action() == action)
                    && ids.iter().filter(|&&id| is_renamed(id)).count() == agreeing[&option]
            };
            moves_as_one(option.0, Action::Delete)
                && moves_as_one(option.1, Action::Create)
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
