//! The `moved` blocks that a change adds, or gives another target.

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};

use crate::config::{Block, Edit, Location, Module};

#[derive(Default)]
pub struct NewMoves {
    /// The `to` of each, and its line, by its `from`.
    targets: HashMap<CompactString, (String, Location)>,
    /// The blocks that each block gives objects to or gets objects from.
    partners: HashMap<String, HashSet<String>>,
}

impl NewMoves {
    pub fn of(base: &Module, head: &Module) -> Self {
        let mut moves = Self::default();
        for (from, block) in &head.redirects {
            let Some((to, line)) = target(block) else { continue };
            let is_new = base.redirects.get(from).and_then(target).is_none_or(|(old, _)| old != to);
            // A generated file counts as the base's too, but its moves take blocks away only now.
            if !is_new && (!declares(base, block_of(from)) || declares(head, block_of(from))) {
                continue;
            }
            let ends = [block_of(from), block_of(&to)];
            for [one, other] in [ends, [ends[1], ends[0]]] {
                moves.partners.entry(one.into()).or_default().insert(other.into());
            }
            moves.targets.extend(is_new.then(|| (from.clone(), (to, line))));
        }
        moves
    }

    /// Whether either block shares objects with a third, so that the one is not just the other renamed.
    pub fn involve_a_third(&self, old: &str, new: &str) -> bool {
        let mut partners = [old, new].into_iter().filter_map(|it| self.partners.get(it)).flatten();
        partners.any(|partner| partner != old && partner != new)
    }

    /// The edit that moves an object, whose old address within the module is given.
    pub fn edit_for(&self, address: &str) -> Option<Edit> {
        let ends = address.rmatch_indices(['.', '[']).map(|(end, _)| end);
        let mut froms = [address.len()].into_iter().chain(ends).map(|end| &address[..end]);
        let (from, (to, line)) = froms.find_map(|from| self.targets.get_key_value(from))?;
        Some(Edit::of_move(from, to, line))
    }
}

pub(super) fn target(block: &Block) -> Option<(String, Location)> {
    let to = block.arguments.get("to")?;
    let address = to.value.as_str().map_or_else(|| to.value.to_string(), Into::into);
    Some((address, Location { file: to.file.to_string(), line: to.line }))
}

fn declares(module: &Module, block: &str) -> bool {
    let call = block.strip_prefix("module.");
    call.map_or_else(|| module.resources.contains_key(block), |it| module.calls.contains_key(it))
}

/// The address without the key that it ends in.
fn block_of(address: &str) -> &str {
    let opening = if address.ends_with("\"]") { "[\"" } else { "[" };
    address.rsplit_once(opening).filter(|_| address.ends_with(']')).map_or(address, |it| it.0)
}
