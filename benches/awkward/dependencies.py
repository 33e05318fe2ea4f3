"""Plan JSON in which many objects depend on many others."""

from itertools import pairwise

from .model import (
    Input,
    Json,
    alone,
    block,
    call,
    deferred,
    entry,
    follower,
    forced,
    plan,
    retagged,
    shape,
)

REGION = "data.aws_region.current"
BUCKET = "aws_s3_bucket.this"


@shape(10_000)
def fan_out(size: int) -> Input:
    """One cause with many members."""
    members = [follower(f"aws_subnet.all[{index}]", "id-of-aws_vpc.main") for index in range(size)]
    blocks = [block("aws_vpc.main"), block("aws_subnet.all", parent=["aws_vpc.main.id"])]
    return alone(plan([forced("aws_vpc.main", "old", "new"), *members], blocks), 1)


@shape(10_000)
def pairs(size: int) -> Input:
    """Each instance of one block follows its own of another, through a computed index."""
    roots = [
        forced(f"aws_vpc.all[{index}]", f"old-{index}", f"new-{index}")
        for index in range(size // 2)
    ]
    members = [
        follower(f"aws_subnet.all[{index}]", f"id-of-aws_vpc.all[{index}]")
        for index in range(size // 2)
    ]
    blocks = [block("aws_vpc.all"), block("aws_subnet.all", parent=["aws_vpc.all", "count.index"])]
    return alone(plan(roots + members, blocks), 1)


@shape(1_000)
def chain(size: int) -> Input:
    """Each block follows the one before."""
    names = [f"terraform_data.step_{index}" for index in range(size)]
    links = list(pairwise(names))
    changes = [
        forced(names[0], "old", "new"),
        *(follower(name, f"id-of-{last}") for last, name in links),
    ]
    return alone(
        plan(
            changes,
            [block(names[0]), *(block(name, parent=[f"{last}.id"]) for last, name in links)],
        ),
        1,
    )


def waiting(module: str) -> list[Json]:
    """A module instance's deferred read, and the bucket that is replaced for it."""
    return [deferred(f"{module}.{REGION}"), follower(f"{module}.{BUCKET}", "x")]


def waiting_call(*targets: str, more: list[Json] | None = None) -> Json:
    blocks = [block(REGION), block(BUCKET, parent=[f"{REGION}.id"]), *(more or [])]
    return call(blocks, depends_on=list(targets))


@shape(1_500)
def waiting_instances(size: int) -> Input:
    """Many instances of a module wait for many updates."""
    changes = [retagged(f"aws_vpc.all[{index}]") for index in range(size)]
    for index in range(size):
        changes += waiting(f'module.app["{index}"]')
    calls = {"app": waiting_call("aws_vpc.all")}
    return alone(plan(changes, [block("aws_vpc.all")], module_calls=calls), 1)


@shape(500)
def waiting_chain(size: int) -> Input:
    """Each module call has `depends_on` the one before."""
    changes, calls = [retagged("aws_vpc.main")], {}
    for index in range(size):
        changes += waiting(f"module.m{index}")
        calls[f"m{index}"] = waiting_call(f"module.m{index - 1}" if index else "aws_vpc.main")
    return alone(plan(changes, [block("aws_vpc.main")], module_calls=calls), 1)


@shape(300)
def updated_chain(size: int) -> Input:
    """The same, with an update in each module."""
    changes, calls = [retagged("aws_vpc.main")], {}
    for index in range(size):
        changes += [*waiting(f"module.m{index}"), retagged(f"module.m{index}.aws_iam_role.own")]
        target = f"module.m{index - 1}" if index else "aws_vpc.main"
        calls[f"m{index}"] = waiting_call(target, more=[block("aws_iam_role.own")])
    return alone(plan(changes, [block("aws_vpc.main")], module_calls=calls), size)


def on_one_module(size: int, updates: int) -> Input:
    changes = [retagged(f"module.base.aws_vpc.v{index}") for index in range(updates)]
    calls = {"base": call([block(f"aws_vpc.v{index}") for index in range(size)])}
    roles = [f"aws_iam_role.r{index}" for index in range(size)]
    for index, role in enumerate(roles):
        changes += [retagged(role), *waiting(f"module.m{index}")]
        calls[f"m{index}"] = waiting_call("module.base", role)
    return alone(plan(changes, [block(role) for role in roles], module_calls=calls), size)


@shape(300)
def busy_base(size: int) -> Input:
    """Many calls wait for one large module, all of which is updated, and for an update each."""
    return on_one_module(size, size)


@shape(500)
def quiet_base(size: int) -> Input:
    """The same, with one update in the large module."""
    return on_one_module(size, 1)


def fanned(size: int, has_locals: bool, key: str = "") -> Json:
    """Each instance of one module takes the output of an instance of another."""
    networks = [f'module.network["n{index}"].aws_vpc.this{key}' for index in range(size)]
    changes = [forced(name, f"old-{index}", f"new-{index}") for index, name in enumerate(networks)]
    for index, network in enumerate(networks):
        user = f'module.app["a{index}"].aws_subnet.this{key}'
        changes.append(follower(user, f"id-of-{network}"))
    outputs = {"id": {"expression": {"references": [f"aws_vpc.this{key}.id"]}}}
    subnet = block("aws_subnet.this", parent=["local.vpc" if has_locals else "var.vpc"])
    calls = {
        "network": call([block("aws_vpc.this")], {"outputs": outputs}),
        "app": call(
            [subnet],
            {"variables": {"vpc": {}}},
            expressions={"vpc": {"references": ["module.network", "each.value"]}},
        ),
    }
    return plan(changes, [], module_calls=calls)


def with_state(document: Json, prefix: str, dependency: str) -> Json:
    """The state says that the objects whose addresses have `prefix` depend on a block."""
    stored = [
        {"address": it["address"], "values": it["change"]["before"], "depends_on": [dependency]}
        for it in document["resource_changes"]
        if it["address"].startswith(prefix)
    ]
    return document | {"prior_state": {"values": {"root_module": {"resources": stored}}}}


@shape(1_000)
def module_outputs(size: int) -> Input:
    """Modules under `for_each` read one another."""
    return alone(fanned(size, False), 1)


@shape(1_000)
def counted_outputs(size: int) -> Input:
    """The same, where `count` switches each block on, so that all have the key 0."""
    return alone(fanned(size, False, "[0]"), 1)


@shape(1_000)
def one_block_read(size: int) -> Input:
    """Each of many blocks reads some instance of one block that has as many."""
    changes, blocks = [], [block("aws_vpc.all")]
    for index in range(size):
        network, user = f"aws_vpc.all[{index}]", f"aws_subnet.s{index}"
        changes += [forced(network, f"old-{index}", f"new-{index}")]
        changes += [follower(user, f"id-of-{network}")]
        blocks.append(block(user, parent=["aws_vpc.all"]))
    return alone(plan(changes, blocks), 1)


@shape(1_000)
def one_local_read(size: int) -> Input:
    """Many blocks read a local, and the state says that it comes from one object."""
    users = [f"aws_subnet.s{index}" for index in range(size)]
    changes = [forced("aws_vpc.main", "old", "new"), *(follower(it, "derived") for it in users)]
    blocks = [block("aws_vpc.main"), *(block(it, parent=["local.vpc"]) for it in users)]
    return alone(with_state(plan(changes, blocks), "aws_subnet", "aws_vpc.main"), 1)


@shape(1_000)
def hidden_outputs(size: int) -> Input:
    """The same through a local, so that only the state shows the dependency."""
    return alone(with_state(fanned(size, True), "module.app", "module.network.aws_vpc.this"), 1)


@shape(1_000)
def hidden_triggers(size: int) -> Input:
    """Each instance is replaced by a trigger of its own, which only the state shows."""
    changes = []
    for index in range(size):
        replaced = entry(f"aws_instance.all[{index}]", ["delete", "create"], {"id": index}, {})
        changes.append(replaced | {"action_reason": "replace_by_triggers"})
        changes.append(retagged(f"terraform_data.all[{index}]"))
    document = plan(changes, [block("aws_instance.all"), block("terraform_data.all")])
    return alone(with_state(document, "aws_instance", "terraform_data.all"), 1)
