"""The official Spark Doris connector, on two executors, over three nodes."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import pytest

from tests.interop.cluster.spark_cluster import SparkCluster
from tests.support.process import HOST
from tests.support.server import rows

COUNT = 60_000
NUMBERS = f"numbers('number' = '{COUNT}')"


@pytest.fixture(scope="module")
def spark(cluster, tmp_path_factory):
    """It is told of one node, and knows Dory as the catalog `dory`."""
    node = cluster.nodes[1]
    with node.connect() as connection:
        rows(connection, "CREATE USER spark IDENTIFIED BY 'open-sesame'")
    catalog = {
        "": "org.apache.doris.spark.catalog.DorisTableCatalog",
        ".doris.fenodes": f"{HOST}:{node.http_port}",
        ".doris.query.port": node.mysql_port,
        ".doris.user": "spark",
        ".doris.password": "open-sesame",
    }
    settings = {f"spark.sql.catalog.dory{name}": text for name, text in catalog.items()}
    with closing(SparkCluster(tmp_path_factory.mktemp("spark"), settings)) as spark:
        yield spark


@pytest.fixture
def ask(cluster, cluster_database, spark):
    """Runs SQL in Dory, in a database that is Spark's current one too."""
    with cluster.nodes[0].connect(cluster_database) as connection:
        rows(connection, f"GRANT SELECT_PRIV, LOAD_PRIV ON {cluster_database}.* TO spark")
        spark.rows(f"USE dory.{cluster_database}")
        yield lambda sql: rows(connection, sql)


@pytest.fixture
def audit(cluster, cluster_database, ask):
    """Gives, for each node, the lines that it has logged for Spark in this database."""

    def lines(node):
        entries = (json.loads(line) for log in node.data.rglob("audit.log") for line in log.open())
        wanted = ("spark", cluster_database)
        return [entry for entry in entries if (entry["user"], entry.get("database")) == wanted]

    ask("SET GLOBAL enable_audit_log = true")
    yield lambda: [lines(node) for node in cluster.nodes]
    ask("SET GLOBAL enable_audit_log = false")


def create_shop(ask):
    ask(
        "CREATE TABLE orders (id BIGINT, customer INT, amount DECIMAL(12, 2), note STRING) "
        "UNIQUE KEY (id) PARTITION BY RANGE (id) (FROM (0) TO (60000) INTERVAL 20000)"
    )
    ask("CREATE TABLE visits (customer INT, hits BIGINT SUM) AGGREGATE KEY (customer)")
    ask("CREATE TABLE customers (id INT, city VARCHAR(20)) DUPLICATE KEY (id)")
    ask(f"INSERT INTO orders SELECT number, number * 7 % 20000, number / 100, 'x' FROM {NUMBERS}")
    ask("UPDATE orders SET amount = amount * 2 WHERE id % 9 = 0")
    ask("DELETE FROM orders WHERE id % 13 = 0")
    for step in (1, 2, 3):
        ask(f"INSERT INTO visits SELECT number DIV {step}, number % 5 FROM {NUMBERS}")
    ask(f"INSERT INTO customers SELECT number, concat('city ', number % 7) FROM {NUMBERS}")


def test_a_join_equals_dorys_own_answer(spark, ask, audit):
    create_shop(ask)
    assert sorted(row[1] for row in spark.rows("SHOW TABLES")) == ["customers", "orders", "visits"]
    join = """SELECT city, count(*), sum(amount), sum(hits) FROM orders o
        JOIN customers c ON o.customer = c.id JOIN visits v ON v.customer = c.id
        WHERE amount >= 100 GROUP BY city ORDER BY city"""
    wanted = ask(join)
    assert len(wanted) == 7
    before = spark.task_counts()
    assert spark.rows(join) == wanted
    assert all(now > then for now, then in zip(spark.task_counts(), before, strict=True))

    scans = [[line for line in node if "`orders`" in line["statement"]] for node in audit()]
    assert all(scans), "every node serves a split"
    lines = [line for node in scans for line in node]
    assert [(sum(line["rows"] for line in lines),)] == ask(
        "SELECT count(*) FROM orders WHERE amount >= 100"
    )


def test_a_read_sees_one_commit_while_writes_go_on(cluster, cluster_database, spark, ask):
    ask("CREATE TABLE t (id INT, round INT) UNIQUE KEY (id)")
    ask(f"INSERT INTO t SELECT number, 0 FROM {NUMBERS}")
    done = threading.Event()

    def write():
        """Each round rewrites some rows of every split."""
        with cluster.nodes[2].connect(cluster_database) as connection:
            while not done.wait(0.02):
                rows(connection, "UPDATE t SET round = round + 1 WHERE id % 1000 = 0")

    seen = set()
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            while len(seen) < 3 and not writer.done():
                sql = "SELECT count(*), collect_set(round) FILTER (WHERE id % 1000 = 0) FROM t"
                [(count, rounds)] = spark.rows(sql)
                assert (count, len(rounds)) == (COUNT, 1)
                seen.update(rounds)
        finally:
            done.set()
        writer.result()


