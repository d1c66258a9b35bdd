"""Materialized views over restarts, compactions, schedules and concurrent writes."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from tests.support.clocks import MovableClock
from tests.support.server import rows, value, wait_until
from tests.support.views import chosen_views, explain, finished_task, refresh, tasks

TOTALS = "SELECT kind, count(*) AS n, sum(size) AS total FROM t GROUP BY kind"


def fill(connection, properties=""):
    rows(connection, f"CREATE TABLE t (id INT, kind INT, size INT) UNIQUE KEY (id) {properties}")
    rows(connection, 'INSERT INTO t SELECT number, number % 3, 1 FROM numbers("number" = "3000")')


def create(connection, clauses, sql=TOTALS, database="db"):
    rows(connection, f"CREATE MATERIALIZED VIEW v {clauses} AS {sql}")
    assert finished_task(connection, database, "v")["Status"] == "SUCCESS"


def restart(server, how=signal.SIGKILL):
    server.stop(how)
    server.start()
    return server.connect("db")


def stored(connection):
    return sorted(rows(connection, "SELECT * FROM v"))


def change(connection):
    rows(connection, "DELETE FROM t WHERE id < 3")
    rows(connection, "INSERT INTO t VALUES (3, 1, 100), (5000, 7, 7)")


CHANGED = [(0, 998, 998), (1, 1000, 1099), (2, 999, 999), (7, 1, 7)]


def test_changes_are_read_through_a_compaction(connection, database):
    fill(connection)
    create(connection, "REFRESH INCREMENTAL", database=database)
    change(connection)
    rows(connection, "ADMIN COMPACT TABLE t")
    assert refresh(connection, database, "v")["IvmRebuiltPartitions"] == "0"
    assert stored(connection) == CHANGED


@pytest.mark.parametrize(("compacts", "reason"), [(False, "\\N"), (True, "BINLOG_BROKEN")])
def test_a_restart_keeps_the_changes_that_are_not_compacted(start_server, compacts, reason):
    server = start_server()
    connection = server.connect("db")
    fill(connection, 'PROPERTIES ("disable_auto_compaction" = "true")')
    rows(connection, "DELETE FROM t WHERE id = 0")
    create(connection, "REFRESH INCREMENTAL")
    change(connection)
    if compacts:
        rows(connection, "ADMIN COMPACT TABLE t")
    connection = restart(server)
    assert chosen_views(explain(connection, TOTALS)) == ([] if compacts else ["v"])
    assert sorted(rows(connection, TOTALS)) == CHANGED
    assert refresh(connection, "db", "v", "INCREMENTAL")["IvmFallbackReason"] == reason
    assert stored(connection) == CHANGED


def test_a_view_in_sync_keeps_no_compacted_file(start_server):
    server = start_server()
    connection = server.connect("db")
    rows(connection, "CREATE TABLE t (id INT, kind INT, size INT)")
    for _ in range(3):
        rows(connection, 'INSERT INTO t SELECT number, 1, 1 FROM numbers("number" = "10000")')
    create(connection, "REFRESH INCREMENTAL")
    rows(connection, "ADMIN COMPACT TABLE t")
    wait_until(lambda: len(list((server.data / "segments").iterdir())) == 1, "one file is left", 10)


@pytest.mark.parametrize("drops_newest", [False, True])
def test_a_view_that_is_far_behind_lets_go_of_its_files(start_server, drops_newest):
    server = start_server()
    connection = server.connect("db")
    noise = [f"noise{number}" for number in range(9)]
    rows(
        connection,
        f"CREATE TABLE t (kind INT, size INT, {' BIGINT, '.join(noise)} BIGINT) "
        "PARTITION BY LIST (kind) (PARTITION full_one VALUES IN (1))",
    )
    rows(connection, "ALTER TABLE t ADD PARTITION newest VALUES IN (2)")
    hashes = ", ".join(f"xxhash_64('{name}', number)" for name in noise)
    rows(connection, f'INSERT INTO t SELECT 1, number, {hashes} FROM numbers("number" = "1000000")')

    def stored_mib():
        return sum(file.stat().st_size for file in os.scandir(server.data / "segments")) >> 20

    assert stored_mib() > 64
    create(connection, "REFRESH INCREMENTAL")
    if drops_newest:
        rows(connection, "ALTER TABLE t DROP PARTITION newest FORCE")
    rows(connection, "DELETE FROM t WHERE size > 2")
    rows(connection, "ADMIN COMPACT TABLE t")
    wait_until(lambda: not os.listdir(server.data / "segments"), "the files are gone", 20)
    assert refresh(connection, "db", "v")["IvmRebuiltPartitions"] == "1"
    assert stored(connection) == [(1, 3, 3)]


def test_deleting_an_extreme_reads_only_its_group_again(connection, database):
    rows(connection, "CREATE TABLE t (kind INT, size INT) DUPLICATE KEY (kind)")
    rows(connection, 'INSERT INTO t SELECT number % 50, number FROM numbers("number" = "5000")')
    sql = "SELECT kind, min(size) AS least FROM t GROUP BY kind"
    create(connection, "REFRESH INCREMENTAL", sql, database)
    rows(connection, "DELETE FROM t WHERE size IN (7, 1008)")
    plan = [line for (line,) in rows(connection, f"EXPLAIN ANALYZE {sql}")]
    read = [int(line.split("rows=")[1].split()[0]) for line in plan if "Scan t " in line]
    assert sorted(read) == [2, 99]
    task = refresh(connection, database, "v", "INCREMENTAL")
    assert (task["IvmRebuiltPartitions"], task["IvmFallbackReason"]) == ("0", "\\N")
    assert rows(connection, "SELECT least FROM v WHERE kind IN (7, 8) ORDER BY 1") == [(8,), (57,)]


SLOW = 'PROPERTIES ("enable_nondeterministic_function" = "true")'


def test_a_task_can_be_cancelled_and_leaves_the_old_rows(connection, database):
    rows(connection, "CREATE TABLE t (seconds INT)")
    rows(connection, "INSERT INTO t VALUES (0)")
    create(connection, f"REFRESH AUTO {SLOW}", "SELECT seconds, sleep(seconds) s FROM t", database)
    rows(connection, "INSERT INTO t VALUES (600)")
    for _ in range(2):
        rows(connection, "REFRESH MATERIALIZED VIEW v AUTO")
    wait_until(lambda: tasks(connection, database, "v")[1]["Status"] == "RUNNING", "it runs")
    unfinished = f"""SELECT TaskId FROM tasks("type" = "mv")
        WHERE MvDatabaseName = '{database}' AND Status <> 'SUCCESS' ORDER BY 1 DESC"""
    for (task_id,) in rows(connection, unfinished):
        rows(connection, f"CANCEL MATERIALIZED VIEW TASK {task_id} ON v")
    states = [task["Status"] for task in tasks(connection, database, "v")]
    assert states == ["SUCCESS", "CANCELED", "CANCELED"]
    assert rows(connection, "SELECT seconds FROM v") == [(0,)]
    with pytest.raises(pymysql.MySQLError, match="no task"):
        rows(connection, f"CANCEL MATERIALIZED VIEW TASK {task_id} ON v")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_takes_up_a_task_again(start_server, how):
    server = start_server()
    connection = server.connect("db")
    rows(connection, "CREATE TABLE t (seconds INT)")
    rows(connection, "INSERT INTO t VALUES (600)")
    rows(
        connection,
        f"CREATE MATERIALIZED VIEW v REFRESH AUTO {SLOW} "
        "AS SELECT seconds, sleep(seconds) s FROM t",
    )
    wait_until(lambda: tasks(connection, "db", "v")[0]["RefreshMode"] == "COMPLETE", "it reads")
    rows(connection, "UPDATE t SET seconds = 0 WHERE true")
    connection = restart(server, how)
    assert finished_task(connection, "db", "v")["Status"] == "SUCCESS"
    assert rows(connection, "SELECT seconds FROM v") == [(0,)]


def test_a_schedule_runs_and_outlives_a_restart(start_server):
    server = start_server()
    clock = MovableClock(server)
    connection = restart(server)
    fill(connection)
    create(connection, "REFRESH AUTO ON SCHEDULE EVERY 2 HOUR")
    change(connection)
    clock.advance(2 * 3600)
    wait_until(lambda: stored(connection) == CHANGED, "the schedule has run")
    finished_task(connection, "db", "v")
    rows(connection, "DELETE FROM t WHERE kind <> 7")
    server.stop()
    clock.advance(5 * 3600)
    connection = restart(server)
    wait_until(lambda: stored(connection) == [(7, 1, 7)], "a missed run is made up for")
    finished_task(connection, "db", "v")
    assert len(tasks(connection, "db", "v")) == 3


def test_a_paused_job_catches_up_when_it_resumes(start_server):
    server = start_server()
    connection = server.connect("db")
    fill(connection)
    create(connection, "REFRESH AUTO ON COMMIT")
    rows(connection, "PAUSE MATERIALIZED VIEW JOB ON v")
    connection = restart(server)
    change(connection)
    assert len(tasks(connection, "db", "v")) == 1
    rows(connection, "RESUME MATERIALIZED VIEW JOB ON v")
    assert finished_task(connection, "db", "v")["Status"] == "SUCCESS"
    assert stored(connection) == CHANGED


@pytest.mark.parametrize("clauses", ["", "REFRESH INCREMENTAL ON COMMIT"])
def test_queries_see_whole_commits_while_a_view_follows_them(server, database, connection, clauses):
    """Each commit moves a unit between two rows, so the total never changes."""
    fill(connection)
    rows(connection, f"CREATE MATERIALIZED VIEW v {clauses} AS {TOTALS}")

    def write(first):
        with server.connect(database) as writer:
            for step in range(60):
                pair = f"({first}, {step % 5}, {1 + step}), ({first + 1}, {step % 4}, {1 - step})"
                rows(writer, f"INSERT INTO t VALUES {pair}")

    with ThreadPoolExecutor(3) as pool:
        writes = [pool.submit(write, first) for first in (0, 10, 20)]
        while not all(write.done() for write in writes):
            assert value(connection, "SELECT sum(size) FROM t") == 3000
    assert [write.result() for write in writes] == [None] * 3
    wait_until(lambda: chosen_views(explain(connection, TOTALS)) == ["v"], "the view is used")
    from_tables = TOTALS.replace(
        "SELECT", "SELECT /*+ SET_VAR(enable_materialized_view_rewrite=0) */"
    )
    assert sorted(rows(connection, TOTALS)) == sorted(rows(connection, from_tables))


def test_only_the_newest_tasks_are_kept(connection, database):
    fill(connection)
    create(connection, "REFRESH AUTO", database=database)
    for _ in range(3):
        for _ in range(35):
            rows(connection, "REFRESH MATERIALIZED VIEW v AUTO")
        finished_task(connection, database, "v")
    assert [task["RefreshMode"] for task in tasks(connection, database, "v")] == [
        "NOT_REFRESH"
    ] * 100


def test_the_shell_waits_for_a_refresh(binary):
    script = f"""CREATE DATABASE db; USE db; CREATE TABLE t (kind INT, size INT);
        INSERT INTO t VALUES (1, 42); CREATE MATERIALIZED VIEW v BUILD IMMEDIATE AS {TOTALS};
        SELECT total FROM v"""
    assert "42" in subprocess.check_output([binary, "sql", "-e", script], text=True)


def test_a_definition_runs_again_as_it_is_shown(connection, database):
    rows(
        connection,
        "CREATE TABLE t (d DATE NOT NULL, n INT) AUTO PARTITION BY RANGE (date_trunc(d, 'day')) ()",
    )
    rows(
        connection,
        """CREATE MATERIALIZED VIEW v (day COMMENT 'when', total) BUILD DEFERRED
        REFRESH INCREMENTAL FALLBACK ON SCHEDULE EVERY 3 DAY STARTS '2099-01-01 10:00:00'
        KEY (day) COMMENT "sums" PARTITION BY (date_trunc(day, 'month')) DISTRIBUTED BY HASH (day)
        PROPERTIES ("grace_period" = "5") AS SELECT d, sum(n) FROM t GROUP BY d""",
    )
    [(_, definition)] = rows(connection, "SHOW CREATE MATERIALIZED VIEW v")
    for part in ['"when"', "FALLBACK", "3 DAY", "2099", "month", "grace_period"]:
        assert part in definition
    rows(connection, "DROP MATERIALIZED VIEW v")
    rows(connection, definition)
    assert rows(connection, "SHOW CREATE MATERIALIZED VIEW v") == [("v", definition)]
