"""Memory limits hold: operators spill, queries queue, and what cannot fit fails alone."""

from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from tests.support.process import memory_bytes
from tests.support.server import rows, value
from tests.support.work import CREATE_TABLE, CSV, csv_rows

MIB = 1 << 20
COUNT = 1_500_000
SOURCE = (
    "(SELECT number AS id, concat('a string of some length ', number * 7919 % 1500007) AS name"
    f' FROM numbers("number" = "{COUNT}"))'
)
# Each would take well over 64 MiB if it did not spill.
HUNGRY = {
    "aggregate": (f"SELECT count(*) FROM (SELECT name FROM {SOURCE} s GROUP BY name) g", COUNT),
    "join": (f"SELECT sum(a.id = b.id) FROM {SOURCE} a JOIN {SOURCE} b USING (name)", COUNT),
    "sort": (
        f"SELECT id FROM {SOURCE} s ORDER BY name LIMIT 1 OFFSET {COUNT - 1}",
        999999 * pow(7919, -1, 1500007) % 1500007,
    ),
}


@pytest.mark.parametrize("operator", HUNGRY)
def test_an_operator_spills_within_the_limit_of_its_query(connection, operator):
    sql, wanted = HUNGRY[operator]
    rows(connection, "SET exec_mem_limit = '16M'")
    assert value(connection, sql) == wanted
    assert "spilled" in str(rows(connection, f"EXPLAIN ANALYZE {sql}"))

    rows(connection, "SET enable_spill = false")
    with pytest.raises(pymysql.MySQLError, match="exec_mem_limit is 16777216 bytes") as refusal:
        rows(connection, sql)
    assert refusal.value.args[0] == 1041
    assert value(connection, "SELECT 1") == 1


def test_many_hungry_queries_share_the_limit_of_the_process(start_server, sanitized):
    server = start_server("--memory-limit", "128M", "--threads", "2")

    def client(number):
        sql, wanted = list(HUNGRY.values())[number % len(HUNGRY)]
        with server.connect() as connection:
            assert value(connection, sql) == wanted

    client_count = 6 if sanitized else 32
    with ThreadPoolExecutor(client_count) as pool:
        list(pool.map(client, range(client_count)))
    with server.connect() as connection:
        [(_, held_bytes)] = rows(connection, "SHOW STATUS LIKE 'Memory_query_bytes'")
    assert int(held_bytes) < MIB
    assert not list((server.data / "spill").iterdir())
    if not sanitized:
        assert memory_bytes(server.process.pid, "VmHWM") < 128 * MIB * 1.15


def test_a_whole_sorted_result_streams_from_disk_in_order(connection):
    rows(connection, "SET exec_mem_limit = '4M'")
    count = 300_007
    sql = f'SELECT number * 7919 % {count} AS n FROM numbers("number" = "{count}") ORDER BY n DESC'
    assert rows(connection, sql) == [(number,) for number in reversed(range(count))]


def test_a_join_that_cannot_be_split_fails_alone(connection):
    rows(connection, "SET exec_mem_limit = '8M'")
    side = f"(SELECT if(id < 0, id, 1) AS k, name FROM {SOURCE} s)"
    with pytest.raises(pymysql.MySQLError, match="Memory limit exceeded"):
        rows(
            connection, f"SELECT max(concat(a.name, b.name)) FROM {side} a JOIN {side} b USING (k)"
        )
    assert value(connection, "SELECT 1") == 1


def test_a_crowd_of_uploads_waits_rather_than_fails(start_server):
    server = start_server("--memory-limit", "64M", "--threads", "2")
    body = csv_rows(0, 30_000)
    with server.connect("db") as connection, ThreadPoolExecutor(64) as pool:
        rows(connection, CREATE_TABLE)
        replies = pool.map(lambda _: server.stream_load("db", "t", body, CSV), range(64))
        assert {reply["Message"] for reply in replies} == {"OK"}
        assert value(connection, "SELECT count(*) FROM t") == 64 * 30_000


def test_a_statement_larger_than_memory_is_told_so(start_server):
    server = start_server("--memory-limit", "16M")
    with server.connect() as connection, pytest.raises(pymysql.MySQLError, match="Memory limit"):
        rows(connection, f"SELECT '{'a' * 40 * MIB}'")
    with server.connect() as connection:
        assert value(connection, "SELECT 1") == 1


def test_a_slow_reader_holds_little_memory_and_no_worker(start_server):
    server = start_server("--threads", "2")
    with server.connect() as reader, server.connect() as other:
        stream = reader.cursor(pymysql.cursors.SSCursor)
        stream.execute('SELECT number FROM numbers("number" = "1000000000000")')
        assert stream.fetchone() is not None
        assert value(other, HUNGRY["aggregate"][0]) == COUNT
        [(_, held_bytes)] = rows(other, "SHOW STATUS LIKE 'Memory_query_bytes'")
        assert int(held_bytes) < 8 * MIB
        rows(other, f"KILL QUERY {reader.thread_id()}")
        with pytest.raises(pymysql.MySQLError, match="interrupted"):
            stream.fetchall()
