//! A cause's chain as the rows of a tree, from the edit down to the damage.

use foldhash::{HashMap, HashSet};

use crate::review::{Cause, Hop, Impact};

/// Deeper rows are not indented further, so a long chain stays on the screen.
const MAX_INDENT: usize = 8;

pub struct Row<'a> {
    /// The branch lines before the address.
    pub branches: String,
    pub address: &'a str,
    /// How the effect got here. None for a top row.
    pub hop: Option<&'a Hop>,
    /// Set on a member.
    pub impact: Option<&'a Impact>,
}

/// At most `limit` rows, and how many members they leave out. Each address appears once.
pub fn rows(cause: &Cause, limit: usize) -> (Vec<Row<'_>>, usize) {
    let impacts: HashMap<&str, &Impact> =
        cause.impacts.iter().map(|impact| (&*impact.address, impact)).collect();
    let mut below: HashMap<&str, Vec<&Hop>> = HashMap::default();
    let mut reached = HashSet::default();
    for hop in cause.chain.iter().filter(|hop| reached.insert(&*hop.to)) {
        below.entry(&hop.from).or_default().push(hop);
    }
    // Of several roots that defer one read, the first stands for the rest.
    let starts = cause.chain.iter().map(|hop| &*hop.from).filter(|from| below.contains_key(from));
    let mut tops: Vec<&str> = starts
        .chain(cause.members.iter().map(|member| &**member))
        .filter(|top| reached.insert(top))
        .collect();
    tops.reverse();

    let mut pending: Vec<_> = tops.into_iter().map(|top| (top, None, Vec::new())).collect();
    let mut rows = Vec::new();
    while let Some((address, hop, lasts)) = pending.pop().filter(|_| rows.len() < limit) {
        for (position, hop) in
            below.get(address).map_or(&[][..], Vec::as_slice).iter().take(limit).rev().enumerate()
        {
            let outer = &lasts[..lasts.len().min(MAX_INDENT)];
            pending.push((&*hop.to, Some(*hop), [outer, &[position == 0]].concat()));
        }
        rows.push(Row {
            branches: branches(&lasts),
            address,
            hop,
            impact: impacts.get(address).copied(),
        });
    }
    let shown = rows.iter().filter(|row| row.impact.is_some()).count();
    (rows, cause.members.len().saturating_sub(shown))
}

/// `lasts` says for each level whether the row's branch is the last there.
fn branches(lasts: &[bool]) -> String {
    let piece = |(level, last): (usize, &bool)| match (level + 1 == lasts.len(), last) {
        (true, true) => "└─ ",
        (true, false) => "├─ ",
        (false, true) => "   ",
        (false, false) => "│  ",
    };
    lasts.iter().enumerate().map(piece).collect()
}

impl Row<'_> {
    /// "via name, main.tf:14, inferred".
    pub fn route(&self) -> Option<String> {
        let hop = self.hop?;
        let location =
            hop.location.as_ref().map(|location| format!(", {location}")).unwrap_or_default();
        Some(format!(
            "via {}{location}{}",
            hop.attribute,
            if hop.inferred { ", inferred" } else { "" }
        ))
    }
}
