"""Checks what the Markdown pages refer to: relative links and their anchors, and varve's names.

usage: references.py CHECKOUT

A name that begins with varve_ or VARVE_ must be in the code of a public header, or else be the build's: a target, an
option or a variable. One that ends in an underscore stands for a family, and must begin such a name. In a list such
as "`varve_defer_add`, `_set`", each short form must complete the first few words of the name before it.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from pages import Page, read_page

NAME = re.compile(r"(?<![\w/])(?:varve|VARVE)_\w*|(?<=`)_\w+(?=`)")
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|\b(?:src|srcset|href)=\"([^\"]+)\"|^ *\[[^\]]+\]: +(\S+)")
HEADING = re.compile(r"#+ +(.*)")
CODE_SPAN = re.compile(r"`[^`]*`")
C_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


def files_in(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.is_file():
            yield entry
        elif entry.is_dir() and entry.name not in ("build", ".git", ".cache"):
            yield from files_in(entry)


def known_names(checkout: Path, files: list[Path]) -> set[str]:
    names: set[str] = set()
    for file in files:
        if file.parent in (checkout / "include" / "varve", checkout / "include" / "varve" / "cpp"):
            names.update(NAME.findall(C_COMMENT.sub("", file.read_text(encoding="utf-8"))))
        elif file.name in ("CMakeLists.txt", "dev", "run") or ".cmake" in file.suffixes:
            names.update(NAME.findall(re.sub(r"#.*", "", file.read_text(encoding="utf-8"))))
    return names


def anchors_of(page: Page) -> set[str]:
    """As GitHub makes them from headings."""
    anchors: set[str] = set()
    seen: Counter[str] = Counter()
    for _, line in page.prose:
        if heading := HEADING.fullmatch(line):
            text = re.sub(r"\]\([^)]*\)", "", heading[1])
            anchor = re.sub(r"[^\w\- ]", "", text.strip().lower()).replace(" ", "-")
            anchors.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
            seen[anchor] += 1
    return anchors


def links_of(page: Page) -> Iterator[tuple[int, str]]:
    for number, line in page.prose:
        for match in LINK.finditer(CODE_SPAN.sub("", line)):
            link = match[1] or match[2] or match[3]
            if not re.match(r"[a-z]+:", link):
                yield number, link


def target_of(path: Path, link: str) -> Path:
    file = unquote(link.partition("#")[0])
    return (path.parent / file).resolve() if file else path


def link_faults(checkout: Path, path: Path, pages: dict[Path, Page]) -> Iterator[tuple[int, str]]:
    for number, link in links_of(pages[path]):
        target, anchor = target_of(path, link), link.partition("#")[2]
        if not target.exists() or not target.is_relative_to(checkout):
            yield number, f"the link {link} leads to no file of the project"
        elif anchor and (target not in pages or anchor not in anchors_of(pages[target])):
            yield number, f"the link {link} leads to no heading"


def name_faults(page: Page, names: set[str]) -> Iterator[tuple[int, str]]:
    def exists(name: str) -> bool:
        return name in names or (name.endswith("_") and any(known.startswith(name) for known in names))

    code = [line for block in page.blocks for line in enumerate(block.text.splitlines(), block.line + 1)]
    words: list[str] = []  # of the latest whole name
    for number, line in sorted(page.prose + code):
        for name in NAME.findall(line):
            if not name.startswith("_"):
                words = name.split("_")
                if not exists(name):
                    yield number, f"there is no {name}"
            elif not any(exists("_".join(words[:count]) + name) for count in range(1, len(words) + 1)):
                yield number, f"there is no name like {'_'.join(words)} that ends in {name}"


def main() -> None:
    checkout = Path(sys.argv[1]).resolve()
    files = list(files_in(checkout))
    pages = {file: read_page(file) for file in files if file.suffix == ".md"}
    names = known_names(checkout, files)

    faults = [
        f"{path.relative_to(checkout)}:{number}: {fault}"
        for path, page in pages.items()
        for number, fault in (*link_faults(checkout, path, pages), *name_faults(page, names))
    ]
    readme = checkout / "README.md"
    listed = {target_of(readme, link) for _, link in links_of(pages[readme])}
    faults += [
        f"README.md: it has no link to docs/{path.name}"
        for path in pages
        if path.parent == checkout / "docs" and path not in listed
    ]
    if faults:
        sys.exit("\n".join(faults))
    print(f"Links and names resolve (pages: {len(pages)})")


if __name__ == "__main__":
    main()