# The type, a literal, and what Spark makes of it.
TYPES = [
    ("BOOLEAN", "true", True),
    ("TINYINT", "-128", -128),
    ("SMALLINT", "-300", -300),
    ("BIGINT", str(2**63 - 1), 2**63 - 1),
    ("LARGEINT", str(-(2**100)), str(-(2**100))),
    ("FLOAT", "1.5", 1.5),
    ("DOUBLE", "-1e300", -1e300),
    ("DECIMAL(5, 2)", "-1.25", Decimal("-1.25")),
    ("DECIMAL(38, 1)", "9" * 37, Decimal("9" * 37)),
    ("DATE", "'1969-12-31'", date(1969, 12, 31)),
    ("DATETIME", "'1969-12-31 23:59:58'", datetime.fromisoformat("1969-12-31 23:59:58")),
    ("DATETIME(6)", "'1970-01-01 00:00:01.25'", datetime.fromisoformat("1970-01-01 00:00:01.25")),
    ("CHAR(3)", "''", ""),
    ("VARCHAR(9)", "'né'", "né"),
    ("STRING", "repeat('ab', 20)", "ab" * 20),
    ("JSON", """'{"a": [1, null]}'""", '{"a":[1,null]}'),
    ("ARRAY<DATE>", "['2024-01-31', NULL]", '["2024-01-31",null]'),
    ("MAP<STRING, INT>", "{'a': 1, 'b': NULL}", {"a": "1", "b": None}),
    ("STRUCT<a: INT, b: ARRAY<STRING>>", "named_struct('a', 1, 'b', ['x'])", '{"a":1,"b":["x"]}'),
]


def test_every_type(spark, ask):
    types, literals, wanted = zip(*TYPES, strict=True)
    columns = ", ".join(f"c{index} {name}" for index, name in enumerate(types))
    ask(f"CREATE TABLE t (k INT, {columns}) DUPLICATE KEY (k)")
    ask(f"INSERT INTO t VALUES (1, {', '.join(literals)})")
    ask("INSERT INTO t (k) VALUES (2)")
    assert spark.rows("SELECT * FROM t ORDER BY k") == [(1, *wanted), (2, *[None] * len(TYPES))]
    assert spark.rows("SELECT count(*) FROM t") == [(2,)]
    filters = "c9 = DATE '1969-12-31' AND c11 > TIMESTAMP '1970-01-01' AND c13 LIKE 'n%' AND c0"
    assert spark.rows(f"SELECT k FROM t WHERE {filters} AND c7 IN (-1.25, 3)") == [(1,)]


def options_for(node, database, table):
    return {
        "doris.fenodes": f"{HOST}:{node.http_port}",
        "doris.table.identifier": f"{database}.{table}",
        "doris.user": "spark",
        "doris.password": "open-sesame",
    }


def test_only_the_chosen_columns_are_read(cluster, cluster_database, spark, ask, audit):
    """For a DataFrame, this version of the connector always asks for every column."""
    create_shop(ask)
    options = options_for(cluster.nodes[0], cluster_database, "orders")
    options |= {"doris.read.fields": "customer,id", "doris.filter.query": "id % 999 = 1"}
    wanted = ask("SELECT customer, id FROM orders WHERE id % 999 = 1")
    assert sorted(spark.rdd_rows(options)) == sorted(wanted)
    assert {line["statement"] for node in audit() for line in node} == {
        f"SELECT `customer`,`id` FROM `{cluster_database}`.`orders` WHERE id % 999 = 1"
    }


def test_results_are_written_back(cluster, cluster_database, spark, ask):
    create_shop(ask)
    ask("CREATE TABLE totals (customer INT, total DECIMAL(20, 2)) DUPLICATE KEY (customer)")
    for table in ["orders", "totals"]:
        options = options_for(cluster.nodes[2], cluster_database, table)
        options |= {"doris.fe.auto.fetch": "true", "doris.sink.enable-2pc": "true"}
        listed = ", ".join(f"'{name}' '{text}'" for name, text in options.items())
        spark.rows(f"CREATE TEMPORARY VIEW {table}_view USING doris OPTIONS ({listed})")
    totals = "SELECT customer, sum(amount) AS total FROM {} GROUP BY customer"
    spark.rows(f"INSERT INTO totals_view {totals.format('orders_view')}")
    assert sorted(ask("SELECT * FROM totals")) == sorted(ask(totals.format("orders")))
    assert ask("SHOW TRANSACTION WHERE label LIKE 'spark-doris%'")


def test_a_user_who_may_not_select_reads_nothing(cluster_database, spark, ask):
    ask("CREATE TABLE t AS SELECT 1 AS k")
    ask(f"REVOKE SELECT_PRIV ON {cluster_database}.* FROM spark")
    with pytest.raises(RuntimeError, match="Access denied"):
        spark.rows("SELECT * FROM t")
