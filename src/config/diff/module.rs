//! The edits within one module: blocks that come, go or are renamed, and their arguments.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use foldhash::{HashMap, HashSet};

use super::align::{self, Pair};
use super::arguments::{Merger, in_source_order};
use super::definitions::renamed;
use super::moves::{NewMoves, target};
use super::releases::Releases;
use super::unshared::note_unshared;
use crate::config::syntax::{Body, Expr};
use crate::config::{Block, Edit, EditId, Edits, Location, Module, Side};

type Blocks = BTreeMap<CompactString, Block>;
type OldNames = BTreeMap<CompactString, CompactString>;

/// A module with the blocks of both commits. A variable, local or output that only one has is
/// simply there, since it does nothing until an edit refers to it.
#[derive(Default)]
pub struct Merged {
    pub module: Arc<Module>,
    /// The resources and module calls that only one side has, by address within the module.
    pub only_in: HashMap<CompactString, (Side, EditId)>,
    /// The other name of a block that is renamed, in both directions. The two share their arguments.
    pub other_name: HashMap<CompactString, CompactString>,
    /// The edits of the base's `moved` and `removed` blocks, by their `from`.
    pub redirect_edits: Vec<(CompactString, Vec<EditId>)>,
    pub new_moves: NewMoves,
}

impl Merged {
    pub fn unedited(module: Arc<Module>) -> Self {
        Self { module, ..Self::default() }
    }

    /// With `only`, every difference is put down to that edit.
    pub fn of(base: &Module, head: &Module, edits: &mut Edits, only: Option<EditId>) -> Self {
        let mut merged = Self { new_moves: NewMoves::of(base, head), ..Self::default() };
        let merger = &mut Merger { edits, only };
        // A definition that is renamed is one under both names, so a reference that follows it is innocent.
        let old_locals =
            renamed(base, head, "local", |module, name| module.locals.contains_key(name));
        let old_variables =
            renamed(base, head, "var", |module, name| module.variables.contains_key(name));
        let locals = definitions(&base.locals, &head.locals, &old_locals, |name, old, new| {
            merger.argument("", &format!("local.{name}"), Some(old), Some(new))
        });
        let mut blocks = |prefix: &str, base: &Blocks, head: &Blocks, old_names: &OldNames| {
            definitions(base, head, old_names, |name, old, new| {
                merger.block(&format!("{prefix}{name}"), old, new)
            })
        };
        let moved = moved_blocks(head);
        let module = Module {
            dir: head.dir.clone(),
            variables: blocks("var.", &base.variables, &head.variables, &old_variables),
            outputs: blocks("output.", &base.outputs, &head.outputs, &OldNames::new()),
            providers: blocks("provider.", &base.providers, &head.providers, &OldNames::new()),
            resources: merged.objects(merger, "", [&base.resources, &head.resources], &moved),
            calls: merged.objects(merger, "module.", [&base.calls, &head.calls], &moved),
            redirects: BTreeMap::new(),
            locals,
        };
        for (new, old) in old_variables {
            let [old, new] = [old, new].map(|name| format_compact!("var.{name}"));
            merged.other_name.extend([(old.clone(), new.clone()), (new, old)]);
        }
        let renamed_locals: HashSet<&str> =
            old_locals.iter().flat_map(|(new, old)| [new.as_str(), old.as_str()]).collect();
        let is_renamed = |address: &str| match address.strip_prefix("local.") {
            Some(name) => renamed_locals.contains(name),
            None => merged.other_name.contains_key(address),
        };
        note_unshared([base, head], Side::Base, is_renamed, merger.edits);
        note_unshared([head, base], Side::Head, is_renamed, merger.edits);
        merged.redirect_edits = base
            .redirects
            .iter()
            .map(|(from, old)| {
                (from.clone(), redirect_edits(merger, from, old, head.redirects.get(from)))
            })
            .collect();
        Self { module: module.into(), ..merged }
    }

