"""Time statements at a usual size and at ten times that: python -m tests.scaling [NAME...].

It fails if the server's CPU time or memory grows much faster than the size.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pymysql

from tests.support.process import memory_bytes
from tests.support.server import Server, rows

FACTOR = 10
RATIO_MAX = 30
# Anything smaller is lost in the noise, and counts as this much.
SECONDS_MIN = 0.002
BYTES_MIN = 4 << 20

Steps = Iterator[tuple[str, str | list[str]]]
SHAPES: dict[str, tuple[int, Callable[[int], Steps]]] = {}
SOURCE = (
    "source",
    "CREATE TABLE t AS SELECT number AS k, concat('v', number) AS s FROM numbers('number' = '100')",
)


def shape(usual_size):
    def register(steps):
        SHAPES[steps.__name__] = (usual_size, steps)
        return steps

    return register


def each(template, count, separator=", "):
    return separator.join(template.format(n=n, next=n + 1) for n in range(count))


@shape(400)
def columns(n):
    yield "create", f"CREATE TABLE t (k INT, {each('c{n} INT', n)}) UNIQUE KEY (k)"
    yield "insert", f"INSERT INTO t (k, {each('c{n}', n)}) VALUES (1, {each('{n}', n)})"
    yield "insert again", "INSERT INTO t SELECT * FROM t"
    yield "star", "SELECT * FROM (SELECT * FROM t) u"
    yield "named", f"SELECT {each('c{n} + 1 AS d{n}', n)} FROM t ORDER BY {each('d{n}', n)}"
    yield "aggregates", f"SELECT {each('sum(c{n})', n)} FROM t"
    yield "grouped", f"SELECT {each('c{n}', n)}, count(*) FROM t GROUP BY {each('c{n}', n)}"
    yield "distinct", "SELECT DISTINCT * FROM t"
    yield "filtered", f"SELECT k FROM t WHERE {each('c{n} >= 0', n, ' AND ')}"
    yield "joined", "SELECT * FROM t a JOIN t b USING (k)"
    yield "windows", f"SELECT {each('sum(c{n}) OVER (ORDER BY k)', n)} FROM t"
    yield "update", f"UPDATE t SET {each('c{n} = c{n} + 1', n)} WHERE k = 1"
    yield "alter", "ALTER TABLE t ADD COLUMN extra INT"
    yield "copy", "CREATE TABLE u AS SELECT * FROM t"
    yield "view", ["CREATE VIEW v AS SELECT * FROM t", "SELECT * FROM v"]
    yield "describe", ["SHOW CREATE TABLE t", "SELECT * FROM information_schema.columns"]


@shape(1000)
def partitions(n):
    ranges = each("PARTITION p{n} VALUES LESS THAN ('{next}')", n)
    yield "create", f"CREATE TABLE t (k INT, v INT) PARTITION BY RANGE (k) ({ranges})"
    yield "insert", f"INSERT INTO t SELECT number, 1 FROM numbers('number' = '{n}')"
    yield "scan", "SELECT sum(k * v) FROM t"
    yield "prune", f"SELECT sum(v) FROM t WHERE k IN ({each('{n}0', n // 10)})"
    yield "show", ["SHOW PARTITIONS FROM t", "SHOW CREATE TABLE t"]
    yield (
        "view",
        [
            "CREATE MATERIALIZED VIEW v BUILD DEFERRED PARTITION BY (k) AS "
            "SELECT k, sum(v) AS v FROM t GROUP BY k",
            "EXPLAIN REFRESH MATERIALIZED VIEW v AUTO",
            "DROP MATERIALIZED VIEW v",
        ],
    )
    yield "add one", f"ALTER TABLE t ADD PARTITION extra VALUES LESS THAN ('{n + 1}')"
    yield "overwrite", "INSERT OVERWRITE TABLE t PARTITION (*) SELECT k, 2 FROM t"
    yield "truncate", "TRUNCATE TABLE t"
    yield (
        "automatic",
        [
            "CREATE TABLE u (k INT NOT NULL, v INT) UNIQUE KEY (k) AUTO PARTITION BY LIST (k) ()",
            f"INSERT INTO u SELECT number, 1 FROM numbers('number' = '{n}')",
        ],
    )
    yield "delete", "DELETE FROM u WHERE v = 1"
    yield "drop", "DROP TABLE u FORCE"


@shape(300)
def tables(n):
    yield "create", [f"CREATE TABLE t{number} (k INT)" for number in range(n)]
    yield "insert", [f"INSERT INTO t{number} VALUES (1)" for number in range(n)]
    yield "select", [f"SELECT * FROM t{number}" for number in range(n)]
    yield "list", ["SHOW TABLES", "SHOW TABLE STATUS", "SELECT * FROM information_schema.columns"]
    yield "drop", [f"DROP TABLE t{number}" for number in range(0, n, 2)]
    yield "drop all", "DROP DATABASE db FORCE"


@shape(10000)
def in_list(n):
    yield SOURCE
    yield "integers", f"SELECT count(*) FROM t WHERE k IN ({each('{n}7', n)})"
    yield "strings", "SELECT count(*) FROM t WHERE s NOT IN (" + each("'v{n}'", n) + ")"
    yield "expressions", f"SELECT count(*) FROM t WHERE 5 IN ({each('k + {n}', n // 10)})"
    yield "joined", f"SELECT count(*) FROM t JOIN t u USING (k) WHERE u.k IN ({each('{n}', n)})"
    yield "pairs", "SELECT count(*) FROM t WHERE (k, s) IN (" + each("({n}, 'v')", n // 10) + ")"


@shape(10000)
def values(n):
    yield "create", "CREATE TABLE t (k INT, s STRING, d DATE) UNIQUE KEY (k)"
    yield "constants", "INSERT INTO t VALUES " + each("({n}, 'v{n}', '2024-01-01')", n)
    yield "calls", "INSERT INTO t VALUES " + each("({n} + 1, upper('v{n}'), curdate())", n)
    yield "array", f"SELECT array_size([{each('{n}', n)}])"
    yield "statements", each("SELECT {n}", n // 10, ";")


@shape(200)
def union(n):
    yield SOURCE
    yield "constants", each("SELECT {n}, 'a'", n, " UNION ALL ")
    yield "distinct", each("SELECT {n}, 'a'", n, " UNION ")
    yield "scans", each("SELECT s FROM t WHERE k = {n}", n, " UNION ALL ")
    yield "aggregates", each("SELECT sum(k) FROM t WHERE k < {n}", n, " UNION ALL ")
    named = each("w{n} AS (SELECT {n} AS k)", n)
    yield "named", f"WITH {named} {each('SELECT k FROM w{n}', n, ' UNION ALL ')}"


@shape(1000)
def terms(n):
    yield SOURCE
    yield "case", f"SELECT CASE k {each('WHEN {n} THEN {next}', n, ' ')} END FROM t"
    yield "searched", f"SELECT sum(CASE {each('WHEN k < {n} THEN k + {n}', n, ' ')} END) FROM t"
    yield "or", f"SELECT count(*) FROM t WHERE {each('k = {n}', n, ' OR ')}"
    pairs = each("(k = {n} AND s = 'v{n}')", n, " OR ")
    yield "or of and", f"SELECT count(*) FROM t WHERE {pairs}"
    yield "like", "SELECT count(*) FROM t WHERE " + each("s LIKE '%{n}x%'", n, " OR ")
    yield "and", f"SELECT count(*) FROM t WHERE {each('k <> {n}7', n, ' AND ')}"
    yield "arguments", f"SELECT coalesce({each('nullif(k, {n})', n)}) FROM t"
    yield "conditional sums", f"SELECT {each('sum(if(k = {n}, 1, 0))', n // 2)} FROM t"


def exact_cpu_seconds(pid):
    """/proc has them only in hundredths."""
    return time.clock_gettime((~pid << 3) | 2)  # As clock_getcpuclockid() names it.


def measure(binary, steps):
    """For each step: the CPU seconds of the server, and how far its memory has grown by then."""
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        server = Server(binary, Path(folder))
        server.start()
        try:
            flags = pymysql.constants.CLIENT.MULTI_STATEMENTS
            with server.connect(client_flag=flags, max_allowed_packet=1 << 30) as connection:
                rows(connection, "CREATE DATABASE db; USE db; SET query_timeout = 60")
                pid = server.process.pid
                idle_bytes = memory_bytes(pid, "VmHWM")
                for name, statements in steps:
                    before = exact_cpu_seconds(pid)
                    for sql in [statements] if isinstance(statements, str) else statements:
                        rows(connection, sql)
                    connection.ping(reconnect=False)  # The statement has cleaned up.
                    costs[name] = (
                        exact_cpu_seconds(pid) - before,
                        memory_bytes(pid, "VmHWM") - idle_bytes,
                    )
        finally:
            server.stop_cleanly()
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("build/release/dory"))
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SHAPES))
    options = parser.parse_args()
    failed_count = 0
    for name in options.names or SHAPES:
        size, steps = SHAPES[name]
        usual, large = (measure(options.binary, steps(n)) for n in (size, size * FACTOR))
        print(f"{name}: {size} and {size * FACTOR}")
        for step, (seconds, size_bytes) in usual.items():
            time_ratio = large[step][0] / max(seconds, SECONDS_MIN)
            memory_ratio = large[step][1] / max(size_bytes, BYTES_MIN)
            is_linear = max(time_ratio, memory_ratio) <= RATIO_MAX
            failed_count += not is_linear
            print(
                f"  {step:18}{seconds * 1000:8.1f}{large[step][0] * 1000:9.1f} ms{time_ratio:6.1f}x"
                f"{size_bytes >> 20:7}{large[step][1] >> 20:6} MB{'' if is_linear else '  STEEP'}",
                flush=True,
            )
    return 1 if failed_count else 0


if __name__ == "__main__":
    sys.exit(main())
