//! Searches the inputs of a module call for those that keep the old values.

use std::sync::Arc;

use foldhash::HashSet;

use super::TrialContext;
use super::judge::{keeps, within_attribute};
use super::trial::Candidate;
use crate::config::rewrite::Editor;
use crate::config::syntax::{Op, parse_expression};
use crate::config::{
    Argument, Configuration, Data, Evaluator, PlannedModule, Read, Reads, RootCode, Tree, Value,
    World, quote,
};
use crate::plan::facts::differences::forcing_leaves;
use crate::plan::facts::reproduce::compare::{select, to_value};
use crate::plan::facts::reproduce::modules::planned_module;
use crate::plan::facts::{Because, Carries, Reason, Tried, Way};
use crate::plan::graph::{ModuleId, ObjectId};
use crate::plan::{Action, Step, bucket};

const MAX_GOALS: usize = 6;
const MAX_INPUTS: usize = 40;
/// What one more block costs when a module is copied, in steps of evaluation.
const STEPS_PER_BLOCK: usize = 20;
/// Stands for an input's text, to see what the module puts around it.
const MARK: &str = "0plancause0mark0";

/// Inputs with their values, as they are written.
type Inputs = Vec<(String, String)>;

/// Why a forcing value is new, as far as that decides which inputs may be set.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NewValue {
    Upgrade,
    DataSource,
    Other,
}

/// A value that must be as it was. Without an attribute, that the object exists.
struct Goal<'p> {
    id: ObjectId,
    attribute: Option<(&'p str, Vec<Step>)>,
    stored: Value,
}

pub fn remedies(context: &TrialContext<'_, '_, '_>, spared: &HashSet<ObjectId>) -> Vec<Tried> {
    let graph = context.graph;
    let destroyed = graph
        .changes()
        .filter(|(id, it)| it.action().destroys() && it.block.is_some() && !spared.contains(id));
    let calls = destroyed.filter_map(|(id, object)| {
        let outermost =
            || graph.enclosing(object.scope).filter(|&it| graph.scopes[it].parent.is_some()).last();
        let call = graph.downloaded_call(object.scope).or_else(outermost)?;
        let (why, edits) =
            context.reasons(id).iter().find_map(|it| Some((why(context, it)?, &it.edits)))?;
        let is_wanted = object.action().replaces() || why == NewValue::Upgrade;
        is_wanted.then_some(((graph.scopes[call].first_instance, why, edits), id))
    });
    let calls = bucket(calls).into_iter().take_while(|_| !context.is_out_of_steps());
    let tried = calls.filter_map(|((call, why, _), ids)| remedy(context, call, why, &ids));
    tried.filter(|it| !it.spares.is_empty()).collect()
}

fn why(context: &TrialContext<'_, '_, '_>, reason: &Reason) -> Option<NewValue> {
    let is_upgrade = |&edit: &usize| {
        let edit = &context.facts.edits[edit];
        edit.block.starts_with("module.") && matches!(&*edit.name, "source" | "version")
    };
    match &reason.because {
        Because::Upstream(edge) => {
            let is_data_source =
                context.supplier(reason).is_some_and(|id| context.graph.objects[id].is_data());
            (is_data_source && edge.carries == Carries::KnownValue).then_some(NewValue::DataSource)
        }
        because if !because.is_own_value() => None,
        _ if !reason.edits.is_empty() && reason.edits.iter().all(is_upgrade) => {
            Some(NewValue::Upgrade)
        }
        _ => Some(NewValue::Other),
    }
}

