#!/usr/bin/env python3
"""Checks that the library's folders depend only downwards, and that a small program links only what it uses.

    check.py includes ROOT                  no file includes a header of a later folder
    check.py symbols ROOT OBJECTS           no object uses a symbol that a later folder defines
    check.py program ROOT OBJECTS PROGRAM   the program has none of the optional parts, and is small

OBJECTS is the folder that has an object for each source, as in storage/table.c.o.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# A file belongs to the longest of these that it lies under, and may use that folder and those before it.
FOLDERS = [
    "include",
    "storage/base",
    "storage/types",
    "storage",
    "query",
    "core/world",
    "core/links",
    "core/frame",
    "core/scene",
    "serialize/snapshot",
    "serialize/timeline",
    "serialize/diff",
    "serialize/content",
    "serialize/prefab",
    "serialize/stream",
    "serialize/binary",
    "serialize/json",
    "serialize/module",
    "serialize/net",
    "serialize/inspector",
    "tools",
]

# These sources are not part of the main library, so only their includes are checked.
OUTSIDE_LIBRARY = ("tools/", "serialize/json/front/", "serialize/net/front/")

# What a program needs to spawn, query, take a snapshot and restore it. It may link no other folder.
PROGRAM_FOLDERS = {
    "storage/base",
    "storage/types",
    "storage",
    "query",
    "core/world",
    "core/links",
    "serialize/snapshot",
}
MAX_CODE_BYTES = 300_000

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def folder_of(path: str) -> str | None:
    around = [folder for folder in FOLDERS if path.startswith(folder + "/")]
    return max(around, key=len) if around else None


def goes_up(user: str, used: str) -> bool:
    first, second = folder_of(user), folder_of(used)
    return first is not None and second is not None and FOLDERS.index(second) > FOLDERS.index(first)


def source_files(root: Path, pattern: str) -> list[str]:
    tops = {folder.split("/")[0] for folder in FOLDERS}
    return sorted(path.relative_to(root).as_posix() for top in tops for path in (root / top).rglob(pattern))


def output_of(*command: str | Path) -> list[str]:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


@dataclass
class Symbols:
    defined: set[str]
    needed: set[str]


def symbols_of(binary: Path, *options: str) -> Symbols:
    symbols = Symbols(set(), set())
    for line in output_of("nm", "--portability", *options, binary):
        name, kind = line.split()[:2]
        (symbols.needed if kind in "Uvw" else symbols.defined).add(name)
    return symbols


def library_symbols(root: Path, objects: Path) -> dict[str, Symbols]:
    """By source. It goes by the sources, since a build folder keeps the objects of files that have gone."""
    sources = [source for source in source_files(root, "*.c") if not source.startswith(OUTSIDE_LIBRARY)]
    return {source: symbols_of(objects / (source + ".o"), "--extern-only") for source in sources}


def check_includes(root: Path) -> Iterator[str]:
    for source in source_files(root, "*.[ch]"):
        if not folder_of(source):
            yield f"{source} is in none of the ordered folders"
        for number, line in enumerate((root / source).read_text(encoding="utf-8").splitlines(), 1):
            if not (match := INCLUDE.match(line)):
                continue
            bracket, header = match.groups()
            # A path that does not start at the root could hide the header's folder.
            if "../" in header or (bracket == '"' and not folder_of(header)):
                yield f"{source}:{number} includes {header}, which is not a path from the root"
            elif goes_up(source, header):
                yield f"{source}:{number} includes {header}, from a later folder"


def check_symbols(root: Path, objects: Path) -> Iterator[str]:
    library = library_symbols(root, objects)
    owners = {name: source for source, symbols in library.items() for name in symbols.defined}
    for source, symbols in library.items():
        for name in sorted(symbols.needed & owners.keys()):
            if goes_up(source, owners[name]):
                yield f"{source} uses {name} of {owners[name]}, from a later folder"


def check_program(root: Path, objects: Path, program: Path) -> Iterator[str]:
    present = symbols_of(program).defined  # local ones too, since linking makes hidden symbols local
    linked = {
        source: symbols for source, symbols in library_symbols(root, objects).items() if symbols.defined & present
    }
    if not linked:
        yield "the program has nothing of the library: link it statically, and do not strip it"
    for source, symbols in linked.items():
        if folder_of(source) not in PROGRAM_FOLDERS:
            users = [user for user, others in linked.items() if others.needed & symbols.defined]
            yield f"the program links {source}, for {', '.join(users) or 'itself'}"
    code_bytes = int(output_of("size", "--format=berkeley", program)[1].split()[0])
    print(f"The program links {len(linked)} of the library's files, and has {code_bytes} bytes of code")
    if code_bytes >= MAX_CODE_BYTES:
        yield f"the program has {code_bytes} bytes of code, and must stay under {MAX_CODE_BYTES}"


def main() -> None:
    match sys.argv[1:]:
        case ["includes", root]:
            faults = list(check_includes(Path(root)))
        case ["symbols", root, objects]:
            faults = list(check_symbols(Path(root), Path(objects)))
        case ["program", root, objects, program]:
            faults = list(check_program(Path(root), Path(objects), Path(program)))
        case _:
            sys.exit(__doc__)
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