    /// A file that is no module. Its top-level arguments are named `prefix` and their key.
    pub fn body(prefix: &str, base: &Body, mut head: Body, edits: &mut Edits) -> Body {
        let mut merger = Merger { edits, only: None };
        for (kind, labels, block) in &mut head.blocks {
            if let Some((.., old)) =
                base.blocks.iter().find(|old| (&old.0, &old.1) == (kind, labels))
            {
                *block = merger.block(kind, old, block);
            }
        }
        Body { arguments: merger.arguments("", prefix, &base.arguments, &head.arguments), ..head }
    }

    /// Resources or module calls, whose coming and going are edits.
    fn objects(
        &mut self,
        merger: &mut Merger<'_>,
        prefix: &str,
        [base, head]: [&Blocks; 2],
        moved: &HashMap<String, String>,
    ) -> Blocks {
        let [old, new] =
            [base, head].map(|blocks| in_source_order(blocks, |block| (&block.file, block.line)));
        let mut all = Blocks::new();
        let mut taken = HashSet::default();
        let name_in_head = |&(name, _): &Named<'_>| {
            let to = moved.get(&format!("{prefix}{name}")).and_then(|to| to.strip_prefix(prefix));
            let is_free = |to: &&str| {
                !head.contains_key(name) && !base.contains_key(*to) && taken.insert(to.to_string())
            };
            to.filter(is_free).map_or_else(|| name.clone(), Into::into)
        };
        let names: Vec<CompactString> = old.iter().map(name_in_head).collect();
        let gone =
            Releases::of(old.iter().filter(|(name, _)| !head.contains_key(*name)).map(|it| it.1));
        // Blocks that merge or split have no counterpart, so what the head has is new code.
        let unless_regrouped = |pair: Pair| match pair {
            Pair::Both(i, j) if old[i].0 != new[j].0 => {
                let [was, is] = [old[i].0, new[j].0].map(|name| format!("{prefix}{name}"));
                match self.new_moves.involve_a_third(&was, &is) {
                    true => vec![Pair::Removed(i), Pair::Added(j)],
                    false => vec![pair],
                }
            }
            _ => vec![pair],
        };
        let pairs = renames(&old, &new, &names).into_iter().flat_map(unless_regrouped);
        for pair in Vec::from_iter(pairs) {
            let (was, is) = match pair {
                Pair::Both(i, j) => (Some(old[i]), Some(new[j])),
                Pair::Removed(i) => (Some(old[i]), None),
                Pair::Added(j) => (None, Some(new[j])),
            };
            let addresses =
                [was, is].map(|side| side.map(|(name, _)| format_compact!("{prefix}{name}")));
            let block = match (was, is) {
                (Some((_, was)), Some((name, is))) => {
                    merger.block(&format!("{prefix}{name}"), was, is)
                }
                _ => was.or(is).map(|(_, block)| block.clone()).unwrap_or_default(),
            };
            all.extend(was.into_iter().chain(is).map(|(name, _)| (name.clone(), block.clone())));
            if addresses[0] == addresses[1] {
                continue;
            }
            let [base, head] = [was, is].map(|side| {
                side.map(|(_, block)| Location { file: block.file.to_string(), line: block.line })
            });
            let [old, new] = addresses.clone().map(|address| address.map(String::from));
            let block = new.clone().or(old.clone()).unwrap_or_default();
            let edit = merger.only.unwrap_or_else(|| {
                let versions = is.and_then(|(_, call)| gone.changed_by(call));
                merger.edits.add(Edit { base, head, block, old, new, versions, ..Edit::default() })
            });
            if was.is_none() && merger.only.is_none() {
                merger.edits.forwarding.insert(edit);
            }
            if let [Some(old), Some(new)] = &addresses {
                self.other_name.extend([(old.clone(), new.clone()), (new.clone(), old.clone())]);
            }
            let sides = addresses.into_iter().zip([Side::Base, Side::Head]);
            self.only_in.extend(sides.filter_map(|(address, side)| Some((address?, (side, edit)))));
        }
        all
    }
}

