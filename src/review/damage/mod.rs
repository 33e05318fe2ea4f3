//! What a plan does to each object, in a form that can be compared across plans. An approval keeps
//! this, so it must not depend on how a review groups or words its causes.

mod hash;
mod identity;
mod model;
mod upstream;

use foldhash::HashMap;

use self::hash::{FactHash, hash};
use self::identity::{GENERATED, Identity, is_generated_anew};
pub use self::model::Damage;
use self::model::PARTIAL;
use self::upstream::Upstream;
use super::catalogue;
use super::impact::keeps_identity;
use super::model::{Finding, Review, User};
use crate::plan::{Action, Change, Path, Plan};

/// Parts of the names of arguments that fill a new object from a copy.
const RESTORING: [&str; 5] = ["snapshot", "restore", "recover", "clone", "source"];

/// One entry for each member of each cause, then for each finding, then for being partial.
pub fn damage(plan: &Plan, review: &Review) -> Vec<Damage> {
    if review.causes.is_empty() && review.findings.is_empty() && review.partial.is_none() {
        return Vec::new();
    }
    let changes: HashMap<_, &Change> =
        plan.changes.iter().map(|change| (change.key(), change)).collect();
    let mut upstream = Upstream::new(plan);
    let mut all = Vec::new();
    for cause in &review.causes {
        all.extend(cause.impacts.iter().map(|impact| match changes.get(impact.address.as_str()) {
            Some(change) => of_destroy(change, &mut upstream),
            None => Damage::named(&impact.address, &cause.id),
        }));
    }
    let of = |finding: &Finding| of_finding(finding, changes.get(&*finding.address).copied());
    all.extend(review.findings.iter().map(of));
    all.extend(review.partial.iter().map(|partial| Damage::named(PARTIAL, &partial.id)));
    all
}

fn of_finding(finding: &Finding, change: Option<&Change>) -> Damage {
    let mut damage = Damage {
        identity: change.map_or(Vec::new(), |change| Identity::of(change).hashes),
        // Whether a cause can recur is up to its members.
        can_recur: finding.cause.is_none(),
        ..Damage::named(format!("{} on {}", finding.rule, finding.address), &finding.id)
    };
    // Fewer users are less damage. Hidden ones are known only by the finding's id.
    if !finding.users.is_empty() && finding.hidden_users == 0 {
        let of = |user: &User| {
            let repository = user.repository.as_deref().unwrap_or_default();
            let facts = [repository, &user.workspace, &user.address, user.risk.into()];
            (String::new(), Some(hash(&facts)))
        };
        damage.forcing = finding.users.iter().map(of).collect();
    }
    damage
}

fn of_destroy(change: &Change, upstream: &mut Upstream) -> Damage {
    let (kind, before) = (catalogue::lookup(&change.resource_type), change.before());
    let Identity { hashes: mut identity, is_known, is_hidden } = Identity::of(change);
    if !is_known {
        identity.push(hash(&[before.raw()]));
    }
    let active = kind.into_iter().flat_map(|kind| kind.active_guards(before));
    let guards = active.map(|it| hash(&[&it.attribute, &before.dotted(&it.attribute).text()]));
    let holds_no_data = kind.is_some_and(|kind| !kind.loses(before).is_data_loss());
    let mut damage = Damage {
        subject: change.address.as_str().into(),
        action: Some(change.action),
        is_deposed: change.deposed.is_some(),
        identity,
        is_hidden,
        guards: guards
            .chain(if holds_no_data { vec![hash(&["holds no data"])] } else { restored(change) })
            .collect(),
        forcing: forcing(change),
        can_recur: change.action != Action::Delete
            && kind.is_none_or(|kind| keeps_identity(kind, change) != Some(false))
            && !GENERATED.iter().any(|attribute| is_generated_anew(change, kind, attribute)),
        upstream: Vec::new(),
    };
    if damage.may_be_the_new_object() {
        damage.upstream = upstream.of(change);
    }
    damage
}

/// The forcing arguments that fill the new object from a copy. They count as guards: a plan without
/// one forces less, but loses the data.
fn restored(change: &Change) -> Vec<FactHash> {
    let attributes = change.replace_paths.iter().map(Path::attribute);
    let is_given = |name: &&str| {
        !change.after().dotted(name).is_empty() || change.unknown().dotted(name).marks_anything()
    };
    let restoring = attributes.filter(|name| RESTORING.iter().any(|word| name.contains(word)));
    restoring.filter(is_given).map(|name| hash(&["restored by", name])).collect()
}

fn forcing(change: &Change) -> Vec<(String, Option<FactHash>)> {
    let whole = [Path::default()];
    let paths = if change.lacks_replace_paths() { &whole[..] } else { &change.replace_paths };
    let leaves = change.leaves_at_each(paths).flatten();
    leaves
        .map(|leaf| {
            let values = leaf.after.map(|after| hash(&[&leaf.before.text(), &after.text()]));
            (leaf.path.to_string(), values)
        })
        .collect()
}
