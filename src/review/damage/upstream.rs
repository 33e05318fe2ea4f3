//! The changes that Terraform applies before it replaces an object.

use foldhash::HashMap;

use super::hash::{FactHash, hash};
use super::identity::{GENERATED, is_generated_anew};
use crate::plan::{Action, Change, Plan, has_secret};
use crate::review::catalogue;

const MAX_UPSTREAM: usize = 16;

/// The planned changes of each block, worked out when they are first needed.
pub struct Upstream<'p> {
    plan: &'p Plan,
    by_block: Option<HashMap<String, Vec<FactHash>>>,
}

impl<'p> Upstream<'p> {
    pub fn new(plan: &'p Plan) -> Self {
        Self { plan, by_block: None }
    }

    /// The planned changes of the blocks that the object depends on.
    pub fn of(&mut self, change: &Change) -> Vec<FactHash> {
        let by_block = self.by_block.get_or_insert_with(|| {
            let mut by_block: HashMap<String, Vec<FactHash>> = HashMap::default();
            for change in &self.plan.changes {
                let hashes = pending(change);
                if !hashes.is_empty() {
                    by_block.entry(change.address.config_address()).or_default().extend(hashes);
                }
            }
            by_block.values_mut().for_each(keep_lowest);
            by_block
        });
        let blocks = change.depends_on().filter_map(|block| by_block.get(&*block));
        let mut hashes = blocks.flatten().copied().collect();
        keep_lowest(&mut hashes);
        hashes
    }
}

/// Facts that no plan shows again once this change has been applied.
fn pending(change: &Change) -> Vec<FactHash> {
    let (address, kind) = (change.address.as_str(), catalogue::lookup(&change.resource_type));
    if change.action == Action::Create {
        return vec![hash(&[address])];
    }
    if change.action != Action::Update && !change.action.replaces() {
        return Vec::new();
    }
    let known = change.leaves_at(&[]).into_iter().filter(|leaf| leaf.after.is_some());
    let old = known.filter(|leaf| !has_secret(leaf.before.raw()));
    let old = old.map(|leaf| hash(&[address, &leaf.path.to_string(), &leaf.before.text()]));
    let generated = (GENERATED.iter())
        .filter(|it| change.action.replaces() && is_generated_anew(change, kind, it))
        .map(|it| hash(&[address, it, &change.before().dotted(it).text()]));
    old.chain(generated).collect()
}

/// Bounds what is stored. Two plans with mostly the same changes keep mostly the same hashes, and
/// where they share none, that only costs another approval.
fn keep_lowest(hashes: &mut Vec<FactHash>) {
    hashes.sort_unstable();
    hashes.dedup();
    hashes.truncate(MAX_UPSTREAM);
}
