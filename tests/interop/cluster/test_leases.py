"""Work that one node does for all, and files that one node still needs."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from tests.interop.kafka.broker import Broker
from tests.support.routine_load import await_job, create_job
from tests.support.server import rows, value, wait_until

LOCK_TABLE, LOCK_JOB, LOCK_COMPACTION, LOCK_LEADER = 3, 7, 8, 9
QUICK = ("--lease-time", "1")
GRACE_S = 6
FILL = "INSERT INTO t SELECT number, md5(number) FROM numbers('number' = '{}')"


def holder(cluster, kind):
    """The node that has a lock of that kind, once one has."""
    sql = f"SELECT ports[1] FROM dory.locks l, dory.nodes n WHERE kind = {kind} AND holder = n.id"
    found = []

    def is_held():
        ports = [port for (port,) in cluster.ask_catalog(sql)]
        found.extend(node for node in cluster.nodes if node.mysql_port in ports and node.alive())
        return found

    wait_until(is_held, f"a node has lock {kind}")
    return found[0]


def other_than(cluster, node):
    return next(other for other in cluster.nodes if other is not node and other.alive())


@pytest.fixture
def broker(tmp_path):
    (tmp_path / "broker").mkdir()
    broker = Broker(tmp_path / "broker")
    broker.start()
    yield broker
    broker.stop()


def test_kafka_is_loaded_exactly_once_as_the_job_moves(start_cluster, broker):
    cluster = start_cluster(*QUICK)
    broker.create_topic("events", 2)
    sent = 0

    def send():
        nonlocal sent
        for partition in range(2):
            numbers = range(sent, sent + 3000)
            broker.produce("events", [json.dumps({"id": number}) for number in numbers], partition)
            sent += len(numbers)

    def await_all(node):
        with node.connect("db") as connection:
            wait_until(lambda: value(connection, "SELECT count(*) FROM t") >= sent, "all is loaded")
            assert rows(connection, "SELECT count(*), count(DISTINCT id) FROM t") == [(sent, sent)]

    with cluster.nodes[0].connect("db") as connection:
        rows(connection, "CREATE TABLE t (id INT)")
        create_job(connection, broker, "events", properties={"format": "json"})
    for fault in (signal.SIGSTOP, signal.SIGKILL, signal.SIGSTOP):
        send()
        runner = holder(cluster, LOCK_JOB)
        send()
        runner.process.send_signal(fault)
        send()
        await_all(other_than(cluster, runner))
        if fault == signal.SIGKILL:
            runner.process.wait()
            runner.start()
        send()
        runner.process.send_signal(signal.SIGCONT)
        await_all(runner)

    cluster.services.postgres.crash()
    send()
    cluster.services.postgres.start()
    await_all(cluster.nodes[0])

    with other_than(cluster, holder(cluster, LOCK_JOB)).connect("db") as connection:
        rows(connection, "PAUSE ROUTINE LOAD FOR job")
        loaded = sent
        send()
        time.sleep(2)
        assert value(connection, "SELECT count(*) FROM t") == loaded
        rows(connection, "RESUME ROUTINE LOAD FOR job")
    for node in cluster.nodes:
        await_all(node)
        with node.connect("db") as connection:
            await_job(connection, State="RUNNING", loadedRows=sent)


def test_refreshes_and_compaction_go_on_when_their_node_dies(start_cluster):
    cluster = start_cluster(*QUICK)
    leader = holder(cluster, LOCK_LEADER)
    with leader.connect("db") as doomed, other_than(cluster, leader).connect("db") as survivor:
        rows(doomed, "CREATE TABLE t (k BIGINT, v STRING)")
        for name, trigger in (("follower", "COMMIT"), ("asked", "MANUAL")):
            rows(
                doomed,
                f"CREATE MATERIALIZED VIEW {name} BUILD DEFERRED REFRESH COMPLETE ON {trigger} "
                "AS SELECT count(*) AS n FROM t",
            )
        # With these locks in its own name, it can neither refresh nor let another compact.
        cluster.ask_catalog(
            "INSERT INTO dory.locks SELECT CASE WHEN body LIKE '%t' THEN "
            f"{LOCK_COMPACTION} ELSE {LOCK_TABLE} END, id, "
            f"(SELECT holder FROM dory.locks WHERE kind = {LOCK_LEADER}) "
            "FROM dory.records WHERE kind = 3"
        )
        for _ in range(20):
            rows(doomed, "INSERT INTO t VALUES (1, '')")
        rows(doomed, "REFRESH MATERIALIZED VIEW asked COMPLETE")
        segments = "SELECT count(*) FROM dory.records WHERE kind = 9"
        time.sleep(1)
        assert cluster.ask_catalog(segments) == [(20,)]
        leader.stop(signal.SIGKILL)
        for name in ("follower", "asked"):
            wait_until(lambda name=name: rows(survivor, f"SELECT n FROM {name}") == [(20,)], name)
        wait_until(lambda: cluster.ask_catalog(segments)[0][0] < 10, "another node compacts")
        assert holder(cluster, LOCK_LEADER) is not leader


def test_a_paused_node_cannot_commit_what_it_had_begun(start_cluster):
    cluster = start_cluster(*QUICK, node_count=2)
    with cluster.nodes[0].connect("db") as awake, cluster.nodes[1].connect("db") as paused:
        rows(awake, "CREATE TABLE t (k BIGINT, v STRING) UNIQUE KEY (k)")
        rows(awake, FILL.format(1_000_000))
        with ThreadPoolExecutor() as pool:
            rewrite = pool.submit(rows, paused, "ALTER TABLE t MODIFY COLUMN k VARCHAR(30) KEY")
            assert holder(cluster, LOCK_TABLE) is cluster.nodes[1]
            cluster.nodes[1].process.send_signal(signal.SIGSTOP)
            try:
                rows(awake, "INSERT INTO t VALUES (-1, 'would be lost by the rewrite')")
            finally:
                cluster.nodes[1].process.send_signal(signal.SIGCONT)
            assert "lease" in str(rewrite.exception())
        for session in (awake, paused):
            assert rows(session, "SELECT count(*), min(k) FROM t") == [(1_000_001, -1)]


def test_files_go_only_when_no_node_can_read_them(start_cluster):
    cluster = start_cluster(*QUICK)
    first, second, third = cluster.nodes
    with first.connect("db") as writer, second.connect("db") as reader:
        rows(writer, "CREATE TABLE t (k BIGINT, v STRING) DUPLICATE KEY (k)")
        rows(writer, FILL.format(1_000_000))
        being_read = cluster.files()
        slow = reader.cursor(pymysql.cursors.SSCursor)
        slow.execute("SELECT k, v FROM t")
        rows(writer, "TRUNCATE TABLE t")
        rows(writer, FILL.format(10_000))
        rows(writer, "TRUNCATE TABLE t")
        rows(writer, FILL.format(10_000))

        known = cluster.files()
        with third.connect("db") as uploader, first.connect("db") as waiting:
            rows(waiting, "BEGIN")
            rows(waiting, FILL.format(10_000))
            uncommitted = cluster.files() - known
            rows(uploader, "BEGIN")
            rows(uploader, FILL.format(10_000))
            third.stop(signal.SIGKILL)

            needed = being_read | uncommitted | cluster.named_files()
            assert len(cluster.files() - needed) == 2, "one was truncated, and one is an orphan"
            wait_until(lambda: cluster.files() <= needed, "those two are removed")
            time.sleep(GRACE_S / 2)
            assert cluster.files() == needed
            rows(waiting, "COMMIT")
        assert sum(1 for _ in slow) == 1_000_000
        assert value(reader, "SELECT count(v) FROM t") == 20_000
    wait_until(lambda: cluster.files() == cluster.named_files(), "the rest is removed")
