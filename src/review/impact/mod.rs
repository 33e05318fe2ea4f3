//! What destroying an object costs.

mod name;
mod title;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use name::Name;
pub use title::{Destroyed, Losses};

use super::catalogue::{Condition, Effect, Guard, ResourceType};
use super::graph::{Graph, Object};
use super::prose::{and, code, count};
use super::{CauseKind, Impact, Loss, Risk};
use crate::plan::{Action, Change, Json, Leaf, Path};

const REVOKES_MORE: &str =
    "Deleting it also revokes this access from everyone who was given it elsewhere.";
const DELETES_MORE: &str = "Deleting it also affects what is in it or depends on it, even if Terraform does not manage that.";

impl Loss {
    pub fn risk(self) -> Risk {
        match self {
            Self::Data | Self::Keys | Self::Contents => Risk::High,
            Self::Address | Self::Access | Self::Uptime | Self::Function | Self::Unknown => {
                Risk::Medium
            }
            Self::Nothing => Risk::Low,
        }
    }

    pub fn is_data_loss(self) -> bool {
        matches!(self, Self::Data | Self::Keys)
    }
}

impl Impact {
    /// The note that more is lost than the object itself.
    pub fn warning(&self) -> Option<&str> {
        self.notes
            .iter()
            .map(String::as_str)
            .find(|note| [REVOKES_MORE, DELETES_MORE].contains(note))
    }

    /// The notes other than [`Self::warning`].
    pub fn remarks(&self) -> impl Iterator<Item = &str> {
        self.notes.iter().map(String::as_str).filter(|note| self.warning() != Some(note))
    }

    /// What it loses, if that is data or keys.
    pub fn held(&self) -> &str {
        match self.loses {
            Loss::Keys => "key material",
            _ => self.holds.as_deref().unwrap_or("data"),
        }
    }
}

/// What goes with the real object, if that is deleted.
pub fn loss(object: &Object<'_>) -> Loss {
    match object.kind {
        Some(kind) => kind.loses(object.change.before()),
        None if object.is_data() => Loss::Nothing,
        None => Loss::Unknown,
    }
}

/// Whether the provider's delete only drops the object from the state.
pub fn is_abandoned(object: &Object<'_>) -> bool {
    let mut guards = object.kind.iter().flat_map(|kind| &kind.guards);
    object.action().destroys()
        && guards.any(|it| it.effect == Effect::Abandons && it.is_active(object.change.before()))
}

/// Whether the real object is deleted.
pub fn is_deleted(object: &Object<'_>) -> bool {
    object.action().destroys() && !is_abandoned(object)
}

pub fn loses_data(object: &Object<'_>) -> bool {
    is_deleted(object) && loss(object).is_data_loss()
}

