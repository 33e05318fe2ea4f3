#!/usr/bin/env python3
"""Writes a fuzz target's first inputs, made from the samples: seeds.py TARGET FOLDER

The `plan` target also gets redacted plans, for which PLANCAUSE names the binary.
"""

import hashlib
import os
import re
import shlex
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
SETS = TESTS.parent / "samples"
SAMPLES = sorted(plan.parent for plan in SETS.glob("*cases/*/plan.json"))
UNIT = b"""include "root" {
  path   = "root.hcl"
  expose = true
}
dependency "network" { config_path = "../network" }
terraform { source = "./" }
locals { shared = read_terragrunt_config(find_in_parent_folders("a.hcl", "root.hcl")) }
inputs = merge(local.shared.inputs, include.root.locals, { id = dependency.network.outputs.id })
"""


def contents(pattern: str, folder: Path = SETS) -> Iterator[bytes]:
    return (path.read_bytes() for path in folder.glob(pattern))


def bundle(sample: Path, files: Iterable[tuple[str, bytes]]) -> bytes:
    """The form that `sample_and_files` reads."""
    parts = (f"\n@@@ {name}\n".encode() + content for name, content in files)
    return str(sample.relative_to(SETS)).encode() + b"".join(parts)


def plans() -> Iterator[bytes]:
    yield from contents("cases/*/plan.json")
    yield from contents("format-1/*.json", TESTS / "fixtures")
    binary = shlex.split(os.environ.get("PLANCAUSE", "cargo run --quiet --package plancause --"))
    for sample in SAMPLES:
        source = ["--source", str(sample / "tfplan")] if (sample / "tfplan").exists() else []
        yield subprocess.check_output([*binary, "redact", str(sample / "plan.json"), *source])


def expressions() -> Iterator[bytes]:
    for table in ("calls.txt", "expressions.txt"):
        yield from re.findall(
            rb"^(?:[=?] |tofu )?(.+)$", (TESTS / "config" / table).read_bytes(), re.MULTILINE
        )
    for text in contents("*cases/*/after/*.tf"):
        yield from re.findall(rb"= (.*\(.*\))$", text, re.MULTILINE)
    for extension in ("yaml", "json", "tftpl"):
        yield from contents(f"*cases/*/after/**/*.{extension}")


def checkouts() -> Iterator[bytes]:
    for sample in SAMPLES:
        paths = (path for side in ("after", "before") for path in (sample / side).rglob("*"))
        files = {str(it.relative_to(sample)): it.read_bytes() for it in paths if it.is_file()}
        yield bundle(sample, files.items())
        # The same with its variables in a file that a Terragrunt unit includes.
        for name in [name for name in files if name.endswith(".tfvars")]:
            side = name.split("/")[0]
            files[f"{side}/root.hcl"] = b"inputs = {\n" + files.pop(name) + b"}\n"
            files[f"{side}/terragrunt.hcl"] = UNIT
        yield bundle(sample, files.items())


def saved_plans() -> Iterator[bytes]:
    for sample in SAMPLES:
        if zipfile.is_zipfile(sample / "tfplan"):
            with zipfile.ZipFile(sample / "tfplan") as archive:
                names = (name for name in archive.namelist() if name != "tfstate")
                yield bundle(sample, ((name, archive.read(name)) for name in names))


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "plan": plans,
    "log": lambda: contents("cases/*/log.jsonl"),
    "source": lambda: contents("cases/*/after/main.tf"),
    "expression": expressions,
    "checkout": checkouts,
    "saved": saved_plans,
}


def main() -> None:
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for seed in SEEDS[target]() if target in SEEDS else []:
        (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main()
