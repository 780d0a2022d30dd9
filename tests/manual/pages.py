"""As much of Markdown as the checks need: a page's fenced blocks, and the lines between them."""

import re
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(r"^ *```(.*)$")


@dataclass
class Block:
    line: int
    language: str
    role: str  # what follows the language on the opening fence, which viewers do not show
    text: str = ""


@dataclass
class Page:
    prose: list[tuple[int, str]]  # with line numbers
    blocks: list[Block]


def read_page(path: Path) -> Page:
    page = Page([], [])
    block: Block | None = None
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        fence = FENCE.match(line)
        if block and fence:
            block = None
        elif block:
            block.text += line + "\n"
        elif fence:
            language, _, role = fence[1].partition(" ")
            block = Block(number, language, role)
            page.blocks.append(block)
        else:
            page.prose.append((number, line))
    if block:
        raise SystemExit(f"{path}:{block.line}: this block of code never ends")
    return page
