"""Looks up attributes in the providers' schemas."""

from collections.abc import Iterator
from dataclasses import dataclass

from .files import Table


@dataclass(frozen=True)
class Attribute:
    """What one provider version says about an attribute or a nested block."""

    configurable: bool
    type: object


class Schemas:
    """The schemas of resource types, from every provider version that was read."""

    def __init__(self) -> None:
        self.blocks: dict[str, list[Table]] = {}

    def add(self, document: Table) -> None:
        for provider in document.get("provider_schemas", {}).values():
            for name, schema in provider.get("resource_schemas", {}).items():
                self.blocks.setdefault(name, []).append(schema["block"])

    def find(self, name: str, path: str) -> list[Attribute]:
        found = (descend(block, path.split(".")) for block in self.blocks[name])
        return [attribute for attribute in found if attribute]

    def types_at(self, name: str, path: str) -> list[object]:
        """The types that the versions have at a path of `updates`, `expiry` or `owns`."""
        steps = path.strip(".").split(".")
        found = (type_at(block_type(block), steps) for block in self.blocks[name])
        return [value_type for value_type in found if value_type]

    def dotted_paths(self, name: str) -> set[str]:
        return {path for block in self.blocks[name] for path in paths_in(block)}


def paths_in(block: Table) -> Iterator[str]:
    """Every path without indexes, through blocks and attributes that hold objects."""
    for name, attribute in block.get("attributes", {}).items():
        yield name
        nested = attribute.get("nested_type")
        below = paths_in(nested) if nested else fields_of(attribute["type"])
        yield from (f"{name}.{path}" for path in below)
    for name, nested in block.get("block_types", {}).items():
        yield name
        yield from (f"{name}.{path}" for path in paths_in(nested["block"]))


def fields_of(value_type: object) -> Iterator[str]:
    match value_type:
        case ["object", dict(fields), *_]:
            for name, inner in fields.items():
                yield name
                yield from (f"{name}.{path}" for path in fields_of(inner))
        case ["list" | "set", element]:
            yield from fields_of(element)


def block_type(block: Table) -> object:
    """A block as the type of its value."""
    fields = {}
    for name, attribute in block.get("attributes", {}).items():
        nested = attribute.get("nested_type")
        fields[name] = nested_type(nested, nested) if nested else attribute["type"]
    for name, nested in block.get("block_types", {}).items():
        fields[name] = nested_type(nested, nested["block"])
    return ["object", fields]


def nested_type(nesting: Table, block: Table) -> object:
    mode = nesting["nesting_mode"]
    return block_type(block) if mode == "single" else [mode, block_type(block)]


def type_at(value_type: object, steps: list[str]) -> object:
    """No schema says what is inside a map, a JSON string or a manifest."""
    match value_type, steps:
        case _, []:
            return value_type
        case ["object", dict(fields), *_], [name, *rest]:
            return type_at(fields.get(name), rest)
        case ["list" | "set", element], [index, *rest] if index in ("*", "0"):
            return type_at(element, rest)
        case "string" | "dynamic" | ["map", _], _:
            return "dynamic"
    return None


def descend(block: Table, steps: list[str]) -> Attribute | None:
    """Follow a path such as `metadata.0.name` through nested blocks."""
    head, *rest = steps
    if not rest and (attribute := block.get("attributes", {}).get(head)):
        configurable = attribute.get("required") or attribute.get("optional")
        return Attribute(bool(configurable), attribute.get("type"))
    nested = block.get("block_types", {}).get(head)
    if nested is None:
        return None
    if not rest:
        return Attribute(configurable=True, type="block")
    if nested["nesting_mode"] == "single":
        return descend(nested["block"], rest)
    if rest[0] == "0" and len(rest) > 1:
        return descend(nested["block"], rest[1:])
    return None
