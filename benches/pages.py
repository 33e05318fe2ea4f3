#!/usr/bin/env python3
"""Time every page of the dashboard on a full database and on very large plans.

    benches/pages.py target/release/plancause

It starts the server on a private Postgres, uploads the plans through the API, waits until the
inbox has caught up, and prints a Markdown table. It exits with 1 if a page misses 100 ms at the
95th percentile or has 500 KB. With --data-dir, a second run reuses the stored plans.
"""

import argparse
import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from awkward import SHAPES, model

CASES = Path(__file__).parent.parent / "samples/cases"
SMALL = [
    "timestamp-replaces-on-every-plan",
    "rename-without-moved",
    "moved-block-destroys-nothing",
    "gcp-binding-drops-members",
    "two-unrelated-edits",
]
# The first one gets half of the plans.
REPOSITORIES = [f"bench/repository-{number}" for number in range(21)]
WORKSPACES = 4
CLIENTS = 8
Json = dict[str, Any]


class Server:
    def __init__(self, binary: str, environment: dict[str, str], address: str) -> None:
        self.binary, self.environment, self.address = binary, environment, address

    def command(self, *arguments: str) -> str:
        return subprocess.check_output(
            [self.binary, *arguments], env=self.environment, text=True
        ).strip()

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(self.address, timeout=600)

    def sign_in(self, *options: str) -> dict[str, str]:
        connection = self.connect()
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request(
            "POST", "/sign-in/link", urlsplit(self.command("login", *options)).query, form
        )
        return {"Cookie": connection.getresponse().headers["Set-Cookie"].split(";")[0]}


@contextmanager
def serving(binary: str, data_dir: str) -> Iterator[Server]:
    environment = {"PATH": os.environ["PATH"], "PLANCAUSE_DATA_DIR": data_dir}
    quiet = environment | {"PLANCAUSE_LOG": "warn,plancause::cli=info"}
    command = [binary, "serve", "--listen", "127.0.0.1:0"]
    with tempfile.NamedTemporaryFile("r") as log, open(log.name, "a") as sink:
        process = subprocess.Popen(command, env=quiet, stderr=sink)
        try:
            while "listening on http://" not in (said := Path(log.name).read_text()):
                if process.poll() is not None:
                    sys.exit(said)
                time.sleep(0.1)
            yield Server(binary, environment, said.split("listening on http://")[1].split()[0])
        finally:
            process.terminate()
            process.wait()


def upload(connection: http.client.HTTPConnection, token: str, query: str, plan: bytes) -> Any:
    connection.request("POST", f"/api/v1/plans?{query}", plan, {"Authorization": f"Bearer {token}"})
    reply = connection.getresponse()
    body = reply.read()
    if reply.status not in (200, 201):
        sys.exit(body.decode())
    return json.loads(body)


