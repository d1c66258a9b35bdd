"""Starting, stopping and crashing."""

import contextlib
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest
from pymysql.constants import COMMAND

from tests.support.process import free_ports
from tests.support.server import rows, value, wait_until
from tests.support.work import (
    CREATE_TABLE,
    CSV,
    ENDLESS_QUERY,
    csv_rows,
    stored_files,
    unfinished_upload,
)


@pytest.fixture
def own(start_server):
    server = start_server()
    with server.connect("db") as connection:
        rows(connection, CREATE_TABLE)
    return server


@pytest.fixture
def stop_in_time(own, sanitized):
    def stop(how=signal.SIGTERM):
        started = time.monotonic()
        own.stop_cleanly(how)
        assert time.monotonic() - started < (20 if sanitized else 2)

    return stop


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stop", "kill"])
def test_acknowledged_work_survives_a_restart(own, how):
    with own.connect("db") as connection:
        rows(connection, "CREATE TABLE dropped (k INT)")
        rows(connection, "DROP TABLE dropped")
        rows(connection, "INSERT INTO t VALUES (-1, NULL, 'small commit')")
        assert own.stream_load("db", "t", csv_rows(0, 100_000), CSV)["Status"] == "Success"
        definition = rows(connection, "SHOW CREATE TABLE t")
        contents = rows(connection, "SELECT * FROM t ORDER BY id")
    assert len(contents) == 100_001
    assert own.stop(how) == (0 if how == signal.SIGTERM else -how)
    own.start()
    with own.connect("db") as connection:
        assert rows(connection, "SHOW TABLES") == [("t",)]
        assert rows(connection, "SHOW CREATE TABLE t") == definition
        assert rows(connection, "SELECT * FROM t ORDER BY id") == contents


def test_a_kill_among_inserts_keeps_whole_acknowledged_commits(own):
    acknowledged = []

    def insert():
        with contextlib.suppress(pymysql.OperationalError), own.connect("db") as connection:
            for key in range(1_000_000):
                rows(connection, f"INSERT INTO t VALUES ({key}, 1, 'a'), ({key}, 2, 'b')")
                acknowledged.append((key, 3))

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(insert)
        try:
            wait_until(lambda: len(acknowledged) >= 50 or writer.done(), "50 inserts commit")
        finally:
            own.stop(signal.SIGKILL)
        writer.result()
    own.start()
    with own.connect("db") as connection:
        stored = rows(connection, "SELECT id, sum(amount) FROM t GROUP BY id ORDER BY id")
    assert len(acknowledged) >= 50
    assert stored in (acknowledged, [*acknowledged, (len(acknowledged), 3)])


def test_a_kill_during_a_load_leaves_nothing(own):
    files = stored_files(own)
    with unfinished_upload(own, "db"):
        own.stop(signal.SIGKILL)
    own.start()
    with own.connect("db") as connection:
        assert value(connection, "SELECT count(*) FROM t") == 0
    wait_until(lambda: stored_files(own) <= files, "the load's files are removed", 10)


def test_writes_that_the_disk_refuses_leave_nothing_and_work_later(own):
    def limit_files(size_bytes):
        resource.prlimit(own.process.pid, resource.RLIMIT_FSIZE, (size_bytes, -1))

    def load():
        return own.stream_load("db", "t", csv_rows(0, 60_000), CSV | {"label": "again"})

    files = stored_files(own)
    with own.connect("db") as connection:
        limit_files(4096)
        assert "Cannot write" in load()["Message"]
        with pytest.raises(pymysql.MySQLError, match="Cannot write"):
            rows(connection, "INSERT INTO t VALUES (-1, 1, 'refused')")
        assert value(connection, "SELECT count(*) FROM t") == 0
        assert stored_files(own) == files
        limit_files(resource.RLIM_INFINITY)
        assert load()["Status"] == "Success"
    own.stop(signal.SIGKILL)
    own.start()
    with own.connect("db") as connection:
        assert rows(connection, "SELECT count(*), min(id) FROM t") == [(60_000, 0)]


@pytest.mark.parametrize("subcommand", ["serve", "sql"])
def test_a_second_process_is_refused(own, binary, subcommand):
    mysql_port, http_port = map(str, free_ports(2))
    flags = {
        "serve": ["--mysql-port", mysql_port, "--http-port", http_port],
        "sql": ["-e", "SELECT 1"],
    }
    command = [binary, subcommand, "--data", own.data, *flags[subcommand]]
    second = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert second.returncode == 1
    assert str(own.data) in second.stderr
    assert own.healthy()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "SIGINT"])
def test_exit_with_an_idle_client(own, stop_in_time, how):
    with own.connect():
        stop_in_time(how)


def test_exit_during_queries(own, stop_in_time):
    with ThreadPoolExecutor() as pool:
        queries = [pool.submit(rows, own.connect(), ENDLESS_QUERY) for _ in range(4)]
        wait_until(own.busy, "the queries run")
        stop_in_time()
        assert all(isinstance(query.exception(), pymysql.MySQLError) for query in queries)


def test_exit_while_a_client_does_not_read(own, stop_in_time):
    connection = own.connect()
    connection._execute_command(
        COMMAND.COM_QUERY, 'SELECT number FROM numbers("number" = "1000000000")'
    )
    time.sleep(0.5)
    stop_in_time()


def test_exit_during_an_upload(own, stop_in_time):
    with unfinished_upload(own, "db"):
        stop_in_time()
    own.start()
    with own.connect("db") as connection:
        assert value(connection, "SELECT count(*) FROM t") == 0
