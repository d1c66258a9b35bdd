"""Check the format, includes and static analysis of C, Python and web files, or fix what can be."""

import argparse
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from scripts import rooms

FOLDERS = [Path(name) for name in ("src", "tests", "bench", "scripts", "console")]
TOOLS = Path(sys.executable).parent
C_SUFFIXES = {".c", ".h", ".inc"}
WEB_SUFFIXES = {".js", ".css", ".html"}
C_FLAGS = [
    "-xc",
    "-std=gnu17",
    "-w",
    "-Isrc",
    "-Itests/unit",
    "-Itests/fuzz",
    "-D_GNU_SOURCE",
    '-DDORY_VERSION=""',
    '-DDORY_SOURCE_DIR=""',
]
# Kernels are checked once, in the build that sees the most code.
KERNEL_FLAGS = (
    ["-DKERNEL_ISA=avx512", "-march=x86-64-v4"]
    if platform.machine() == "x86_64"
    else ["-DKERNEL_ISA=baseline"]
)
IWYU_OPTIONS = ["--no_fwd_decls", "--error", "--mapping_file=scripts/iwyu.imp"]

# A check returns its complaints, or "" when it has none.
Check = Callable[[], str]


def run(*command: str | Path) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode == 0:
        return ""
    return result.stdout.strip() or f"{command[0]} exited with status {result.returncode}"


def compiler_flags(path: Path) -> list[str]:
    is_kernel = Path("src/kernel") in path.parents and path.name != "dispatch.c"
    return C_FLAGS + KERNEL_FLAGS if is_kernel and path.suffix == ".c" else C_FLAGS


def translation_units(paths: Iterable[Path]) -> list[Path]:
    """A header is checked with its source file if it has one, and a template with its users."""
    units = set()
    for path in paths:
        if path.with_suffix(".c").exists():
            units.add(path.with_suffix(".c"))
        elif path.suffix == ".h" and "#pragma once" in path.read_text():
            units.add(path)
    return sorted(units)


def tidy(path: Path) -> str:
    output = run("clang-tidy", "--quiet", path, "--", *compiler_flags(path))
    return re.sub(r"(?m)^\d+ warnings? generated\.\n?", "", output)


def include_report(path: Path) -> str:
    options = [word for option in IWYU_OPTIONS for word in ("-Xiwyu", option)]
    return run("include-what-you-use", *options, *compiler_flags(path), path)


def includes(path: Path) -> str:
    report = include_report(path)
    noise = r"(?ms)^The full include-list.*?^---$|^\([^\n]* has correct [^\n]*$"
    return re.sub(r"\n{2,}", "\n", re.sub(noise, "", report)).strip() or report


def room_order(paths: Iterable[Path]) -> str:
    sources = (path for path in paths if path.parts[0] == "src")
    return "\n".join(message for path in sources for message in rooms.violations(path))


def checks(c_files: Sequence[Path], python_files: Sequence[Path]) -> list[Check]:
    found: list[Check] = []
    if typed := [path for path in python_files if path.parts[0] != "tests"]:
        found.append(partial(run, TOOLS / "mypy", *typed))
    if python_files:
        found.append(partial(run, TOOLS / "ruff", "check", *python_files))
        found.append(partial(run, TOOLS / "ruff", "format", "--diff", *python_files))
    if c_files:
        found.append(partial(run, "clang-format", "--dry-run", "--Werror", *c_files))
        found.append(partial(room_order, c_files))
    for unit in translation_units(c_files):
        found += [partial(includes, unit), partial(tidy, unit)]
    return found


def fix(pool: ThreadPoolExecutor, c_files: Sequence[Path], python_files: Sequence[Path]) -> None:
    if python_files:
        subprocess.run([TOOLS / "ruff", "check", "--quiet", "--fix-only", *python_files])
        subprocess.run([TOOLS / "ruff", "format", "--quiet", *python_files], check=True)
    units = translation_units(c_files)
    # A second round gives each file what the first took out of the headers that it includes.
    for _ in range(2):
        reports = [report for report in pool.map(include_report, units) if report]
        # Advice about a file that does not compile would remove includes that it needs.
        sound = [report for report in reports if not re.search(r"\berror: ", report)]
        if not sound:
            break
        command = ["fix_include", "--nosafe_headers", "--nocomments", "--noreorder"]
        # A system header with the name of one of our files is reported too, and must stay as it is.
        command.append("--only_re=^(src|tests)/")
        subprocess.run(command, input="\n".join(sound), text=True, stdout=subprocess.DEVNULL)
    if c_files:
        subprocess.run(["clang-format", "-i", *c_files], check=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders; by default, all")
    parser.add_argument("--fix", action="store_true", help="rewrite includes and formatting")
    arguments = parser.parse_args()
    if missing := [str(path) for path in arguments.paths if not path.exists()]:
        parser.error(f"no such file: {', '.join(missing)}")
    roots = [Path(os.path.relpath(path)) for path in arguments.paths] or FOLDERS
    files = sorted({file for root in roots for file in (root, *root.rglob("*")) if file.is_file()})
    c_files = [file for file in files if file.suffix in C_SUFFIXES]
    python_files = [file for file in files if file.suffix == ".py"]
    web_files = [
        file for file in files if file.parts[0] == "console" and file.suffix in WEB_SUFFIXES
    ]
    web_checks = [partial(run, "scripts/lint-web", "--check", *web_files)] if web_files else []

    failures = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if arguments.fix:
            fix(pool, c_files, python_files)
            if web_files:
                subprocess.run(["scripts/lint-web", "--write", *web_files])
            return 0
        all_checks = [*web_checks, *checks(c_files, python_files)]
        for complaint in pool.map(lambda check: check(), all_checks):
            if complaint:
                failures += 1
                print(complaint, end="\n\n", flush=True)
    counts = f"{len(c_files)} C, {len(python_files)} Python and {len(web_files)} web files"
    print(f"lint: {counts}, {failures} checks failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
