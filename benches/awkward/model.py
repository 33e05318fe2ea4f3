"""What a shape is, and the parts of plan JSON that shapes are made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class Input:
    """Plan JSON by workspace, and the files of the head and the base, if any."""

    plans: dict[str, Json]
    causes: int | None = None
    findings: int | None = None
    head: dict[str, str] = field(default_factory=dict)
    base: dict[str, str] = field(default_factory=dict)


@dataclass
class Shape:
    make: Callable[[int], Input]
    size: int
    # The arguments of `review` that choose the output. Only JSON has its counts checked.
    output: str


SHAPES: dict[str, Shape] = {}
JSON = "--format json"


def shape(size: int, *outputs: str) -> Callable[[Callable[[int], Input]], None]:
    """Lists a shape under its function's name, once for each output."""

    def add(make: Callable[[int], Input]) -> None:
        for output in outputs or [JSON]:
            suffix = "" if output == JSON else "/" + output.split()[-1].lstrip("-")
            SHAPES[make.__name__ + suffix] = Shape(make, size, output)

    return add


def entry(
    address: str, actions: list[str], before: Json | None, after: Json | None, **more: Any
) -> Json:
    unknown = {"id": True} if "create" in actions or "read" in actions else {}
    change = {"actions": actions, "before": before, "after": after, "after_unknown": unknown}
    return {"address": address, "change": change | more}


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


def retagged(address: str) -> Json:
    return entry(address, ["update"], {"tag": "a"}, {"tag": "b"})


def deferred(address: str) -> Json:
    return entry(address, ["read"], None, {}) | {"action_reason": "read_because_dependency_pending"}


def block(address: str, **arguments: list[str]) -> Json:
    return {
        "address": address,
        "expressions": {name: {"references": used} for name, used in arguments.items()},
    }


def call(blocks: list[Json], module: Json | None = None, **more: Any) -> Json:
    return {"source": "./inner", "module": {"resources": blocks} | (module or {})} | more


def plan(changes: list[Json], blocks: list[Json], **module: Any) -> Json:
    configuration = {"root_module": {"resources": blocks, **module}}
    return {
        "format_version": "1.2",
        "complete": True,
        "resource_changes": changes,
        "configuration": configuration,
    }


def alone(document: Json, causes: int | None, findings: int | None = None) -> Input:
    return Input({"plan": document}, causes, findings)
