//! Tries `ignore_changes`, on all the attributes that force a replacement, unless one holds a secret.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::TrialContext;
use super::trial::Candidate;
use crate::config::quote;
use crate::config::rewrite::{Body, Editor};
use crate::plan::facts::differences::forcing_leaves;
use crate::plan::facts::{Because, Carries, Reason, Tried, Way};
use crate::plan::graph::{ModuleId, ObjectId};
use crate::plan::redact::is_secret_name;
use crate::plan::{Action, bucket};

/// Nearly every replacement has this remedy, and each trial parses a module anew.
const MAX_PARSED_BYTES: usize = 256 << 10;

/// Also returns whether all were tried.
pub fn remedies(
    context: &TrialContext<'_, '_, '_>,
    spared: &HashSet<ObjectId>,
) -> (Vec<Tried>, bool) {
    let replaced =
        context.graph.changes().filter(|(id, it)| it.action().replaces() && !spared.contains(id));
    let forced = replaced.filter_map(|(id, object)| {
        let first = context
            .reasons(id)
            .first()
            .filter(|_| context.reasons(id).iter().all(|it| starts_here(context, it)))?;
        let shared = (&first.edits, first.suspect, context.supplier(first));
        let block = (first.edits.is_empty() && shared.1.or(shared.2).is_none())
            .then(|| object.change.address.config_address());
        Some(((shared, block), id))
    });
    let (mut tried, mut room) = (Vec::new(), MAX_PARSED_BYTES);
    for (_, ids) in bucket(forced) {
        let files =
            context.folder(context.graph.objects[ids[0]].scope).into_iter().flat_map(|it| it.1);
        let is_editable = context.is_editable(context.graph.objects[ids[0]].scope);
        let bytes: usize = files.filter(|_| is_editable).map(|file| file.bytes.len()).sum();
        let Some(left) = room.checked_sub(bytes) else { return (tried, false) };
        room = left;
        tried.extend(remedy(context, ids));
    }
    (tried, true)
}

/// Whether the value is new for another reason than that a destroyed object's is.
fn starts_here(context: &TrialContext<'_, '_, '_>, reason: &Reason) -> bool {
    let stays =
        |id: ObjectId| matches!(context.graph.objects[id].action(), Action::NoOp | Action::Update);
    match &reason.because {
        Because::Upstream(edge) => {
            edge.carries == Carries::KnownValue && context.supplier(reason).is_some_and(stays)
        }
        because => because.is_own_value() || matches!(because, Because::Drift | Because::Function),
    }
}

fn remedy(context: &TrialContext<'_, '_, '_>, ids: Vec<ObjectId>) -> Option<Tried> {
    let mut blocks: BTreeMap<_, (ModuleId, BTreeSet<String>)> = BTreeMap::new();
    for object in ids.iter().map(|&id| &context.graph.objects[id]) {
        let key = (&context.module(object.scope)?.dir, object.local_block());
        let (_, names) = blocks.entry(key).or_insert((object.scope, BTreeSet::new()));
        for name in forcing_leaves(object).0.iter().map(|leaf| leaf.path.attribute()) {
            let mut masks = object.change.sensitive.iter();
            if is_secret_name(name) || masks.any(|mask| mask.view().get(name).marks_anything()) {
                return None;
            }
            names.insert(name.into());
        }
    }
    let mut editor = Editor::default();
    for ((_, address), (scope, names)) in &blocks {
        let written = &context.block(*scope, address)?.arguments;
        let behind = context
            .definitions_behind(*scope, names.iter().filter_map(|name| written.get(&**name)));
        let site = context.site(*scope, address, "lifecycle.ignore_changes");
        let (file, body) = site.filter(|_| !behind.is_sensitive && !names.is_empty())?;
        let items = Vec::from_iter(
            names.iter().map(|it| if file.is_json { quote(it) } else { it.clone() }),
        );
        let list = format!("[{}]", items.join(", "));
        let Some(lifecycle) = file.entry(body, "lifecycle") else {
            editor.add_block(&file, body, "lifecycle", ["ignore_changes", &list]);
            continue;
        };
        let lifecycle = Some(Body(lifecycle.value.start)).filter(|it| file.word(it.0) == "{")?;
        match file.entry(lifecycle, "ignore_changes") {
            Some(entry) => editor.append(&file, &entry.value, &items)?,
            None => editor.add_arguments(&file, lifecycle, &[("ignore_changes", list)]),
        }
    }
    let attributes: BTreeSet<String> = blocks.into_values().flat_map(|(_, names)| names).collect();
    let attributes = attributes.into_iter().collect();
    let candidate = Candidate::new(Way::Ignore { attributes }, editor, false);
    let tried = context.trial(Candidate { reach: Some(ids.clone()), ..candidate })?;
    ids.iter().all(|id| tried.spares.binary_search(id).is_ok()).then_some(tried)
}
