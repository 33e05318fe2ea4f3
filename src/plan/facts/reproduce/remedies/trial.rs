//! Makes an edit in memory, and works out the plan that would follow.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;

use super::forecast::{Fate, Forecast, Outlook, Slot, Slots};
use super::judge::{AwaitedObjects, Judge};
use super::{TrialContext, positions};
use crate::config::rewrite::Editor;
use crate::config::syntax::parse_arguments;
use crate::config::{
    Commits, Configuration, Data, Evaluator, Hunk, Overlay, RootCode, RootVariables, Tree, Value,
    World, constant,
};
use crate::plan::facts::reproduce::compare::to_value;
use crate::plan::facts::reproduce::modules::planned_module;
use crate::plan::facts::{Tried, Way};
use crate::plan::graph::{ModuleId, ObjectId};
use crate::plan::{Action, Module, Source, SourceFile};

/// Each round carries what is known one object further downstream.
const MAX_ROUNDS: usize = 24;
/// What parsing a byte, and copying or judging an object, cost in steps of evaluation.
const STEPS_PER_BYTE: usize = 1;
const STEPS_PER_OBJECT: usize = 40;

pub struct Candidate {
    pub way: Way,
    pub editor: Editor,
    pub keeps_intent: bool,
    /// The objects that it works on, if it changes no value. Otherwise all objects are checked.
    pub reach: Option<Vec<ObjectId>>,
    /// The objects that it gives other addresses.
    pub moved: Vec<Slot>,
    /// For each place of a list that it reorders, the index that the plan gave its item.
    pub order: Option<Vec<usize>>,
    /// It is known to hold a sensitive value.
    pub is_secret: bool,
}

impl Candidate {
    pub fn new(way: Way, editor: Editor, keeps_intent: bool) -> Self {
        Self {
            way,
            editor,
            keeps_intent,
            reach: None,
            moved: Vec::new(),
            order: None,
            is_secret: false,
        }
    }
}

/// The files after an edit.
pub struct Edited {
    pub patch: Vec<Hunk>,
    texts: BTreeMap<String, String>,
    pub source: Source,
}

