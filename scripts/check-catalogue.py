#!/usr/bin/env python3
"""Check the catalogue's format, and its names against the providers' own schemas.

Every provider version in the mirror is asked for `terraform providers schema -json`.
Plans come from old and new versions alike, so a name passes if any version has it.
A provider that the mirror lacks gets the format checks only, and the report says so.

Exit status: 0 no faults; 1 faults; 2 the check could not run.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from catalogue_check.entries import ENTRY, sense_faults, shape_faults
from catalogue_check.files import (
    SOURCE_ONLY,
    CannotCheck,
    load_catalogue,
    load_source_only,
    provider_of,
)
from catalogue_check.mirror import read_schemas
from catalogue_check.names import (
    damage_faults,
    forcing_faults,
    forcing_paths,
    replacement_faults,
    schema_faults,
)
from catalogue_check.schemas import Schemas

CATALOGUE = Path(__file__).resolve().parent.parent / "catalogue"

# These share the google prefix, but only the google-beta provider has them.
BETA_ONLY = {
    "google_api_gateway_api",
    "google_api_gateway_api_config",
    "google_api_gateway_gateway",
    "google_compute_machine_image",
    "google_firebase_database_instance",
    "google_project_service_identity",
}


def check(folder: Path, mirror: Path | None, tool: str) -> list[str]:
    """Print what was checked, and return the faults."""
    catalogue = load_catalogue(folder)
    totals = Counter(map(provider_of, catalogue))
    schemas, versions = Schemas(), dict[str, list[str]]()
    if mirror:
        schemas, versions = read_schemas(tool, mirror.resolve(), set(totals))

    faults: list[str] = []
    checked: Counter[str] = Counter()
    source_only = load_source_only(folder)
    unused = set(source_only)
    for name, entry in catalogue.items():
        if malformed := list(shape_faults(entry, ENTRY, name)):
            faults += malformed
            continue
        found = list(sense_faults(entry, catalogue))
        unused -= {f"{name}.{path}" for _, path in forcing_paths(entry)}
        if name in schemas.blocks:
            checked[provider_of(name)] += 1
            found += schema_faults(name, entry, schemas)
            found += replacement_faults(name, entry, schemas)
            found += damage_faults(name, entry, schemas)
            found += forcing_faults(name, entry, schemas, source_only)
        elif provider_of(name) in versions and name not in BETA_ONLY:
            found.append("the provider has no such type")
        faults += (f"{name}: {fault}" for fault in found)
    faults += (f"{SOURCE_ONLY}: no table lists `{name}`" for name in sorted(unused))

    for provider, total in sorted(totals.items()):
        against = ", ".join(versions.get(provider, ["NOT CHECKED: no schema"]))
        print(f"{provider:<14}{checked[provider]:>4} of {total:<5}{against}")
    beta = (BETA_ONLY & catalogue.keys()) - schemas.blocks.keys()
    if beta and "google" in versions:
        print(f"NOT CHECKED, only in google-beta: {', '.join(sorted(beta))}")
    if source_only:
        print(f"NOT CHECKED: the {len(source_only)} names in {SOURCE_ONLY}")
    print(f"{checked.total()} of {totals.total()} types checked against a schema")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--mirror",
        type=Path,
        metavar="DIR",
        help="a provider filesystem mirror; without one, only the format is checked",
    )
    parser.add_argument("--catalogue", type=Path, metavar="DIR", default=CATALOGUE)
    parser.add_argument("--tool", default="terraform", help="Terraform or OpenTofu")
    arguments = parser.parse_args()
    try:
        faults = check(arguments.catalogue, arguments.mirror, arguments.tool)
    except CannotCheck as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