fn definitions<T: Clone>(
    base: &BTreeMap<CompactString, T>,
    head: &BTreeMap<CompactString, T>,
    old_names: &OldNames,
    mut merge: impl FnMut(&str, &T, &T) -> T,
) -> BTreeMap<CompactString, T> {
    let mut all = base.clone();
    for (name, new) in head {
        let old_name = old_names.get(name).unwrap_or(name);
        let merged = base.get(old_name).map_or_else(|| new.clone(), |old| merge(name, old, new));
        all.extend([(old_name.clone(), merged.clone()), (name.clone(), merged)]);
    }
    all
}

fn redirect_edits(
    merger: &mut Merger<'_>,
    from: &str,
    base: &Block,
    head: Option<&Block>,
) -> Vec<EditId> {
    let block = format!(
        "{} {{ from = {from} }}",
        if base.arguments.contains_key("to") { "moved" } else { "removed" }
    );
    let Some(head) = head else {
        let base = Some(Location { file: base.file.to_string(), line: base.line });
        return vec![
            merger
                .only
                .unwrap_or_else(|| merger.edits.add(Edit { base, block, ..Edit::default() })),
        ];
    };
    merger
        .block(&block, base, head)
        .arguments
        .values()
        .flat_map(|argument| argument.value.edits())
        .collect()
}

/// Where each resource or module call goes by the module's `moved` blocks, whatever its keys.
fn moved_blocks(module: &Module) -> HashMap<String, String> {
    let without_key = |address: &str| match address.split_once('[') {
        Some((block, _)) if address.ends_with(']') => block.to_owned(),
        _ => address.to_owned(),
    };
    let pair = |(from, block): (&CompactString, &Block)| {
        Some((without_key(from), without_key(&target(block)?.0)))
    };
    module.redirects.iter().filter_map(pair).collect()
}

type Named<'a> = (&'a CompactString, &'a Block);

/// Pairs blocks by name, with `old` as the base's names after any `moved` block. Of the rest, a block
/// is renamed if one of its type stands in its place, or if just one has the same arguments.
fn renames(base: &[Named<'_>], head: &[Named<'_>], old: &[CompactString]) -> Vec<Pair> {
    let new: Vec<CompactString> = head.iter().map(|(name, _)| (*name).clone()).collect();
    let is_same_type = |i: usize, j: usize| type_of(base[i]) == type_of(head[j]);
    let score = |i: usize, j: usize| match is_same_type(i, j) {
        true if body(base[i]) == body(head[j]) => 1.0,
        true => 0.5,
        false => 0.0,
    };
    let mut pairs = align::by_key(old, &new, score, is_same_type);
    let mut by_body: indexmap::IndexMap<_, Vec<Pair>> = indexmap::IndexMap::new();
    for pair in pairs.extract_if(.., |pair| !matches!(pair, Pair::Both(..))) {
        let block = match pair {
            Pair::Removed(i) | Pair::Both(i, _) => base[i],
            Pair::Added(j) => head[j],
        };
        by_body.entry((type_of(block), body(block))).or_default().push(pair);
    }
    for alike in by_body.into_values() {
        match alike[..] {
            [Pair::Removed(i), Pair::Added(j)] | [Pair::Added(j), Pair::Removed(i)] => {
                pairs.push(Pair::Both(i, j))
            }
            _ => pairs.extend(alike),
        }
    }
    pairs
}

/// A resource's type, or a module call's source.
fn type_of<'a>((name, block): Named<'a>) -> Option<&'a str> {
    name.rsplit_once('.')
        .map(|(kind, _)| kind)
        .or_else(|| block.arguments.get("source")?.value.as_str())
}

fn body<'a>((_, block): Named<'a>) -> Vec<(&'a CompactString, &'a Expr)> {
    block.arguments.iter().map(|(name, argument)| (name, &*argument.value)).collect()
}
