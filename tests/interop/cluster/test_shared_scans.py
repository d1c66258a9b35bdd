"""What connectors are told of the nodes, and scans that other nodes have planned."""

import signal
from collections import Counter

import pytest

from tests.support.scans import Plan, ScanError
from tests.support.server import rows, wait_until

NUMBERS = "numbers('number' = '70000')"


@pytest.mark.parametrize("model", ["DUPLICATE", "UNIQUE", "AGGREGATE"])
def test_every_node_reads_the_same_splits(cluster, cluster_database, model):
    first, second, _ = cluster.nodes
    with first.connect(cluster_database) as connection:
        rows(
            connection,
            f"CREATE TABLE t (k INT, v BIGINT {'SUM' * (model == 'AGGREGATE')}) {model} KEY (k) "
            "PARTITION BY RANGE (k) (FROM (0) TO (80000) INTERVAL 20000)",
        )
        for step in (1, 7, 5000):
            rows(
                connection,
                f"INSERT INTO t SELECT *, {step} FROM {NUMBERS} WHERE number % {step} = 0",
            )
        rows(connection, "DELETE FROM t WHERE k % 11 = 0")
        wanted = Counter(rows(connection, "SELECT * FROM t"))
        plan = Plan(second, cluster_database, "t", "SELECT * FROM t")
        rows(connection, "DELETE FROM t WHERE k % 2 = 0")
        rows(connection, "ALTER TABLE t ADD COLUMN w INT" + " MAX" * (model == "AGGREGATE"))
        rows(connection, "TRUNCATE TABLE t")
    assert set(plan.ports.values()) == {node.http_port for node in cluster.nodes}
    splits = plan.splits()
    assert Counter(row for split in splits for row in split) == wanted
    for node in cluster.nodes:
        assert Counter(plan.read([2], node.http_port)) == Counter(splits[1])


@pytest.mark.parametrize("is_planned_first", [False, True])
def test_nodes_agree_on_the_order_of_segments_that_one_merge_wrote(start_cluster, is_planned_first):
    cluster = start_cluster(node_count=2)
    with cluster.nodes[0].connect("db") as connection:
        rows(connection, "SET GLOBAL segment_rows = 20000")
        rows(connection, "SET segment_rows = 20000")
        rows(connection, "CREATE TABLE t (k INT, v INT) UNIQUE KEY (k)")
        for offset in (0, 1):
            rows(connection, f"INSERT INTO t SELECT number * 2 + {offset}, 1 FROM {NUMBERS}")
        rows(connection, "ADMIN COMPACT TABLE t")
        if not is_planned_first:
            files = cluster.named_files()
            rows(connection, "DELETE FROM t WHERE k < 8000")
            wait_until(lambda: cluster.named_files() != files, "the first segment is rewritten")
        wanted = Counter(rows(connection, "SELECT * FROM t"))
        plans = [Plan(node, "db", "t", "SELECT * FROM t") for node in cluster.nodes]
        if is_planned_first:
            files = cluster.named_files()
            rows(connection, "DELETE FROM t WHERE k < 70000")
            wait_until(lambda: cluster.named_files() != files, "the first segments are dropped")
    for plan in plans:
        assert Counter(plan.rows()) == wanted


def test_a_revoke_reaches_the_plans_of_every_node(cluster, cluster_database):
    grant = f"SELECT_PRIV ON {cluster_database}.t"
    first, second, third = cluster.nodes
    with first.connect(cluster_database) as connection:
        rows(connection, "CREATE TABLE t AS SELECT 1 AS k")
        rows(connection, f"CREATE USER {cluster_database}")
        rows(connection, f"GRANT {grant} TO {cluster_database}")
        plan = Plan(second, cluster_database, "t", "SELECT * FROM t", f"{cluster_database}:")
        assert plan.read([1], third.http_port) == [(1,)]
        rows(connection, f"REVOKE {grant} FROM {cluster_database}")
    with pytest.raises(ScanError, match="Access denied"):
        plan.read([1], third.http_port)
    plan.token = plan.token[:16] + "0" * 32
    with pytest.raises(ScanError, match="unknown"):
        plan.read([1], third.http_port)


def test_only_live_nodes_are_offered(start_cluster):
    cluster = start_cluster("--lease-time", "2")
    first, second, third = cluster.nodes

    def data(path):
        return first.request("GET", path)["data"]

    def offered():
        backends = [backend["http_port"] for backend in data("/api/backends")["backends"]]
        frontends = [int(row[2]) for row in data("/rest/v2/manager/node/frontends")["rows"]]
        assert backends == frontends
        return backends

    assert offered() == [node.http_port for node in cluster.nodes]
    wait_until(lambda: data("/api/health")["online_backend_num"] == 3, "all are counted")
    with third.connect("db") as connection:
        rows(connection, f"CREATE TABLE t AS SELECT * FROM {NUMBERS}")
    third.stop(signal.SIGKILL)
    wait_until(lambda: data("/api/health")["online_backend_num"] == 2, "its lease ends")
    assert offered() == [first.http_port, second.http_port]
    plan = Plan(first, "db", "t", "SELECT * FROM t")
    assert sorted(plan.rows()) == [(number,) for number in range(70000)]


def test_a_node_is_unwell_while_it_cannot_reach_its_catalog(services, start_cluster):
    cluster = start_cluster(node_count=1)
    [node] = cluster.nodes
    services.postgres.run(f"ALTER DATABASE {cluster.name} ALLOW_CONNECTIONS false")
    services.postgres.run(
        f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{cluster.name}'"
    )
    wait_until(lambda: not node.healthy(), "it notices")
    assert "cannot reach its catalog" in node.request("GET", "/api/health")["data"]
    services.postgres.run(f"ALTER DATABASE {cluster.name} ALLOW_CONNECTIONS true")
    wait_until(node.healthy, "it recovers")
