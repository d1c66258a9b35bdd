"""Fixtures for every test, and the closing line that counts them."""

import itertools
from pathlib import Path

import pytest

from tests.support.server import Server, rows

DATABASE_NUMBERS = itertools.count()


def pytest_addoption(parser):
    parser.addoption("--build", default="build/release", help="the build folder to test")
    parser.addoption("--seeds", default="0:24", help="FIRST:END, for the differential tests")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    passed, failed, errors = (
        len(reporter.stats.get(outcome, ())) for outcome in ("passed", "failed", "error")
    )
    print(f"{passed} passed, {failed + errors} failed")


@pytest.fixture(scope="session")
def build(pytestconfig):
    return Path(pytestconfig.getoption("build")).resolve()


@pytest.fixture(scope="session")
def binary(build):
    return build / "dory"


@pytest.fixture(scope="session")
def sanitized(binary):
    return b"__asan_init" in binary.read_bytes()


@pytest.fixture(scope="session")
def worker_server(binary, tmp_path_factory):
    server = Server(binary, tmp_path_factory.mktemp("server"))
    server.start()
    yield server
    server.stop_cleanly()


@pytest.fixture
def server(worker_server):
    """The server that a worker's tests share. A crash fails only the test that caused it."""
    yield worker_server
    if not worker_server.healthy() and not worker_server.healthy():
        status = worker_server.stop()
        log = worker_server.log()[-8000:]
        worker_server.start()
        pytest.fail(f"the server stopped answering (status {status}):\n{log}", pytrace=False)


@pytest.fixture
def database(server):
    """The name of a new, empty database on the shared server."""
    name = f"test_{next(DATABASE_NUMBERS)}"
    with server.connect() as connection:
        rows(connection, f"CREATE DATABASE {name}")
    return name


@pytest.fixture
def connection(server, database):
    with server.connect(database) as connection:
        yield connection


@pytest.fixture
def start_server(binary, tmp_path):
    """Starts a server of the test's own, with the given flags and an empty database `db`."""
    servers = []

    def start(*flags):
        server = Server(binary, tmp_path / f"server{len(servers)}", flags)
        server.start()
        servers.append(server)
        with server.connect() as connection:
            rows(connection, "CREATE DATABASE db")
        return server

    yield start
    for server in servers:
        server.stop()
    for server in servers:
        server.stop_cleanly()