fn remedy(
    context: &TrialContext<'_, '_, '_>,
    call: ModuleId,
    why: NewValue,
    ids: &[ObjectId],
) -> Option<Tried> {
    let (caller, address) =
        context.call_of(call).filter(|(caller, _)| context.is_editable(*caller))?;
    let (mut inputs, mut keeps_intent, mut is_secret) =
        (Inputs::new(), why == NewValue::Upgrade, false);
    let written = &context.block(caller, &address)?.arguments;
    for goal in goals(context, ids) {
        let object = &context.graph.objects[goal.id];
        let planned = goal.value(&context.planned(), &object.change.address);
        let is_met = |inputs: &Inputs| {
            let value = with_inputs(context, call, inputs, &goal);
            value != planned && keeps(&value, &planned, &goal.stored)
        };
        if !inputs.is_empty() && is_met(&inputs) {
            continue;
        }
        let block = &context.block(object.scope, object.local_block())?.arguments;
        let names = goal.attribute.as_ref().map_or(["count", "for_each"], |(name, _)| [*name; 2]);
        let behind = context
            .definitions_behind(object.scope, names.into_iter().filter_map(|name| block.get(name)));
        let own = behind
            .variables
            .iter()
            .filter(|(scope, _)| context.graph.scopes[*scope].first_instance == call);
        // Another value for an input that the call sets would only undo the author's edit.
        let is_data_source = |it: &Argument| {
            it.value.walk().any(|it| it.names().first().is_some_and(|it| it == "data"))
        };
        let is_free = |name: &&str| {
            (why == NewValue::DataSource || written.get(*name).is_none_or(is_data_source))
                && inputs.iter().all(|it| it.0 != *name)
        };
        let names =
            Vec::from_iter(own.map(|(_, name)| name.as_str()).filter(is_free).take(MAX_INPUTS));
        let with = |inputs: &Inputs, name: &str, text: String| {
            [inputs.clone(), vec![(name.into(), text)]].concat()
        };
        let switches = Vec::from_iter(names.iter().flat_map(|name| {
            flipped(context, call, name).into_iter().map(|it| with(&inputs, name, it))
        }));
        let with_a_value = |inputs: &Inputs| {
            let is_unset = |name: &&&str| inputs.iter().all(|it| it.0 != **name);
            let names = names.iter().filter(|_| goal.attribute.is_some()).filter(is_unset);
            let values = names.filter_map(|name| {
                let marked = with_inputs(context, call, &with(inputs, name, quote(MARK)), &goal);
                solved(&marked, &planned, &goal.stored).map(|text| with(inputs, name, text))
            });
            values.into_iter().find(is_met)
        };
        // An upgrade may change both a switch and a text that one value is made of.
        let with_both = || {
            let has_effect = |it: &&Inputs| with_inputs(context, call, it, &goal) != planned;
            let switches = switches.iter().filter(|_| why == NewValue::Upgrade);
            switches.filter(has_effect).take(MAX_GOALS).find_map(&with_a_value)
        };
        let found = switches.iter().find(|it| is_met(it)).cloned();
        let Some(found) = found.or_else(|| with_a_value(&inputs)).or_else(with_both) else {
            continue;
        };
        // A fixed value would also hide what the author changed along with the upgrade.
        let tree = context.reproducer.configuration.tree;
        let is_own_edit = |read| matches!(read, Read::Edit(edit) if !tree.is_upgrade(edit));
        let (_, text) = found.last()?;
        let is_switch = matches!(&**text, "true" | "false");
        let node = tree.node_of(&context.graph.scopes[caller].path)?;
        let earlier = &node.block(&address)?.arguments;
        let was_set = found[inputs.len()..].iter().any(|(name, _)| earlier.contains_key(&**name));
        keeps_intent &= !was_set && (is_switch || !planned.deep_reads().iter().any(is_own_edit));
        is_secret |= behind.is_sensitive && !is_switch;
        inputs = found;
    }
    let (mut editor, mut new) = (Editor::default(), Vec::new());
    let (file, body) = context.site(caller, &address, "")?;
    for (name, text) in &inputs {
        match file.entry(body, name) {
            Some(entry) => editor.replace(&file, &entry.value, text),
            None => new.push((name.as_str(), text.clone())),
        }
    }
    if !new.is_empty() {
        editor.add_arguments(&file, body, &new);
    }
    let (call, names) = (
        context.graph.scopes[call].config_address.clone(),
        inputs.iter().map(|it| it.0.clone()).collect(),
    );
    let way = Way::Inputs { call, names, after_upgrade: why == NewValue::Upgrade };
    context.trial(Candidate { is_secret, ..Candidate::new(way, editor, keeps_intent) })
}

