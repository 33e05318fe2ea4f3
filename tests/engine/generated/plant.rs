//! Plants causes in a stack, among edits that destroy nothing.

use plancause::review::CauseKind::{self, *};

use super::stack::{Edit, ROOT, Stack, same};
use crate::support::Answer;
use crate::terraform::LOOKUP;

/// Modules that anything may go into. Those added later belong to one plant.
const SHARED_MODULES: usize = 4;

const PLANTS: [fn(&mut Stack); 17] = [
    module_depends_on,
    own_depends_on,
    direct_reference,
    postcondition,
    unknown_argument,
    unknown_value,
    timestamp,
    edited_variable,
    newer_image,
    trigger,
    marked,
    renamed_block,
    renamed_module,
    count_to_for_each,
    shifted_list,
    removed_block,
    scaled_down,
];

pub fn random_stack(seed: u64) -> Stack {
    let mut stack = Stack::new(seed);
    for _ in 1..SHARED_MODULES {
        let parent = stack.rng.usize(..stack.modules.len());
        stack.module(parent);
    }
    PLANTS[seed as usize % PLANTS.len()](&mut stack);
    for _ in 0..stack.rng.usize(..3) {
        PLANTS[stack.rng.usize(..PLANTS.len())](&mut stack);
    }
    stack
}

fn anywhere(stack: &mut Stack) -> usize {
    stack.rng.usize(..SHARED_MODULES)
}

fn absolute(stack: &Stack, module: usize, local: &str) -> String {
    stack.prefix(module, false) + local
}

fn expect(
    stack: &mut Stack,
    kind: CauseKind,
    avoidable: bool,
    roots: &[String],
    members: &[String],
) {
    stack.expected.push(Answer {
        kind,
        avoidable,
        roots: roots.iter().cloned().collect(),
        members: members.iter().cloned().collect(),
    });
}

/// Unknown values and dependencies that force nothing.
fn decoys(stack: &mut Stack, module: usize) -> String {
    let elsewhere = anywhere(stack);
    match stack.rng.usize(..4) {
        0 => format!("depends_on = [{}]", stack.updated(module)),
        1 => {
            let updated = stack.updated(elsewhere);
            format!("input = {}", stack.carry(elsewhere, module, same(updated + ".output"))[0])
        }
        2 => {
            let updated = stack.updated(elsewhere);
            let lookup = stack.lookup(elsewhere, &format!("{LOOKUP}\ndepends_on = [{updated}]"));
            format!(
                "input = {}",
                stack.carry(elsewhere, module, same(lookup + ".outputs.value"))[0]
            )
        }
        _ => String::new(),
    }
}

/// A block that `value` forces: its module, an expression for an id of it, and its instances.
fn forced_by(stack: &mut Stack, from: usize, value: Edit) -> (usize, String, Vec<String>) {
    let module = anywhere(stack);
    let value = stack.carry(from, module, value);
    let (repetition, keys): (_, &[&str]) = match stack.rng.usize(..4) {
        0 => ("count = 2", &["[0]", "[1]"]),
        1 => ("for_each = toset([\"a\", \"b\"])", &["[\"a\"]", "[\"b\"]"]),
        _ => ("", &[""]),
    };
    let (decoys, salt) = (decoys(stack, module), stack.name());
    let block = stack.resource(
        module,
        value.map(|value| {
            format!("{repetition}\ntriggers_replace = [\"{salt}\", {value}]\n{decoys}")
        }),
    );
    (
        module,
        format!("{block}{}.id", keys[keys.len() - 1]),
        keys.iter().map(|key| absolute(stack, module, &format!("{block}{key}"))).collect(),
    )
}

/// The instances of a chain of blocks that an unknown value replaces.
fn victims(stack: &mut Stack, from: usize, value: Edit, least: usize) -> Vec<String> {
    let (mut module, mut value, mut all) = (from, value, Vec::new());
    for _ in 0..stack.rng.usize(least..4) {
        let (next, id, instances) = forced_by(stack, module, value);
        (module, value) = (next, same(id));
        all.extend(instances);
    }
    all
}

/// Expects the roots to be destroyed, with whatever then follows `id`.
fn destroyed(stack: &mut Stack, kind: CauseKind, roots: &[String], module: usize, id: Edit) {
    let members = [roots, &victims(stack, module, id, 0)].concat();
    expect(stack, kind, matches!(kind, Renamed | IndexShift), roots, &members);
}

fn postponed(stack: &mut Stack, avoidable: bool, root: String, module: usize, lookup: String) {
    let members = victims(stack, module, same(lookup + ".outputs.value"), 1);
    expect(stack, DeferredRead, avoidable, &[root], &members);
}

