"""Reads the catalogue's files."""

import tomllib
from pathlib import Path
from typing import Any

Table = dict[str, Any]

SOURCE_ONLY = "source-only.txt"


class CannotCheck(Exception):
    """The catalogue, the mirror or Terraform is unusable."""


def provider_of(name: str) -> str:
    return name.partition("_")[0]


def load_catalogue(folder: Path) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for path in sorted(set(folder.rglob("*.toml")) - {folder / "across.toml"}):
        try:
            tables = tomllib.loads(path.read_text(encoding="utf-8"))
        except (OSError, ValueError) as error:
            raise CannotCheck(f"{path}: {error}") from error
        if repeated := sorted(entries.keys() & tables.keys()):
            raise CannotCheck(f"{path}: another file has {', '.join(repeated)}")
        entries |= tables
    if not entries:
        raise CannotCheck(f"{folder} holds no catalogue")
    return entries


def load_source_only(folder: Path) -> set[str]:
    """The `TYPE.PATH` names that come from releases of which no schema was read."""
    path = folder / SOURCE_ONLY
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {line for line in lines if line and not line.startswith("#")}