fn goals<'p>(context: &TrialContext<'_, '_, 'p>, ids: &[ObjectId]) -> Vec<Goal<'p>> {
    let (mut goals, mut seen) = (Vec::new(), HashSet::default());
    for &id in ids {
        let object = &context.graph.objects[id];
        if goals.len() >= MAX_GOALS || !seen.insert(object.change.address.config_address()) {
            continue;
        }
        if object.action() == Action::Delete {
            goals.push(Goal { id, attribute: None, stored: Data::Bool(true).into() });
            continue;
        }
        for leaf in forcing_leaves(object).0.iter().take(MAX_GOALS) {
            let mut names = object.block.into_iter().flat_map(|block| &block.arguments.parts);
            let Some((name, _)) = names.find(|(name, _)| name == leaf.path.attribute()) else {
                continue;
            };
            let path = within_attribute(&leaf.path);
            let stored = select(&to_value(object.change.before().get(name)), &path);
            goals.push(Goal { id, attribute: Some((name, path)), stored });
        }
    }
    goals
}

impl Goal<'_> {
    fn value(&self, evaluator: &Evaluator<'_>, address: &crate::plan::Address) -> Value {
        match &self.attribute {
            Some((name, path)) => select(&evaluator.argument(address, name), path),
            None => evaluator.exists(address),
        }
    }
}

/// The goal's value when the call has these inputs. That needs no text and no other object.
fn with_inputs(
    context: &TrialContext<'_, '_, '_>,
    call: ModuleId,
    inputs: &Inputs,
    goal: &Goal<'_>,
) -> Value {
    let evaluate = || {
        let caller = context.graph.scopes[call].parent?;
        let module = context.module(caller)?;
        let blocks = module.resources.len() + module.calls.len() + module.variables.len();
        let mut module = context.budget.spend(STEPS_PER_BLOCK * blocks).then(|| module.clone())?;
        let block = module.calls.get_mut(context.graph.scopes[call].name)?;
        for (name, text) in inputs {
            let argument = Argument {
                file: block.file.clone(),
                line: 0,
                value: parse_expression(text)?.into(),
            };
            block.arguments.insert(name.into(), argument);
        }
        let (module, edited) = (Arc::new(module), context.key(caller));
        let modules = |key: &str| match key == edited {
            true => Some(PlannedModule { module: module.clone(), files: Some(&[]) }),
            false => planned_module(context.graph, context.source, key),
        };
        let Configuration { tree, variables, externals, .. } = context.reproducer.configuration;
        let tree = Tree::new(tree.commits, &modules, RootCode::Downloaded(Reads::NONE));
        let configuration =
            Configuration { tree: &tree, variables, externals, budget: &context.budget };
        Some(goal.value(
            &Evaluator::new(configuration, World::HEAD),
            &context.graph.objects[goal.id].change.address,
        ))
    };
    evaluate().unwrap_or(Data::Opaque.into())
}

/// The values that a switch does not have by default.
fn flipped(context: &TrialContext<'_, '_, '_>, call: ModuleId, name: &str) -> Vec<String> {
    let declared = context.module(call).and_then(|module| module.variables.get(name));
    let [default, of_type] =
        ["default", "type"].map(|it| Some(&declared?.arguments.get(it)?.value));
    match default.map(|it| &it.op) {
        Some(Op::Bool(flag)) => vec![(!flag).to_string()],
        _ if of_type.is_some_and(|it| it.names() == ["bool"]) => {
            vec!["false".into(), "true".into()]
        }
        _ => Vec::new(),
    }
}

/// The input that gives `stored`, when the mark gives `marked`. None if the input has no effect.
fn solved(marked: &Value, planned: &Value, stored: &Value) -> Option<String> {
    let around = marked.walk().zip(stored.walk()).find_map(|(marked, stored)| {
        let (start, end) = marked.as_str()?.split_once(MARK)?;
        stored.as_str()?.strip_prefix(start)?.strip_suffix(end).map(quote)
    });
    around.or_else(|| literal(stored).filter(|_| marked != planned))
}

/// In a form that both syntaxes read.
fn literal(value: &Value) -> Option<String> {
    Some(match &value.data {
        Data::String(text) => quote(text),
        Data::Number(number) => number.to_string(),
        Data::Bool(flag) => flag.to_string(),
        Data::List(items) => {
            format!("[{}]", items.iter().map(literal).collect::<Option<Vec<_>>>()?.join(", "))
        }
        _ => return None,
    })
}
