#!/usr/bin/env python3
"""Review inputs of awkward shapes, each at one size and at ten times that.

    benches/shapes.py target/release/plancause [SHAPE[:SIZE]...]

A shape is a function in awkward/ that makes plans of a given size, some with their source and a
base commit. For each size this prints the CPU time (user and system, so a busy machine matters
little), the peak resident memory and the size of the output, and then the three factors. Writing
the input is not measured; starting the process is. A time that grows a little too fast is measured
up to three times, and the least counts. Each run may take 20 s of CPU time and 4 GiB.

Exits with 1 if a factor is over twelve, or if a review has the wrong number of causes or findings.
KEEP_INPUTS_IN names a folder in which the inputs stay.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from awkward import SHAPES, Input, Shape

MAX_FACTOR = 12
# A busy machine only adds time, so a shape that seems too slow is run again, up to this often.
RUNS = 3
LIMITS = ["prlimit", "--cpu=20", f"--as={4 << 30}"]
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    output: float

    def __str__(self) -> str:
        return f"{self.seconds * 1e3:6.0f} ms {self.mebibytes:4.0f} MiB {self.output / 1e3:6.0f} kB"


class Failed(Exception):
    pass


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def prepare(shaped: Input, folder: Path) -> list[str]:
    """Writes the input, and gives the arguments that name it."""
    plans = {
        f"{name}.json": json.dumps(it, separators=(",", ":")) for name, it in shaped.plans.items()
    }
    write(folder / "plans", plans)
    if not shaped.head:
        return [str(folder / "plans")]
    source = folder / "source"
    write(source, shaped.base)
    for command in ("init -q", "add .", "commit -q --allow-empty -m base"):
        subprocess.run([*GIT, *command.split()], cwd=source, check=True)
    write(source, shaped.head)
    return [str(folder / "plans/plan.json"), "--source", str(source), "--base", "HEAD"]


def check(shaped: Input, output: bytes) -> None:
    reviews = [json.loads(line) for line in output.splitlines()]
    for name, expected in (("causes", shaped.causes), ("findings", shaped.findings)):
        found = sum(len(review[name]) for review in reviews)
        if expected not in (None, found):
            raise Failed(f"{found} {name}, expected {expected}")


def measure(command: list[str], shaped: Input) -> Cost:
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        # A child of this process would count this one's memory in its peak.
        child = subprocess.Popen(["time", "-f", "%M", *LIMITS, *command], stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        output, errors = out.read(), err.read().decode()
    if child.returncode:
        raise Failed(errors.splitlines()[0][:200])
    if command[-1] == "json":
        check(shaped, output)
    return Cost(usage.ru_utime + usage.ru_stime, int(errors.split()[-1]) / 1024, len(output))


def compare(binary: str, shape: Shape, size: int, folder: Path) -> tuple[Cost, Cost, list[float]]:
    inputs = [shape.make(size), shape.make(10 * size)]
    commands = [
        [binary, "review", *prepare(shaped, folder / name), *shape.output.split()]
        for shaped, name in zip(inputs, ("small", "large"), strict=True)
    ]
    runs: list[list[Cost]] = [[], []]
    for _ in range(RUNS):
        for costs, command, shaped in zip(runs, commands, inputs, strict=True):
            costs.append(measure(command, shaped))
        small, large = (min(costs) for costs in runs)
        factors = [after / before for before, after in zip(small, large, strict=True)]
        if not MAX_FACTOR < factors[0] < 2 * MAX_FACTOR:
            break
    return small, large, factors


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] in ("-h", "--help"):
        print(__doc__)
        for name, shape in SHAPES.items():
            print(f"{name:24} {(shape.make.__doc__ or '').splitlines()[0]}")
        return 0
    binary, *chosen = sys.argv[1:]
    has_failed = False
    for name, _, given in (it.partition(":") for it in chosen or SHAPES):
        size = int(given or SHAPES[name].size)
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(os.environ.get("KEEP_INPUTS_IN", temporary), name)
            try:
                small, large, factors = compare(binary, SHAPES[name], size, folder)
                is_bounded = max(factors) <= MAX_FACTOR
                result = f"{small} | {large} |" + "".join(f" x{it:4.1f}" for it in factors)
            except Failed as failure:
                is_bounded, result = False, str(failure)
        has_failed |= not is_bounded
        print(f"{name:24} {size:6} {result}{'' if is_bounded else '  FAILED'}", flush=True)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
