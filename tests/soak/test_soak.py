import subprocess
import sys


def test_a_short_soak(binary):
    command = [sys.executable, "-m", "tests.soak", "--binary", binary, "--seconds", "3"]
    result = subprocess.run([*command, "--rounds", "2", "--rate", "0"], capture_output=True)
    assert result.returncode == 0, result.stderr[-8000:].decode(errors="replace")
