//! Finds a plan's [`Links`] to other states, while its values are in the clear.

use super::identifier::{identifiers_in, identifiers_of};
use super::redact::is_secret_name;
use super::source::flow::Bindings;
use super::{
    Change, Expression, Json, Links, OtherState, Outputs, Path, Plan, Reference, Source, Step,
    Target,
};
use crate::config::Dependencies;

const REMOTE_STATE: &str = "terraform_remote_state";
/// The settings of a backend that name one state. The others may be credentials.
const PLACES: [&str; 5] = ["key", "path", "prefix", "workspaces.name", "workspaces.0.name"];

impl Links {
    /// Takes in a root output that is still in the clear.
    pub(super) fn add_output(&mut self, name: &str, output: &Change) {
        let is_marked = output.sensitive.iter().any(|mask| !mask.is_null());
        if !output.before().is_null() {
            self.outputs.insert(name.into(), unmarked(name, output.before(), is_marked));
        }
    }

    /// Drops every text for which `is_clean` does not hold.
    pub(super) fn retain(&mut self, is_clean: impl Fn(&str) -> bool) {
        let clean = |outputs: &mut Outputs| {
            outputs.retain(|name, _| is_clean(name));
            outputs.values_mut().for_each(|all| all.retain(|identifier| is_clean(identifier)));
        };
        clean(&mut self.outputs);
        for state in self.states.values_mut() {
            clean(&mut state.outputs);
            if !is_clean(&state.place) {
                state.place.clear();
            }
        }
    }
}

/// Adds what a plan in the clear reads of other states.
pub(super) fn add_reads(plan: &mut Plan, source: Option<&Source>) {
    for object in plan.unlisted.iter().filter(|object| object.resource_type == REMOTE_STATE) {
        plan.links.states.insert(object.address.to_string(), remote_state(object));
    }
    let Some(root) = plan.configuration.root.as_ref().filter(|_| !plan.variables.is_empty()) else {
        return;
    };
    let Some(unit) = source.and_then(|it| it.checkout.as_ref()).and_then(Dependencies::of) else {
        let given = plan.variables.iter().filter(|(name, value)| {
            identifiers_in(value.view().raw()).next().is_some()
                && root.variables.get(*name).is_none_or(|it| it.default.view() != value.view())
        });
        plan.links.given = given.map(|(name, _)| name.clone()).collect();
        return;
    };
    for (name, place) in unit.paths {
        let state = OtherState { place, ..OtherState::default() };
        plan.links.states.entry(format!("dependency.{name}")).or_insert(state);
    }
    let maps: Vec<Expression> =
        unit.inputs.iter().map(|it| Bindings::default().convert(it)).collect();
    let is_dependency = |reference: &&Reference| matches!(reference.target(), Target::Block(block) if plan.links.states.contains_key(block));
    for name in plan.variables.keys() {
        let read = |map: &Expression| -> Vec<Reference> {
            let input = map.select(&Step::Key(name.clone()));
            input.all_references().filter(is_dependency).cloned().collect()
        };
        let references = maps.iter().map(read).find(|references| !references.is_empty());
        plan.links.inputs.extend(references.map(|references| (name.clone(), references)));
    }
}

fn remote_state(object: &Change) -> OtherState {
    let (value, marks) = (object.before(), object.sensitive[0].view());
    let text = |path: &str| {
        let is_marked = marks.mask_at(&Path::dotted(path)).marks_anything();
        value.dotted(path).as_str().filter(|text| !text.is_empty() && !is_marked)
    };
    let named = PLACES.iter().find_map(|setting| text(&format!("config.{setting}")));
    let place = match (named, text("workspace").filter(|name| name != "default")) {
        (Some(named), Some(workspace)) => format!("{named}@{workspace}"),
        (named, workspace) => named.or(workspace).unwrap_or_default().into(),
    };
    let marks = marks.mask_at(&Path::dotted("outputs"));
    let outputs = value.get("outputs").entries().map(|(name, value)| {
        let is_marked = marks.mask_at(&[Step::Key((*name).into())]).marks_anything();
        ((*name).into(), unmarked(&name, value, is_marked))
    });
    OtherState { place, outputs: outputs.collect() }
}

fn unmarked(name: &str, value: Json<'_>, is_marked: bool) -> Vec<String> {
    let value = if is_marked || is_secret_name(name) { Json::NULL } else { value };
    let mut found = Vec::from_iter(identifiers_of(name, value).into_iter().map(String::from));
    found.sort_unstable();
    found.dedup();
    found
}
