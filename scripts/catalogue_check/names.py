"""The attributes that an entry names and no schema has."""

import re
from collections.abc import Iterator

from .files import Table
from .schemas import Schemas


def forcing_paths(entry: Table) -> Iterator[tuple[str, str]]:
    for key in ("forces", "may_force"):
        yield from ((key, path) for path in entry.get(key, []))


def configured_paths(entry: Table) -> Iterator[tuple[str, str]]:
    """Each attribute that a user must be able to set, with the key that names it."""
    for key in ("identity", "loses_only_with"):
        yield from ((key, path) for path in entry.get(key, []))
    for key in ("guards", "parents"):
        yield from ((key, item["attribute"]) for item in entry.get(key, []))
    for key in ("target", "role", "member"):
        yield from ((f"grant.{key}", p) for p in entry.get("grant", {}).get(key, []))


def tested_paths(tests: list[str]) -> Iterator[str]:
    for clause in (clause for test in tests for clause in test.split(" or ")):
        yield clause.partition("=")[0].strip("!")


def expiry_paths(expiry: Table) -> Iterator[str]:
    yield from tested_paths(expiry.get("only_if", []))
    inside = [expiry.get("name", "")]
    limits = list(expiry.get("filters", []))
    for action in expiry["actions"]:
        limits += action.get("limits", [])
        inside += tested_paths([*action["only_if"], action.get("leftovers_if", "")])
    inside += (path for limit in limits for path in limit["attributes"])
    yield from (f"{expiry['rules']}.{path}" for path in inside)


def damage_paths(name: str, entry: Table) -> Iterator[tuple[str, str, str]]:
    """Each path that describes damage, after its key and the type that must have it."""
    tests = [case["test"] for case in entry.get("loses_if", [])]
    yield from (("loses_if", name, path) for path in tested_paths(tests))
    if "setting_if" in entry:
        yield from (("setting_if", name, path) for path in tested_paths([entry["setting_if"]]))
    for update in entry.get("updates", []):
        paths = [*update["attributes"], *tested_paths(update.get("only_if", []))]
        if "key" in update:
            lists = (path.partition("*")[0] for path in update["attributes"])
            paths += (f"{path}*.{update['key']}" for path in lists)
        yield from (("updates", name, path) for path in paths)
    if "expiry" in entry:
        yield from (("expiry", name, path) for path in expiry_paths(entry["expiry"]))
    for owned in entry.get("owns", []):
        held, own = owned["link"]
        same = owned.get("same", {})
        items = (f"{owned['list']}.*.{path}" for path in same.values())
        yield from (("owns", name, path) for path in (own, owned["list"], *items))
        paths = [held, *same, *tested_paths(owned.get("only_if", []))]
        yield from (("owns", owned["holder"], path) for path in paths)


def damage_faults(name: str, entry: Table, schemas: Schemas) -> Iterator[str]:
    for key, owner, path in damage_paths(name, entry):
        if owner not in schemas.blocks or not schemas.types_at(owner, path):
            yield f"{key}: {owner} has no attribute `{path}`"
    for update in entry.get("updates", []):
        when = update["when"]
        for path in update["attributes"]:
            types = schemas.types_at(name, path)
            fitting = {
                "on": ["bool"],
                "off": ["bool"],
                "lower": ["number", "string"],
                "higher": ["number", "string"],
                "zero": ["number", "string"],
            }.get(when, types)
            if types and not any(it in [*fitting, "dynamic"] for it in types):
                yield f'updates: `when = "{when}"` does not fit the type of `{path}`'


def forcing_faults(
    name: str, entry: Table, schemas: Schemas, source_only: set[str]
) -> Iterator[str]:
    known = schemas.dotted_paths(name)
    for key, path in forcing_paths(entry):
        if path not in known and f"{name}.{path}" not in source_only:
            yield f"{key}: no attribute `{path}`"


def replacement_faults(name: str, entry: Table, schemas: Schemas) -> Iterator[str]:
    """Names in `known_differences`, `exact`, `rotation` and `successors` that no schema has."""
    wanted = [(name, item["attribute"]) for item in entry.get("known_differences", [])]
    wanted += [(name, path) for path in entry.get("exact", [])]
    wanted += [(name, path) for path in entry.get("rotation", {}).get("attributes", [])]
    for successor in entry.get("successors", []):
        wanted += [(name, path) for path in re.findall(r"{(.+?)}", successor.get("import", ""))]
        if "only_with" in successor:
            wanted.append((name, successor["only_with"].partition("=")[0]))
        for pair in successor.get("same", entry.get("identity", [])):
            old, _, new = pair.partition("=")
            wanted += [(name, old), (successor["type"], new or old)]
    for owner, path in wanted:
        if re.sub(r"\.0\b", "", path) not in schemas.dotted_paths(owner):
            yield f"{owner} has no attribute `{path}`"


def schema_faults(name: str, entry: Table, schemas: Schemas) -> Iterator[str]:
    for key, path in configured_paths(entry):
        found = schemas.find(name, path)
        if not found:
            yield f"{key}: no attribute `{path}`"
        elif not any(attribute.configurable for attribute in found):
            yield f"{key}: `{path}` is computed only"
    for guard in entry.get("guards", []):
        path, when = guard["attribute"], guard["when"]
        wanted = "string" if when.startswith("=") else "bool"
        types = [attribute.type for attribute in schemas.find(name, path)]
        if when != "set" and types and wanted not in types:
            yield f'guards: `when = "{when}"` needs a {wanted}, and `{path}` is none'
    for parent in entry.get("parents", []):
        if parent["type"] in schemas.blocks:
            for path in parent["matches"]:
                if not schemas.find(parent["type"], path):
                    yield f"parents: {parent['type']} has no attribute `{path}`"
