"""Copies the public headers in the form that Doxygen reads, so that they need none of its markup.

usage: prepare.py HEADERS OUTPUT

- A header's opening comment becomes its page's description.
- Declarations with no blank line between them share the comment above the first.
- An indented paragraph is an example. Outside code, what Doxygen would take for markup is escaped.
- Each of varve's names in a comment becomes a link, so Doxygen warns of one that does not exist.

Lines keep their numbers. A header or a function that has no comment is an error.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

COMMENT = re.compile(r"(/\*\*<?)(.*?\*/)", re.DOTALL)
CODE_OR_MARKUP = re.compile(r"(`[^`]*`|^ \*     .*$)|[\\@#<>%&\"]", re.MULTILINE)
CODE_OR_NAME = re.compile(r"(`[^`]*`|^ \*     .*$)|\b(?:varve|VARVE)_\w+", re.MULTILINE)
EXAMPLE = re.compile(r"^ \*\n((?: \*     .*\n)+) \*$", re.MULTILINE)
FUNCTION = re.compile(r"VARVE_(?:API|JSON_API|NET_API|INSPECTOR_API|INLINE) [^(]*?(\w+)\(")
MACRO = re.compile(r"#define (\w+)")


def mark_up(comment: re.Match[str]) -> str:
    text = CODE_OR_MARKUP.sub(lambda found: found[1] or "\\" + found[0], comment[2])
    text = CODE_OR_NAME.sub(lambda found: found[1] or "#" + found[0], text)
    return comment[1] + EXAMPLE.sub(r" * @code\n\1 * @endcode", text)


def share_comments(header: Path, text: str) -> Iterator[str]:
    commented = False  # a comment has begun since the last blank line
    owner = ""  # the first declaration after it
    for number, line in enumerate(text.splitlines(keepends=True), 1):
        function = FUNCTION.match(line)
        declaration = function or MACRO.match(line)
        if line.startswith("/**") or not line.strip():
            commented, owner = line.startswith("/**") and number > 1, ""
        elif declaration and "/**<" not in line:
            if owner:
                line = f"/** @copydoc {owner} */ {line}"
            elif commented:
                owner = declaration[1]
            elif function:
                sys.exit(f"{header}:{number}: {function[1]} has no comment")
        yield line


def prepare(header: Path) -> str:
    text = header.read_text(encoding="utf-8")
    if not text.startswith("/* "):
        sys.exit(f"{header}:1: it has no opening comment")
    text = COMMENT.sub(mark_up, "/**" + text.removeprefix("/*"))
    opening, _, declarations = "".join(share_comments(header, text)).partition("*/")
    return f"{opening}@file */{declarations}"


def main() -> None:
    headers, output = Path(sys.argv[1]), Path(sys.argv[2])
    (output / "cpp").mkdir(parents=True)
    for header in sorted([*headers.glob("*.h"), *headers.glob("*.hpp"), *headers.glob("cpp/*.hpp")]):
        (output / header.relative_to(headers)).write_text(prepare(header), encoding="utf-8")


if __name__ == "__main__":
    main()
