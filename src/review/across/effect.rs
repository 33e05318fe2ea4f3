//! What follows for a user, as far as the catalogue tells.

use super::keys::is_host;
use super::losses::{Fate, Lost};
use super::owned::own_keys;
use super::usage::{How, Use};
use crate::plan::Json;
use crate::review::graph::{Graph, Object};
use crate::review::impact::{keeps_identity, loss};
use crate::review::{Loss, Risk, catalogue};

/// Attributes that only describe an object.
const LABELS: [&str; 5] = ["tags", "tags_all", "labels", "description", "comment"];
/// Words of the attributes in which an identifier is only text to the cloud.
const FREE_TEXTS: [&str; 4] = ["policy", "user_data", "environment", "metadata"];

/// Of equal risks, the first is told first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// The user is the same object, or is inside it.
    GoesToo,
    DeleteFails,
    Replaced,
    /// What it holds is encrypted with the key.
    LockedOut,
    PlanFails,
    /// It only may, since the value may not come from the output.
    PlanMayFail,
    MayBeReplaced,
    Breaks,
    /// A grant is to the old identity, though the new one has its name.
    Revoked,
    /// The new object has the old one's identifier.
    Gap,
    MayChange,
    Mentions,
}

impl Effect {
    pub(super) fn of(graph: &Graph<'_>, lost: &Lost, used: &Use) -> Self {
        match lost {
            Lost::Object(id) => Self::of_destroy(&graph.objects[*id], used),
            Lost::Output(_, Fate::Removed) if matches!(used.how, How::IsGiven(_)) => {
                Self::PlanMayFail
            }
            Lost::Output(_, Fate::Removed) => Self::PlanFails,
            Lost::Output(..) => forcing(used).map_or(Self::MayChange, |_| Self::MayBeReplaced),
        }
    }

    fn of_destroy(object: &Object<'_>, used: &Use) -> Self {
        let (known, kind) = (catalogue::across(), object.change.resource_type.as_str());
        let has = |words: &[&str]| words.iter().any(|word| used.attribute.contains(word));
        let (is_replaced, returns) = (object.action().replaces(), returns(object, used));
        let forcing = forcing(used).filter(|_| is_replaced && !returns);
        let loses_data = used.loses.is_data_loss();
        match used.how {
            How::Manages => Self::GoesToo,
            _ if used.is_data() && !is_replaced => Self::PlanFails,
            _ if used.is_data() => {
                if returns {
                    Self::Gap
                } else {
                    Self::Breaks
                }
            }
            _ if LABELS.contains(&&*used.attribute) => Self::Mentions,
            _ if forcing == Some(Self::Replaced) && loses_data => Self::Replaced,
            _ if known.is_held_by(kind, &used.resource_type) && !has(&FREE_TEXTS) => {
                Self::DeleteFails
            }
            How::LivesIn => Self::GoesToo,
            _ if is_child(used, kind) => Self::GoesToo,
            _ if returns && known.is_principal(kind) && has(&["policy", "member"]) => Self::Revoked,
            _ if returns => Self::Gap,
            _ if Self::is_locked_out(object, used) => Self::LockedOut,
            _ => forcing.unwrap_or(Self::Breaks),
        }
    }

    /// Whether the user's data, or data whose encryption it sets, needs this key.
    pub(super) fn is_locked_out(key: &Object<'_>, used: &Use) -> bool {
        let is_for_its_data = used.loses.is_data_loss()
            && ["kms", "encrypt", "managed_key"].iter().any(|word| used.attribute.contains(word));
        loss(key) == Loss::Keys
            && !used.is_data()
            && (is_for_its_data || catalogue::across().encrypts(&used.resource_type))
    }

    /// `loses` is what goes with the user.
    pub(super) fn risk(self, loses: Loss) -> Risk {
        match self {
            Self::LockedOut => Risk::High,
            Self::GoesToo | Self::Replaced | Self::MayBeReplaced => loses.risk().max(Risk::Medium),
            Self::DeleteFails | Self::PlanFails | Self::Breaks | Self::Revoked | Self::Gap => {
                Risk::Medium
            }
            Self::PlanMayFail | Self::MayChange | Self::Mentions => Risk::Low,
        }
    }
}

/// For a use that shows no identifier, such as a grant on a bucket whose name is looked up.
fn is_child(used: &Use, parent: &str) -> bool {
    let mut links = catalogue::lookup(&used.resource_type).into_iter().flat_map(|it| &it.parents);
    links.any(|link| link.resource_type == parent && link.attribute == used.attribute)
}

/// What a new value in the attribute does to the user, if it may replace it. Only the top-level
/// attribute is known, so a forcing field within it is a doubt.
fn forcing(used: &Use) -> Option<Effect> {
    let kind = catalogue::lookup(&used.resource_type)?;
    let forces = || kind.forces.iter().flatten();
    if forces().any(|path| *path == used.attribute) {
        return Some(Effect::Replaced);
    }
    let mut paths = forces().chain(&kind.may_force);
    paths.any(|path| catalogue::top_level(path) == used.attribute).then_some(Effect::MayBeReplaced)
}

/// Whether the replacement has what the user knows the object by, since that is made of its name.
fn returns(object: &Object<'_>, used: &Use) -> bool {
    let (change, Some(kind)) = (object.change, object.kind) else { return false };
    if !change.action.replaces() || keeps_identity(kind, change) != Some(true) {
        return false;
    }
    let text = |value: Json<'_>| value.as_str().map(|it| it.to_lowercase());
    let own = own_keys(object);
    let keys = if own.contains(&used.key) { std::slice::from_ref(&used.key) } else { &own[..] };
    keys.iter().map(|key| key.to_lowercase()).all(|key| {
        let mut names = kind.identity.iter().filter_map(|it| text(change.before().dotted(it)));
        let mut changed = change.forced_from().filter_map(text);
        let is_part = |old: &str| old.starts_with('/') || key.split([':', '/']).any(|it| it == old);
        let is_label = |name: &str| is_host(&key) && key.split('.').any(|it| it == name);
        names.any(|it| key.ends_with(&it) || key.starts_with(&format!("{it}@")) || is_label(&it))
            && !changed.any(|old| !old.is_empty() && is_part(&old))
    })
}
