"""What a server keeps on disk: through kills, damage, and many small commits."""

import itertools
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pymysql
import pytest

from tests.support.server import rows, value, wait_until

SOME_ROWS = """INSERT INTO t SELECT number, number / 7, concat('text ', number % 900)
               FROM numbers("number" = "70000")"""
TOTALS = "SELECT sum(k), sum(d), count(DISTINCT s), max(s) FROM t WHERE s > '' AND d >= 0"


def partition_facts(connection, table, column):
    with connection.cursor(pymysql.cursors.DictCursor) as cursor:
        cursor.execute(f"SHOW PARTITIONS FROM {table}")
        return [int(partition[column]) for partition in cursor.fetchall()]


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def check(binary, server):
    return subprocess.run([binary, "check", "--data", server.data], capture_output=True, text=True)


@pytest.fixture
def filled(start_server):
    """A stopped server with one segment file and its sidecar, and the right answer to TOTALS."""
    server = start_server("--threads", "1")
    with server.connect("db") as connection:
        rows(connection, "CREATE TABLE t (k INT, d DECIMAL(30, 4), s STRING) DUPLICATE KEY (k)")
        rows(connection, SOME_ROWS)
        answer = rows(connection, TOTALS)
    server.stop_cleanly()
    yield server, answer
    server.stop()
    server.start()


def write_until_killed(server, who, acknowledged):
    """Each commit adds one to a counter, and replaces all of a batch of keys."""
    try:
        with server.connect("db") as connection:
            for number in itertools.count(acknowledged[who] + 1):
                count = 5000 if who == 0 else 3
                rows(connection, "BEGIN")
                rows(
                    connection,
                    f"""INSERT INTO batches SELECT {who}, number, {number}
                        FROM numbers("number" = "{count}")""",
                )
                rows(connection, f"INSERT INTO counters VALUES ({who}, 1)")
                rows(connection, "COMMIT")
                acknowledged[who] = number
    except pymysql.MySQLError:
        return


def test_a_loop_of_kills_under_load(start_server, binary):
    server = start_server()
    with server.connect("db") as connection:
        rows(connection, "CREATE TABLE batches (who INT, k INT, n INT) UNIQUE KEY (who, k)")
        rows(connection, "CREATE TABLE counters (who INT, n BIGINT SUM) AGGREGATE KEY (who)")
    acknowledged = [0, 0, 0]
    pauses = random.Random(1)
    for _ in range(12):
        before = list(acknowledged)
        with ThreadPoolExecutor(3) as pool:
            for who in range(3):
                pool.submit(write_until_killed, server, who, acknowledged)
            wait_until(
                lambda old=before: all(map(int.__lt__, old, acknowledged)), "all have written"
            )
            time.sleep(pauses.random() * 0.1)
            server.stop(signal.SIGKILL)
        server.start()
        with server.connect("db") as connection:
            found = rows(
                connection,
                """SELECT who, c.n, min(b.n), max(b.n), count(*)
                   FROM counters c FULL JOIN batches b USING (who) GROUP BY 1, 2 ORDER BY 1""",
            )
        assert len(found) == 3
        for who, number, lowest, highest, count in found:
            assert number - acknowledged[who] in (0, 1)
            assert (lowest, highest, count) == (number, number, 5000 if who == 0 else 3)
            acknowledged[who] = number
    with server.connect("db") as connection:
        rows(connection, "DROP DATABASE db FORCE")
    wait_until(lambda: not files_in(server.data / "segments"), "no file is left")
    server.stop_cleanly()
    assert check(binary, server).returncode == 0
    server.start()


