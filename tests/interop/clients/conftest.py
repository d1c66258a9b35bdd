"""One server for the suite. It offers TLS, and its users have passwords."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.interop.clients.samples import CREATE_TABLE, HASHED_USER, PASSWORD, USER
from tests.support.credentials import make_certificate, native_hash
from tests.support.process import HOST
from tests.support.server import Server, rows


@pytest.fixture(scope="session")
def installed():
    return Path("build/interop/clients").resolve()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="session")
def client_server(binary, certificate, tmp_path_factory):
    flags = ["--tls-cert", certificate[0], "--tls-key", certificate[1]]
    server = Server(binary, tmp_path_factory.mktemp("server"), flags)
    server.start()
    with server.connect() as root:
        rows(root, "GRANT ALL ON *.*.* TO ROLE analysts")
        for name, how in [(USER, "%s"), (HASHED_USER, "PASSWORD %s")]:
            secret = PASSWORD if name == USER else native_hash(PASSWORD)
            rows(root, f"CREATE USER {name} IDENTIFIED BY {how} DEFAULT ROLE 'analysts'", [secret])
    yield server
    server.stop_cleanly()


@pytest.fixture
def server(client_server):
    return client_server


@pytest.fixture
def login(server, database, connection):
    """How to reach a new database that has the empty table `sample`."""
    rows(connection, CREATE_TABLE)
    address = {"host": HOST, "port": server.mysql_port, "database": database}
    return address | {"user": USER, "password": PASSWORD}


@pytest.fixture(scope="session")
def run(installed):
    """Runs a program, which must succeed unless `check` is false."""

    def run_program(*command, check=True, env=None, **options):
        path = f"{os.environ['PATH']}:{installed / 'bin'}"
        environment = os.environ | {"PATH": path, "LC_ALL": "C.UTF-8"} | (env or {})
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=300, **options
        )
        assert not check or result.returncode == 0, result.stdout[-4000:] + result.stderr[-4000:]
        return result

    return run_program
