//! Resources that a planted value destroys, and what is expected of them.

use plancause::review::CauseKind::{self, *};

use crate::expected::Answer;
use crate::generated::commits::Mark;
use crate::generated::stack::{Edit, Stack, same};
use crate::terraform::REMOTE_STATE;

/// Modules that anything may go into. Those added later belong to one plant.
pub const SHARED_MODULES: usize = 4;

pub fn anywhere(stack: &mut Stack) -> usize {
    stack.rng.usize(..SHARED_MODULES)
}

pub fn absolute(stack: &Stack, module: usize, local: &str) -> String {
    stack.prefix(module, false) + local
}

pub fn answer(kind: CauseKind, roots: &[String], members: &[String]) -> Answer {
    let avoidable = matches!(kind, DeferredRead | Renamed | IndexShift);
    let [roots, members] = [roots, members].map(|list| list.iter().cloned().collect());
    Answer { kind, avoidable, roots, members }
}

/// Unknown values and dependencies that force nothing.
pub fn decoys(stack: &mut Stack, module: usize) -> String {
    let elsewhere = anywhere(stack);
    let unknown = match stack.rng.usize(..4) {
        0 => return format!("depends_on = [{}]", stack.updated(module).0),
        1 => stack.updated(elsewhere).0 + ".output",
        2 => {
            let (updated, _) = stack.updated(elsewhere);
            stack.data_source(elsewhere, &format!("{REMOTE_STATE}\ndepends_on = [{updated}]"))
                + ".outputs.value"
        }
        _ => return String::new(),
    };
    format!("input = {}", stack.carry(elsewhere, module, same(unknown))[0])
}

/// Destroyed instances, and an expression in `module` for the id of one of them.
pub struct Destroyed {
    pub instances: Vec<String>,
    pub module: usize,
    pub id: Edit,
}

impl Destroyed {
    /// One object of a block in `module`.
    pub fn object(stack: &Stack, module: usize, local: &str) -> Self {
        let (instances, id) = (vec![absolute(stack, module, local)], same(format!("{local}.id")));
        Self { instances, module, id }
    }

    /// Expects them to be the roots of a cause, with whatever then follows the id.
    pub fn expect(self, stack: &mut Stack, kind: CauseKind, marks: &[Mark]) {
        let members = [self.instances.clone(), victims(stack, self.module, self.id, 0)].concat();
        stack.expected.push((answer(kind, &self.instances, &members), marks.into()));
    }
}

/// A block somewhere that is replaced if `value`, an expression in `from`, changes.
pub fn forced_by(stack: &mut Stack, from: usize, value: Edit) -> Destroyed {
    let module = anywhere(stack);
    let [old, new] = stack.carry(from, module, value);
    let (repetition, keys): (_, &[&str]) = match stack.rng.usize(..4) {
        0 => ("count = 2", &["[0]", "[1]"]),
        1 => ("for_each = toset([\"a\", \"b\"])", &["[\"a\"]", "[\"b\"]"]),
        _ => ("", &[""]),
    };
    let (decoys, salt) = (decoys(stack, module), stack.name());
    // The edit may also spread the forcing argument over several lines.
    let gap = if stack.rng.usize(..4) == 0 { "\n" } else { "" };
    let lists = [format!("[\"{salt}\", {old}]"), format!("[{gap}\"{salt}\", {gap}{new}{gap}]")];
    let body = lists.map(|list| format!("{repetition}\ntriggers_replace = {list}\n{decoys}"));
    let block = stack.resource(module, body);
    let instances = keys.iter().map(|key| absolute(stack, module, &format!("{block}{key}")));
    let id = same(format!("{block}{}.id", keys[keys.len() - 1]));
    Destroyed { instances: instances.collect(), module, id }
}

/// Expects the marked lines to give `value` a new, known value, which forces a block.
pub fn expect_forced(stack: &mut Stack, from: usize, value: impl Into<String>, marks: &[Mark]) {
    forced_by(stack, from, same(value)).expect(stack, ForcedAttribute, marks);
}

/// The instances of a chain of blocks that a value replaces.
pub fn victims(stack: &mut Stack, from: usize, value: Edit, least: usize) -> Vec<String> {
    let (mut module, mut value, mut all) = (from, value, Vec::new());
    for _ in 0..stack.rng.usize(least..4) {
        let next = forced_by(stack, module, value);
        (module, value) = (next.module, next.id);
        all.extend(next.instances);
    }
    all
}
