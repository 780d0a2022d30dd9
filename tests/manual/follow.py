"""Follows pages as a reader would, in an empty home folder, and compares what they say will be printed.

usage: follow.py CHECKOUT PAGE...

A block's opening fence gives its role after the language:

    c file=NAME     is saved under that name
    c definitions   goes into the latest file, above "/* Add definitions here. */"
    c statements    the same, above "/* Add statements here. */"
    sh run          is run. Its folder and its exports last, as in a terminal.
    text output     is what the latest commands print, beyond what has been shown for this file so far.
                    They are run again if the file has changed.

`cpp` takes the roles of `c`. Either with no role is an error, so no code goes unchecked. `cc` and `c++` are the real
ones, with strict warnings and sanitizers.
"""

import difflib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pages import Block, read_page

STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -fsanitize=address,undefined -fno-sanitize-recover=all"
COMPILERS = {"cc": f"-std=c11 {STRICT} -Wstrict-prototypes -Wmissing-prototypes", "c++": STRICT}
TIMEOUT_SECONDS = 600


class Mistake(Exception):
    """The page is wrong at the block that is being followed."""


class Terminal:
    """Starts in a checkout that has no build folder."""

    def __init__(self, checkout: Path, work: Path) -> None:
        self.folder = work / "varve"
        self.state = work / "environment"
        for name in ("varve", "home", "bin"):
            (work / name).mkdir()
        for entry in checkout.iterdir():
            if entry.is_dir() and entry.name not in ("build", ".git", ".cache"):
                shutil.copytree(entry, self.folder / entry.name)
            elif entry.is_file():
                shutil.copy(entry, self.folder)

        for name, flags in COMPILERS.items():
            strict = work / "bin" / name
            strict.write_text(f'#!/bin/sh\nexec {shlex.quote(shutil.which(name) or "false")} {flags} "$@"\n')
            strict.chmod(0o755)
        self.environment = os.environ | {
            "HOME": str(work / "home"),
            "PATH": f"{strict.parent}{os.pathsep}{os.environ['PATH']}",
            # For the library, which builds sooner this way and keeps its asserts.
            "CC": shutil.which("cc") or "cc",
            "CMAKE_BUILD_TYPE": "Debug",
            "CMAKE_GENERATOR": "Ninja",
        }

    def run(self, commands: str) -> str:
        # -e overlooks a failure on the left of &&, so the status of the last line is passed on too.
        script = f"{commands}\nstatus=$?\nenv -0 >{shlex.quote(str(self.state))}\nexit $status"
        result = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        if result.returncode != 0:
            raise Mistake(f"these commands failed:\n{commands}\n{result.stdout}")
        settings = (setting.partition("=") for setting in self.state.read_text().split("\0") if setting)
        self.environment = {name: value for name, _, value in settings}
        self.folder = Path(self.environment["PWD"])
        return result.stdout


class Reader:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.file: Path | None = None
        self.commands = ""
        self.printed: str | None = None  # by those commands; None once the file has changed
        self.shown = ""
        self.unchecked = False  # code has come since the last output
        self.output_count = 0

    def follow(self, block: Block) -> None:
        match block.language, block.role:
            case "c" | "cpp", role if role.startswith("file="):
                self.finish()
                self.file, self.shown = self.terminal.folder / role.removeprefix("file="), ""
                self.save(self.file, block.text)
            case "c" | "cpp", "definitions" | "statements":
                self.insert(block)
            case "sh", "run":
                self.commands = block.text
                self.printed = self.terminal.run(self.commands)
            case "text", "output":
                self.compare(block.text)
            case language, role if role or language in ("c", "cpp"):
                raise Mistake(f'"{language} {role}" is not one of the roles that follow.py lists')

    def save(self, file: Path, text: str) -> None:
        file.write_text(text, encoding="utf-8")
        self.printed, self.unchecked = None, True

    def insert(self, block: Block) -> None:
        marker = f"/* Add {block.role} here. */"
        lines = self.file.read_text(encoding="utf-8").splitlines(keepends=True) if self.file else []
        places = [place for place, line in enumerate(lines) if line.strip() == marker]
        if not self.file or len(places) != 1:
            raise Mistake(f"the latest file needs one line that says {marker}")
        lines.insert(places[0], block.text + "\n")
        self.save(self.file, "".join(lines))

    def compare(self, addition: str) -> None:
        if self.printed is None:
            self.printed = self.terminal.run(self.commands)
        self.shown += addition
        if self.printed != self.shown:
            shown, printed = self.shown.splitlines(keepends=True), self.printed.splitlines(keepends=True)
            raise Mistake("the output differs\n" + "".join(difflib.unified_diff(shown, printed, "page", "program")))
        self.unchecked = False
        self.output_count += 1

    def finish(self) -> None:
        if self.unchecked:
            raise Mistake("no output is shown for the code up to here")


def follow_page(terminal: Terminal, checkout: Path, name: str) -> None:
    reader, line = Reader(terminal), 1
    try:
        for block in read_page(checkout / name).blocks:
            line = block.line
            reader.follow(block)
        reader.finish()
        if reader.output_count == 0:
            raise Mistake("the page shows no output")
    except Mistake as mistake:
        sys.exit(f"{name}:{line}: {mistake}")
    print(f"{name} prints what it shows (outputs: {reader.output_count})")


def main() -> None:
    checkout = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as work:
        terminal = Terminal(checkout, Path(work))
        for name in sys.argv[2:]:
            follow_page(terminal, checkout, name)


if __name__ == "__main__":
    main()
