"""Run each cmocka program once, and report each of its cases as a test."""

import functools
import re
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "unit"


@functools.cache
def listed_cases(program):
    code = re.sub(r"(?m)^#define(.*\\\n)*.*", "", (FOLDER / f"{program}.c").read_text())
    return list(dict.fromkeys(re.findall(r"\bcmocka_unit_test\w*\(\s*(\w+)", code)))


def cases():
    for source in sorted(FOLDER.glob("*_test.c")):
        # A program that lists its cases through a macro counts as one test.
        for name in listed_cases(source.stem) or [None]:
            yield pytest.param(source.stem, name, marks=pytest.mark.xdist_group(source.stem))


@functools.cache
def run(program):
    result = subprocess.run(
        [program], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300
    )
    return result.returncode, result.stdout.decode(errors="replace")


@pytest.mark.parametrize(("program", "case"), list(cases()))
def test_unit(build, program, case):
    status, output = run(build / "unit" / program)
    passed = re.findall(r"\[ +OK \] (\w+)", output)
    failed = re.findall(r"\[ +(?:FAILED|ERROR) +\] (\w+)", output)
    if case in re.findall(r"\[ +SKIPPED \] (\w+)", output):
        pytest.skip("skipped by the program")
    # A bad status that no case accounts for, as after a leak, fails them all.
    accounted_for = status == 0 or any(name in failed for name in listed_cases(program))
    ran_well = case in passed and case not in failed if case else bool(passed)
    if not (ran_well and accounted_for):
        pytest.fail(f"{program} exited with status {status}:\n{output[-6000:]}", pytrace=False)