def test_a_flipped_bit_names_the_file(filled, binary):
    server, answer = filled
    [segment] = files_in(server.data / "segments")
    whole = segment.read_bytes()
    assert check(binary, server).returncode == 0
    refused_count = 0
    for position in [*range(0, len(whole), len(whole) // 9), len(whole) - 30, len(whole) - 1]:
        damaged = bytearray(whole)
        damaged[position] ^= 1 << position % 8
        segment.write_bytes(damaged)
        report = check(binary, server)
        assert report.returncode == 1
        assert segment.name in report.stdout
        query = [binary, "sql", "--data", server.data, "-e", f"USE db; {TOTALS}"]
        result = subprocess.run(query, capture_output=True, text=True)
        refused_count += result.returncode != 0
        if result.returncode == 0:
            assert result.stdout.splitlines()[-1].split("\t") == [str(cell) for cell in answer[0]]
        else:
            assert result.returncode == 1
            assert segment.name in result.stderr
    assert refused_count > 2
    segment.unlink()
    assert segment.name in check(binary, server).stdout


@pytest.mark.parametrize("harm", ["missing", "empty", "flipped", "cut", "stale"])
def test_a_bad_sidecar_is_made_again(filled, harm):
    server, answer = filled
    [sidecar] = files_in(server.data / "sidecars")
    whole = sidecar.read_bytes()
    if harm == "stale":
        server.start()
        with server.connect("db") as connection:
            rows(connection, "CREATE TABLE u AS SELECT k + 1000000 AS k, d, s FROM t")
            rows(connection, "SELECT sum(k) FROM u")
        server.stop_cleanly()
        sidecar.write_bytes(files_in(server.data / "sidecars")[-1].read_bytes())
    elif harm == "missing":
        sidecar.unlink()
    else:
        flipped = whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]
        sidecar.write_bytes({"empty": b"", "flipped": flipped, "cut": whole[:-9]}[harm])
    server.start()
    with server.connect("db") as connection:
        assert rows(connection, TOTALS) == answer
        assert sidecar.read_bytes() == whole
        maps = Path(f"/proc/{server.process.pid}/maps")
        assert sidecar.name in open(maps).read()  # noqa: SIM115
        rows(connection, "TRUNCATE TABLE t")
        wait_until(lambda: not sidecar.exists(), "the sidecar has gone")
        assert sidecar.name not in open(maps).read()  # noqa: SIM115


def test_small_commits_share_syncs_and_are_merged(start_server):
    server = start_server("--verbose", "catalog=steps")
    with server.connect("db") as connection:
        rows(
            connection,
            "CREATE TABLE t (k INT, v INT) UNIQUE KEY (k) DISTRIBUTED BY HASH (k) BUCKETS 32",
        )

    def insert(who):
        with server.connect("db") as own:
            for number in range(250):
                rows(own, f"INSERT INTO t VALUES ({who * 1000 + number % 200}, {number})")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(insert, range(8)))
    with server.connect("db") as connection:
        assert rows(connection, "SELECT count(*), sum(v) FROM t") == [
            (1600, 8 * sum(range(50, 250)))
        ]
        wait_until(lambda: partition_facts(connection, "t", "RowsetCount")[0] < 30, "it is merged")
        assert partition_facts(connection, "t", "VisibleVersion") == [2001]
    assert not files_in(server.data / "segments")
    assert any(f"of {count} commits" in server.log() for count in range(2, 9))


def test_large_rowsets_are_merged_and_deleted_rows_are_dropped(start_server):
    server = start_server()
    with server.connect("db") as connection:
        rows(connection, "CREATE TABLE t (k INT) DUPLICATE KEY (k)")
        for part in range(8):
            rows(
                connection,
                f'INSERT INTO t SELECT number * 8 + {part} FROM numbers("number" = "20000")',
            )
        wait_until(lambda: len(files_in(server.data / "segments")) == 1, "they are one file")
        rows(connection, "DELETE FROM t WHERE k % 3 = 0")
        wait_until(
            lambda: partition_facts(connection, "t", "DeletedRows") == [0], "it is rewritten"
        )
        assert value(connection, "SELECT sum(k) FROM t") == sum(k for k in range(160000) if k % 3)
        assert partition_facts(connection, "t", "VisibleVersion") == [10]


@pytest.mark.parametrize(
    ("settings", "segment_count"),
    [
        ("enable_segcompaction = false", 25),
        # The 11th segment makes one of them all, and the 22nd one of the 12 that there then are.
        ("enable_segcompaction = true", 4),
        # A merged segment is no longer small, so the second run leaves the first alone.
        ("segcompaction_small_threshold = 100", 5),
        ("segcompaction_small_threshold = 99", 25),
        ("segcompaction_threshold_segment_num = 24", 1),
    ],
)
def test_segment_compaction_within_a_load(connection, settings, segment_count):
    rows(connection, "CREATE TABLE t (k INT, n INT) DUPLICATE KEY (k)")
    rows(connection, f"SET segment_rows = 100, {settings}")
    rows(connection, 'INSERT INTO t SELECT number % 3, number FROM numbers("number" = "2500")')
    assert partition_facts(connection, "t", "SegmentCount") == [segment_count]
    assert rows(connection, "SELECT n FROM t WHERE k = 1") == [(n,) for n in range(1, 2500, 3)]


def test_reads_go_on_during_a_rewrite(server, database, connection):
    rows(connection, "CREATE TABLE t (k INT, v INT) UNIQUE KEY (k)")
    rows(connection, 'INSERT INTO t SELECT number, 1 FROM numbers("number" = "400000")')
    done = threading.Event()

    def read():
        answers = set()
        with server.connect(database) as own:
            while not done.is_set() or not answers:
                answers.add(rows(own, "SELECT count(*), count(v), min(k) FROM t")[0])
        return answers

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(read)
        try:
            rows(connection, "ALTER TABLE t MODIFY COLUMN v STRING")
        finally:
            done.set()
    assert reader.result() == {(400000, 400000, 0)}
    assert value(connection, "SELECT max(v) FROM t") == "1"