fn module_depends_on(stack: &mut Stack) {
    let parent = anywhere(stack);
    let updated = stack.updated(parent);
    // A target without changes still passes on what is pending upstream of it.
    let target = if stack.rng.bool() {
        updated.clone()
    } else {
        stack.resource(parent, same(format!("input = {updated}.id")))
    };
    let waiting = stack.module(parent);
    stack.add_argument(waiting, same(format!("depends_on = [{target}]")));
    let module = if stack.rng.bool() { waiting } else { stack.module(waiting) };
    let lookup = stack.lookup(module, LOOKUP);
    postponed(stack, true, absolute(stack, parent, &updated), module, lookup);
}

fn own_depends_on(stack: &mut Stack) {
    let module = anywhere(stack);
    let updated = stack.updated(module);
    // Here the upstream of a target does not count.
    let decoy = stack.updated(module);
    let quiet = stack.resource(module, same(format!("input = {decoy}.id")));
    let lookup = stack.lookup(module, &format!("{LOOKUP}\ndepends_on = [{updated}, {quiet}]"));
    postponed(stack, true, absolute(stack, module, &updated), module, lookup);
}

fn direct_reference(stack: &mut Stack) {
    let module = anywhere(stack);
    let updated = stack.updated(module);
    let lookup = stack.lookup(module, &format!("{LOOKUP}\ndefaults = {{ unused = {updated}.id }}"));
    postponed(stack, true, absolute(stack, module, &updated), module, lookup);
}

fn postcondition(stack: &mut Stack) {
    let parent = anywhere(stack);
    let (updated, module) = (stack.updated(parent), stack.module(parent));
    stack.add(module, same("variable \"owner\" {}"));
    stack.add_argument(module, same(format!("owner = {updated}.id")));
    let condition = "lifecycle {\npostcondition {\ncondition = self.backend != var.owner\nerror_message = \"No.\"\n}\n}";
    let lookup = stack.lookup(module, &format!("{LOOKUP}\n{condition}"));
    postponed(stack, true, absolute(stack, parent, &updated), module, lookup);
}

fn unknown_argument(stack: &mut Stack) {
    let (from, module) = (anywhere(stack), anywhere(stack));
    let updated = stack.updated(from);
    let [value, _] = stack.carry(from, module, same(format!("{updated}.output")));
    let lookup = stack.lookup(module, &format!("{LOOKUP}\ndefaults = {{ unused = {value} }}"));
    postponed(stack, false, absolute(stack, from, &updated), module, lookup);
}

fn unknown_value(stack: &mut Stack) {
    let module = anywhere(stack);
    let updated = stack.updated(module);
    let members = victims(stack, module, same(format!("{updated}.output")), 1);
    expect(stack, UnknownValue, false, &[absolute(stack, module, &updated)], &members);
}

fn timestamp(stack: &mut Stack) {
    let from = anywhere(stack);
    let (module, id, roots) = forced_by(stack, from, same("timestamp()"));
    destroyed(stack, UnknownValue, &roots, module, same(id));
}

fn edited_variable(stack: &mut Stack) {
    let name = stack.name();
    stack.add(
        ROOT,
        ["blue", "green"]
            .map(|colour| format!("variable \"{name}\" {{\n default = \"{colour}{name}\"\n}}")),
    );
    let (module, id, mut roots) = forced_by(stack, ROOT, same(format!("var.{name}")));
    roots.extend(forced_by(stack, ROOT, same(format!("var.{name}"))).2);
    destroyed(stack, ForcedAttribute, &roots, module, same(id));
}

fn newer_image(stack: &mut Stack) {
    let module = anywhere(stack);
    let lookup = stack.lookup(module, &LOOKUP.replace("lookup", "image"));
    let members = victims(stack, module, same(format!("{lookup}.outputs.value")), 1);
    expect(stack, DataChanged, false, &[absolute(stack, module, &lookup)], &members);
}

fn trigger(stack: &mut Stack) {
    let module = anywhere(stack);
    let (updated, decoys) = (stack.updated(module), decoys(stack, module));
    let block = stack.resource(
        module,
        same(format!("{decoys}\nlifecycle {{\nreplace_triggered_by = [{updated}]\n}}")),
    );
    let members =
        [vec![absolute(stack, module, &block)], victims(stack, module, same(block + ".id"), 0)]
            .concat();
    expect(stack, Triggered, false, &[absolute(stack, module, &updated)], &members);
}

fn marked(stack: &mut Stack) {
    let module = anywhere(stack);
    let decoys = decoys(stack, module);
    let block = stack.resource(module, same(decoys));
    let (address, kind) =
        (absolute(stack, module, &block), if stack.rng.bool() { Tainted } else { Requested });
    match kind {
        Tainted => stack.commands.push(format!("terraform taint {address}")),
        _ => stack.flags.push(format!("-replace={address}")),
    }
    destroyed(stack, kind, &[address], module, same(block + ".id"));
}

