"""Plans with their source and their base: for the evaluator, and for the fixes that it tries."""

from collections.abc import Callable, Iterable

from .model import (
    Input,
    Json,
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

OLD, NEW = "old", "new"


def commits(document: Json, text: Callable[[str], str], causes: int | None) -> Input:
    """`text` gives `main.tf` for `OLD` and for `NEW`."""
    return Input({"plan": document}, causes, None, {"main.tf": text(NEW)}, {"main.tf": text(OLD)})


def braced(opening: str, lines: Iterable[str]) -> str:
    return opening + " {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def resource(address: str, *lines: str) -> str:
    return braced('resource "{}" "{}"'.format(*address.split(".")), lines)


def table(rows: Iterable[str]) -> str:
    return braced("locals", [braced("table =", rows)])


@shape(20_000)
def large_map(size: int) -> Input:
    """One key of a very large map is edited."""

    def text(side: str) -> str:
        rows = (f'k{index} = "{side if index == 7 else index}"' for index in range(size))
        return table(rows) + resource("aws_vpc.main", "name = local.table.k7")

    blocks = [block("aws_vpc.main", name=["local.table.k7"])]
    return commits(plan([forced("aws_vpc.main", OLD, NEW)], blocks), text, 1)


@shape(500)
def edited_blocks(size: int) -> Input:
    """Each of many blocks has an edit of its own."""
    names = [f"aws_vpc.v{index}" for index in range(size)]
    changes = [forced(name, f"{OLD}-{name}", f"{NEW}-{name}") for name in names]

    def text(side: str) -> str:
        return "".join(resource(name, f'name = "{side}-{name}"') for name in names)

    return commits(plan(changes, [block(name) for name in names]), text, size)


@shape(300)
def edited_rows(size: int) -> Input:
    """Each row of the table behind a `for_each` has two edits, of which both change the name."""
    changes = [
        forced(f'aws_vpc.all["k{index}"]', f"{OLD}{index}-{OLD}", f"{NEW}{index}-{NEW}")
        for index in range(size)
    ]

    def text(side: str) -> str:
        rows = (
            braced(f"k{index} =", [f'team = "{side}{index}"', f'tier = "{side}"'])
            for index in range(size)
        )
        name = 'name = "${each.value.team}-${each.value.tier}"'
        return table(rows) + resource("aws_vpc.all", "for_each = local.table", name)

    return commits(plan(changes, [block("aws_vpc.all", name=["each.value"])]), text, size)


def without_users(size: int, around: str) -> Input:
    """Removes every tenth user. `around` is the `for_each`, with `@` for the map of roles."""
    name, gone = "aws_iam_user_policy_attachment.all", range(0, size, 10)
    changes = [
        entry(f'{name}["u{index}-{role}"]', ["delete"], {"id": f"{index}{role}"}, None)
        | {"action_reason": "delete_because_each_key"}
        for index in gone
        for role in "abc"
    ]

    def text(side: str) -> str:
        users = (index for index in range(size) if side == OLD or index not in gone)
        pairs = "[for user, roles in local.table : [for role in roles : { u = user, r = role }]]"
        roles = f'{{ for it in flatten({pairs}) : "${{it.u}}-${{it.r}}" => it }}'
        rows = table(f'u{index} = ["a", "b", "c"]' for index in users)
        return rows + resource(name, "for_each = " + around.replace("@", roles))

    return commits(plan(changes, [block(name)]), text, len(gone))


@shape(1_000)
def removed_rows(size: int) -> Input:
    """Users and their roles are flattened into a `for_each`, and every tenth user is removed."""
    return without_users(size, "@")


@shape(1_000)
def guarded_rows(size: int) -> Input:
    """The same, through functions that look at the whole table."""
    return without_users(size, "length(local.table) > 0 ? toset(sort(distinct(keys(@)))) : []")


@shape(1_000)
def one_table(size: int) -> Input:
    """Many blocks read a row each of one table, all of whose rows read one replaced object."""
    names = [f"aws_subnet.s{index}" for index in range(size)]
    changes = [follower(name, "id-of-aws_vpc.main") for name in names]
    blocks = [block(name, parent=["local.table"]) for name in names]

    def text(side: str) -> str:
        rows = table(f"k{index} = aws_vpc.main.id" for index in range(size))
        users = (resource(name, f"parent = local.table.k{at}") for at, name in enumerate(names))
        return rows + resource("aws_vpc.main", f'name = "{side}"') + "".join(users)

    document = plan([forced("aws_vpc.main", OLD, NEW), *changes], [block("aws_vpc.main"), *blocks])
    return commits(document, text, 1)


@shape(2_000)
def local_chain(size: int) -> Input:
    """An edit reaches its object through a long chain of locals."""

    def text(side: str) -> str:
        links = (f"l{index + 1} = local.l{index}" for index in range(size))
        user = resource("aws_vpc.main", f"name = local.l{size}")
        return braced("locals", [f'l0 = "{side}"', *links]) + user

    blocks = [block("aws_vpc.main", name=[f"local.l{size}"])]
    return commits(plan([forced("aws_vpc.main", OLD, NEW)], blocks), text, 1)


def with_module(shaped: Input, text: str) -> Input:
    shaped.head["inner/main.tf"] = shaped.base["inner/main.tf"] = text
    return shaped


@shape(300)
def module_chain(size: int) -> Input:
    """Each module call takes the id of the object in the call before."""
    names = ["aws_vpc.main", *(f"module.m{index}.aws_subnet.this" for index in range(size))]
    inputs = ["aws_vpc.main.id", *(f"module.m{index}.id" for index in range(size - 1))]
    changes = [follower(names[index + 1], f"id-of-{names[index]}") for index in range(size)]
    inner = {
        "variables": {"parent": {}},
        "outputs": {"id": {"expression": {"references": ["aws_subnet.this.id"]}}},
    }
    blocks = [block("aws_subnet.this", parent=["var.parent"])]
    calls = {
        f"m{index}": call(blocks, inner, expressions={"parent": {"references": [given]}})
        for index, given in enumerate(inputs)
    }

    def text(side: str) -> str:
        written = (
            braced(f'module "m{index}"', ['source = "./inner"', f"parent = {given}"])
            for index, given in enumerate(inputs)
        )
        return resource("aws_vpc.main", f'name = "{side}"') + "".join(written)

    changes.append(forced("aws_vpc.main", OLD, NEW))
    module = 'variable "parent" {}\n' + resource("aws_subnet.this", "parent = var.parent")
    module += braced('output "id"', ["value = aws_subnet.this.id"])
    document = plan(changes, [block("aws_vpc.main")], module_calls=calls)
    return with_module(commits(document, text, 1), module)


@shape(1_000)
def dropped_keys(size: int) -> Input:
    """Every other key leaves a large `for_each`."""
    changes = [
        entry(f'aws_vpc.all["k{index}"]', ["delete"], {"name": f"k{index}"}, None)
        for index in range(0, size, 2)
    ]
    for index in range(1, size, 2):
        value = {"name": f"k{index}"}
        changes.append(entry(f'aws_vpc.all["k{index}"]', ["no-op"], value, value))

    def text(side: str) -> str:
        rows = (f"k{index} = {index}" for index in range(size) if side == OLD or index % 2)
        return table(rows) + resource("aws_vpc.all", "for_each = local.table", "name = each.key")

    return commits(plan(changes, [block("aws_vpc.all", name=["each.key"])]), text, None)


@shape(500)
def renamed_blocks(size: int) -> Input:
    """Every block of a file gets another name."""
    changes = []
    for index in range(size):
        value = {"bucket": f"b{index}"}
        changes.append(entry(f"aws_s3_bucket.{OLD}{index}", ["delete"], value, None))
        changes.append(entry(f"aws_s3_bucket.{NEW}{index}", ["create"], None, value))

    def text(side: str) -> str:
        return "".join(
            resource(f"aws_s3_bucket.{side}{index}", f'bucket = "b{index}"')
            for index in range(size)
        )

    blocks = [block(f"aws_s3_bucket.{NEW}{index}", bucket=[]) for index in range(size)]
    return commits(plan(changes, blocks), text, size)


def shifted(lists: int, items: int) -> Input:
    """Each list under a `count` gets a new first item."""
    changes, blocks = [], []
    for at in range(lists):
        name = f"aws_ecr_repository.r{at}"
        for index in range(items):
            changes.append(forced(f"{name}[{index}]", f"{at}-{index + 1}", f"{at}-{index}"))
        changes.append(entry(f"{name}[{items}]", ["create"], None, {"name": f"{at}-{items}"}))
        blocks.append(block(name, name=[f"local.l{at}", "count.index"]))

    def text(side: str) -> str:
        parts = []
        for at in range(lists):
            names = "".join(f'    "{at}-{index}",\n' for index in range(side == OLD, items + 1))
            lines = f"count = length(local.l{at})", f"name = local.l{at}[count.index]"
            parts += [braced("locals", [f"l{at} = [\n{names}  ]"])]
            parts += [resource(f"aws_ecr_repository.r{at}", *lines)]
        return "".join(parts)

    return commits(plan(changes, blocks), text, lists)


@shape(500)
def long_shift(size: int) -> Input:
    """One long list is shifted, and both fixes are tried."""
    return shifted(1, size)


@shape(200)
def many_shifts(size: int) -> Input:
    """Many short lists are shifted. Each trial of a fix reads them all, so the steps run out."""
    return shifted(size, 3)


@shape(200)
def many_rewirings(size: int) -> Input:
    """Many module calls each wait for an update of their own, and each has its fix tried."""
    read, changes, calls = "data.aws_region.current", [], {}
    inner = [block(read), block("aws_s3_bucket.this", parent=[f"{read}.id"])]
    for index in range(size):
        module, role = f"module.m{index}", f"aws_iam_role.r{index}"
        changes += [retagged(role), deferred(f"{module}.{read}")]
        changes.append(follower(f"{module}.aws_s3_bucket.this", "x"))
        calls[f"m{index}"] = call(inner, depends_on=[role])

    def text(side: str) -> str:
        return "".join(
            resource(f"aws_iam_role.r{index}", f'tag = "{"a" if side == OLD else "b"}"')
            + braced(
                f'module "m{index}"',
                ['source = "./inner"', f"depends_on = [aws_iam_role.r{index}]"],
            )
            for index in range(size)
        )

    roles = [block(f"aws_iam_role.r{index}", tag=[]) for index in range(size)]
    module = 'data "aws_region" "current" {}\n'
    module += resource("aws_s3_bucket.this", f"parent = {read}.id")
    return with_module(commits(plan(changes, roles, module_calls=calls), text, size), module)
