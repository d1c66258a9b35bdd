"""`dory` for the examples, which keeps each of them to the test's own ports.

Usage: stand_in.py PROGRAM PORT WORD...
"""

import os
import subprocess
import sys


def serve_briefly(command):
    """The examples that follow talk to the test's server, so this one only has to start."""
    ports = ["--bind=127.0.0.1", "--mysql-port=0", "--http-port=0"]
    with subprocess.Popen([*command, *ports], stderr=subprocess.PIPE, text=True) as server:
        for line in server.stderr:
            print(line, end="", file=sys.stderr)
            if " serves MySQL " in line:
                server.terminate()
    return server.returncode


def main(program, port, verb="--help", *words):
    flags = {word.partition("=")[0] for word in words}
    if verb == "serve" and not flags & {"--check-config", "--help"}:
        return serve_briefly([program, verb, *words])
    is_client = verb == "load" or flags & {"--host", "--user", "--password", "--tls-ca"}
    address = ["--host=127.0.0.1", f"--port={port}"] if is_client and "--data" not in flags else []
    return os.execv(program, [program, verb, *words, *address])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