def fill(server: Server, plans: int) -> None:
    """Pull requests of two pushes in four workspaces. All stay open, which is the worst case."""
    tokens = {name: server.command("token", "create", "--repo", name) for name in REPOSITORIES}
    bodies = [(CASES / case / "plan.json").read_bytes() for case in SMALL]

    def send(client: int) -> None:
        connection = server.connect()
        for pull in range(client, plans // (2 * WORKSPACES), CLIENTS):
            name = REPOSITORIES[0 if pull % 2 else 1 + pull // 2 % 20]
            for number in range(2 * WORKSPACES):
                push, workspace = divmod(number, WORKSPACES)
                query = (
                    f"repo={name}&pr={pull + 1}&sha={2 * pull + push:040x}&workspace=w{workspace}"
                )
                upload(connection, tokens[name], query, bodies[(pull + number) % len(bodies)])

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(send, range(CLIENTS)))


def blocks(replaced: int) -> Json:
    """50,000 buckets in blocks of ten. Each block that gets new names is a cause."""
    changes = []
    for number in range(50_000):
        address, name = f"aws_s3_bucket.b{number // 10}[{number % 10}]", f"bucket-{number}"
        kept = model.entry(address, ["no-op"], {"name": name}, {"name": name}, after_unknown={})
        changes.append(model.forced(address, name, f"{name}-new") if number < replaced else kept)
    return model.plan(changes, [model.block(f"aws_s3_bucket.b{number}") for number in range(5_000)])


def large_pages(server: Server) -> Iterator[tuple[str, str]]:
    name, connection = REPOSITORIES[0], server.connect()
    token = server.command("token", "create", "--repo", name)
    plans = {
        "50,000 resources, 2,500 replaced": blocks(2_500),
        "50,000 replaced by 5,000 causes": blocks(50_000),
        "50,000 replaced by one cause": SHAPES["fan_out"].make(50_000).plans["plan"],
        "A chain of 1,000": SHAPES["chain"].make(1_000).plans["plan"],
    }
    for pull, (shape, plan) in enumerate(plans.items(), start=1_000_000):
        query = f"repo={name}&pr={pull}&sha={pull:040x}"
        reply = upload(connection, token, query, json.dumps(plan).encode())
        url, cause = f"/plans/{reply['id']}", reply["review"]["causes"][0]
        yield f"{shape}: plan", url
        yield f"{shape}: one cause, last page", f"{url}/causes/{cause['id']}?page=999"
        yield f"{shape}: pull request", f"/repos/{name}/pulls/{pull}"
        yield f"{shape}: search without a match", f"{url}/changes?q=nothing"
        yield f"{shape}: one diff", f"{url}/diff?address={quote(cause['members'][-1])}"
    cascade = (CASES / "gcp-module-depends-on-cascade/plan.json").read_bytes()
    for workspace in range(200):
        upload(
            connection,
            token,
            f"repo={name}&pr=2000000&sha={'f' * 40}&workspace=w{workspace}",
            cascade,
        )
    yield "Pull request with 200 workspaces", f"/repos/{name}/pulls/2000000"


def lists(name: str) -> dict[str, str]:
    return {
        "Inbox": "/",
        "Inbox, filtered": f"/?repo={name}&workspace=w1&risk=high&kind=renamed",
        "Inbox, an address without a match": "/?q=nothing",
        "Plans": "/plans",
        "Plans, a filter without a match": "/plans?workspace=nothing",
        "Repositories": "/repos",
        "Search without a match": "/search?q=nothing",
        "History of a repository": f"/repos/{name}",
        "History of a resource": f"/repos/{name}/resource?address=terraform_data.build",
        "Pull request": f"/repos/{name}/pulls/2",
        "Settings": f"/repos/{name}/settings",
        "Audit log": f"/repos/{name}/audit",
    }


def fetch(
    connection: http.client.HTTPConnection, path: str, cookie: dict[str, str]
) -> tuple[float, bytes]:
    started = time.perf_counter()
    connection.request("GET", path, headers=cookie)
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200:
        sys.exit(f"{path} answered {reply.status}")
    return (time.perf_counter() - started) * 1000, body


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary")
    parser.add_argument("--plans", type=int, default=100_000)
    parser.add_argument("--requests", type=int, default=40, help="for each page")
    parser.add_argument("--data-dir")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(options.binary, options.data_dir or scratch) as server,
    ):
        operator = server.sign_in()
        if b"Send the first plan" in fetch(server.connect(), "/plans", operator)[1]:
            fill(server, options.plans)
        pages = [
            (label, path, operator)
            for label, path in [*lists(REPOSITORIES[0]).items(), *large_pages(server)]
        ]
        reviewer = server.sign_in("--reviewer", "reviewer", "--repo", REPOSITORIES[1])
        pages += [
            (f"{label}, for a reader of one repository", path, reviewer)
            for label, path in [("Inbox", "/"), ("Plans", "/plans")]
        ]
        while b"still being added" in fetch(server.connect(), "/", operator)[1]:
            time.sleep(2)

        print("| page | first, ms | median, ms | p95, ms | KB |\n|---|--:|--:|--:|--:|")
        missed, connection = False, server.connect()
        for label, path, cookie in pages:
            runs = [fetch(connection, path, cookie) for _ in range(options.requests)]
            times, size = [taken for taken, _ in runs], len(runs[0][1])
            p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
            print(
                f"| {label} | {times[0]:.0f} | {statistics.median(times):.0f} | {p95:.0f} | {size / 1000:.0f} |",
                flush=True,
            )
            missed |= p95 > 100 or size >= 500_000
        return int(missed)


if __name__ == "__main__":
    sys.exit(main())
