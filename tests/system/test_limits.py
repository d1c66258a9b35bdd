"""Past each limit of docs/limits.md the answer is a refusal that names it, and the server goes on.

The server has little memory, and the kernel ends it if the refusals take long.
"""

import contextlib
import resource
import select

import pymysql
import pytest
from pymysql.constants import COMMAND

from tests.support.process import PATIENCE_S, memory_bytes
from tests.support.server import Server, rows, value, wait_until
from tests.support.wire import Refusal, Wire
from tests.support.work import CREATE_TABLE, CSV, ENDLESS_NUMBERS, csv_rows

MIB = 1 << 20
MEMORY_MIB = 700
CPU_SECONDS_MAX = 30
CONNECTIONS_MAX = 4096
DEEP = 100_000


def each(template, count, separator=", "):
    return separator.join(template.format(n=n, next=n + 1) for n in range(count))


def nested(opening, core, closing, depth=DEEP):
    return opening * depth + core + closing * depth


def doubling(first, step, count):
    """Each step names the one before it twice, so to spell it all out would take for ever."""
    steps = each(f"w{{next}} AS ({step})", count)
    return f"WITH w0 AS ({first}), {steps} SELECT * FROM w{count}"


LONG_TEXT = "repeat('a', 300000)"
REFUSED = {
    "parentheses": (f"SELECT {nested('(', '1', ')')}", "deep"),
    "calls": (f"SELECT {nested('abs(', '1', ')')}", "deep"),
    "signs": (f"SELECT {nested('NOT ', '1', '')}", "deep"),
    "a chain of sums": (f"SELECT {nested('', 'rand()', ' + 1')}", "deep"),
    "subscripts": (f"SELECT {nested('', '[1]', '[1]')}", "deep"),
    "arrays": (f"SELECT {nested('[', '1', ']')}", "deep"),
    "cases": (f"SELECT {nested('CASE WHEN 1 THEN ', '1', ' END')}", "deep"),
    "subqueries": (nested("SELECT (", "SELECT 1", ")"), "deep"),
    "derived tables": (nested("SELECT * FROM (", "SELECT 1", ") t"), "deep"),
    "joins": (f"SELECT 1 FROM t {each('JOIN t t{n}', 5000, ' ')}", "deep"),
    "set operations": (each("SELECT {n}", 5000, " EXCEPT "), "deep"),
    "a type": (f"SELECT CAST(NULL AS {nested('ARRAY<', 'INT', ' >', 10)})", "nest|deep"),
    "a deep type": (f"SELECT CAST(NULL AS {nested('ARRAY<', 'INT', ' >')})", "nest|deep"),
    "JSON": (f"SELECT json_parse('{nested('[', '1', ']')}')", "to json"),
    "grouping sets": (f"SELECT 1 FROM t GROUP BY CUBE ({each('id + {n}', 40)})", "12|4096"),
    "columns": (f"CREATE TABLE u ({each('c{n} INT', 4097)})", "4096"),
    "partitions": (
        "CREATE TABLE u (k INT) PARTITION BY RANGE (k) (FROM (0) TO (2000000000) INTERVAL 1)",
        "100000",
    ),
    "new partitions": (
        "INSERT INTO automatic SELECT number FROM numbers('number' = '10000000')",
        "20000",
    ),
    "a name": (f"CREATE TABLE {'u' * 257} (k INT)", "256"),
    "repeat": ("SELECT repeat('ab', 2000000000)", "67108864"),
    "padding": ("SELECT lpad('a', 2000000000, 'b')", "67108864"),
    "replace": (f"SELECT replace({LONG_TEXT}, 'a', {LONG_TEXT})", "67108864"),
    "regexp_replace": (f"SELECT regexp_replace({LONG_TEXT}, 'a', {LONG_TEXT})", "67108864"),
    "elements": ("SELECT array_range(2000000000)", "10000000"),
    "backtracking": ("SELECT concat(repeat('a', 60), '!') REGEXP '^(a|aa)+$'", "too much work"),
    "rescanning": (f"SELECT {LONG_TEXT} REGEXP '[a-z]+[0-9]'", "too much work"),
    "looking ahead": (f"SELECT regexp_count({LONG_TEXT}, 'a(?=a*$)')", "too much work"),
    "a pattern": ("SELECT 'a' REGEXP '((a{1000}b){1000}c){1000}'", "too large"),
}
ANSWERED = {
    "parentheses": (f"SELECT {nested('(', '1', ')', 300)}", 1),
    "a doubling expression": (
        doubling("SELECT count(*) + 1 AS k FROM t", "SELECT k + k - 1 AS k FROM w{n}", 60),
        1,
    ),
    "a doubling plan": (
        doubling("SELECT 1 AS k", "SELECT a.k FROM w{n} a JOIN w{n} b USING (k)", 60),
        1,
    ),
    "a long value": ("SELECT length(repeat('a', 60000000))", 60_000_000),
    "many matches": ("SELECT regexp_count(repeat('ab ', 1000000), '[a-z]+')", 1_000_000),
    "a large pattern": (
        "SELECT concat(repeat('w ', 100), 'x', space(20000)) "
        f"REGEXP '^(({each('w{n}', 3000, '|')})? ?w )*x'",
        1,
    ),
    "much backtracking": ("SELECT concat(repeat('a', 29), '!b') REGEXP '^(a|aa)+$|b'", 1),
}

