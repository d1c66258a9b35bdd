"""Give each fuzz target its seeds, and every input that has ever made it fail."""

import subprocess
from pathlib import Path

import pytest

from tests.fuzz.seeds import write_seeds

FOLDER = Path(__file__).parent
TARGETS = sorted(path.stem.removesuffix("_fuzz") for path in FOLDER.glob("*_fuzz.c"))
SEEDS_MAX = 60


@pytest.mark.parametrize("target", TARGETS)
def test_replay(build, binary, tmp_path, target):
    write_seeds(target, binary, tmp_path)
    seeds = sorted(tmp_path.iterdir())
    assert seeds
    inputs = seeds[:: len(seeds) // SEEDS_MAX + 1] + sorted(FOLDER.glob(f"found/{target}/*"))
    result = subprocess.run([build / f"{target}_fuzz", *inputs], capture_output=True, timeout=120)
    assert result.returncode == 0, result.stderr[-3000:].decode(errors="replace")