impl TrialContext<'_, '_, '_> {
    pub(super) fn edited(&self, editor: Editor) -> Option<Edited> {
        let (patch, texts) = editor.finish().filter(|_| !self.is_out_of_steps())?;
        let in_folder = |dir: &str| {
            let dir = self.path(dir);
            let file = |(path, text): (&String, &String)| {
                let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
                let is_own = folder == dir && SourceFile::is_configuration(name);
                is_own.then(|| SourceFile { name: name.into(), bytes: text.clone().into() })
            };
            texts.iter().filter_map(file).collect()
        };
        let room = self.reproducer.configuration.tree.commits.budget.rest();
        let source = self.source.with_files(in_folder, room)?;
        let is_parsed_anew = |&scope: &ModuleId| {
            self.graph.scopes[scope].first_instance == scope && self.is_edited(&source, scope)
        };
        let folders = (0..self.graph.scopes.len()).filter(is_parsed_anew);
        let folders: BTreeMap<_, _> =
            folders.filter_map(|it| self.folder(it)).map(|it| (&it.0.dir, it.1)).collect();
        let bytes: usize = folders.into_values().flatten().map(|file| file.bytes.len()).sum();
        let steps = STEPS_PER_BYTE * bytes + STEPS_PER_OBJECT * self.graph.scopes.len();
        self.budget.spend(steps).then_some(Edited { patch, texts, source })
    }

    pub(super) fn is_edited(&self, source: &Source, scope: ModuleId) -> bool {
        let sides = source.module(&self.key(scope)).zip(self.folder(scope));
        sides.is_some_and(|(new, old)| !Arc::ptr_eq(new.0, old.0))
    }

    /// The plan's configuration with the edited references.
    pub(super) fn rewired(&self, edited: &Edited) -> Option<Module> {
        let is_covered = self.budget.spend(STEPS_PER_OBJECT * self.graph.objects.len());
        let mut root = self.graph.plan.configuration.root.as_ref().filter(|_| is_covered)?.clone();
        edited.source.rewrite(self.source, &mut root, "");
        Some(root)
    }

    /// None unless the edit does no harm. It may spare nothing.
    pub(super) fn trial(&self, candidate: Candidate) -> Option<Tried> {
        let Candidate { mut way, editor, mut keeps_intent, reach, moved, order, is_secret } =
            candidate;
        let edited = self.edited(editor)?;
        let root = if let Way::Rewire(_) = way { Some(self.rewired(&edited)?) } else { None };
        let rewired = root.as_ref().map(|root| self.graph.with_root(root));
        let keeps_counts = reach.is_some() || !moved.is_empty();
        let slots = self.slots(reach, moved, rewired.is_some());

        let head = self.reproducer.configuration.tree.commits.head;
        let texts = edited.texts.iter().map(|(path, text)| (path.clone(), text.clone().into()));
        let overlay = head.map(|files| Overlay { files, texts: texts.collect() });
        let root_path = self.reproducer.configuration.tree.commits.root;
        let commits = Commits::new(overlay.as_ref().map(|it| it as _), None, root_path)
            .within(edited.source.budget.rest());
        let (values, no_files) = (self.variables(&edited)?, Commits::new(None, None, ""));
        let variables =
            RootVariables::find(&no_files, edited.source.module("")?.0, &values, &self.budget);

        let (pending, changes_a_secret) =
            ([AwaitedObjects::default(), AwaitedObjects::default()], Cell::new(false));
        let waited = |id| pending[0].before(self.graph, id);
        let waits =
            |id| rewired.as_ref().map_or_else(|| waited(id), |it| pending[1].before(it, id));
        let is_at_rest = |slot: &Slot| {
            !slot.is_moved()
                && slot.new.is_some_and(|id| self.graph.objects[id].action() == Action::NoOp)
        };
        let mut guess = Vec::from_iter(slots.all.iter().map(|slot| self.first_outlook(slot)));
        for _ in 0..MAX_ROUNDS {
            let (state, outlooks) = (self.reproducer.state, std::mem::take(&mut guess));
            let forecast =
                Forecast { state, slots: &slots, outlooks: &outlooks, variables: &values };
            let (externals, budget) = (&forecast, &self.budget);
            let modules = |key: &str| planned_module(self.graph, &edited.source, key);
            let tree = Tree::new(&commits, &modules, RootCode::Local(self.code.clone()?));
            let configuration =
                Configuration { tree: &tree, variables: &variables, externals, budget };
            let evaluator = Evaluator::new(configuration, World::HEAD);
            let judge = Judge {
                context: self,
                forecast: &forecast,
                source: &edited.source,
                argument: &|slot, name| evaluator.argument(&slot.address, name),
                exists: &|slot| evaluator.exists(&slot.address).data,
                waits: [&waited, &waits],
                planned: &self.planned(),
                changes_a_secret: &changes_a_secret,
            };
            let judged = |slot| budget.spend(STEPS_PER_OBJECT).then(|| judge.outlook(slot));
            let next = slots
                .all
                .iter()
                .map(|slot| if is_at_rest(slot) { Some(Fate::Same.into()) } else { judged(slot) });
            let next: Vec<Outlook> = next.collect::<Option<_>>()?;
            if next != outlooks {
                guess = next;
                continue;
            }
            let mut at_rest = slots.all.iter().filter(|slot| is_at_rest(slot));
            let is_harmless = outlooks.iter().all(|it| it.fate != Fate::Harmed)
                && at_rest.all(|slot| judged(slot).is_some_and(|it| it.fate == Fate::Same))
                && self.is_valid(&edited, &evaluator);
            let spared = slots.all.iter().zip(&outlooks).filter(|(slot, outlook)| {
                matches!(outlook.fate, Fate::Same | Fate::Updated)
                    && slot.old.is_some_and(|id| self.graph.objects[id].action().destroys())
            });
            if let (Way::Reorder { is_order_read, .. }, Some(order)) = (&mut way, &order) {
                *is_order_read = is_harmless && positions::is_order_read(&judge, &evaluator, order);
                keeps_intent &= !*is_order_read;
            }
            let revived = spared.clone().filter(|(slot, _)| slot.new.is_none()).count();
            if !is_harmless
                || !keeps_counts && self.gained(&evaluator)? > revived
                || self.is_out_of_steps()
            {
                return None;
            }
            let mut spares = Vec::from_iter(spared.clone().filter_map(|(slot, _)| slot.old));
            spares.sort_unstable();
            let is_certain = spared.into_iter().all(|(_, outlook)| outlook.is_certain);
            let is_secret = is_secret || !keeps_counts && changes_a_secret.get();
            let patch = if is_secret { Vec::new() } else { edited.patch.clone() };
            return Some(Tried { way, patch, spares, is_certain, keeps_intent });
        }
        None
    }

    fn slots(&self, reach: Option<Vec<ObjectId>>, moved: Vec<Slot>, with_reads: bool) -> Slots {
        let (graph, mut slots) = (self.graph, Slots::default());
        moved.into_iter().for_each(|slot| slots.add(slot));
        let all = 0..graph.objects.len();
        let reached = match reach {
            None => all.collect(),
            Some(objects) => {
                let all = all.take(if with_reads { usize::MAX } else { 0 });
                let reads = all.filter(|&id| graph.objects[id].is_data());
                Vec::from_iter(self.downstream(&objects, true).into_iter().chain(reads))
            }
        };
        for id in reached {
            let object = &graph.objects[id];
            let block = if slots.has(id) {
                &[]
            } else {
                graph.instances(object.scope, object.local_block())
            };
            for &id in block {
                if !slots.has(id) {
                    slots.add(Slot::of(id, &graph.objects[id]));
                }
            }
        }
        slots
    }

    /// The first guess, that the edit works. If it does, few rounds are needed.
    fn first_outlook(&self, slot: &Slot) -> Outlook {
        match (slot.old, slot.new) {
            (Some(old), Some(new))
                if slot.is_moved() || self.graph.objects[new].action() != Action::NoOp =>
            {
                let value = match self.graph.objects[old].is_data() {
                    true => self.reproducer.state.old_value(old),
                    false => Some(self.graph.objects[old].change.before()),
                };
                Outlook {
                    value: Some(value.map_or(Data::Opaque.into(), to_value)),
                    ..Fate::Same.into()
                }
            }
            (Some(_), Some(_)) => Fate::Same.into(),
            (None, _) => Fate::New.into(),
            (_, None) => Fate::Gone.into(),
        }
    }

    /// The plan's values of the root variables, and the new ones of those whose value is edited.
    fn variables(&self, edited: &Edited) -> Option<BTreeMap<CompactString, Value>> {
        let [old, new] = [self.source, &edited.source].map(|source| source.module(""));
        let variables = self.reproducer.configuration.variables;
        let value = |(name, planned): (&CompactString, &crate::plan::JsonBuf)| {
            let sides = match variables.assignment(name) {
                Some(was) => edited.texts.get(&*was.file).and_then(|text| {
                    let mut body = parse_arguments(&was.file, text.as_bytes()).ok()?;
                    Some([was.value.clone(), body.arguments.remove(name)?.value])
                }),
                None => {
                    old.zip(new).filter(|_| !variables.is_external(name)).and_then(|(old, new)| {
                        let [was, is] = [old.0, new.0]
                            .map(|it| it.variables.get(name)?.arguments.get("default"));
                        Some([was?.value.clone(), is?.value.clone()])
                    })
                }
            };
            let sides = sides.map(|sides| sides.map(|expr| constant(&expr, &self.budget)));
            let new = sides.filter(|[was, is]| was != is).map(|[_, is]| is);
            (name.clone(), new.unwrap_or_else(|| to_value(planned.view())))
        };
        new.map(|_| self.graph.plan.variables.iter().map(value).collect())
    }
}