/// What stops for good if the object is deleted and not created again, such as a scheduled backup.
fn missed(object: &Object<'_>, cause: CauseKind) -> Option<&'static str> {
    let comes_back = object.action().creates()
        || object.change.deposed.is_some()
        || matches!(cause, CauseKind::Renamed | CauseKind::Relocated);
    object.kind?.when_gone.as_deref().filter(|_| !comes_back && is_deleted(object))
}

pub fn impact(graph: &Graph<'_>, object: &Object<'_>, cause: CauseKind) -> Impact {
    let (change, missed) = (object.change, missed(object, cause));
    let loses = match missed {
        _ if is_abandoned(object) => Loss::Nothing,
        Some(_) => Loss::Function,
        None => loss(object),
    };
    // In a shift the new object may be one that another address deletes, so no order is safe.
    let takes_neighbours = cause == CauseKind::IndexShift;
    let mut notes = Vec::from_iter(missed.map(|missed| format!("Without it, {missed}.")));
    if let Some(kind) = object.kind {
        notes.extend(kind.active_guards(change.before()).map(guard_note));
        let is_editable = graph.is_editable(object.scope);
        notes.extend(
            order_note(kind, change, loses, is_editable)
                .filter(|_| !takes_neighbours)
                .map(String::from),
        );
        if kind.reaches_beyond_state && !is_abandoned(object) {
            notes.push(String::from(match kind.grant {
                Some(_) => REVOKES_MORE,
                None => DELETES_MORE,
            }));
        }
    }
    Impact {
        address: change.key().into(),
        moved_from: change.previous_address.clone(),
        resource_type: change.resource_type.to_string(),
        action: change.action,
        loses,
        holds: object.kind.and_then(|kind| kind.holds.clone()).filter(|_| loses == Loss::Data),
        risk: if change.action.is_unknown() {
            loses.risk().max(Risk::Medium)
        } else {
            loses.risk()
        },
        forced_by: change.replace_paths.iter().map(Path::to_string).collect(),
        notes,
    }
}

fn guard_note(guard: &Guard) -> String {
    let state = match &guard.when {
        Condition::True => "on".into(),
        Condition::False => "off".into(),
        Condition::Set => "set".into(),
        Condition::Equals(value) => code(value),
    };
    let effect = match guard.effect {
        Effect::Blocks => "the delete will fail",
        Effect::BlocksUnlessEmpty => "the delete will fail if the object still holds anything",
        Effect::KeepsCopy => "a final copy is kept",
        Effect::Recoverable => "it can be recovered for a while",
        Effect::Abandons => "the real object stays, and Terraform only stops managing it",
    };
    format!("{} is {state}, so {effect}.", code(&guard.attribute.replace(".0.", "[0].")))
}

/// Whether the new object will have the old one's identity: none if that is not known yet.
pub fn keeps_identity(kind: &ResourceType, change: &Change) -> Option<bool> {
    let name = |value: Json<'_>| Name::read(&change.resource_type, &value.text());
    let differs =
        |leaf: &Leaf<'_>| leaf.after.is_some_and(|after| !name(after).fits(&name(leaf.before)));
    let mut is_known = !kind.identity.is_empty();
    for attribute in &kind.identity {
        let leaves = change.leaves_at(&Path::dotted(attribute));
        if leaves.iter().any(differs) {
            return Some(false);
        }
        is_known &= leaves.iter().all(|leaf| leaf.after.is_some());
    }
    is_known.then_some(true)
}

fn order_note(
    kind: &ResourceType,
    change: &Change,
    loses: Loss,
    is_editable: bool,
) -> Option<&'static str> {
    if !change.action.replaces() || loses == Loss::Nothing {
        return None;
    }
    let keeps = keeps_identity(kind, change);
    let may_collide = (kind.unique || kind.grant.is_some()) && keeps != Some(false);
    match change.action {
        Action::CreateBeforeDestroy if !may_collide && !loses.is_data_loss() => {
            Some("The new one is created first, so there is no gap.")
        }
        // Both would own what lies beyond the state, such as a chart's cluster-wide objects.
        Action::Replace if kind.reaches_beyond_state && kind.grant.is_none() => None,
        Action::Replace if !may_collide && matches!(loses, Loss::Uptime | Loss::Access) => {
            is_editable.then_some(
                "`create_before_destroy` would avoid the gap between the delete and the create.",
            )
        }
        Action::Replace if kind.grant.is_some() => Some(
            "Access is missing until it is created again. Do not use `create_before_destroy`: the delete could revoke the new grant.",
        ),
        Action::Replace if kind.unique && keeps == Some(true) && loses == Loss::Uptime => Some(
            "The old one and the new one cannot both exist, so `create_before_destroy` would collide.",
        ),
        _ => None,
    }
}

/// What one such object is called, and what several are.
fn noun<'a>(object: &'a Object<'_>) -> [Cow<'a, str>; 2] {
    let Some(kind) = object.kind else { return ["resource".into(), "resources".into()] };
    match kind.special_noun(object.change.before()) {
        Some(noun) => [noun.into(), format!("{noun}s").into()],
        None => [kind.noun.as_str().into(), kind.plural()],
    }
}

/// "1 bucket, 2 topics and 3 more".
pub fn tally<'a, 'p: 'a>(objects: impl IntoIterator<Item = &'a Object<'p>>) -> String {
    let mut by_noun = BTreeMap::<_, usize>::new();
    objects.into_iter().for_each(|object| *by_noun.entry(noun(object)).or_default() += 1);
    let mut groups = Vec::from_iter(by_noun);
    groups.sort_by_key(|(_, number)| std::cmp::Reverse(*number));
    let rest: usize = groups.iter().skip(3).map(|(_, number)| number).sum();
    let named = groups.iter().take(3).map(|([one, many], number)| count(*number, one, many));
    and(&named.chain((rest > 0).then(|| format!("{rest} more"))).collect::<Vec<_>>())
}
