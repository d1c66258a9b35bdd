"""BACKUP and RESTORE, between servers that share a folder."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pymysql
import pytest

from tests.support.mock_store import MockStore
from tests.support.server import rows, value, wait_until

NUMBERS = itertools.count()
BY_DAY = (
    "PARTITION BY RANGE (d) (PARTITION p1 VALUES [(0), (10)), PARTITION p2 VALUES [(10), (20)))"
)


class Site:
    """A database of its own on a server, and a repository in a folder."""

    def __init__(self, server, folder):
        number = next(NUMBERS)
        self.server = server
        self.folder = folder
        self.database = f"backup_{number}"
        self.repository = f"repository_{number}"
        self.connection = server.connect()
        self.run(f"CREATE DATABASE {self.database}", f"USE {self.database}")
        self.run(f"CREATE REPOSITORY {self.repository} WITH LOCAL ON LOCATION 'file://{folder}'")

    def close(self):
        self.connection.close()

    def run(self, *statements):
        return [rows(self.connection, statement) for statement in statements][-1]

    def refusal(self, sql):
        with pytest.raises(pymysql.MySQLError) as caught:
            self.run(sql)
        return caught.value.args[1]

    def back_up(self, label, rest=""):
        self.run(f"BACKUP SNAPSHOT {label} TO {self.repository} {rest}")

    def restoring(self, label, rest=""):
        return f"RESTORE SNAPSHOT {label} FROM {self.repository} {rest}"

    def restore(self, label, rest=""):
        self.run(self.restoring(label, rest))

    def last_job(self, kind):
        with self.connection.cursor(pymysql.cursors.DictCursor) as cursor:
            cursor.execute(f"SHOW {kind}")
            return cursor.fetchall()[-1]

    def fill(self, table, first=0, count=20000):
        self.run(f"CREATE TABLE IF NOT EXISTS {table} (k BIGINT, v STRING) UNIQUE KEY (k)")
        self.run(
            f"INSERT INTO {table} SELECT number + {first}, md5(number) "
            f"FROM numbers('number' = '{count}')"
        )

    def segments(self):
        return sorted((self.folder / "segments").iterdir())


@pytest.fixture
def sites(file_server):
    server, root, numbers = file_server
    folder = root / f"backups_{next(numbers)}"
    with closing(Site(server, folder)) as source, closing(Site(server, folder)) as target:
        yield source, target


def contents(site, table):
    return sorted(site.run(f"SELECT * FROM {table}"), key=repr)


def test_every_kind_of_table_and_view_comes_back(sites):
    source, target = sites
    source.fill("upserted")
    source.run(
        "DELETE FROM upserted WHERE k % 7 = 0",
        "INSERT INTO upserted VALUES (1, 'again')",
        "ALTER TABLE upserted ADD COLUMN late INT DEFAULT '5'",
        f"CREATE TABLE summed (d INT, n BIGINT SUM) AGGREGATE KEY (d) {BY_DAY}",
        "INSERT INTO summed VALUES (1, 1), (11, 2)",
        "INSERT INTO summed VALUES (1, 10)",
        "CREATE TABLE numbered (id BIGINT NOT NULL AUTO_INCREMENT, tags ARRAY<INT>)",
        "INSERT INTO numbered (tags) VALUES ([1]), ([2, NULL])",
        "CREATE TABLE nothing (k INT)",
        "CREATE VIEW plain AS SELECT d, n * 2 AS twice FROM summed",
        "CREATE MATERIALIZED VIEW by_late "
        "AS SELECT late, count(*) AS c FROM upserted GROUP BY late",
        "CREATE MATERIALIZED VIEW total BUILD IMMEDIATE REFRESH AUTO ON COMMIT "
        "AS SELECT sum(n) AS n FROM summed",
    )
    wait_until(lambda: source.run("SELECT * FROM total") == [(13,)], "the view is built")
    source.back_up("whole")
    target.restore("whole")
    assert target.run("SHOW WARNINGS") == []
    assert target.run("SHOW TABLES") == source.run("SHOW TABLES")
    for (table,) in source.run("SHOW TABLES"):
        assert contents(target, table) == contents(source, table), table
    for table in ("upserted", "summed", "numbered"):
        assert target.run(f"SHOW CREATE TABLE {table}") == source.run(f"SHOW CREATE TABLE {table}")

    target.run(
        "INSERT INTO numbered (tags) VALUES ([])",
        "INSERT INTO upserted VALUES (2, 'new', 6), (7, 'back', 6)",
        "INSERT INTO summed VALUES (11, 100)",
    )
    assert target.run("SELECT id FROM numbered ORDER BY id") == [(1,), (2,), (3,)]
    assert contents(target, "plain") == [(1, 22), (11, 204)]
    assert contents(source, "plain") == [(1, 22), (11, 4)]
    wait_until(lambda: target.run("SELECT * FROM total") == [(113,)], "the view follows")
    by_late = "SELECT late, count(*) FROM upserted GROUP BY late ORDER BY late"
    assert target.run(by_late) == [(5, 17141), (6, 2)]
    assert "by_late" in str(target.run(f"EXPLAIN {by_late}"))


def test_an_empty_server_is_restored_to_one_moment_while_the_source_takes_writes(
    start_server, tmp_path
):
    (tmp_path / "root").mkdir()
    first, second = (start_server("--file-root", str(tmp_path / "root")) for _ in range(2))
    source = Site(first, tmp_path / "root")
    source.fill("ballast", count=50000)
    source.run(
        "CREATE TABLE accounts (id INT, balance BIGINT) UNIQUE KEY (id)",
        "CREATE TABLE payments (id INT, amount BIGINT)",
        "INSERT INTO accounts SELECT number, 0 FROM numbers('number' = '5000')",
    )
    paid = []
    is_done = threading.Event()

    def pay():
        chance = random.Random(1)
        with first.connect(source.database) as connection:
            while not is_done.is_set():
                account = chance.randrange(5000)
                rows(connection, "BEGIN")
                rows(connection, f"UPDATE accounts SET balance = balance + 1 WHERE id = {account}")
                rows(connection, f"INSERT INTO payments VALUES ({account}, 1)")
                rows(connection, "COMMIT")
                paid.append(account)

    target = Site(second, tmp_path / "root")
    with ThreadPoolExecutor() as pool, closing(source), closing(target):
        payer = pool.submit(pay)
        try:
            for number in range(6):
                before = len(paid) + 5
                wait_until(lambda: len(paid) >= before or payer.done(), "more is paid")  # noqa: B023
                source.back_up(f"s{number}")
                after = len(paid) + 1
                target.restore(f"new{number}.s{number}")
                target.run(f"USE new{number}")
                assert before <= value(target.connection, "SELECT count(*) FROM payments") <= after
                assert target.run(
                    "SELECT id, balance FROM accounts WHERE balance > 0 ORDER BY id"
                ) == target.run("SELECT id, sum(amount) FROM payments GROUP BY id ORDER BY id")
        finally:
            is_done.set()
        payer.result()
    second.stop(9)
    second.start()
    with second.connect("new5") as connection:
        assert value(connection, "SELECT count(DISTINCT v) FROM ballast") == 50000


def test_a_later_backup_copies_only_new_files(sites):
    source, target = sites
    source.fill("old")
    source.back_up("first")
    [kept] = source.segments()
    written = kept.stat()
    source.fill("new")
    source.run("DELETE FROM old WHERE k < 10")
    source.back_up("second")
    assert len(source.segments()) == 2
    assert kept.stat().st_ino == written.st_ino
    assert source.last_job("BACKUP")["Progress"].endswith(f"copied, {written.st_size} skipped")
    target.restore("first", "ON (old AS before)")
    target.restore("second")
    assert [len(contents(target, name)) for name in ("before", "old", "new")] == [
        20000,
        19990,
        20000,
    ]


def test_damage_fails_the_whole_restore_and_a_full_backup_mends_it(sites):
    source, target = sites
    source.run("CREATE TABLE small AS SELECT 1 AS k")
    source.fill("large")
    source.back_up("first")
    [segment] = source.segments()
    [manifest] = (source.folder / "snapshots").iterdir()
    for path in (manifest, segment):
        whole = path.read_bytes()
        spoiled = [whole[: len(whole) // 2], b""]
        for place in random.Random(2).sample(range(len(whole)), 5):
            spoiled.append(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        for body in spoiled:
            path.write_bytes(body)
            assert path.name in target.refusal(target.restoring("first"))
            assert target.run("SHOW TABLES") == []
        if path == manifest:
            path.write_bytes(whole)
    job = target.last_job("RESTORE")
    assert (job["State"], segment.name in job["TaskErrMsg"]) == ("CANCELLED", True)
    source.back_up("second", "PROPERTIES ('type' = 'full')")
    target.restore("first")
    assert contents(target, "large") == contents(source, "large")


def test_partitions_replace_their_namesakes_in_a_table_that_exists(sites):
    source, _ = sites
    source.run(f"CREATE TABLE t (d INT, v INT) {BY_DAY}", "INSERT INTO t VALUES (1, 1), (11, 1)")
    source.run("CREATE MATERIALIZED VIEW sums AS SELECT d, sum(v) AS s FROM t GROUP BY d")
    source.back_up("s")
    source.run(
        "ALTER TABLE t ADD PARTITION p3 VALUES [(20), (30))",
        "INSERT INTO t VALUES (2, 2), (12, 2), (22, 2)",
        "CREATE TABLE other (k INT)",
    )
    days = "SELECT d FROM (SELECT d, sum(v) FROM t GROUP BY d) sums ORDER BY d"
    source.restore("s", "ON (t PARTITION (p1))")
    assert source.run(days) == [(1,), (11,), (12,), (22,)]
    source.restore("s")
    assert source.run(days) == [(1,), (11,), (22,)]
    source.restore("s", "PROPERTIES ('clean_partitions' = 'true', 'clean_tables' = 'true')")
    assert source.run(days) == [(1,), (11,)]
    assert source.run("SHOW TABLES") == [("t",)]
    source.run("RECOVER PARTITION p3 FROM t", "RECOVER TABLE other")
    assert source.run(days) == [(1,), (11,), (22,)]


def test_a_dropped_column_does_not_come_back_in_a_new_one(sites):
    source, target = sites
    source.run(
        "CREATE TABLE t (k INT, v INT, gone INT) DUPLICATE KEY (k)",
        "INSERT INTO t VALUES (1, 2, 3)",
        "ALTER TABLE t DROP COLUMN gone",
    )
    source.back_up("s")
    target.run("CREATE TABLE t (k INT, v INT) DUPLICATE KEY (k)")
    target.restore("s")
    target.run("ALTER TABLE t ADD COLUMN fresh INT")
    assert contents(target, "t") == [(1, 2, None)]
    assert "other columns" in target.refusal(target.restoring("s"))


def test_a_default_partition_is_not_mixed_with_those_of_another_time(sites):
    source, _ = sites
    source.run(
        "CREATE TABLE t (k INT NOT NULL) PARTITION BY LIST (k) "
        "(PARTITION one VALUES IN (1), PARTITION rest)",
        "INSERT INTO t VALUES (1), (2)",
    )
    source.back_up("s")
    source.run("TRUNCATE TABLE t", "ALTER TABLE t ADD PARTITION two VALUES IN (2)")
    assert "default partition" in source.refusal(source.restoring("s"))
    source.restore("s", "PROPERTIES ('clean_partitions' = 'true')")
    assert source.run("SELECT k FROM t WHERE k = 2") == [(2,)]


def test_choices_of_tables_and_properties(sites):
    source, target = sites
    source.run(
        f"CREATE TABLE t (d INT) {BY_DAY}",
        "INSERT INTO t VALUES (1), (11)",
        "CREATE TABLE daily (d DATE) PARTITION BY RANGE (d) () PROPERTIES ("
        "'dynamic_partition.time_unit' = 'DAY', 'dynamic_partition.end' = '1', "
        "'dynamic_partition.prefix' = 'p')",
    )
    source.back_up("part", "ON (t PARTITION (p2))")
    source.back_up("rest", "EXCLUDE (t)")
    source.back_up("bare", "PROPERTIES ('content' = 'metadata_only')")
    listed = source.run(f"SHOW SNAPSHOT ON {source.repository}")
    assert [(label, status) for label, _, status in listed] == [
        ("bare", "OK"),
        ("part", "OK"),
        ("rest", "OK"),
    ]
    stamp = listed[1][1]
    [(_, _, database, details, _)] = source.run(
        f"SHOW SNAPSHOT ON {source.repository} WHERE SNAPSHOT = 'part' AND TIMESTAMP = '{stamp}'"
    )
    assert (database, '"partition_names": ["p2"]' in details) == (source.database, True)
    target.restore("part", f"PROPERTIES ('backup_timestamp' = '{stamp}', 'replication_num' = '1')")
    assert contents(target, "t") == [(11,)]
    target.restore("bare", "ON (t AS bare)")
    assert (contents(target, "bare"), len(target.run("SHOW PARTITIONS FROM bare"))) == ([], 2)
    assert "no rows" in target.refusal(target.restoring("bare", "ON (t)"))
    assert contents(target, "t") == [(11,)]
    target.restore("rest")
    target.restore(
        "rest", "ON (daily AS kept) PROPERTIES ('reserve_dynamic_partition_enable' = 'true')"
    )
    switch = '"dynamic_partition.enable" = "false"'
    assert switch in target.run("SHOW CREATE TABLE daily")[0][1]
    assert switch not in target.run("SHOW CREATE TABLE kept")[0][1]
    assert len(source.run("SHOW BACKUP WHERE SnapshotName LIKE '%a%'")) == 2


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("BACKUP SNAPSHOT s TO {r}", "already exists in repository"),
        ("BACKUP SNAPSHOT `../s` TO {r}", "A snapshot's name"),
        ("BACKUP SNAPSHOT n TO nowhere", "Repository 'nowhere' does not exist"),
        ("BACKUP SNAPSHOT n TO {r} ON (missing)", "Table [missing] does not exist"),
        ("BACKUP SNAPSHOT n TO {r} ON (t, t)", "named twice"),
        ("BACKUP SNAPSHOT n TO {r} ON (t PARTITION (p9))", "p9"),
        ("BACKUP SNAPSHOT n TO {r} PROPERTIES ('colour' = 'red')", "no property 'colour'"),
        ("BACKUP SNAPSHOT n TO {r} PROPERTIES ('timeout' = 'soon')", "must be seconds"),
        ("RESTORE SNAPSHOT n FROM {r}", "has no snapshot 'n'"),
        ("RESTORE SNAPSHOT s FROM {r} PROPERTIES ('backup_timestamp' = '1')", "'s' of 1"),
        ("RESTORE SNAPSHOT s FROM {r} ON (t AS u, u)", "Two tables would have the name [u]"),
        ("RESTORE SNAPSHOT information_schema.s FROM {r}", "read only"),
        ("CREATE REPOSITORY {r} WITH LOCAL ON LOCATION 'x'", "already exists"),
        ("CREATE REPOSITORY n WITH LOCAL ON LOCATION '../outside'", "outside"),
        ("CREATE REPOSITORY n WITH HDFS ON LOCATION 'hdfs://a/b'", "HDFS"),
        ("CANCEL BACKUP", "No backup job"),
    ],
)
def test_refusals_name_their_cause(sites, sql, cause):
    source, _ = sites
    source.run(f"CREATE TABLE t (d INT) {BY_DAY}", "CREATE TABLE u (k INT)")
    source.back_up("s")
    assert cause in source.refusal(sql.format(r=source.repository))


def test_of_two_backups_with_one_label_only_one_is_acknowledged(sites):
    def succeeds(site):
        try:
            site.back_up("daily")
        except pymysql.MySQLError as error:
            assert "already exists" in error.args[1]
            return False
        return True

    for site in sites:
        site.fill("t", count=100000)
    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(succeeds, sites)) == 1


def test_only_an_administrator_may(sites):
    source, _ = sites
    user = f"{source.database}_user"
    source.run(f"CREATE USER {user}", f"GRANT ALL ON {source.database}.* TO {user}")
    port = source.server.mysql_port
    with pymysql.connect(host="127.0.0.1", port=port, user=user, database=source.database) as own:
        for sql in ("SHOW REPOSITORIES", source.restoring("s"), "BACKUP SNAPSHOT s TO r"):
            with pytest.raises(pymysql.MySQLError, match="ADMIN_PRIV"):
                rows(own, sql)


def test_a_backup_that_waits_for_its_store_can_be_watched_and_cancelled(sites):
    source, _ = sites
    source.fill("t")
    released = threading.Event()
    with closing(MockStore()) as mock, ThreadPoolExecutor() as pool:
        keys = mock.store.properties()
        name = f"{source.repository}_s3"
        source.run(f"CREATE REPOSITORY {name} WITH S3 ON LOCATION 's3://b/x' PROPERTIES ({keys})")
        assert "sesame" not in str(source.run(f"SHOW CREATE REPOSITORY FOR {name}"))
        mock.spoil = lambda request, _: request.method == "PUT" and released.wait(60)
        with source.server.connect(source.database) as other:
            backup = pool.submit(rows, other, f"BACKUP SNAPSHOT s TO {name}")
            try:
                wait_until(lambda: mock.requests[-1].method == "PUT", "it uploads")
                assert source.last_job("BACKUP")["State"] == "UPLOADING"
                assert "under way" in source.refusal(f"BACKUP SNAPSHOT z TO {source.repository}")
                source.run("CANCEL BACKUP")
                assert backup.exception(60).args[0] == 1317
            finally:
                released.set()
        assert source.last_job("BACKUP")["State"] == "CANCELLED"
        assert source.run(f"SHOW SNAPSHOT ON {name}") == []
        source.run(f"DROP REPOSITORY {name}")
