"""What one node does, as the others see it."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pymysql
import pytest

from tests.interop.cluster.cluster import PASSWORD, Cluster
from tests.support.process import HOST
from tests.support.server import rows, value, wait_until
from tests.support.views import chosen_views, explain, refresh

FILL = "INSERT INTO t SELECT number, md5(number) FROM numbers('number' = '20000')"
TABLE = "CREATE TABLE t (k BIGINT, v STRING) UNIQUE KEY (k)"
DIGEST = "SELECT count(*), sum(k), max(v) FROM t"


@pytest.fixture
def sessions(cluster, cluster_database):
    with ExitStack() as stack:
        yield [stack.enter_context(node.connect(cluster_database)) for node in cluster.nodes]


def listed(connection, sql):
    with connection.cursor(pymysql.cursors.DictCursor) as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def test_every_node_lists_them_all(cluster, sessions):
    for node, session in zip(cluster.nodes, sessions, strict=True):
        frontends = listed(session, "SHOW FRONTENDS")
        assert [row["QueryPort"] for row in frontends] == [n.mysql_port for n in cluster.nodes]
        assert [row["IsMaster"] for row in frontends].count("true") == 1
        [own] = [row for row in frontends if row["CurrentConnected"] == "Yes"]
        assert own["HttpPort"] == node.http_port
        backends = listed(session, "SHOW BACKENDS")
        assert [(row["HttpPort"], row["Alive"]) for row in backends] == [
            (n.http_port, "true") for n in cluster.nodes
        ]


def test_users_grants_variables_and_catalogs_are_shared(cluster, cluster_database, sessions):
    first, second, third = sessions
    rows(first, TABLE)
    rows(first, "CREATE USER ann IDENTIFIED BY 'a'")
    with pymysql.connect(
        host=HOST, port=cluster.nodes[1].mysql_port, user="ann", password="a"
    ) as ann:
        count = f"SELECT count(*) FROM {cluster_database}.t"
        rows(third, f"GRANT SELECT_PRIV ON {cluster_database}.* TO ann")
        assert value(ann, count) == 0
        rows(first, f"REVOKE SELECT_PRIV ON {cluster_database}.* FROM ann")
        with pytest.raises(pymysql.MySQLError, match="denied"):
            rows(ann, count)
        rows(third, "DROP USER ann")
        with pytest.raises(pymysql.MySQLError, match="dropped"):
            rows(ann, "SELECT 1")

    for setter, getter, seconds in ((first, 1, 77), (third, 0, 900)):
        rows(setter, f"SET GLOBAL query_timeout = {seconds}")
        with cluster.nodes[getter].connect() as fresh:
            assert value(fresh, "SELECT @@query_timeout") == seconds

    rows(second, "SHOW CATALOGS")
    url = f"jdbc:postgresql://{HOST}:{cluster.services.postgres.port}/postgres"
    properties = f"'type' = 'jdbc', 'user' = 'postgres', 'jdbc_url' = '{url}'"
    rows(first, f"CREATE CATALOG pg PROPERTIES ({properties})")
    assert ("public",) in rows(second, "SHOW DATABASES FROM pg")
    cluster.services.postgres.run("CREATE SCHEMA later")
    assert ("later",) not in rows(second, "SHOW DATABASES FROM pg")
    rows(first, "REFRESH CATALOG pg")
    assert ("later",) in rows(second, "SHOW DATABASES FROM pg")
    rows(third, "DROP CATALOG pg")
    assert [row["CatalogName"] for row in listed(second, "SHOW CATALOGS")] == ["internal"]


def test_of_rivals_on_different_nodes_exactly_one_wins(cluster, cluster_database, sessions):
    def succeeds(session, sql):
        try:
            return rows(session, sql) == []
        except pymysql.MySQLError as error:
            assert "exist" in error.args[1], error
            return False

    def load(node, label):
        return node.stream_load(cluster_database, "t0", "1", {"label": label})["Status"]

    with ThreadPoolExecutor() as pool:
        for n in range(10):
            for sql in (f"CREATE TABLE t{n} (k INT)", f"CREATE ROLE {cluster_database}_{n}"):
                assert sum(pool.map(succeeds, sessions, [sql] * 3)) == 1
            statuses = sorted(pool.map(load, cluster.nodes, [f"label{n}"] * 3))
            assert statuses == ["Label Already Exists"] * 2 + ["Success"]
    assert value(sessions[2], "SELECT count(*) FROM t0") == 10


def test_concurrent_writers_share_numbers_partitions_and_views(sessions):
    first = sessions[0]
    rows(
        first,
        "CREATE TABLE t (id BIGINT NOT NULL AUTO_INCREMENT, g INT NOT NULL) DUPLICATE KEY (id) "
        "AUTO PARTITION BY LIST (g) ()",
    )
    rows(first, "CREATE MATERIALIZED VIEW by_g AS SELECT g, count(*) AS c FROM t GROUP BY g")
    rows(
        sessions[1],
        "CREATE MATERIALIZED VIEW total BUILD IMMEDIATE REFRESH INCREMENTAL ON COMMIT "
        "AS SELECT count(*) AS c FROM t",
    )

    def write(session):
        for number in range(60):
            rows(session, f"INSERT INTO t (g) VALUES ({number % 7}), ({number % 5})")

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, sessions))
    for session in sessions:
        assert rows(session, "SELECT count(DISTINCT id), max(id) FROM t") == [(360, 360)]
        assert len(rows(session, "SHOW PARTITIONS FROM t")) == 7
        grouped = "SELECT g, count(*) FROM t GROUP BY g"
        assert "by_g" in str(rows(session, f"EXPLAIN {grouped}"))
        assert sum(count for _, count in rows(session, grouped)) == 360
    wait_until(lambda: rows(sessions[2], "SELECT c FROM total") == [(360,)], "the view follows")


def test_a_view_whose_partition_column_changes_type_is_followed(sessions):
    first, second, _ = sessions
    for kind, day in (("INT", 1), ("BIGINT", 2)):
        rows(first, "DROP TABLE IF EXISTS t")
        rows(first, f"CREATE TABLE t (d {kind} NOT NULL) AUTO PARTITION BY LIST (d) ()")
        rows(first, f"INSERT INTO t VALUES ({day})")
        view = "m BUILD DEFERRED PARTITION BY (d) AS SELECT d FROM t"
        rows(first, f"CREATE MATERIALIZED VIEW IF NOT EXISTS {view}")
        rows(first, "REFRESH MATERIALIZED VIEW m COMPLETE")
        wait_until(lambda day=day: rows(second, "SELECT d FROM m") == [(day,)], "it is refreshed")


def test_reads_never_go_back_and_dropping_a_view_fails_no_write(
    cluster, cluster_database, sessions
):
    here, there, definer = sessions
    rows(here, "CREATE TABLE t (k INT)")

    def write():
        with cluster.nodes[0].connect(cluster_database) as writer:
            for _ in range(600):
                rows(writer, "INSERT INTO t VALUES (1)")

    def define():
        while not writing.done():
            rows(definer, "CREATE MATERIALIZED VIEW s AS SELECT k, count(*) c FROM t GROUP BY k")
            rows(definer, "DROP MATERIALIZED VIEW s ON t")

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        defining = pool.submit(define)
        counts = []
        while not writing.done():
            counts += [value(session, "SELECT count(*) FROM t") for session in (there, here)]
    writing.result()
    defining.result()
    assert counts == sorted(counts)


def test_an_idle_connection_that_is_closed_costs_no_write(start_cluster):
    cluster = start_cluster(node_count=1)
    with cluster.nodes[0].connect("db") as session:
        for sql in (TABLE, "BEGIN", FILL):
            rows(session, sql)
        assert cluster.ask_catalog(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND query LIKE 'SELECT dory.commit%'"
        ) == [(True,)]
        rows(session, "COMMIT")
        assert value(session, "SELECT count(*) FROM t") == 20000


def test_a_load_is_prepared_on_one_node_and_settled_on_another(cluster, cluster_database, sessions):
    rows(sessions[0], TABLE)
    body = "".join(f"{key}\tx\n" for key in range(6000))
    path = f"/api/{cluster_database}/_stream_load_2pc"
    for label, operation, count in (("a", "abort", 0), ("b", "commit", 6000)):
        headers = {"label": label, "two_phase_commit": "true"}
        prepared = cluster.nodes[0].stream_load(cluster_database, "t", body, headers)
        headers = {"txn_id": prepared["TxnId"], "txn_operation": operation}
        assert cluster.nodes[1].request("PUT", path, headers=headers)["status"] == "Success"
        assert value(sessions[2], "SELECT count(DISTINCT k) FROM t") == count


def test_a_database_moves_in_and_back_out(start_cluster, start_server, services):
    cluster = start_cluster(node_count=2)
    keys = services.minio.create_store("moves").properties()
    repository = f"CREATE REPOSITORY r WITH S3 ON LOCATION 's3://moves/r' PROPERTIES ({keys})"
    first, second = (node.connect("db") for node in cluster.nodes)
    with start_server().connect("db") as old, start_server().connect("db") as new, first, second:
        for session in (old, first, new):
            rows(session, repository)
        for sql in (TABLE, FILL, "DELETE FROM t WHERE k % 3 = 0"):
            rows(old, sql)
        rows(old, "CREATE TABLE counted (id BIGINT NOT NULL AUTO_INCREMENT, v INT)")
        rows(old, "INSERT INTO counted (v) VALUES (0)")
        rows(old, "BACKUP SNAPSHOT inward TO r")
        rows(second, "RESTORE SNAPSHOT inward FROM r")
        assert rows(first, DIGEST) == rows(old, DIGEST)
        rows(first, "UPDATE t SET v = 'z' WHERE k < 100")
        rows(first, "INSERT INTO counted (v) VALUES (0)")
        rows(second, "BACKUP SNAPSHOT outward TO r")
        rows(new, "RESTORE SNAPSHOT outward FROM r")
        assert rows(new, DIGEST) == rows(first, DIGEST) != rows(old, DIGEST)
        rows(new, "INSERT INTO counted (v) VALUES (0)")
        assert rows(new, "SELECT id FROM counted ORDER BY id") == [(1,), (2,), (3,)]


def test_statements_fail_clearly_in_an_outage_and_work_after_it(start_cluster, services):
    first, second = start_cluster(node_count=2).nodes
    with first.connect("db") as writer, second.connect("db") as reader:
        rows(writer, TABLE)
        rows(writer, FILL)
        services.minio.close()
        try:
            for session, sql in ((writer, FILL), (reader, DIGEST)):
                with pytest.raises(pymysql.MySQLError, match="Bucket 'dory' at"):
                    rows(session, sql)
        finally:
            services.minio.start()
        answer = rows(reader, DIGEST)
        assert answer[0][0] == 20000

        rows(writer, "BEGIN")
        rows(writer, "INSERT INTO t VALUES (-1, 'lost with the lease')")
        services.postgres.stop()
        try:
            with pytest.raises(pymysql.MySQLError, match="The catalog in PostgreSQL failed"):
                rows(reader, DIGEST)
        finally:
            services.postgres.start()
        with pytest.raises(pymysql.MySQLError, match="nothing was committed"):
            rows(writer, "COMMIT")
        assert rows(reader, DIGEST) == answer
        rows(writer, "DELETE FROM t WHERE k > 0")
        assert value(reader, "SELECT count(*) FROM t") == 1


def test_a_wait_for_a_silent_store_ends_with_its_statement(start_cluster, services):
    warm, cold = start_cluster(node_count=2).nodes
    with warm.connect("db") as writer:
        rows(writer, TABLE)
        rows(writer, FILL)
        rows(writer, "CREATE TABLE other (k BIGINT, v STRING)")

    def error_of(sql):
        # Without being cancelled, each would wait four times as long as this.
        with cold.connect("db", read_timeout=10) as session:
            rows(session, "SET query_timeout = 1")
            with pytest.raises(pymysql.MySQLError) as caught:
                rows(session, sql)
        return caught.value.args[1]

    waiting = [
        DIGEST,  # Behind the query that fetches the same bytes.
        "SELECT v FROM t WHERE k > 5",
        FILL.replace("INTO t", "INTO other"),  # For its upload.
        "INSERT INTO t VALUES (1, 'late')",  # For the keys that its commit resolves.
    ]
    with (
        cold.connect("db", read_timeout=30) as patient,
        cold.connect() as killer,
        ThreadPoolExecutor(1 + len(waiting)) as pool,
    ):
        services.minio.process.send_signal(signal.SIGSTOP)
        try:
            fetching = pool.submit(rows, patient, DIGEST)
            wait_until(lambda: DIGEST in str(rows(killer, "SHOW PROCESSLIST")), "it is the first")
            for error in pool.map(error_of, waiting):
                assert "Query timeout" in error
            rows(killer, f"KILL QUERY {patient.thread_id()}")
            assert "interrupted" in str(fetching.exception(timeout=10))
        finally:
            services.minio.process.send_signal(signal.SIGCONT)
        assert rows(patient, DIGEST)[0][0] == 20000
        assert value(patient, "SELECT count(*) FROM t WHERE v = 'late'") == 0
        assert value(patient, "SELECT count(*) FROM other") == 0


def test_a_view_that_is_bound_again_in_an_outage_is_used_after_it(start_cluster, services):
    totals = "SELECT k % 2, sum(n) FROM t GROUP BY k % 2"
    warm, cold = start_cluster(node_count=2).nodes
    with warm.connect("db") as writer, cold.connect("db") as reader:
        rows(
            writer,
            "CREATE TABLE t (k BIGINT, v VARCHAR(32), n BIGINT SUM) AGGREGATE KEY (k, v) "
            "PROPERTIES ('disable_auto_compaction' = 'true')",
        )
        rows(writer, f"CREATE MATERIALIZED VIEW v (odd, total) AS {totals}")
        assert value(reader, "SELECT count(*) FROM t") == 0
        for _ in range(2):
            rows(writer, FILL.replace(" FROM", ", 1 FROM"))
        refresh(writer, "db", "v")
        services.minio.close()
        try:
            rows(reader, "ALTER TABLE t MODIFY COMMENT 'so that its views are bound again'")
            with pytest.raises(pymysql.MySQLError, match="Bucket 'dory' at"):
                rows(reader, totals)
            rows(reader, "SELECT count(*) FROM v")
        finally:
            services.minio.start()
        assert chosen_views(explain(reader, totals)) == ["v"]


def test_a_node_that_was_evicted_learns_all_that_it_missed(start_cluster):
    cluster = start_cluster("--lease-time", "1", node_count=2)
    awake, asleep = cluster.nodes
    with awake.connect("db") as doer, asleep.connect("db") as sleeper:
        for sql in (TABLE, FILL, "CREATE TABLE old AS SELECT 1 AS k", "CREATE DATABASE gone"):
            rows(sleeper, sql)
        rows(sleeper, "CREATE TABLE gone.t AS SELECT 1 AS k")
        asleep.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: len(rows(doer, "SHOW BACKENDS")) == 1, "it is evicted")
        for sql in (
            "DROP DATABASE gone FORCE",
            "CREATE TABLE new AS SELECT 2 AS k",
            "ALTER TABLE old REPLACE WITH TABLE new",
            "DELETE FROM t WHERE k % 2 = 0",
            "ALTER TABLE t ADD COLUMN w INT DEFAULT '3'",
            "CREATE USER late",
        ):
            rows(doer, sql)
        wait_until(lambda: not cluster.ask_catalog("SELECT 1 FROM dory.log"), "the log is trimmed")
        asleep.process.send_signal(signal.SIGCONT)
        for sql in ("SHOW DATABASES", "SELECT * FROM old", "SELECT * FROM new", "SHOW ALL GRANTS"):
            assert set(rows(sleeper, sql)) == set(rows(doer, sql))
        assert rows(sleeper, "SELECT count(*), sum(w) FROM t") == [(10000, 30000)]
        assert rows(sleeper, "SHOW PARTITIONS FROM old")[0][1] == "old"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--storage", "s3://dory/elsewhere"), "The storage is not this catalog's"),
        (("--storage", "/a/folder"), "--storage takes s3://BUCKET/PREFIX"),
        (("--catalog", f"postgresql://dory:{PASSWORD}@[/x"), "does not understand its URL"),
        (("--catalog", "postgresql://dory:wrong@{address}/postgres"), "password authentication"),
    ],
)
def test_a_node_that_is_given_the_wrong_places_does_not_start(
    cluster, cluster_database, flags, cause
):
    assert cluster_database
    address = f"{HOST}:{cluster.services.postgres.port}"
    node = cluster.new_node(*(flag.format(address=address) for flag in flags))
    with pytest.raises(RuntimeError, match=cause):
        node.start()
    assert PASSWORD not in node.log()


def test_a_new_catalog_takes_the_first_storage_alone(services, binary, tmp_path):
    with closing(Cluster(services, binary, tmp_path)) as cluster:
        cluster.add_node()
        with pytest.raises(RuntimeError, match="The storage is not this catalog's, which is"):
            cluster.add_node("--storage", "s3://dory/another")