TEXT = "repeat('a', 8000000)"
NEAR_MISS = "concat(repeat('a', 500000), 'b', repeat('a', 500000))"
OTHER_LETTERS = "concat(repeat('b', 1000000), 'a')"
OBJECT = """concat('{', array_join(array_map(n -> concat('"', n, '": 1'), array_range(500000)),
            ','), '}')"""
# Each takes the product of two lengths, which is minutes or hours here.
SLOW = [
    f"concat({TEXT}, 'ba') LIKE concat('%', repeat('a_', 100000), 'b_')",
    f"json_search(to_json([{TEXT}]), 'one', concat('%', {NEAR_MISS}, '%'))",
    f"json_contains({OBJECT}, {OBJECT})",
    f"levenshtein({TEXT}, {NEAR_MISS})",
    f"ltrim_in({TEXT}, {OTHER_LETTERS})",
    f"rtrim_in({TEXT}, {OTHER_LETTERS})",
    f"translate({TEXT}, {OTHER_LETTERS}, '')",
    f"split_part({TEXT}, {NEAR_MISS}, -1)",
    f"substring_index({TEXT}, {NEAR_MISS}, -1)",
]


@pytest.fixture(scope="module")
def capped(binary, sanitized, tmp_path_factory):
    server = Server(binary, tmp_path_factory.mktemp("capped"), ["--memory-limit", f"{MEMORY_MIB}M"])
    server.start()
    seconds = CPU_SECONDS_MAX * (10 if sanitized else 1)
    resource.prlimit(server.process.pid, resource.RLIMIT_CPU, (seconds, seconds))
    with server.connect() as connection:
        for sql in ["CREATE DATABASE db", "USE db", CREATE_TABLE]:
            rows(connection, sql)
        rows(connection, "CREATE TABLE automatic (k INT NOT NULL) AUTO PARTITION BY LIST (k) ()")
    yield server
    assert sanitized or memory_bytes(server.process.pid, "VmHWM") < MEMORY_MIB * MIB
    server.stop_cleanly()


@pytest.mark.parametrize("case", REFUSED)
def test_past_a_limit(capped, case):
    sql, pattern = REFUSED[case]
    with capped.connect("db") as connection:
        with pytest.raises(pymysql.MySQLError, match=pattern):
            rows(connection, sql)
        assert value(connection, "SELECT count(*) FROM t") == 0


@pytest.mark.parametrize("case", ANSWERED)
def test_within_the_limits(capped, case):
    sql, wanted = ANSWERED[case]
    with capped.connect("db") as connection:
        assert value(connection, sql) == wanted


