"""Compiles each case of cases.txt, and checks that its first error is the static_assert that says what to do.

usage: compile_cases.py COMPILER [ARGUMENT...]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOLDER = Path(__file__).parent
PRELUDE = str(FOLDER / "prelude.hpp")


def precompile_prelude(folder: str) -> str:
    """Returns a copy of the prelude, beside which the compiler will find it compiled."""
    copy: str = shutil.copy(PRELUDE, folder)
    subprocess.run([*sys.argv[1:], "-x", "c++-header", copy, "-o", f"{copy}.gch"], check=True)
    return copy


def first_error(code: str, precompiled: str) -> str:
    flags = [line for line in code.splitlines() if line.startswith("-f")]
    code = "".join(f"{line}\n" for line in code.splitlines() if line not in flags)
    declarations, _, statements = code.partition("---\n")
    source = f"{declarations}\nvoid misuse(varve::world_ref world, varve::entity e) {{\n{statements}}}\n"
    prelude = PRELUDE if flags else precompiled
    result = subprocess.run(
        [*sys.argv[1:], *flags, "-fsyntax-only", "-include", prelude, "-x", "c++", "-"],
        input=source,
        capture_output=True,
        text=True,
        env=os.environ | {"LC_ALL": "C"},
    )
    return next((line for line in result.stderr.splitlines() if "error: " in line), "")


def fault_of(case: str, precompiled: str) -> str:
    advice, _, code = case.partition("\n")
    error = first_error(code, precompiled)
    if "static" in error and advice in error:
        return ""
    return f'{code.strip()}\nshould fail with "{advice}", but gives: {error or "no error"}\n'


def main() -> None:
    cases = (FOLDER / "cases.txt").read_text(encoding="utf-8").split("\n== ")[1:]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        precompiled = precompile_prelude(folder)
        if error := first_error("---\nworld.each([](Position &) {});\n", precompiled):
            sys.exit(f"even correct code fails: {error}")
        faults = [fault for fault in pool.map(lambda case: fault_of(case, precompiled), cases) if fault]
    if faults or not cases:
        sys.exit("\n".join(faults) or "there are no cases")
    print(f"{sys.argv[1]} says what to do about each misuse (cases: {len(cases)})")


if __name__ == "__main__":
    main()
