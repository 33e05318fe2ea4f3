"""The format of an entry, and the faults that show without a provider's schema."""

import re
from collections.abc import Iterator
from typing import Any

from .files import Table

LOSSES = ("data", "keys", "contents", "address", "access", "uptime", "nothing")
EFFECTS = ("blocks", "blocks_unless_empty", "keeps_copy", "recoverable", "abandons")
SCOPES = ("member", "binding", "policy")
SHAPES = ("more", "larger", "empty", "unset", "key_arn", "any")
HARMS = ("data", "recovery", "service")
MATCHES = ("at_least", "at_most", "prefix", "one_of", "all_of")
DOTTED = re.compile(r"[a-z]\w*(\.[a-z]\w*)*")
DIRECTION = re.compile("lower|higher|zero|on|off|set|unset|drops|changed|differs|[!+]?=.+")
CLAUSE = r"(![\w.]+|[\w.]+(!?=[\w|-]+)?)"
TEST = re.compile(f"{CLAUSE}( or {CLAUSE})*")
LIMIT: Table = {
    "attributes": [str],
    "matches": MATCHES,
    "says": re.compile(".*{}.*"),
    "any?": str,
}

# A shape is a Python type, a tuple of choices, a pattern, [shape] for a list, or a
# dict for a table. A key that ends in "?" is optional.
ENTRY: Table = {
    "noun": str,
    "plural?": str,
    "loses": LOSSES,
    "holds?": str,
    "loses_only_with?": [str],
    "loses_if?": [{"test": TEST, "loses": LOSSES, "noun?": str}],
    "when_gone?": str,
    "identity?": [str],
    "unique?": bool,
    "guards?": [
        {
            "attribute": str,
            "when": re.compile("true|false|set|=.+"),
            "effect": EFFECTS,
        }
    ],
    "parents?": [{"type": str, "attribute": str, "matches": [str]}],
    "grant?": {
        "scope": SCOPES,
        "target": [str],
        "role": [str],
        "member": [str],
        "shared?": bool,
        "family?": str,
    },
    "reaches_beyond_state?": bool,
    "namespaced?": bool,
    "cluster?": bool,
    "refilled?": bool,
    "successors?": [
        {
            "type": str,
            "same?": [str],
            "only_with?": re.compile(r"\w+=.+"),
            "moved?": str,
            "import?": str,
            "respell?": [str],
        }
    ],
    "known_differences?": [{"attribute": DOTTED, "when": SHAPES, "why": str, "fix?": str}],
    "exact?": [str],
    "rotation?": {"attributes": [str], "fix": str},
    "forces?": [DOTTED],
    "may_force?": [DOTTED],
    "setting?": bool,
    "setting_if?": TEST,
    "updates?": [
        {
            "harm": HARMS,
            "attributes": [str],
            "when": DIRECTION,
            "effect": str,
            "default?": str,
            "forever?": [str],
            "key?": str,
            "items?": [str],
            "free_text?": bool,
            "label?": bool,
            "nested?": str,
            "only_if?": [TEST],
            "unknown_is_new?": bool,
            "risk?": ("low", "medium", "high"),
            "fix?": str,
        }
    ],
    "expiry?": {
        "rules": str,
        "name?": str,
        "only_if?": [TEST],
        "filters?": [LIMIT],
        "actions": [
            {
                "deletes": str,
                "only_if": [TEST],
                "leftovers_if?": TEST,
                "limits?": [LIMIT],
            }
        ],
    },
    "owns?": [{"list": str, "holder": str, "link": [str], "same?": dict, "only_if?": [TEST]}],
}


def shape_faults(value: object, shape: object, where: str) -> Iterator[str]:
    match shape, value:
        case dict(), dict():
            keys = {key.removesuffix("?"): key for key in shape}
            for key in sorted(value.keys() - keys.keys()):
                yield f"{where}: unknown key `{key}`"
            for key, spelling in keys.items():
                if key in value:
                    inner = shape[spelling]
                    yield from shape_faults(value[key], inner, f"{where}.{key}")
                elif key == spelling:
                    yield f"{where}: `{key}` is missing"
        case dict(), _:
            yield f"{where}: must be a table"
        case list(), list():
            for index, item in enumerate(value):
                yield from shape_faults(item, shape[0], f"{where}[{index}]")
        case list(), _:
            yield f"{where}: must be a list"
        case tuple(), _ if value not in shape:
            yield f"{where}: must be one of {', '.join(shape)}"
        case re.Pattern(), _ if not (isinstance(value, str) and shape.fullmatch(value)):
            yield f"{where}: must be a string that matches {shape.pattern}"
        case type(), _ if not isinstance(value, shape):
            yield f"{where}: must be a {shape.__name__}"


def sense_faults(entry: Table, catalogue: dict[str, Any]) -> Iterator[str]:
    """Faults in a well-formed entry that show without a schema."""
    if entry.get("unique") and not entry.get("identity"):
        yield "`unique` needs an `identity`"
    if "id" in entry.get("identity", []):
        yield "`id` is not known before the object exists, so it is no identity"
    if entry.get("cluster") and entry["loses"] != "data":
        yield "a Kubernetes cluster loses data"
    if "grant" in entry and entry["loses"] != "access":
        yield "a grant loses access"
    if "grant" in entry and not entry["grant"]["member"]:
        yield "a grant needs a `member`"
    family = entry.get("grant", {}).get("family")
    if family and "grant" not in catalogue.get(family, {}):
        yield f"family {family} is no grant"
    parents = [parent["type"] for parent in entry.get("parents", [])]
    if entry.get("namespaced") and "kubernetes_namespace" not in parents:
        yield "a namespaced type needs its namespace as a parent"
    for parent in entry.get("parents", []):
        if parent["type"] not in catalogue:
            yield f"parent {parent['type']} is not in the catalogue"
        if not parent["matches"]:
            yield f"parent {parent['type']} has no `matches`"
    for successor in entry.get("successors", []):
        if successor["type"] not in catalogue:
            yield f"successor {successor['type']} is not in the catalogue"
        if ("moved" in successor) == ("import" in successor):
            yield f"successor {successor['type']} needs either `moved` or `import`"
    if "when_gone" in entry and entry["loses"] != "nothing":
        yield "`when_gone` is for a type that loses nothing"
    is_setting = entry.get("setting") or "setting_if" in entry
    if is_setting and not (entry.get("identity") and parents):
        yield "a `setting` needs an `identity` and a parent"
    for update in entry.get("updates", []):
        if update.get("label") and update["when"] != "drops":
            yield 'updates: `label` is for `when = "drops"`'
        for path in update["attributes"]:
            if path.count("*") > 1:
                yield f"updates: `{path}` has more than one `*`"
            is_layered = update.get("free_text") and "*" in path
            if ("*" in path) != bool("key" in update or update["when"] == "drops" or is_layered):
                yield f"updates: `{path}` needs a `*` if and only if it is of a list's items"
    for owned in entry.get("owns", []):
        if len(owned["link"]) != 2:
            yield "owns: a `link` is two attributes"
    if "may_force" in entry and "forces" not in entry:
        yield "`may_force` needs `forces`"
    # Only `forces` may narrow a path of `may_force`; any other overlap says nothing.
    for key, wider in ("forces",) * 2, ("may_force",) * 2, ("may_force", "forces"):
        for path in entry.get(key, []):
            covering = [p for p in entry.get(wider, []) if f"{path}.".startswith(f"{p}.")]
            if len(covering) > (1 if key == wider else 0):
                yield f"{key}: `{wider}` already covers `{path}`"
