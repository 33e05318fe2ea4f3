"""Plan JSON with many objects, or with one that is very wide."""

from .model import Input, Json, alone, block, deferred, entry, follower, forced, plan, shape


@shape(5_000)
def renames(size: int) -> Input:
    """Nameless objects that differ in one value, each in a renamed block of its own."""
    values = [{"input": {"tier": "web", "size": 3, "serial": index}} for index in range(size)]
    old = [
        entry(f"terraform_data.old_{index}", ["delete"], value, None)
        for index, value in enumerate(values)
    ]
    new = [
        entry(f"terraform_data.new_{index}", ["create"], None, value)
        for index, value in enumerate(values)
    ]
    return alone(
        plan(old + new, [block(f"terraform_data.new_{index}") for index in range(size)]), size
    )


@shape(5_000)
def twins(size: int) -> Input:
    """Objects that are all alike, in a renamed block."""
    old = [
        entry(f"terraform_data.old[{index}]", ["delete"], {"input": 1}, None)
        for index in range(size)
    ]
    new = [
        entry(f"terraform_data.new[{index}]", ["create"], None, {"input": 1})
        for index in range(size)
    ]
    return alone(plan(old + new, [block("terraform_data.new")]), 1)


@shape(5_000)
def shift(size: int) -> Input:
    """The first item leaves a long list."""
    name = "aws_ecr_repository.all"
    changes = [
        forced(f"{name}[{index}]", f"app-{index}", f"app-{index + 1}") for index in range(size)
    ]
    return alone(
        plan(
            [*changes, entry(f"{name}[{size}]", ["delete"], {"name": f"app-{size}"}, None)],
            [block(name)],
        ),
        1,
    )


@shape(5_000)
def secrets(size: int) -> Input:
    """Every object has a secret of its own."""
    values = [
        {"result": f"Secret-{index * 7919:09}-{index}", "length": 20} for index in range(size)
    ]
    mask = {"result": True}
    changes = [
        entry(f"random_password.all[{index}]", ["delete"], value, None, before_sensitive=mask)
        for index, value in enumerate(values)
    ]
    return alone(plan(changes, []), 1)


@shape(1_000)
def alike_secrets(size: int) -> Input:
    """Connection strings that differ only at their ends, each with an unmarked copy."""
    changes = []
    for index in range(size):
        text = f"host=t{index:06}.cluster.eu-west-1.example.com port=5432 dbname=t{index:06}"
        value, mask = {"value": text}, {"value": True}
        changes += [
            entry(
                f"aws_ssm_parameter.all[{index}]", ["no-op"], value, value, before_sensitive=mask
            ),
            entry(f"terraform_data.all[{index}]", ["update"], {"input": 1}, {"input": text}),
        ]
    return alone(plan(changes, []), 0)


@shape(500)
def rival_bindings(size: int) -> Input:
    """One role has many members and many new bindings, each of which leaves out the others."""
    role: Json = {"project": "shop", "role": "roles/viewer"}
    changes = []
    for index in range(size):
        user = f"user:{index}@example.com"
        member, binding = role | {"member": user}, role | {"members": [user]}
        changes += [
            entry(f"google_project_iam_member.kept[{index}]", ["no-op"], member, member),
            entry(f"google_project_iam_member.gone[{index}]", ["delete"], member, None),
            entry(f"google_project_iam_binding.new[{index}]", ["create"], None, binding),
        ]
    blocks = [block("google_project_iam_member.kept"), block("google_project_iam_binding.new")]
    return alone(plan(changes, blocks), 1, 2 * size)


@shape(2_000, "--format json", "--verbose")
def forcing_paths(size: int) -> Input:
    """One object has a forcing path for each of its columns."""
    before, after = (
        {"columns": [{"name": f"c{index}", "type": kind} for index in range(size)]}
        for kind in ("int", "string")
    )
    paths = [["columns", index, "type"] for index in range(size)]
    name = "aws_glue_catalog_table.wide"
    change = entry(name, ["delete", "create"], before, after, replace_paths=paths)
    return alone(plan([change], [block(name)]), 1)


@shape(2_000)
def many_tags(size: int) -> Input:
    """A read waits for an update of very many tags, which the provider repeats in `tags_all`."""
    old, new = ({f"tag-{index}": side for index in range(size)} for side in "ab")
    before, after = ({"tags": it, "tags_all": it} for it in (old, new))
    read = "data.aws_region.current"
    changes = [
        entry("aws_vpc.main", ["update"], before, after),
        deferred(read),
        follower("aws_subnet.main", "x"),
    ]
    blocks = [
        block("aws_vpc.main", tags=[]),
        block(read) | {"depends_on": ["aws_vpc.main"]},
        block("aws_subnet.main", parent=[f"{read}.id"]),
    ]
    return alone(plan(changes, blocks), 1)