/// Expects one refactor from pairs of addresses before and after.
fn renamed(stack: &mut Stack, pairs: Vec<Edit>, module: usize, id: Edit) {
    let roots: Vec<String> = pairs.iter().map(|[old, _]| old.clone()).collect();
    stack.moves.extend(pairs.into_iter().map(Into::into));
    destroyed(stack, Renamed, &roots, module, id);
}

fn renamed_block(stack: &mut Stack) {
    let (module, names) = (anywhere(stack), [stack.name(), stack.name()]);
    stack.add(
        module,
        names.clone().map(|name| {
            format!("resource \"terraform_data\" \"{name}\" {{\n input = \"{}\"\n}}", names[0])
        }),
    );
    let pair = names.clone().map(|name| absolute(stack, module, &format!("terraform_data.{name}")));
    renamed(stack, vec![pair], module, names.map(|name| format!("terraform_data.{name}.id")));
}

fn renamed_module(stack: &mut Stack) {
    let parent = anywhere(stack);
    let (module, value) = (stack.module(parent), stack.name());
    stack.modules[module].name[1] = stack.name();
    let named = stack.resource(module, same(format!("input = \"{value}\"")));
    let nameless =
        stack.resource(module, same(format!("count = 2\ntriggers_replace = {named}.id")));
    let locals = [named.clone(), format!("{nameless}[0]"), format!("{nameless}[1]")];
    let pairs = locals
        .iter()
        .map(|local| [false, true].map(|after| stack.prefix(module, after) + local))
        .collect();
    stack.add(module, same(format!("output \"id\" {{\n value = {named}.id\n}}")));
    renamed(
        stack,
        pairs,
        parent,
        stack.modules[module].name.clone().map(|name| format!("module.{name}.id")),
    );
}

fn items(stack: &mut Stack) -> Vec<String> {
    (0..stack.rng.usize(3..6)).map(|_| format!("item-{}", stack.name())).collect()
}

fn count_to_for_each(stack: &mut Stack) {
    let (module, items) = (anywhere(stack), items(stack));
    let bodies = [
        format!("count = {}\ninput = {items:?}[count.index]", items.len()),
        format!("for_each = toset({items:?})\ninput = each.key"),
    ];
    let block = stack.resource(module, bodies);
    let locals =
        |index: usize| [format!("{block}[{index}]"), format!("{block}[{:?}]", items[index])];
    let pairs = (0..items.len())
        .map(|index| locals(index).map(|local| absolute(stack, module, &local)))
        .collect();
    renamed(stack, pairs, module, locals(1).map(|local| local + ".id"));
}

fn shifted_list(stack: &mut Stack) {
    let (module, items, list) = (anywhere(stack), items(stack), stack.name());
    let gone = stack.rng.usize(..items.len() - 1);
    let shorter = [&items[..gone], &items[gone + 1..]].concat();
    stack
        .add(module, [&items, &shorter].map(|items| format!("locals {{\n {list} = {items:?}\n}}")));
    let count = format!("count = length(local.{list})");
    let block = stack
        .resource(module, same(format!("{count}\ntriggers_replace = local.{list}[count.index]")));
    let follower = stack
        .resource(module, same(format!("{count}\ntriggers_replace = {block}[count.index].id")));
    let [roots, followers] = [&block, &follower].map(|block| {
        (gone..items.len())
            .map(|index| absolute(stack, module, &format!("{block}[{index}]")))
            .collect::<Vec<_>>()
    });
    stack.moves.extend(
        roots.windows(2).chain(followers.windows(2)).map(|pair| (pair[1].clone(), pair[0].clone())),
    );
    let members = [
        &roots[..],
        &followers,
        &victims(stack, module, same(format!("{follower}[{gone}].id")), 0),
    ]
    .concat();
    expect(stack, IndexShift, true, &roots, &members);
}

fn removed_block(stack: &mut Stack) {
    let (module, [gone, added]) = (anywhere(stack), [stack.name(), stack.name()]);
    stack.add(module, [&gone, &added].map(|name| format!("resource \"terraform_data\" \"{name}\" {{\n input = {{ name = \"{name}\", size = 1 }}\n}}")));
    let roots = [absolute(stack, module, &format!("terraform_data.{gone}"))];
    expect(stack, Removed, false, &roots, &roots);
}

fn scaled_down(stack: &mut Stack) {
    let name = stack.name();
    stack.add(ROOT, [3, 2].map(|size| format!("variable \"{name}\" {{\n default = {size}\n}}")));
    let mut roots = Vec::new();
    for _ in 0..2 {
        let module = anywhere(stack);
        let size = stack.carry(ROOT, module, same(format!("var.{name}")));
        let block = stack.resource(
            module,
            size.map(|size| format!("count = tonumber(regex(\"[0-9]\", {size}))")),
        );
        roots.push(absolute(stack, module, &format!("{block}[2]")));
    }
    expect(stack, ScaledDown, false, &roots, &roots);
}
