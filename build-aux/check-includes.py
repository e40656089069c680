#!/usr/bin/env python3
"""check-includes.py SOURCE_DIRECTORY: reports includes that break the layer order or form a cycle between modules.

A module is a .c file together with the .h file of the same name.
"""

import graphlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The top-level directories, lowest first. A file may include only from its own directory and from lower ones.
LAYERS = """
    base graph http format dedupe extract journal corpus screening model strategy stopping source judge scheduler
    engine analysis worker store jobs service api daemon cli
""".split()

Includes = dict[Path, list[Path]]


def read_includes(root: Path) -> Includes:
    """Maps each C file to the files that it includes. All paths are relative to `root`."""
    includes = {}
    for path in sorted(root.rglob("*.[ch]")):
        file = path.relative_to(root)
        names = re.findall(r'^\s*#\s*include\s+"([^"]+)"', path.read_text(encoding="utf-8"), re.MULTILINE)
        includes[file] = [
            Path(os.path.normpath(file.parent / name if (path.parent / name).exists() else name)) for name in names
        ]
    return includes


def find_layer_violations(includes: Includes) -> Iterator[str]:
    for file, headers in includes.items():
        layer = file.parts[0]
        if layer not in LAYERS:
            yield f"{file}: the directory {layer} is not in LAYERS of {Path(__file__).name}"
            continue
        for header in headers:
            if header.parts[0] in LAYERS[LAYERS.index(layer) + 1 :]:
                yield f"{file}: includes {header}, but {header.parts[0]} is a higher layer than {layer}"


def find_module_cycles(includes: Includes) -> Iterator[str]:
    includers: dict[Path, set[Path]] = {}
    for file, headers in includes.items():
        for header in headers:
            if header.stem != file.stem or header.parent != file.parent:
                includers.setdefault(header.with_suffix(""), set()).add(file.with_suffix(""))
    while True:
        try:
            graphlib.TopologicalSorter({module: sorted(others) for module, others in includers.items()}).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1]
            yield "include cycle: " + " -> ".join(map(str, cycle))
            includers[cycle[1]].remove(cycle[0])


def main(root: str) -> int:
    includes = read_includes(Path(root))
    errors = [*find_layer_violations(includes), *find_module_cycles(includes)]
    for error in errors:
        print(error, file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
