"""Compiles each case of cases.txt, and checks that its first error is the static_assert that says what to do.

usage: compile_cases.py COMPILER [ARGUMENT...]
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOLDER = Path(__file__).parent


def first_error(code: str) -> str:
    flags = [line for line in code.splitlines() if line.startswith("-f")]
    code = "".join(f"{line}\n" for line in code.splitlines() if line not in flags)
    declarations, _, statements = code.partition("---\n")
    source = (
        f'#include "prelude.hpp"\n{declarations}\n'
        f"void misuse(varve::world_ref world, varve::entity e) {{\n{statements}}}\n"
    )
    result = subprocess.run(
        [*sys.argv[1:], *flags, "-fsyntax-only", "-I", str(FOLDER), "-x", "c++", "-"],
        input=source,
        capture_output=True,
        text=True,
        env=os.environ | {"LC_ALL": "C"},
    )
    return next((line for line in result.stderr.splitlines() if "error: " in line), "")


def fault_of(case: str) -> str:
    advice, _, code = case.partition("\n")
    error = first_error(code)
    if "static" in error and advice in error:
        return ""
    return f'{code.strip()}\nshould fail with "{advice}", but gives: {error or "no error"}\n'


def main() -> None:
    if error := first_error("---\nworld.each([](Position &) {});\n"):
        sys.exit(f"even correct code fails: {error}")
    cases = (FOLDER / "cases.txt").read_text(encoding="utf-8").split("\n== ")[1:]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = [fault for fault in pool.map(fault_of, cases) if fault]
    if faults or not cases:
        sys.exit("\n".join(faults) or "there are no cases")
    print(f"{sys.argv[1]} says what to do about each misuse (cases: {len(cases)})")


if __name__ == "__main__":
    main()
