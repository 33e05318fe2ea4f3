#!/usr/bin/env python3
"""Time the index of uses, with 1,000 workspaces of 1,000 resources each.

    benches/uses.py target/release/plancause [--without BINARY]

Each workspace has queues and their subscriptions, and one subscription in twenty is to a topic of
another workspace. Topics and queues have the attributes of real ones. --without names a build that
keeps no index, to compare uploads with.
"""

import argparse
import asyncio
import json
import random
import statistics
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from load import COMMITS, REPO, Client, Server, percentile, serve

CASES = Path(__file__).parent.parent / "samples/workspace-cases"
RESOURCES = 1000
ROUNDS = 300
Json = dict[str, Any]


def arn(service: str, workspace: int, number: int) -> str:
    return f"arn:aws:{service}:eu-west-1:123456789012:w{workspace}-{number}"


def real(kind: str, plan: str) -> Json:
    changes = json.loads((CASES / plan).read_bytes())["resource_changes"]
    return next(dict(it["change"]["before"]) for it in changes if it["type"] == kind)


TEMPLATES = {
    "aws_sns_topic": real("aws_sns_topic", "state-split/plans/platform.json"),
    "aws_sqs_queue": real("aws_sqs_queue", "output-renamed/plans/messaging.json"),
}


def change(kind: str, number: int, value: Json, action: str = "no-op") -> Json:
    value = {**TEMPLATES.get(kind, {}), **value}
    if value.get("policy"):
        value["policy"] = value["policy"].replace(TEMPLATES[kind]["arn"], value["arn"])
    after = None if action == "delete" else value
    return {
        "address": f"{kind}.r{number}",
        "mode": "managed",
        "type": kind,
        "name": f"r{number}",
        "change": {"actions": [action], "before": value, "after": after},
    }


def topic(workspace: int, number: int, action: str = "no-op") -> Json:
    own = arn("sns", workspace, number)
    value = {"id": own, "arn": own, "name": f"w{workspace}-{number}"}
    return change("aws_sns_topic", number, value, action)


def resource(workspace: int, number: int, workspaces: int) -> Json:
    if number % 4 == 0:
        return topic(workspace, number)
    if number % 4 < 3:
        name = f"w{workspace}-{number}"
        url = f"https://sqs.eu-west-1.amazonaws.com/123456789012/{name}"
        value = {"id": url, "url": url, "arn": arn("sqs", workspace, number), "name": name}
        return change("aws_sqs_queue", number, value)
    supplier = (workspace + number) % workspaces if number % 80 == 3 else workspace
    own = f"{arn('sns', supplier, number - 3)}:{workspace:08x}-0000-4000-8000-{number:012x}"
    ties = {
        "topic_arn": arn("sns", supplier, number - 3),
        "endpoint": arn("sqs", workspace, number - 1),
    }
    return change("aws_sns_topic_subscription", number, {"id": own, "arn": own, **ties})


def plan(changes: Iterable[Json]) -> bytes:
    """As Terraform writes it, with each object in the state and in the planned values too."""
    changes = list(changes)
    parts = ("address", "mode", "type", "name")

    def values(side: str) -> Json:
        kept = (it for it in changes if it["change"][side])
        objects = [{**{key: it[key] for key in parts}, "values": it["change"][side]} for it in kept]
        return {"root_module": {"resources": objects}}

    return json.dumps(
        {
            "format_version": "1.2",
            "terraform_version": "1.11.4",
            "complete": True,
            "planned_values": values("after"),
            "resource_changes": changes,
            "prior_state": {"values": values("before")},
        }
    ).encode()


async def upload(
    client: Client, workspace: int, body: bytes, is_pull_request: bool = False
) -> float:
    commit = next(COMMITS)
    query = f"repo={REPO}&sha={commit:040x}&workspace=w{workspace}"
    query += f"&pr={commit}" if is_pull_request else ""
    status, milliseconds = await client.send(f"POST /api/v1/plans?{query}", body)
    if status != 201:
        raise SystemExit(f"an upload failed with {status}")
    # What follows an upload in the background must not run into the next one's time.
    await asyncio.sleep(0.02)
    return milliseconds


async def measure(servers: list[Server], workspaces: int) -> dict[str, list[list[float]]]:
    """Each plan goes to every server in turn, so that a slow minute slows them alike."""
    clients = [Client(server) for server in servers]
    chosen = random.Random(1).choices(range(workspaces), k=ROUNDS)

    async def send(workspace: int, changes: list[Json], is_pull_request: bool) -> list[float]:
        body, times = plan(changes), {}
        for client in random.sample(clients, len(clients)):
            times[client] = await upload(client, workspace, body, is_pull_request)
        return [times[client] for client in clients]

    def state(workspace: int) -> list[Json]:
        return [resource(workspace, number, workspaces) for number in range(RESOURCES)]

    def deleting(workspace: int, numbers: range) -> list[Json]:
        return [topic(workspace, number, "delete") for number in numbers]

    first = [await send(it, state(it), False) for it in range(workspaces)]
    times = {"a workspace's first plan": first}
    kinds = {
        "the default branch, nothing new": (state, False),
        "the default branch, one new use": (
            lambda it: [*state(it), resource(it, RESOURCES + 43, workspaces)],
            False,
        ),
        "a pull request that destroys nothing": (state, True),
        "a pull request that destroys a topic in use": (
            lambda it: [*deleting(it, range(1)), *state(it)[1:]],
            True,
        ),
        "the lookup: a plan of only 250 destroyed topics": (
            lambda it: deleting(it, range(0, RESOURCES, 4)),
            True,
        ),
    }
    for name, (changes, is_pull_request) in kinds.items():
        times[name] = [await send(it, changes(it), is_pull_request) for it in chosen]
    return times


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary")
    parser.add_argument("--without", metavar="BINARY")
    parser.add_argument("--workspaces", type=int, default=1000)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        binaries = filter(None, [arguments.binary, arguments.without])
        servers = [stack.enter_context(serve(binary)) for binary in binaries]
        results = asyncio.run(measure(servers, arguments.workspaces))
    print("| upload | median | p95 | median without the index |\n|---|--:|--:|--:|")
    for name, rounds in results.items():
        times, *others = map(list, zip(*rounds, strict=True))
        without = "".join(f"{statistics.median(other):.1f} ms" for other in others)
        print(
            f"| {name} | {statistics.median(times):.1f} ms | {percentile(times, 0.95)} | {without} |"
        )


if __name__ == "__main__":
    main()
