"""Many clients at once, and stopping the work of one."""

import time
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest
from pymysql.constants import COMMAND

from tests.support.server import rows, value, wait_until
from tests.support.work import (
    CREATE_TABLE,
    CSV,
    ENDLESS_NUMBERS,
    ENDLESS_QUERY,
    csv_rows,
    stored_files,
    unfinished_upload,
)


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


def running(connection, text):
    """The ids of the connections whose statement holds `text`."""
    listed = rows(connection, "SHOW FULL PROCESSLIST")
    return [row[0] for row in listed if text in (row[-1] or "")]


def test_kill_query_stops_a_query_whose_client_does_not_read(server, connection, prompt_s):
    with server.connect() as victim:
        stream = victim.cursor(pymysql.cursors.SSCursor)
        stream.execute(f"SELECT number AS unread FROM {ENDLESS_NUMBERS}")
        wait_until(lambda: not server.busy(), "the socket is full")
        rows(connection, f"KILL QUERY {victim.thread_id()}")
        wait_until(lambda: not running(connection, "unread"), "the query ends", prompt_s)
        with pytest.raises(pymysql.MySQLError, match="interrupted"):
            stream.fetchall()
        assert value(victim, "SELECT 1") == 1


def test_a_client_that_does_not_read_is_dropped(server, connection, prompt_s):
    victim = server.connect(init_command="SET net_write_timeout = 1")
    sql = f"SELECT number AS unread FROM {ENDLESS_NUMBERS}"
    victim._execute_command(COMMAND.COM_QUERY, sql)
    wait_until(lambda: running(connection, "unread"), "the query runs")
    wait_until(lambda: not running(connection, "unread"), "the query ends", 10 * prompt_s)
    victim._force_close()


def test_kill_query_ends_a_load_whose_client_has_stalled(server, database, connection, prompt_s):
    rows(connection, CREATE_TABLE)
    files = stored_files(server)
    with unfinished_upload(server, database):
        wait_until(lambda: not server.busy(), "the load has read all that was sent")
        [load] = running(connection, f"Stream Load into {database}.t")
        rows(connection, f"KILL QUERY {load}")
        wait_until(lambda: not running(connection, "Stream Load"), "the load ends", prompt_s)
        wait_until(lambda: stored_files(server) <= files, "its files are removed", prompt_s)
    assert value(connection, "SELECT count(*) FROM t") == 0


def test_a_load_that_times_out_between_rows_keeps_none(server, database, connection):
    rows(connection, CREATE_TABLE)

    def body():
        yield csv_rows(0, 10)
        wait_until(lambda: running(connection, "Stream Load"), "the load begins")
        wait_until(lambda: not running(connection, "Stream Load"), "the load times out", 10)
        yield csv_rows(10, 10)

    reply = server.stream_load(database, "t", body(), CSV | {"timeout": "1"})
    assert (reply["Status"], "timeout" in reply["Message"]) == ("Fail", True)
    assert value(connection, "SELECT count(*) FROM t") == 0


def test_a_scan_passes_queries_that_have_reserved_all_the_memory(start_server, prompt_s):
    server = start_server("--memory-limit", "256M", "--threads", "2")
    hungry = f"SELECT sum(sleep(1000)), count(DISTINCT number) FROM {ENDLESS_NUMBERS}"
    with server.connect("db", read_timeout=5 * prompt_s) as connection:
        rows(connection, CREATE_TABLE)
        assert server.stream_load("db", "t", csv_rows(0, 100_000), CSV)["Status"] == "Success"
        hogs = [server.connect() for _ in range(3)]
        for hog in hogs:
            hog._execute_command(COMMAND.COM_QUERY, hungry)
        wait_until(lambda: len(running(connection, "sleep")) == 3, "the long queries run or queue")
        assert value(connection, "SELECT length(note) FROM t WHERE id = 7") == 40


def test_a_short_query_passes_long_ones(start_server, prompt_s):
    server = start_server("--threads", "2")
    hogs = [server.connect() for _ in range(4)]
    for hog in hogs:
        hog._execute_command(COMMAND.COM_QUERY, ENDLESS_QUERY)
    wait_until(server.busy, "the long queries run")
    with server.connect(read_timeout=2 * prompt_s) as connection:
        total = value(connection, 'SELECT sum(number) FROM numbers("number" = "500000")')
    assert total == sum(range(500_000))


def test_a_load_into_a_table_that_was_replaced_fails(server, database, connection):
    rows(connection, CREATE_TABLE)

    def body():
        yield csv_rows(0, 100_000)
        wait_until(lambda: not server.busy(), "the load has read all that was sent")
        rows(connection, "DROP TABLE t")
        rows(connection, CREATE_TABLE)
        yield csv_rows(100_000, 10)

    assert "dropped during the write" in server.stream_load(database, "t", body(), CSV)["Message"]
    assert value(connection, "SELECT count(*) FROM t") == 0


@pytest.mark.parametrize("removal", ["DROP TABLE t FORCE", "TRUNCATE TABLE t"])
def test_a_query_keeps_the_rows_that_it_began_with(server, database, connection, removal):
    rows(connection, CREATE_TABLE)
    files = stored_files(server)
    assert server.stream_load(database, "t", csv_rows(0, 100_000), CSV)["Status"] == "Success"
    with server.connect(database) as reader:
        stream = reader.cursor(pymysql.cursors.SSCursor)
        stream.execute("SELECT id, repeat(note, 10) FROM t")
        rows(connection, removal)
        assert sum(row[0] for row in stream) == sum(range(100_000))
    wait_until(lambda: stored_files(server) <= files, "the table's files are removed", 10)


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
