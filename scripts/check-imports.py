#!/usr/bin/env python3
"""Checks the order of the folders in src, and that no folder has an import cycle.

A name counts as imported from the file that defines it, so `mod` lines and re-exports make no
cycle. Within a folder, each subfolder counts as one file. Unit tests may import anything. Only
paths are followed, so a method call is no import of the file that has the `impl` block.

Usage: check-imports.py [SRC]
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# Each may use those of the earlier rows. docs/architecture.md has the same table.
ORDER = [
    ["ids"],
    ["config"],
    ["plan"],
    ["review"],
    ["verdict"],
    ["render"],
    ["outbound"],
    ["store"],
    ["github", "hcp"],
    ["service"],
    ["web"],
    ["cli"],
]
# Pairs that the order alone would allow: only the store knows SQL.
FORBIDDEN = {("github", "store"), ("hcp", "store")}

# How far a name is followed through modules and re-exports, which may lead in a circle.
MAX_STEPS = 16

Name = tuple[str, ...]
# What each file or folder imports from each other one.
Graph = dict[str, dict[str, set[str]]]

NOT_CODE = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | \bb?r(\#*)".*?"\1 | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])'""",
    re.DOTALL | re.VERBOSE,
)
UNIT_TESTS = re.compile(r"^#\[cfg\((?:all\()?test\b.*\nmod \w+ \{\n(?s:.*?)^\}", re.MULTILINE)
USE = re.compile(r"(\bpub(?:\([^)]*\))? )?\buse\s([^;]+);")
PATH = re.compile(r"(?<![\w:])\w+(?:::\w+)+")
DEFINITION = re.compile(
    r"^(?:pub(?:\([^)]*\))? )?(?:(?:async|const) )?(?:fn|struct|enum|trait|type|const|static) (\w+)",
    re.MULTILINE,
)


@dataclass
class Module:
    code: str
    """Without comments, literals, unit tests and `use` lines."""
    defined: set[str]
    aliases: dict[str, Name] = field(default_factory=dict)
    globs: list[Name] = field(default_factory=list)
    imports: list[Name] = field(default_factory=list)


def use_tree(text: str) -> Iterator[tuple[Name, str]]:
    """Each path of a `use`, with the name that it gets."""
    prefixes: list[Name] = [()]
    for item, separator in re.findall(r"([^{},]*)([{},]|$)", text):
        written, _, alias = item.strip().partition(" as ")
        path = prefixes[-1] + tuple(filter(None, written.split("::")))
        if separator == "{":
            prefixes.append(path)
        elif written:
            path = path[:-1] if path[-1] == "self" else path
            yield path, alias or path[-1]
        if separator == "}":
            prefixes.pop()


def parse(text: str) -> Module:
    code = UNIT_TESTS.sub("", NOT_CODE.sub("", text))
    module = Module(USE.sub("", code), set(DEFINITION.findall(code)))
    words = set(re.findall(r"(?<![\w.])(?<!mod )(?<!fn )\w+\b(?!:[^:])", module.code))
    for is_public, tree in USE.findall(code):
        for path, alias in use_tree(tree):
            if alias == "*":
                module.globs.append(path[:-1])
            else:
                module.aliases[alias] = path
            if not is_public or alias in words:
                module.imports.append(path)
    module.imports += [tuple(path.split("::")) for path in PATH.findall(module.code)]
    return module


class Crate:
    def __init__(self, source: Path) -> None:
        self.modules: dict[Name, Module] = {}
        for file in sorted(source.rglob("*.rs")):
            parts = file.relative_to(source).with_suffix("").parts
            if "tests" not in parts and parts != ("main",):
                name = parts[:-1] if parts[-1] in ("mod", "lib") else parts
                self.modules[name] = parse(file.read_text())

    def resolve(self, here: Name, path: Name, steps: int = MAX_STEPS) -> Name | None:
        """The item that `here` calls `path`, after the module that defines it. None if not ours."""
        if steps == 0:
            return None
        first, rest, module = path[0], path[1:], self.modules[here]
        relative = {"crate": (), "super": here[:-1], "self": here}.get(first, (*here, first))
        # A function may have the name of a module, so the last word of a path is never one.
        if rest and relative in self.modules:
            return self.resolve(relative, rest, steps - 1)
        if first in module.defined:
            return (*here, first)
        if first in module.aliases:
            return self.resolve(here, module.aliases[first] + rest, steps - 1)
        globbed = (self.resolve(here, glob + path, steps - 1) for glob in module.globs)
        return next((it for it in globbed if it is not None), None)

    def graphs(self) -> dict[Name, Graph]:
        """For each folder, the imports between its files and subfolders."""
        graphs: dict[Name, Graph] = defaultdict(lambda: defaultdict(lambda: defaultdict(set)))
        for here, module in self.modules.items():
            for path in module.imports:
                item = self.resolve(here, path)
                if item is None or item[:-1] == here:
                    continue
                ends = [(*name, "mod.rs") for name in (here, item[:-1])]
                depth = next(at for at, (a, b) in enumerate(zip(*ends, strict=False)) if a != b)
                graphs[here[:depth]][ends[0][depth]][ends[1][depth]].add(item[-1])
        return graphs


def misplaced(top: Graph) -> Iterator[str]:
    rank = {folder: row for row, folders in enumerate(ORDER) for folder in folders}
    for folder in sorted({*top, *(used for uses in top.values() for used in uses)} - {*rank}):
        yield f"src/{folder} has no place in the order of the folders"
    for user, uses in top.items():
        for used, names in uses.items():
            is_known = user in rank and used in rank
            if is_known and (rank[used] >= rank[user] or (user, used) in FORBIDDEN):
                yield f"src/{user} must not use src/{used}: {', '.join(sorted(names))}"


def cycles(folder: Name, graph: Graph) -> Iterator[str]:
    def reached(start: str) -> set[str]:
        found: set[str] = set()
        waiting = [start]
        while waiting:
            new = set(graph.get(waiting.pop(), ())) - found
            found |= new
            waiting += new
        return found

    reach = {file: reached(file) for file in graph}
    groups = {
        frozenset(other for other in reach[file] if file in reach.get(other, ())) for file in graph
    }
    for group in sorted(sorted(group) for group in groups if group):
        lines = [
            f"    {user} -> {used}: {', '.join(sorted(graph[user][used])[:6])}"
            for user in group
            for used in sorted(graph[user])
            if used in group
        ]
        yield "\n".join([f"src/{'/'.join(folder)} has an import cycle:", *lines])


def main() -> int:
    own = Path(__file__).resolve().parent.parent / "src"
    graphs = Crate(Path(sys.argv[1]) if sys.argv[1:] else own).graphs()
    faults = list(misplaced(graphs.pop((), {})))
    faults += (cycle for folder in sorted(graphs) for cycle in cycles(folder, graphs[folder]))
    print("\n".join(faults) or "The folders are in order, and have no import cycles.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
