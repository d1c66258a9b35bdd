"""`_query_plan` and the Thrift scan service, through which Spark and Flink read tables."""

import struct
from collections import Counter
from contextlib import ExitStack
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.support import scans
from tests.support.clocks import MovableClock, hasten_clocks
from tests.support.credentials import make_certificate
from tests.support.metrics import scrape
from tests.support.scans import Plan, ScanError, Scanner
from tests.support.server import rows, wait_until

COUNT = 70_000
NUMBERS = f"numbers('number' = '{COUNT}')"


@pytest.fixture
def plan(server, database):
    return lambda sql="SELECT * FROM t", **options: Plan(server, database, "t", sql, **options)


@pytest.fixture
def numbers(connection):
    rows(connection, "CREATE TABLE t (k INT, v BIGINT) DUPLICATE KEY (k)")
    rows(connection, f"INSERT INTO t SELECT number, number * 3 FROM {NUMBERS}")


def refusal(call, *arguments, **options):
    with pytest.raises(ScanError) as caught:
        call(*arguments, **options)
    return caught.value.code, str(caught.value)


def scans_listed(connection, database):
    listed = rows(connection, "SHOW PROCESSLIST")
    return [row[0] for row in listed if f"FROM {database}.t" in (row[7] or "")]


# The type, a literal, the number of the type in Thrift, and what Arrow holds.
TYPES = [
    ("BOOLEAN", "true", 2, pa.bool_(), True),
    ("TINYINT", "-128", 3, pa.int8(), -128),
    ("SMALLINT", "-300", 4, pa.int16(), -300),
    ("INT", "-70000", 5, pa.int32(), -70000),
    ("BIGINT", str(2**63 - 1), 6, pa.int64(), 2**63 - 1),
    ("LARGEINT", str(-(2**100)), 14, pa.string(), str(-(2**100))),
    ("FLOAT", "1.5", 7, pa.float32(), 1.5),
    ("DOUBLE", "-1e300", 8, pa.float64(), -1e300),
    ("DECIMAL(5, 2)", "-1.25", 31, pa.decimal128(5, 2), Decimal("-1.25")),
    ("DECIMAL(38, 1)", "9" * 37, 31, pa.decimal128(38, 1), Decimal("9" * 37)),
    ("DATE", "'1969-12-31'", 26, pa.date32(), date(1969, 12, 31)),
    ("DATETIME", "'0001-01-01 00:00:01'", 27, pa.string(), "0001-01-01 00:00:01"),
    ("DATETIME(3)", "'2024-02-29 01:02:03.4'", 27, pa.string(), "2024-02-29 01:02:03.400"),
    ("CHAR(3)", "''", 13, pa.string(), ""),
    ("VARCHAR(9)", "'né'", 15, pa.string(), "né"),
    ("STRING", "repeat('ab', 20)", 23, pa.string(), "ab" * 20),
    ("JSON", """'{"a": [1, null]}'""", 32, pa.string(), '{"a":[1,null]}'),
    ("ARRAY<DATE>", "['2024-01-31', NULL]", 20, pa.list_(pa.string()), ["2024-01-31", None]),
    ("ARRAY<ARRAY<BOOLEAN>>", "[[], [false], NULL]", 20, None, [[], [False], None]),
    ("MAP<STRING, INT>", "{'a': 1, 'b': NULL}", 21, None, [("a", 1), ("b", None)]),
    (
        "STRUCT<a: DECIMAL(3, 1), b: MAP<INT, ARRAY<STRING>>>",
        "named_struct('a', 1.5, 'b', map(7, ['x']))",
        22,
        None,
        {"a": Decimal("1.5"), "b": [(7, ["x"])]},
    ),
]


