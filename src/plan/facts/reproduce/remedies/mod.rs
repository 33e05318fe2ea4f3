//! Finds edits of the user's own files that spare destroyed objects, and tries each of them.
//!
//! `ordering`, `shifts`, `lengths`, `inputs` and `ignoring` propose edits. `trial` makes one in memory
//! and evaluates the result, and `judge` says what a new plan would then do to each object. An edit that
//! spares nothing, or does harm elsewhere, is dropped.

mod checks;
mod context;
mod counts;
mod definitions;
mod for_each;
mod forecast;
mod ignoring;
mod inputs;
mod judge;
mod keying;
mod lengths;
mod ordering;
mod positions;
mod reorder;
mod replacement;
mod shifts;
mod traps;
mod trial;
mod wiring;

pub use context::TrialContext;

use crate::plan::facts::{Remedies, Tried};

/// The least invasive come first.
pub fn find(context: &TrialContext<'_, '_, '_>) -> Remedies {
    if !context.is_editable(crate::plan::graph::ROOT) {
        return Remedies::default();
    }
    let traps = traps::find(context);
    let mut tried = ordering::remedies(context);
    tried.extend(shifts::remedies(context, [reorder::remedy, for_each::remedy]));
    let is_automatic = |it: &&Tried| it.keeps_intent;
    let spared = tried.iter().filter(is_automatic).flat_map(|it| &it.spares).copied().collect();
    tried.extend(lengths::remedies(context, &spared));
    tried.extend(inputs::remedies(context, &spared));
    let (ignoring, has_tried_all) = ignoring::remedies(context, &spared);
    tried.extend(ignoring);
    let is_out_of_steps = context.is_out_of_steps();
    Remedies { tried, traps, is_exhaustive: has_tried_all && !is_out_of_steps, is_out_of_steps }
}