def test_work_on_one_long_value_ends_with_the_timeout(capped):
    with contextlib.ExitStack() as stack:
        wires = [stack.enter_context(Wire(capped)) for _ in SLOW]
        for wire, call in zip(wires, SLOW, strict=True):
            wire.log_in()
            wire.query("SET query_timeout = 2")
            wire.send(COMMAND.COM_QUERY, f"SELECT {call}".encode())
        for wire in wires:
            with pytest.raises(Refusal, match="Query timeout"):
                wire.read_answer()


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_row_too_long(capped, form):
    body = [b'{"id": 1, "note": "', *[b"a" * MIB] * 257]
    headers = {"format": form, "Content-Length": sum(map(len, body))}
    assert "256 MB" in capped.stream_load("db", "t", iter(body), headers)["Message"]


def test_a_login_too_long_is_refused_by_its_header(capped):
    with Wire(capped) as wire, pytest.raises(Refusal, match="limit of 65536 bytes"):
        wire.socket.sendall(b"\xff\xff\xff\1")
        wire.read()


def test_a_message_too_long(start_server):
    server = start_server("--memory-limit", "4G")
    header, body = b"\xff\xff\xff\0", bytes(0xFFFFFF)
    with Wire(server) as wire:
        wire.log_in()
        for _ in range(64):
            wire.socket.sendall(header + body)
        wire.socket.sendall(header)
        with pytest.raises(Refusal, match="limit of 1073741824 bytes"):
            wire.read()


def test_a_packet_that_is_only_promised_takes_no_memory(capped):
    before = memory_bytes(capped.process.pid, "VmRSS")
    with contextlib.ExitStack() as stack:
        for _ in range(50):
            wire = stack.enter_context(Wire(capped))
            wire.log_in()
            wire.socket.sendall(b"\xfe\xff\xff\0\3SELECT")
        with capped.connect() as connection:
            assert value(connection, "SELECT 1") == 1
        assert memory_bytes(capped.process.pid, "VmRSS") < before + 50 * MIB


def test_an_idle_connection_is_closed(capped):
    with Wire(capped) as wire:
        wire.log_in()
        wire.query("SET wait_timeout = 1")
        assert wire.socket.recv(1) == b""


def test_a_login_that_trickles_is_refused(capped):
    with Wire(capped) as wire, pytest.raises(Refusal, match="login takes too long"):
        wire.socket.sendall(b"\0\x10\0\1")
        for _ in range(PATIENCE_S * 10):
            if select.select([wire.socket], [], [], 0.1)[0]:
                wire.read()
            wire.socket.sendall(b"\0")


def test_idle_connections_and_slow_readers_leave_the_others_alone(start_server, sanitized):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    server = start_server("--threads", "2", "--memory-limit", "256M")
    endless = [
        f"SELECT number FROM {ENDLESS_NUMBERS}",
        f"SELECT * FROM {ENDLESS_NUMBERS} a, numbers('number' = '100000') b",
        "SELECT number, count(*) FROM numbers('number' = '1000000') GROUP BY number",
    ]
    with server.connect("db") as connection, contextlib.ExitStack() as stack:
        wait_until(lambda: len(rows(connection, "SHOW PROCESSLIST")) == 1, "it is the only one")
        wires = [stack.enter_context(Wire(server)) for _ in range(CONNECTIONS_MAX - 2)]
        for wire in wires:
            wire.log_in()
        assert sanitized or memory_bytes(server.process.pid, "VmRSS") < CONNECTIONS_MAX * (64 << 10)
        for wire, sql in zip(wires, endless * 4, strict=False):
            wire.send(COMMAND.COM_QUERY, sql.encode())
        wait_until(lambda: not server.busy(), "only clients that do not read are left")

        rows(connection, CREATE_TABLE)
        assert server.stream_load("db", "t", csv_rows(0, 100_000), CSV)["Status"] == "Success"
        assert value(connection, "SELECT count(DISTINCT note) FROM t") == 100_000
        stack.enter_context(server.connect())
        with pytest.raises(pymysql.MySQLError, match="Too many connections"):
            server.connect()
        assert wires[-1].query("SELECT 7") == [b"\x017"]
