//! The grants that a binding or a policy leaves out, and so removes with each apply.

use foldhash::HashMap;

use super::grant_set::{GrantSet, GrantTarget, Role};
use crate::plan::Action;
use crate::review::catalogue::GrantScope;
use crate::review::fingerprint::Fingerprint;

/// Each owner of a role is compared with all its grants. A role with more owners than this is
/// crowded: each owner gets only a few rivals as examples, or the work would grow with their square.
const MAX_OWNERS: usize = 100;
const EXAMPLES: usize = 3;

/// The grants on one target after the apply, by role. `None` has them all, as a policy has no one role.
pub struct Rivals<'t, 'g, 'p>(HashMap<Option<&'t Role>, Grants<'t, 'g, 'p>>);

#[derive(Default)]
struct Grants<'t, 'g, 'p> {
    all: Vec<&'t GrantSet<'g, 'p>>,
    changing: Vec<&'t GrantSet<'g, 'p>>,
    owners: usize,
    /// For a crowded role, the fingerprint of all its grants.
    crowd: Option<String>,
}

impl<'t, 'g, 'p> Rivals<'t, 'g, 'p> {
    pub fn new(target: &'t GrantTarget<'g, 'p>) -> Self {
        let mut by_role: HashMap<_, Grants<'_, '_, '_>> = HashMap::default();
        for set in &target.after {
            for role in set.role.iter().map(Some).chain([None]) {
                let grants = by_role.entry(role).or_default();
                grants.all.push(set);
                grants.changing.extend(set.object.is_pending().then_some(set));
                let is_owner = set.grant.scope != GrantScope::Member && role == set.role.as_ref();
                grants.owners += usize::from(is_owner);
            }
        }
        for grants in by_role.values_mut().filter(|grants| grants.owners > MAX_OWNERS) {
            grants.crowd = Some(fingerprint(&grants.all));
            drop_repeats(&mut grants.all);
            drop_repeats(&mut grants.changing);
        }
        Self(by_role)
    }

    /// The rivals of one of the target's owners. If they are only examples, then also a fingerprint
    /// that covers them all.
    pub fn of(&self, owner: &'t GrantSet<'g, 'p>) -> (Vec<&'t GrantSet<'g, 'p>>, Option<&str>) {
        let grants = &self.0[&owner.role.as_ref()];
        // An unchanged owner can begin a fight only with a grant that changes.
        let others = if owner.object.is_pending() { &grants.all } else { &grants.changing };
        let rivals = others.iter().copied().filter(|other| fights(owner, other));
        let most = if grants.crowd.is_some() { EXAMPLES } else { usize::MAX };
        (rivals.take(most).collect(), grants.crowd.as_deref())
    }
}

fn fingerprint(sets: &[&GrantSet<'_, '_>]) -> String {
    let mut fingerprint = Fingerprint::of("grants");
    for set in sets {
        fingerprint.add(set.object.address());
        set.entries.iter().for_each(|entry| _ = fingerprint.add(&entry.to_string()));
    }
    fingerprint.id()
}

/// Keeps two of the grants that are alike, so that each of them still finds another.
fn drop_repeats(sets: &mut Vec<&GrantSet<'_, '_>>) {
    let mut seen = HashMap::default();
    sets.retain(|&set| {
        let times = seen.entry((&set.role, &set.entries, set.is_known, is_new(set))).or_insert(0);
        *times += 1;
        *times <= 2
    });
}

fn is_new(set: &GrantSet<'_, '_>) -> bool {
    set.object.action() == Action::Create
}

fn fights(owner: &GrantSet<'_, '_>, other: &GrantSet<'_, '_>) -> bool {
    let owns = |role: &Role| owner.owns(role);
    let is_policy = owner.grant.scope == GrantScope::Policy;
    let left_out = if owner.is_known && other.is_known {
        other.entries.difference(&owner.entries).any(|entry| owns(&entry.role))
    } else {
        // Only a new resource counts, or every deferred read would raise an old fault.
        (is_new(owner) || is_new(other)) && other.role.as_ref().map_or(is_policy, owns)
    };
    left_out && !std::ptr::eq(owner, other)
}
