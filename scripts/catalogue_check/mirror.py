"""Asks Terraform for the schemas of the providers in a mirror."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .files import CannotCheck, Table
from .schemas import Schemas

BUILT_IN = "terraform"


@dataclass(frozen=True)
class Release:
    """One version of a provider in the mirror."""

    source: str
    version: str


def releases_in(mirror: Path, provider: str) -> list[Release]:
    """Find a provider in a mirror of the unpacked or the packed layout."""
    found = set()
    for path in mirror.glob(f"*/*/{provider}/*"):
        source = path.parent.relative_to(mirror).as_posix()
        if path.is_dir():
            found.add((source, path.name))
        elif packed := re.fullmatch(r"[^_]+_([^_]+)_.+\.zip", path.name):
            found.add((source, packed[1]))
    return [Release(*pair) for pair in sorted(found)]


def read_schema(tool: str, mirror: Path, provider: str, release: Release) -> Table:
    """Ask for one release's schema. No provider is configured and none is fetched."""
    configuration: Table = {"resource": {"terraform_data": {"probe": {}}}}
    if provider != BUILT_IN:
        wanted = {"source": release.source, "version": release.version}
        configuration = {"terraform": {"required_providers": {provider: wanted}}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tf.json").write_text(json.dumps(configuration))
        run([tool, "init", "-no-color", f"-plugin-dir={mirror}"], folder)
        schema: Table = json.loads(run([tool, "providers", "schema", "-json"], folder))
    return schema


def run(command: list[str], folder: str) -> str:
    environment = os.environ | {"CHECKPOINT_DISABLE": "1", "TF_INPUT": "0"}
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
    except OSError as error:
        raise CannotCheck(f"cannot run {command[0]}: {error}") from error
    if done.returncode != 0:
        raise CannotCheck(f"`{' '.join(command)}` failed:\n{done.stderr.strip()}")
    return done.stdout


def read_schemas(
    tool: str, mirror: Path, providers: set[str]
) -> tuple[Schemas, dict[str, list[str]]]:
    """Read what the mirror has, and say which versions of each provider that was."""
    if not mirror.is_dir():
        raise CannotCheck(f"{mirror} is not a folder")
    schemas = Schemas()
    versions: dict[str, list[str]] = {}
    for provider in sorted(providers):
        releases = releases_in(mirror, provider)
        if provider == BUILT_IN:
            releases = [Release(BUILT_IN, "built in")]
        for release in releases:
            schemas.add(read_schema(tool, mirror, provider, release))
            versions.setdefault(provider, []).append(release.version)
    if versions.keys() <= {BUILT_IN}:
        raise CannotCheck(f"{mirror} holds none of the catalogue's providers")
    return schemas, versions
