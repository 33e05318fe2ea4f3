//! Causes that make a value unknown, or replace an object whatever its values.

use plancause::review::CauseKind::*;

use super::victims::{
    Destroyed, absolute, answer, anywhere, decoys, expect_forced, forced_by, victims,
};
use crate::expected::Answer;
use crate::generated::commits::Mark;
use crate::generated::stack::{Stack, same};
use crate::terraform::REMOTE_STATE;

/// A resource with a pending update.
struct Pending {
    local: String,
    address: String,
    mark: Mark,
}

fn pending(stack: &mut Stack, module: usize) -> Pending {
    let (local, mark) = stack.updated(module);
    Pending { address: absolute(stack, module, &local), local, mark }
}

/// Adds a data source with these further arguments, which `root` defers.
fn deferred(stack: &mut Stack, avoidable: bool, root: Pending, module: usize, arguments: &str) {
    let read = stack.data_source(module, &format!("{REMOTE_STATE}\n{arguments}"));
    let members = victims(stack, module, same(read + ".outputs.value"), 1);
    let answer = Answer { avoidable, ..answer(DeferredRead, &[root.address], &members) };
    stack.expected.push((answer, vec![root.mark]));
}

pub fn module_depends_on(stack: &mut Stack) {
    let parent = anywhere(stack);
    let root = pending(stack, parent);
    // A target without changes still passes on what is pending upstream of it.
    let target = if stack.rng.bool() {
        root.local.clone()
    } else {
        stack.resource(parent, same(format!("input = {}.id", root.local)))
    };
    let waiting = stack.module(parent);
    stack.add_argument(waiting, same(format!("depends_on = [{target}]")));
    let module = if stack.rng.bool() { waiting } else { stack.module(waiting) };
    deferred(stack, true, root, module, "");
}

pub fn own_depends_on(stack: &mut Stack) {
    let module = anywhere(stack);
    let root = pending(stack, module);
    // Here the upstream of a target does not count.
    let (decoy, _) = stack.updated(module);
    let quiet = stack.resource(module, same(format!("input = {decoy}.id")));
    let argument = format!("depends_on = [{}, {quiet}]", root.local);
    deferred(stack, true, root, module, &argument);
}

/// Neither the update nor the new line would defer the read alone.
pub fn added_depends_on(stack: &mut Stack) {
    let parent = anywhere(stack);
    let (root, module, mark) = (pending(stack, parent), stack.module(parent), stack.mark());
    stack.add_argument(module, [String::new(), format!("depends_on = [{}]{mark}", root.local)]);
    deferred(stack, true, root, module, "");
    stack.expected.last_mut().unwrap().1.push(mark);
}

pub fn direct_reference(stack: &mut Stack) {
    let module = anywhere(stack);
    let root = pending(stack, module);
    let argument = format!("defaults = {{ unused = {}.id }}", root.local);
    deferred(stack, true, root, module, &argument);
}

pub fn postcondition(stack: &mut Stack) {
    let parent = anywhere(stack);
    let (root, module) = (pending(stack, parent), stack.module(parent));
    stack.add(module, same("variable \"owner\" {}"));
    stack.add_argument(module, same(format!("owner = {}.id", root.local)));
    let condition = "condition = self.backend != var.owner\nerror_message = \"No.\"";
    let lifecycle = format!("lifecycle {{\npostcondition {{\n{condition}\n}}\n}}");
    deferred(stack, true, root, module, &lifecycle);
}

pub fn unknown_argument(stack: &mut Stack) {
    let (from, module) = (anywhere(stack), anywhere(stack));
    let root = pending(stack, from);
    let [value, _] = stack.carry(from, module, same(format!("{}.output", root.local)));
    deferred(stack, false, root, module, &format!("defaults = {{ unused = {value} }}"));
}

pub fn unknown_value(stack: &mut Stack) {
    let module = anywhere(stack);
    let root = pending(stack, module);
    let members = victims(stack, module, same(root.local + ".output"), 1);
    stack.expected.push((answer(UnknownValue, &[root.address], &members), vec![root.mark]));
}

pub fn timestamp(stack: &mut Stack) {
    let from = anywhere(stack);
    forced_by(stack, from, same("timestamp()")).expect(stack, UnknownValue, &[]);
}

pub fn trigger(stack: &mut Stack) {
    let module = anywhere(stack);
    let (root, decoys) = (pending(stack, module), decoys(stack, module));
    let lifecycle = format!("lifecycle {{\nreplace_triggered_by = [{}]\n}}", root.local);
    let block = stack.resource(module, same(format!("{decoys}\n{lifecycle}")));
    let mut members = victims(stack, module, same(format!("{block}.id")), 0);
    members.push(absolute(stack, module, &block));
    stack.expected.push((answer(Triggered, &[root.address], &members), vec![root.mark]));
}

pub fn marked(stack: &mut Stack) {
    let module = anywhere(stack);
    let decoys = decoys(stack, module);
    let block = stack.resource(module, same(decoys));
    let address = absolute(stack, module, &block);
    let kind = if stack.rng.bool() { Tainted } else { Requested };
    match kind {
        Tainted => stack.commands.push(format!("terraform taint {address}")),
        _ => stack.add_flag([String::new(), format!("-replace={address}")]),
    }
    Destroyed::object(stack, module, &block).expect(stack, kind, &[]);
}

/// A deferred read hides that a name's prefix is edited. Either edit alone replaces the object.
pub fn hidden_edit(stack: &mut Stack) {
    let module = anywhere(stack);
    let (root, (prefix, mark)) = (pending(stack, module), stack.edited_string());
    let prefix = stack.setting(module, prefix);
    let read = stack.data_source(module, &format!("{REMOTE_STATE}\ndepends_on = [{}]", root.local));
    let name = format!("\"${{{prefix}}}-${{{read}.outputs.value}}\"");
    expect_forced(stack, module, name, &[mark, root.mark]);
}
