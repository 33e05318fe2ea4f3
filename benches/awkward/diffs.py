"""One update of a very large value, as the terminal and the page show it."""

import json
from random import Random
from typing import Any

from .model import Input, alone, block, entry, plan, shape

SHOWN = "--verbose", "--format html"


def updated(old: Any, new: Any) -> Input:
    change = entry("terraform_data.large", ["update"], {"input": old}, {"input": new})
    return alone(plan([change], [block("terraform_data.large")]), 0)


def shuffled(items: list[Any]) -> list[Any]:
    return Random(1).sample(items, len(items))


@shape(5_000, *SHOWN)
def shuffled_list(size: int) -> Input:
    """A long list keeps its items in another order."""
    items = [f"10.{index // 256}.{index % 256}.0/24" for index in range(size)]
    return updated(items, shuffled(items))


@shape(2_000, *SHOWN)
def edited_items(size: int) -> Input:
    """Every block of a long list is edited, and none has a name."""
    old, new = (
        [{"from": index, "to": index + step, "protocol": "tcp"} for index in range(size)]
        for step in (1, 2)
    )
    return updated(old, new)


@shape(5_000, *SHOWN)
def repeating_lines(size: int) -> Input:
    """A long text of few different lines is shuffled."""
    lines = [f"line {index % 50}\n" for index in range(size)]
    return updated("".join(lines), "".join(shuffled(lines)))


@shape(10_000, *SHOWN)
def long_line(size: int) -> Input:
    """Every other word of one long line changes."""
    old, new = (" ".join(f"same {side}{index}" for index in range(size)) for side in "ab")
    return updated(old, new)


@shape(2_000, *SHOWN)
def large_document(size: int) -> Input:
    """A JSON string has its statements shuffled, and a tenth of them edited."""
    old = [{"Sid": f"S{index}", "Action": ["s3:GetObject"], "Limit": 0} for index in range(size)]
    new = [it | {"Limit": 1} if index % 10 == 0 else it for index, it in enumerate(old)]
    return updated(json.dumps({"Statement": old}), json.dumps({"Statement": shuffled(new)}))
