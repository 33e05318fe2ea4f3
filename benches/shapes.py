#!/usr/bin/env python3
"""Time `plancause review` on plans of awkward shapes, each at two sizes.

    benches/shapes.py target/release/plancause [SHAPE...]

Prints the best of five runs and the peak memory, and checks the number of causes.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from time import perf_counter
from typing import Any

Json = dict[str, Any]
RUNS = 5


def entry(
    address: str, actions: list[str], before: Json | None, after: Json | None, **more: Any
) -> Json:
    change = {
        "actions": actions,
        "before": before,
        "after": after,
        "after_unknown": {"id": True},
    } | more
    return {"address": address, "change": change}


def follower(address: str, old: str) -> Json:
    """Replaced because its `parent` is unknown."""
    unknown = {"id": True, "parent": True}
    before = {"id": f"id-of-{address}", "parent": old}
    return entry(
        address, ["delete", "create"], before, {}, after_unknown=unknown, replace_paths=[["parent"]]
    )


def forced(address: str, old: str, new: str) -> Json:
    before = {"id": f"id-of-{address}", "name": old}
    return entry(address, ["delete", "create"], before, {"name": new}, replace_paths=[["name"]])


def block(address: str, **arguments: list[str]) -> Json:
    return {
        "address": address,
        "expressions": {name: {"references": used} for name, used in arguments.items()},
    }


def plan(changes: list[Json], blocks: list[Json], **module: Any) -> Json:
    configuration = {"root_module": {"resources": blocks, **module}}
    return {"format_version": "1.2", "resource_changes": changes, "configuration": configuration}


def fan_out(size: int) -> tuple[Json, int]:
    """One cause with many members."""
    members = [follower(f"aws_subnet.all[{index}]", "id-of-aws_vpc.main") for index in range(size)]
    blocks = [block("aws_vpc.main"), block("aws_subnet.all", parent=["aws_vpc.main.id"])]
    return plan([forced("aws_vpc.main", "old", "new"), *members], blocks), 1


def pairs(size: int) -> tuple[Json, int]:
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
    return plan(roots + members, blocks), 1


def chain(size: int) -> tuple[Json, int]:
    """Each block follows the one before."""
    names = [f"terraform_data.step_{index}" for index in range(size)]
    links = list(pairwise(names))
    changes = [
        forced(names[0], "old", "new"),
        *(follower(name, f"id-of-{last}") for last, name in links),
    ]
    return plan(
        changes, [block(names[0]), *(block(name, parent=[f"{last}.id"]) for last, name in links)]
    ), 1


def renames(size: int) -> tuple[Json, int]:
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
    return plan(old + new, [block(f"terraform_data.new_{index}") for index in range(size)]), size


def twins(size: int) -> tuple[Json, int]:
    """Objects that are all alike, in a renamed block."""
    old = [
        entry(f"terraform_data.old[{index}]", ["delete"], {"input": 1}, None)
        for index in range(size)
    ]
    new = [
        entry(f"terraform_data.new[{index}]", ["create"], None, {"input": 1})
        for index in range(size)
    ]
    return plan(old + new, [block("terraform_data.new")]), 1


def shift(size: int) -> tuple[Json, int]:
    """The first item leaves a long list."""
    name = "aws_ecr_repository.all"
    changes = [
        forced(f"{name}[{index}]", f"app-{index}", f"app-{index + 1}") for index in range(size)
    ]
    return plan(
        [*changes, entry(f"{name}[{size}]", ["delete"], {"name": f"app-{size}"}, None)],
        [block(name)],
    ), 1


def postponed(size: int) -> tuple[Json, int]:
    """Many instances of a module wait for many updates."""
    lookup, count = "data.aws_region.current", size // 3
    changes = [
        entry(f"aws_vpc.all[{index}]", ["update"], {"tag": "a"}, {"tag": "b"})
        for index in range(count)
    ]
    for index in range(count):
        read = entry(f'module.app["{index}"].{lookup}', ["read"], None, {})
        changes.append(read | {"action_reason": "read_because_dependency_pending"})
        changes.append(follower(f'module.app["{index}"].aws_s3_bucket.this', "x"))
    inner = {"resources": [block(lookup), block("aws_s3_bucket.this", parent=[f"{lookup}.id"])]}
    calls = {"app": {"source": "./app", "depends_on": ["aws_vpc.all"], "module": inner}}
    return plan(changes, [block("aws_vpc.all")], module_calls=calls), 1


def secrets(size: int) -> tuple[Json, int]:
    """Every object has a secret of its own."""
    values = [
        {"result": f"Secret-{index * 7919:09}-{index}", "length": 20} for index in range(size)
    ]
    mask = {"result": True}
    changes = [
        entry(f"random_password.all[{index}]", ["delete"], value, None, before_sensitive=mask)
        for index, value in enumerate(values)
    ]
    return plan(changes, []), 1


SHAPES: dict[str, tuple[Callable[[int], tuple[Json, int]], int]] = {
    shape.__name__: (shape, size)
    for shape, size in [
        (fan_out, 10_000),
        (pairs, 10_000),
        (chain, 1_000),
        (renames, 5_000),
        (twins, 5_000),
        (shift, 5_000),
        (postponed, 5_000),
        (secrets, 5_000),
    ]
}


def measure(binary: str, file: Path) -> tuple[float, float]:
    """Milliseconds and mebibytes."""
    start = perf_counter()
    command = ["time", "-f", "%M", binary, "review", str(file), "--format", "markdown"]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return (perf_counter() - start) * 1000, int(done.stderr) / 1024


def main() -> None:
    binary, *chosen = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen or SHAPES:
            shape, size = SHAPES[name]
            figures = []
            for scaled in (size, 10 * size):
                document, causes = shape(scaled)
                file = Path(os.environ.get("KEEP_PLANS_IN", folder), f"{name}-{scaled}.json")
                file.write_text(json.dumps(document, separators=(",", ":")))
                review = json.loads(
                    subprocess.check_output([binary, "review", file, "--format", "json"])
                )
                if len(review["causes"]) != causes:
                    sys.exit(f"{name}: {len(review['causes'])} causes, expected {causes}")
                milliseconds, mebibytes = min(measure(binary, file) for _ in range(RUNS))
                figures.append(f"{scaled:7}: {milliseconds:7.1f} ms {mebibytes:4.0f} MiB")
            print(f"{name:10}", *figures, flush=True)


if __name__ == "__main__":
    main()
