//! Finds the harm that changes in place do, as the catalogue's `updates` and `expiry` describe it.

mod amount;
mod direction;
mod expiration;
mod expiry;
mod updates;

use super::context::RuleContext;
use super::harmed::Harmed;
use super::settings::transitions;
use super::transition::Transition;

pub fn harmed<'c, 'g, 'p>(context: &'c RuleContext<'g, 'p>) -> &'c [Harmed<'g, 'p>] {
    context.harmed.get_or_init(|| transitions(context).iter().filter_map(judge).collect())
}

fn judge<'g, 'p>(transition: &Transition<'g, 'p>) -> Option<Harmed<'g, 'p>> {
    let mut harmed = Harmed { object: transition.object, changes: vec![], unreadable: vec![] };
    updates::judge(transition, &mut harmed);
    if let Some(expiry) = &transition.kind.expiry {
        expiry::judge(transition, expiry, &mut harmed);
    }
    (!harmed.changes.is_empty() || !harmed.unreadable.is_empty()).then_some(harmed)
}
