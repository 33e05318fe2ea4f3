#!/usr/bin/env python3
"""Measure `plancause serve` on a private Postgres of its own, with fsync on. Linux only.

    benches/load.py target/release/plancause [PLAN.json ...]

Without plans, it makes some from copies of a sample. The clients share the machine with the server.
"""

import argparse
import asyncio
import itertools
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SAMPLE = Path(__file__).parent.parent / "samples/cases/gcp-module-depends-on-cascade/plan.json"
REPO = "acme/load"
COMMITS = itertools.count(1)


@dataclass
class Server:
    port: int
    token: str
    process_id: int

    def peak_mib(self) -> int:
        status = Path(f"/proc/{self.process_id}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) // 1024


@contextmanager
def serve(binary: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATH": os.environ["PATH"], "PLANCAUSE_DATA_DIR": folder}
        create = [binary, "token", "create", "--repo", REPO]
        token = subprocess.check_output(create, env=environment, text=True).strip()
        log = Path(folder, "log")
        with log.open("w") as output:
            command = [binary, "serve", "--listen", "127.0.0.1:0"]
            process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        try:
            while not (found := re.search(r"listening on http://[\d.]+:(\d+)\n", log.read_text())):
                if process.poll() is not None:
                    raise SystemExit(log.read_text())
                time.sleep(0.05)
            yield Server(int(found[1]), token, process.pid)
        finally:
            process.terminate()
            process.wait()


class Client:
    """HTTP/1.1 on one connection, with as little work as can be."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, line: str, body: bytes = b"") -> tuple[int, float]:
        """The status, and the milliseconds until the whole reply is read."""
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.server.port)
        reader, writer = self.streams
        started = time.perf_counter()
        headers = f"host: load\r\nauthorization: Bearer {self.server.token}\r\ncontent-length: {len(body)}"
        writer.write(f"{line} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        for start in range(0, len(body), 1 << 18):
            writer.write(body[start : start + (1 << 18)])
            await writer.drain()
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
        return int(head[9:12]), (time.perf_counter() - started) * 1000

    async def upload(self, plan: bytes) -> tuple[int, float]:
        """Each upload is a new pull request's, so that none is a repeat."""
        number = next(COMMITS)
        return await self.send(
            f"POST /api/v1/plans?repo={REPO}&sha={number:040x}&pr={number}", plan
        )


def percentile(times: list[float], share: float) -> str:
    return f"{sorted(times)[int(len(times) * share)]:.1f} ms"


def grown(resources: int) -> bytes:
    """The sample's changes again and again, each time in a module instance of its own."""
    plan = json.loads(SAMPLE.read_bytes())
    changes = json.dumps([it for it in plan["resource_changes"] if "module_address" in it])[1:-1]
    rest = [it for it in plan["resource_changes"] if "module_address" not in it]
    copies = range(resources // (len(plan["resource_changes"]) - len(rest)))
    many = ",".join(changes.replace("module.ingest", f"module.ingest[{it}]") for it in copies)
    plan["resource_changes"] = [*rest, "COPIES"]
    return json.dumps(plan).replace('"COPIES"', many).encode()


async def small_uploads(server: Server, seconds: float) -> str:
    plan, started = SAMPLE.read_bytes(), time.perf_counter()
    results: list[tuple[int, float]] = []

    async def keep_sending(client: Client) -> None:
        while time.perf_counter() - started < seconds:
            results.append(await client.upload(plan))

    await asyncio.gather(*(keep_sending(Client(server)) for _ in range(32)))
    rate = len(results) / (time.perf_counter() - started)
    errors, times = sum(status != 201 for status, _ in results), [ms for _, ms in results]
    return f"{rate:.0f} a second, {errors} errors, p50 {percentile(times, 0.5)}, p99 {percentile(times, 0.99)}"


async def latency(server: Server, plan: bytes) -> str:
    client = Client(server)
    results = [await client.upload(plan) for _ in range(7)]
    if any(status != 201 for status, _ in results):
        raise SystemExit(f"an upload failed: {results}")
    return (
        f"median {statistics.median(ms for _, ms in results):.0f} ms, peak {server.peak_mib()} MiB"
    )


async def crowd(server: Server, plan: bytes) -> str:
    uploads = asyncio.gather(*(Client(server).upload(plan) for _ in range(20)))
    monitor, times = Client(server), []
    while not uploads.done():
        times.append((await monitor.send("GET /healthz"))[1])
        await asyncio.sleep(0.005)
    statuses = dict(Counter(status for status, _ in await uploads))
    return f"statuses {statuses}, peak {server.peak_mib()} MiB, health check p99 {percentile(times, 0.99)}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary")
    parser.add_argument("plans", nargs="*", type=Path)
    parser.add_argument(
        "--seconds", type=float, default=20, help="how long the small uploads go on"
    )
    arguments = parser.parse_intermixed_args()
    plans = {path.name: path.read_bytes() for path in arguments.plans}
    plans = plans or {f"{count} changes": grown(count) for count in (5_000, 50_000)}

    with serve(arguments.binary) as server:
        print("small uploads, 32 clients:", asyncio.run(small_uploads(server, arguments.seconds)))
    for name, plan in plans.items():
        with serve(arguments.binary) as server:
            print(
                f"{name} ({len(plan) >> 20} MiB), upload to committed review:",
                asyncio.run(latency(server, plan)),
            )
    name, plan = max(plans.items(), key=lambda entry: len(entry[1]))
    with serve(arguments.binary) as server:
        print(f"{name}, twenty at once:", asyncio.run(crowd(server, plan)))


if __name__ == "__main__":
    main()