@pytest.mark.parametrize("batch_rows", [1, 7, 4064])
def test_every_type(server, connection, plan, batch_rows):
    columns = ", ".join(f"c{index} {case[0]}" for index, case in enumerate(TYPES))
    rows(connection, f"CREATE TABLE t (k INT, {columns}) DUPLICATE KEY (k)")
    full, empty = ", ".join(case[1] for case in TYPES), ", ".join(["NULL"] * len(TYPES))
    values = ", ".join(f"({k}, {empty if k % 3 == 1 else full})" for k in range(20))
    rows(connection, f"INSERT INTO t VALUES {values}")
    with Scanner(server.http_port) as scanner:
        described = scanner.open(plan().token, [1], batch_rows=batch_rows)
        batches = list(scanner.batches())
    assert described[1:] == [(f"c{index}", case[2]) for index, case in enumerate(TYPES)]
    assert len(batches) == -(-20 // batch_rows)
    table = pa.concat_tables(batches).sort_by("k")
    for column, (_, _, _, arrow_type, wanted) in zip(table.columns[1:], TYPES, strict=True):
        assert arrow_type in (None, column.type)
        assert column.to_pylist() == [None if k % 3 == 1 else wanted for k in range(20)]


def test_sketches_and_constants(connection, plan):
    rows(connection, "CREATE TABLE t (k INT, b BITMAP BITMAP_UNION) AGGREGATE KEY (k)")
    rows(connection, "INSERT INTO t VALUES (1, to_bitmap(4))")
    rows(connection, "INSERT INTO t VALUES (1, to_bitmap(5))")
    sql = "SELECT b, bitmap_to_string(b) AS s, 'Read unsupported' AS h, NULL, 7, [], {} FROM t"
    assert plan(sql).rows() == [(None, "4,5", "Read unsupported", None, 7, [], [])]
    assert "NULL key" in refusal(plan("SELECT map(nullif(k, 1), 2) FROM t").rows)[1]


BY_RANGE = "PARTITION BY RANGE (k) (FROM (0) TO (80000) INTERVAL 10000)"
MODELS = {
    "duplicate": "(k INT, s STRING, v BIGINT) DUPLICATE KEY (k)",
    "partitioned": f"(k INT, s STRING, v BIGINT) DUPLICATE KEY (k) {BY_RANGE}",
    "unique": f"(k INT, s STRING, v BIGINT) UNIQUE KEY (k) {BY_RANGE}",
    "aggregate": f"(k INT, s STRING REPLACE, v BIGINT SUM) AGGREGATE KEY (k) {BY_RANGE}",
    "text key": "(s VARCHAR(40), k INT, v BIGINT SUM) AGGREGATE KEY (s, k)",
}


@pytest.mark.parametrize("model", MODELS)
def test_the_splits_make_up_the_table_as_it_was(connection, plan, model):
    rows(connection, f"CREATE TABLE t {MODELS[model]}")
    text = "if(number % 50 = 0, NULL, concat('a rather long key ', number % 997))"
    insert = f"INSERT INTO t (k, s, v) SELECT number, {text}, number % 10 FROM {NUMBERS}"
    rows(connection, insert)
    rows(connection, f"{insert} WHERE number % 5 = 0")
    rows(connection, f"{insert} WHERE number < 100")
    rows(connection, "DELETE FROM t WHERE k % 11 = 3")
    if model == "unique":
        rows(connection, "INSERT INTO t (k, __DORIS_DELETE_SIGN__) VALUES (7, 1), (60001, 1)")
    queries = ["SELECT * FROM t", "SELECT v + 1, s FROM t WHERE k >= 25000 AND v IN (5, 10)"]
    plans = [(plan(sql), Counter(rows(connection, sql))) for sql in queries]
    rows(connection, insert)
    rows(connection, "ALTER TABLE t ADD COLUMN w INT" + " MAX" * ("AGGREGATE" in MODELS[model]))
    rows(connection, "DROP TABLE t FORCE")
    for planned, wanted in plans:
        splits = planned.splits()
        assert Counter(row for split in splits for row in split) == wanted
        assert len(splits) > 1
        assert max(map(len, splits)) < wanted.total() * 0.7
    assert Counter(planned.read(list(planned.ports)[::-1])) == wanted


@pytest.mark.parametrize("model", ["DUPLICATE", "AGGREGATE"])
def test_a_split_reads_only_its_own_pages(start_server, model):
    server = start_server()
    with server.connect("db") as connection:
        rows(connection, f"CREATE TABLE t (k INT, v BIGINT) {model} KEY (k, v)")
        many = f"numbers('number' = '{16 * 65536}')"
        rows(connection, f"INSERT INTO t SELECT number, number * number % 1000003 FROM {many}")
    server.stop_cleanly()
    server.start()
    planned = Plan(server, "db", "t", "SELECT k FROM t WHERE v % 1000 = 7")
    cached = [scrape(server)["memory_cache_bytes"]]
    for tablets in [[2], [1, 3, 4]]:
        assert planned.read(tablets)
        cached.append(scrape(server)["memory_cache_bytes"])
    assert 0 < cached[1] - cached[0] < (cached[2] - cached[0]) / 2


def test_partitions_that_a_filter_rules_out_get_no_splits(connection, plan):
    rows(connection, f"CREATE TABLE t {MODELS['partitioned']}")
    assert plan().splits() == [[]]
    rows(connection, f"INSERT INTO t (k) SELECT number FROM {NUMBERS}")
    assert plan("SELECT k FROM t WHERE k = 31234").splits() == [[(31234,)]]
    assert plan("SELECT k FROM t WHERE 1 = 0").splits() == [[]]


def test_a_query_means_the_same_in_every_split(start_server):
    server = start_server()
    with server.connect("db") as connection:
        rows(connection, f"CREATE TABLE t AS SELECT * FROM {NUMBERS}")
        rows(connection, "SET GLOBAL time_zone = '+08:00'")
        planned = Plan(server, "db", "t", "SELECT now(6), from_unixtime(0) FROM t")
        lenient = Plan(server, "db", "t", "SELECT CAST(concat('x', number) AS INT) FROM t")
        rows(connection, "SET GLOBAL time_zone = 'UTC', GLOBAL sql_select_limit = 5")
        rows(connection, "SET GLOBAL enable_strict_cast = true")
    assert lenient.rows() == [(None,)] * COUNT
    [((_, epoch), count)] = Counter(planned.rows()).items()
    assert (epoch, count) == ("1970-01-01 08:00:00", COUNT)


def test_queries_that_cannot_be_split(server, connection, database, plan):
    rows(connection, "CREATE TABLE t (k INT)")
    rows(connection, "CREATE TABLE u (k INT)")
    rows(connection, "CREATE VIEW w AS SELECT * FROM t")
    for sql in [
        "SELECT count(*) FROM t",
        "SELECT DISTINCT k FROM t",
        "SELECT k FROM t LIMIT 1",
        "SELECT k FROM t ORDER BY k",
        "SELECT rank() OVER (ORDER BY k) FROM t",
        "SELECT * FROM t a, t b",
        "SELECT * FROM t WHERE k IN (SELECT k FROM t)",
        "SELECT (SELECT max(k) FROM t) FROM t",
        "SELECT * FROM t UNION ALL SELECT * FROM t",
        "SELECT * FROM u",
        "SELECT * FROM other.t",
        f"SELECT * FROM {NUMBERS}",
        "SELECT 1",
        "SELECT * FROM t; DROP TABLE t",
        "DROP TABLE t",
    ]:
        assert "A scan is one SELECT" in refusal(plan, sql)[1], sql
    assert "nothing" in refusal(plan, "SELECT nothing FROM t")[1]
    assert refusal(plan, "SELECT * FROM local('file_path' = 'a.csv', 'format' = 'csv')")
    assert "is a view" in refusal(Plan, server, database, "w", "SELECT * FROM w")[1]
    assert "The body must" in refusal(plan, None)[1]


@pytest.mark.usefixtures("numbers")
def test_a_plan_is_as_good_as_its_user(server, connection, database, plan):
    def create():
        rows(connection, f"CREATE USER {database} IDENTIFIED BY 'secret'")
        rows(connection, f"GRANT LOAD_PRIV ON {database}.t TO {database}")

    def is_refused():
        return refusal(planned.read, [1])[0] == scans.NOT_AUTHORIZED

    grant = f"SELECT_PRIV ON {database}.t"
    create()
    assert "Access denied" in refusal(plan, user=f"{database}:secret")[1]
    rows(connection, f"GRANT {grant} TO {database}")
    planned = plan(user=f"{database}:secret")
    assert planned.read([1])
    rows(connection, f"REVOKE {grant} FROM {database}")
    assert is_refused()
    rows(connection, f"GRANT {grant} TO {database}")
    rows(connection, f"ALTER USER {database} ACCOUNT_LOCK")
    assert is_refused()
    rows(connection, f"ALTER USER {database} ACCOUNT_UNLOCK")
    assert planned.read([1])
    rows(connection, f"DROP USER {database}")
    create()
    rows(connection, f"GRANT {grant} TO {database}")
    assert is_refused()


@pytest.mark.usefixtures("numbers")
def test_altered_plans_and_calls_out_of_turn(server, plan):
    token, other = plan().token, plan().token
    altered = [token[:n] + "01"[token[n] == "0"] + token[n + 1 :] for n in range(len(token))]
    with Scanner(server.http_port) as scanner, Scanner(server.http_port) as stranger:
        for forged in [*altered, "", token[:-1], token + "0", token[:16] + other[16:]]:
            assert refusal(scanner.open, forged, [1])[0] == scans.NOT_AUTHORIZED
        for tablets in [[], [0], [-1], [99], [1, 1]]:
            assert refusal(scanner.open, token, tablets)[0] == scans.INVALID_ARGUMENT
        assert "open_scanner" in refusal(scanner.call, b"exec_plan_fragment", {})[1]
        scanner.open(token, [1])
        first = scanner.next()
        stranger.id, stranger.offset = scanner.id, scanner.offset
        assert refusal(stranger.next)[0] == scans.NOT_FOUND
        assert "close that first" in refusal(scanner.open, token, [2])[1]
        scanner.offset = 0
        assert "The offset is 4064" in refusal(scanner.next)[1]
        scanner.offset = first.num_rows
        keys = pa.concat_tables([first, *scanner.batches()])["k"].to_pylist()
        assert sorted(keys) == list(range(COUNT // 4))
        scanner.close()
        assert refusal(scanner.next)[0] == scans.NOT_FOUND
        scanner.open(token, [2])
        assert sum(batch.num_rows for batch in scanner.batches()) == COUNT // 4
        assert scanner.next() is None


def test_a_restart_ends_plans(start_server):
    server = start_server()
    with server.connect("db") as connection:
        rows(connection, f"CREATE TABLE t AS SELECT * FROM {NUMBERS}")
    planned = Plan(server, "db", "t", "SELECT * FROM t")
    with Scanner(server.http_port) as scanner:
        scanner.open(planned.token, [1])
        server.stop_cleanly()
        with pytest.raises((ConnectionError, ScanError)):
            scanner.next()
    server.start()
    assert "expired" in refusal(planned.read, [1], server.http_port)[1]


@pytest.mark.usefixtures("numbers")
@pytest.mark.parametrize("end", ["KILL QUERY", "KILL", "timeout", "leaving"])
def test_a_scan_that_is_cut_short_never_seems_complete(server, connection, database, plan, end):
    token = plan(f"SELECT * FROM {database}.t").token
    with Scanner(server.http_port) as scanner:
        scanner.open(token, [1], timeout_s=2 if end == "timeout" else 600)
        scanner.next()
        [id] = scans_listed(connection, database)
        if end == "leaving":
            scanner.__exit__()
        elif end != "timeout":
            rows(connection, f"{end} {id}")
        wait_until(lambda: not scans_listed(connection, database), "the scan ends")
        if end == "KILL":
            with pytest.raises(ConnectionError):
                scanner.next()
        elif end != "leaving":
            code = scans.TIMEOUT if end == "timeout" else scans.CANCELLED
            assert [refusal(scanner.next)[0] for _ in range(3)] == [code] * 3
            scanner.close()


def test_wide_rows_make_short_batches(server, connection, plan):
    rows(connection, "CREATE TABLE t AS SELECT * FROM numbers('number' = '100')")
    with Scanner(server.http_port) as scanner:
        scanner.open(plan("SELECT repeat('x', 100000 + number) FROM t").token, [1])
        assert [batch.num_rows for batch in scanner.batches()] == [42, 42, 16]


def test_plans_leave_memory_for_the_rest(start_server):
    server = start_server("--memory-limit", "64M")
    long_sql = f"SELECT k FROM t /* {'x' * 900_000} */"
    with server.connect("db") as connection:
        rows(connection, "CREATE TABLE t AS SELECT 1 AS k")
        plans = [Plan(server, "db", "t", long_sql) for _ in range(4)]
        with pytest.raises(ScanError, match="outside readers may have 3 MB"):
            Plan(server, "db", "t", long_sql)
        assert plans[0].rows() == list(rows(connection, "SELECT * FROM t"))


def test_a_plan_expires_and_lets_go_of_its_files(start_server):
    server = start_server()
    clock = MovableClock(server)
    server.stop_cleanly()
    server.start()
    with server.connect("db") as connection:
        rows(connection, f"CREATE TABLE t AS SELECT number AS k, md5(number) AS v FROM {NUMBERS}")
        plan = Plan(server, "db", "t", "SELECT k FROM t")
        rows(connection, "TRUNCATE TABLE t")
    clock.advance(50 * 60)
    assert len(plan.rows()) == COUNT
    clock.advance(10 * 60)
    assert "has expired" in refusal(plan.rows)[1]
    wait_until(lambda: not list((server.data / "segments").iterdir()), "its files are gone")


def test_a_scanner_that_is_left_alone_fails_and_never_seems_complete(start_server):
    server = start_server()
    with server.connect("db") as connection:
        rows(connection, f"CREATE TABLE t AS SELECT number AS k FROM {NUMBERS}")
    server.stop_cleanly()
    hasten_clocks(server, 12)
    server.start()

    def is_scanning():
        reply = server.request("POST", "/api/query/internal/db", '{"stmt": "SHOW PROCESSLIST"}')
        return "FROM db.t" in str(reply["data"])

    with Scanner(server.http_port) as scanner:
        scanner.open(Plan(server, "db", "t", "SELECT k FROM db.t").token, [1], idle_minutes=1)
        assert scanner.next() is not None
        assert is_scanning()
        wait_until(lambda: not is_scanning(), "the scan has been given up", 30)
        assert "silent for too long" in refusal(scanner.next)[1]


def test_scanners_are_limited(start_server):
    server = start_server()
    with server.connect("db") as connection:
        rows(connection, "CREATE TABLE t AS SELECT 1 AS k")
    token = Plan(server, "db", "t", "SELECT * FROM t").token
    with ExitStack() as stack:
        *held, last = (stack.enter_context(Scanner(server.http_port)) for _ in range(257))
        for scanner in held:
            scanner.open(token, [1])
        assert "the limit is 256" in refusal(last.open, token, [1])[1]
        assert len(list(held[0].batches())) == 1
        last.open(token, [1])


def test_what_is_no_call_ends_the_connection(server):
    head = struct.pack(">I", scans.CALL) + scans.encode(scans.TEXT, b"get_next") + bytes(4)
    for sent in [
        b"\x80\x02\0\1",
        head[:4] + b"\x7f\xff\xff\xff",
        head + b"\x0c\0\1" * 40,
        head + b"\x0f\0\1\x0a\x7f\xff\xff\xff",
        head + b"\x63\0\1",
    ]:
        with Scanner(server.http_port) as scanner:
            scanner.socket.sendall(sent)
            assert scanner.stream.read() == b""


def test_no_rows_travel_in_the_clear_where_tls_is_required(start_server, tmp_path):
    server = start_server()
    server.stop_cleanly()
    certificate, key = make_certificate(tmp_path / "tls")
    server.flags = ["--tls-cert", certificate, "--tls-key", key, "--require-tls"]
    server.start()
    with Scanner(server.http_port) as scanner:
        assert "requires TLS" in refusal(scanner.open, "0" * 48, [1])[1]


def test_backends_name_the_port(server, connection):
    with connection.cursor() as cursor:
        cursor.execute("SHOW BACKENDS")
        backend = dict(zip([c[0] for c in cursor.description], cursor.fetchone(), strict=True))
    assert backend["BePort"] == server.http_port
