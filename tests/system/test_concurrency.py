"""Many clients at once, and stopping the work of one."""

import time
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest
from pymysql.constants import COMMAND

from tests.support.server import rows, value, wait_until
from tests.support.work import CREATE_TABLE, ENDLESS_QUERY


@pytest.fixture
def prompt_s(sanitized):
    """Cancelling takes under 100 ms; the rest is room for a machine busy with other tests."""
    return 5 if sanitized else 1


def test_kill_query_stops_the_query_and_keeps_the_connection(start_server, prompt_s):
    server = start_server()
    with server.connect() as victim, server.connect() as killer, ThreadPoolExecutor() as pool:
        query = pool.submit(rows, victim, ENDLESS_QUERY)
        wait_until(server.busy, "the query runs")
        rows(killer, f"KILL QUERY {victim.thread_id()}")
        assert query.exception(prompt_s).args[0] == 1317
        assert value(victim, "SELECT 1") == 1


def test_query_timeout(connection, prompt_s):
    rows(connection, "SET query_timeout = 1")
    started = time.monotonic()
    with pytest.raises(pymysql.MySQLError, match=r"(?i)time"):
        rows(connection, ENDLESS_QUERY)
    assert 0.95 < time.monotonic() - started < 1 + prompt_s
    assert value(connection, "SELECT 1") == 1


def test_a_dropped_connection_stops_its_query(start_server, prompt_s):
    server = start_server()
    connection = server.connect()
    connection._execute_command(COMMAND.COM_QUERY, ENDLESS_QUERY)
    wait_until(server.busy, "the query runs")
    connection._force_close()
    wait_until(lambda: not server.busy(), "the query stops", prompt_s)


def test_a_short_query_passes_long_ones(start_server, prompt_s):
    server = start_server("--threads", "2")
    hogs = [server.connect() for _ in range(4)]
    for hog in hogs:
        hog._execute_command(COMMAND.COM_QUERY, ENDLESS_QUERY)
    wait_until(server.busy, "the long queries run")
    with server.connect(read_timeout=2 * prompt_s) as connection:
        total = value(connection, 'SELECT sum(number) FROM numbers("number" = "500000")')
    assert total == sum(range(500_000))


def test_32_clients_write_and_read_whole_commits(server, database, connection):
    rows(connection, CREATE_TABLE)
    grouping = 'SELECT count(DISTINCT number % 20011) FROM numbers("number" = "100000")'

    def client(key):
        with server.connect(database) as own:
            for commit in range(1, 5):
                rows(own, f"INSERT INTO t VALUES ({key}, 5, 'in'), ({key}, -5, 'out')")
                assert value(own, f"SELECT count(*) FROM t WHERE id = {key}") == 2 * commit
                assert value(own, "SELECT sum(amount) FROM t") == 0
            assert value(own, grouping) == 20011

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(client, range(32)))
    assert value(connection, "SELECT count(*) FROM t") == 32 * 8
