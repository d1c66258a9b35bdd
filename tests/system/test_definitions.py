"""Definitions as a whole: what SHOW CREATE TABLE gives, what Doris gave, and what is kept."""

import random

import pymysql
import pytest

from tests.support.server import rows, value

KEY_TYPES = ["INT", "BIGINT", "LARGEINT", "DATE", "DATETIME(3)", "VARCHAR(9)", "BOOLEAN"]
DEFAULTS = {
    "INT": '"-4"',
    "DECIMAL(20, 4)": "1.5",
    "DOUBLE": "PI",
    "DATE": "CURRENT_DATE",
    "DATETIME(3)": "CURRENT_TIMESTAMP(3)",
    "STRING": r"""'a "b" \\ `c`'""",
    "ARRAY<INT>": '"[]"',
    "MAP<VARCHAR(3), ARRAY<DATE>>": "NULL",
    "STRUCT<`odd name`: INT, b: STRING>": "NULL",
    "JSON": "NULL",
}
BOUNDS = {
    "DATE": lambda n: f'"2024-01-{n + 1:02}"',
    "DATETIME(3)": lambda n: f'"2024-01-01 00:00:{n:02}.5"',
    "VARCHAR(9)": lambda n: f"'\"\\\\{n}'",
}


def random_partitions(rng, keys):
    """A PARTITION BY clause over some leading keys, or nothing."""
    chosen = [(name, kind) for name, kind in keys[: rng.randint(0, 2)] if kind != "BOOLEAN"]
    if not chosen:
        return ""
    names = ", ".join(name for name, _ in chosen)

    def key(number, width):
        return "(" + ", ".join(BOUNDS.get(kind, str)(number) for _, kind in chosen[:width]) + ")"

    if rng.random() < 0.5 or any(kind == "VARCHAR(9)" for _, kind in chosen):
        nulls = "(" + ", ".join("NULL" for _ in chosen) + ")"
        listed = [f"VALUES IN ({key(2 * n, 2)}, {key(2 * n + 1, 2)})" for n in range(3)]
        parts = rng.sample([*listed, f"VALUES IN ({nulls})", ""], rng.randint(0, 5))
        clause = f"{rng.choice(['', 'AUTO']) if '' not in parts else ''} PARTITION BY LIST"
    else:
        ends = sorted(rng.sample(range(20), rng.randint(0, 4)))
        parts = [f"VALUES LESS THAN {key(end, rng.randint(1, 2))}" for end in ends]
        parts += rng.choice([[], [f"VALUES [{key(25, 2)}, (MAXVALUE))"]])
        clause = "PARTITION BY RANGE"
    body = ", ".join(f"PARTITION `p {n}` {part}" for n, part in enumerate(parts))
    return f"{clause} ({names}) ({body})"


def random_table(rng):
    model = rng.choice(["DUPLICATE", "UNIQUE", "AGGREGATE"])
    keys = [(f"`k``{n}`", rng.choice(KEY_TYPES)) for n in range(rng.randint(1, 3))]
    parts = [f"{name} {kind} {rng.choice(['', 'NOT NULL'])}" for name, kind in keys]
    fold = rng.choice(["REPLACE", "REPLACE_IF_NOT_NULL"]) if model == "AGGREGATE" else ""
    for number, kind in enumerate(rng.sample(sorted(DEFAULTS), 4)):
        extra = rng.choice(["", f"DEFAULT {DEFAULTS[kind]}", "COMMENT 'it''s\\n\"so\"'"])
        parts.append(f"v{number} {kind} {fold} {extra}")
    optional = [f"g STRING {fold} AS (concat({keys[0][0]}, ')'))"]
    properties = ['"replication_num" = "1"']
    if model == "AGGREGATE":
        optional += ["total BIGINT SUM", "seen BITMAP BITMAP_UNION"]
    else:
        optional += ["serial BIGINT NOT NULL AUTO_INCREMENT(40)"]
    if model == "UNIQUE":
        optional += ["changed DATETIME(6) ON UPDATE CURRENT_TIMESTAMP(6)"]
        properties += ['"function_column.sequence_type" = "date"']
    parts += [part for part in optional if rng.random() < 0.5]
    parts += rng.choice(
        [[], ["INDEX `by v` (v0) USING INVERTED PROPERTIES ('a' = 'b') COMMENT 'c'"]]
    )
    buckets = rng.choice(["", f"DISTRIBUTED BY HASH ({keys[0][0]}) BUCKETS AUTO"])
    return (
        f"({', '.join(parts)}) {model} KEY ({', '.join(name for name, _ in keys)}) "
        f"{random_partitions(rng, keys)} {buckets} "
        f"PROPERTIES ({', '.join(rng.sample(properties, rng.randint(0, len(properties))))})"
    )


def describe(connection):
    """All that can be seen of the table t, apart from ids and times."""
    return [
        rows(connection, "SHOW CREATE TABLE t"),
        rows(connection, "DESC t ALL"),
        rows(connection, "SHOW FULL COLUMNS FROM t"),
        rows(connection, "SHOW INDEX FROM t"),
        rows(connection, "SELECT PartitionName, `Range` FROM partitions('table' = 't') ORDER BY 1"),
    ]


def test_a_shown_definition_makes_an_equal_table(connection):
    rows(connection, "SET show_hidden_columns = true")
    for seed in range(60):
        rng = random.Random(seed)
        rows(connection, f"CREATE TABLE t {random_table(rng)}")
        change = rng.choice(["RENAME COLUMN v0 `new`", "DROP COLUMN v0", "MODIFY COMMENT 'a\\\\'"])
        rows(connection, f"ALTER TABLE t {change}")
        original = describe(connection)
        rows(connection, "ALTER TABLE t RENAME original")
        for statement in [original[0][0][1], "CREATE TABLE t LIKE original"]:
            rows(connection, statement)
            assert describe(connection) == original, f"seed {seed}"
            rows(connection, "DROP TABLE t FORCE")
        rows(connection, "DROP TABLE original FORCE")


# In the shapes that these versions of Doris print.
DORIS_DEFINITIONS = {
    "2.0": """CREATE TABLE `t` (
  `day` DATEV2 NOT NULL COMMENT 'when',
  `shop` INT(11) NULL,
  `sales` DECIMALV3(27, 9) SUM NULL DEFAULT "0",
  `visitors` BITMAP BITMAP_UNION NULL,
  `seen` DATETIMEV2(0) REPLACE NULL DEFAULT CURRENT_TIMESTAMP
) ENGINE=OLAP
AGGREGATE KEY(`day`, `shop`)
COMMENT 'OLAP'
PARTITION BY RANGE(`day`)
(PARTITION p_old VALUES [('0000-01-01'), ('2023-01-01')),
PARTITION p_rest VALUES [('2023-01-01'), (MAXVALUE)))
DISTRIBUTED BY HASH(`shop`) BUCKETS 16
PROPERTIES (
"replication_allocation" = "tag.location.default: 3",
"in_memory" = "false",
"colocate_with" = "shops",
"storage_format" = "V2",
"disable_auto_compaction" = "false"
);""",
    "2.1": """CREATE TABLE `t` (
  `day` date NOT NULL,
  `shop` int NULL,
  `body` text NULL COMMENT "free text",
  `labels` map<text,text> NULL,
  INDEX by_body (`body`) USING INVERTED PROPERTIES("parser" = "unicode") COMMENT '''''',
  INDEX by_gram (`body`) USING NGRAM_BF PROPERTIES("gram_size" = "3", "bf_size" = "256")
) ENGINE=OLAP
DUPLICATE KEY(`day`)
AUTO PARTITION BY RANGE (date_trunc(`day`, 'month'))
()
DISTRIBUTED BY RANDOM BUCKETS AUTO
PROPERTIES (
"min_load_replica_num" = "-1",
"bloom_filter_columns" = "shop",
"is_being_synced" = "false",
"storage_medium" = "hdd",
"inverted_index_storage_format" = "V1",
"compression" = "ZSTD",
"estimate_partition_size" = "10G",
"light_schema_change" = "true",
"compaction_policy" = "time_series",
"time_series_compaction_goal_size_mbytes" = "1024",
"binlog.enable" = "false",
"enable_single_replica_compaction" = "false",
"group_commit_interval_ms" = "10000",
"group_commit_data_bytes" = "134217728"
);""",
    "3.0": """CREATE TABLE `t` (
  `day` date NOT NULL,
  `shop` int NOT NULL,
  `id` bigint NOT NULL AUTO_INCREMENT(1),
  `next` int AS ((`shop` + 1)) NULL,
  `at` datetime(3) NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3)
) ENGINE=OLAP
UNIQUE KEY(`day`, `shop`)
CLUSTER BY (`shop`, `day`)
PARTITION BY LIST (`shop`)
(PARTITION p1 VALUES IN ("1","2"),
PARTITION p2 VALUES IN ("3"))
DISTRIBUTED BY HASH(`shop`) BUCKETS 2
PROPERTIES (
"file_cache_ttl_seconds" = "0",
"enable_unique_key_merge_on_write" = "true",
"function_column.sequence_col" = "at",
"store_row_column" = "true",
"row_store_page_size" = "16384",
"storage_vault_name" = "built_in_storage_vault",
"enable_mow_light_delete" = "false"
);""",
    "4.0": """CREATE TABLE `t` (
  `day` date NOT NULL,
  `shop` int NULL
) ENGINE=OLAP
DUPLICATE KEY(`day`)
PARTITION BY RANGE(`day`)
(PARTITION p20240101 VALUES [('2024-01-01'), ('2024-01-02')))
DISTRIBUTED BY HASH(`day`) BUCKETS AUTO
PROPERTIES (
"dynamic_partition.enable" = "true",
"dynamic_partition.time_unit" = "DAY",
"dynamic_partition.time_zone" = "Etc/UTC",
"dynamic_partition.start" = "-2147483648",
"dynamic_partition.end" = "2",
"dynamic_partition.prefix" = "p",
"dynamic_partition.replication_allocation" = "tag.location.default: 1",
"dynamic_partition.buckets" = "2",
"dynamic_partition.create_history_partition" = "false",
"dynamic_partition.history_partition_num" = "-1",
"dynamic_partition.hot_partition_num" = "0",
"dynamic_partition.reserved_history_periods" = "NULL",
"dynamic_partition.storage_policy" = "",
"inverted_index_storage_format" = "V3"
);""",
}


@pytest.mark.parametrize("version", DORIS_DEFINITIONS)
def test_a_definition_from_doris_runs_unchanged(connection, version):
    with connection.cursor() as cursor:
        cursor.execute(DORIS_DEFINITIONS[version])
        warning_count = cursor.warning_count
    assert warning_count == len(rows(connection, "SHOW WARNINGS")) > 0
    rows(connection, "INSERT INTO t (day, shop) VALUES ('2024-01-01', 1)")
    assert value(connection, "SELECT shop FROM t") == 1


def test_ten_thousand_partitions_in_one_statement(connection):
    names = [f"p{number}" for number in range(10_000)]
    listed = ", ".join(f"PARTITION {name} VALUES LESS THAN ({name[1:]})" for name in names)
    rows(connection, f"CREATE TABLE t (n INT) PARTITION BY RANGE (n) ({listed})")
    rows(connection, "INSERT INTO t VALUES (5), (9998)")
    rows(connection, f"TRUNCATE TABLE t PARTITION ({', '.join(names[:9000])})")
    rows(connection, "ALTER TABLE t " + ", ".join(f"DROP PARTITION {name}" for name in names[::2]))
    assert len(rows(connection, "SHOW PARTITIONS FROM t")) == 5000
    assert rows(connection, "SELECT n FROM t") == [(9998,)]


def test_a_schema_change_is_listed_as_finished(connection):
    rows(connection, "CREATE TABLE t (a INT)")
    latest = "SHOW ALTER TABLE COLUMN WHERE TableName = 't' ORDER BY CreateTime DESC LIMIT 1"
    assert rows(connection, latest) == []
    rows(connection, "ALTER TABLE t ADD COLUMN b INT")
    assert rows(connection, latest)[0][9] == "FINISHED"


def test_the_recycle_bin_is_listed_and_emptied_by_id(start_server):
    with start_server().connect("db") as connection:
        rows(connection, "CREATE TABLE t (n INT) PARTITION BY LIST (n) (PARTITION p VALUES IN (1))")
        rows(connection, "ALTER TABLE t DROP PARTITION p")
        for column in ["older", "newer"]:
            rows(connection, f"CREATE TABLE u ({column} INT)")
            rows(connection, "DROP TABLE u")
        partition, older, newer = rows(connection, "SHOW CATALOG RECYCLE BIN ORDER BY TableId")
        assert [row[:2] for row in (partition, older)] == [("Partition", "p"), ("Table", "u")]
        rows(connection, f"RECOVER TABLE u {older[3]}")
        assert rows(connection, "DESC u")[0][0] == "older"
        rows(connection, f"DROP CATALOG RECYCLE BIN WHERE 'PartitionId' = {partition[4]}")
        assert rows(connection, "SHOW CATALOG RECYCLE BIN") == [newer]
        rows(connection, f"DROP CATALOG RECYCLE BIN WHERE 'TableId' = {newer[3]}")
        with pytest.raises(pymysql.MySQLError):
            rows(connection, "RECOVER TABLE u AS w")


def test_global_variables_and_views_outlive_the_process(start_server):
    server = start_server()
    with server.connect("db") as connection:
        rows(connection, "SET GLOBAL time_zone = 'Asia/Tokyo', GLOBAL query_timeout = 5")
        rows(connection, "SET GLOBAL query_timeout = DEFAULT, wait_timeout = 7")
        rows(connection, "ALTER DATABASE db SET PROPERTIES ('binlog.enable' = 'true')")
        rows(connection, "CREATE VIEW v AS SELECT 3 AS n")
    server.stop_cleanly()
    server.start()
    with server.connect("db") as connection:
        asked = "SELECT @@time_zone, @@query_timeout, @@wait_timeout, n FROM v"
        assert rows(connection, asked) == [("Asia/Tokyo", 900, 28800, 3)]
        assert '"binlog.enable" = "true"' in rows(connection, "SHOW CREATE DATABASE db")[0][1]


# Each may become any later one. All of them hold a small whole number exactly.
WIDENING = ["TINYINT", "INT", "DECIMAL(12, 0)", "DECIMAL(30, 0)", "DOUBLE", "VARCHAR(40)", "STRING"]


class Reference:
    """A UNIQUE table of the key k and some value columns, kept in Python."""

    def __init__(self, rng):
        self.rng = rng
        self.columns = {}  # For each name, its place in WIDENING and its default.
        self.rows = {}

    def definition(self, name):
        width, default = self.columns[name]
        return f"{name} {WIDENING[width]}" + ("" if default is None else f' DEFAULT "{default}"')

    def clause(self):
        name, other = self.rng.sample("abcde", 2)
        if name not in self.columns:
            default = self.rng.choice([None, self.rng.randint(-99, 99)])
            self.columns[name] = (self.rng.randrange(len(WIDENING)), default)
            for row in self.rows.values():
                row[name] = default
            return f"ADD COLUMN {self.definition(name)} AFTER k"
        if self.rng.random() < 0.5:
            width, default = self.columns[name]
            self.columns[name] = (self.rng.randrange(width, len(WIDENING)), default)
            return f"MODIFY COLUMN {self.definition(name)}"
        column = self.columns.pop(name)
        if other in self.columns:
            return f"DROP COLUMN {name}"
        self.columns[other] = column
        for row in self.rows.values():
            row[other] = row[name]
        return f"RENAME COLUMN {name} {other}"

    def insert(self):
        key = self.rng.randrange(20)
        given = {
            name: self.rng.randint(-99, 99) for name in self.columns if self.rng.random() < 0.7
        }
        self.rows[key] = {name: default for name, (_, default) in self.columns.items()} | given
        values = ", ".join(map(str, [key, *given.values()]))
        return f"INSERT INTO t ({', '.join(['k', *given])}) VALUES ({values})"


@pytest.mark.parametrize("seed", range(3))
def test_rows_keep_their_values_through_random_changes_of_columns(connection, seed):
    table = Reference(random.Random(seed))
    partitions = "PARTITION BY RANGE (k) (FROM (0) TO (20) INTERVAL 10)"
    rows(connection, f"CREATE TABLE t (k INT) UNIQUE KEY (k) {partitions}")
    for _ in range(60):
        rows(connection, table.insert())
        rows(connection, "ALTER TABLE t DROP PARTITION p_0_10")
        change = ", ".join(table.clause() for _ in range(table.rng.randint(1, 3)))
        rows(connection, f"ALTER TABLE t {change}")
        rows(connection, "RECOVER PARTITION p_0_10 FROM t")
        listed = ", ".join(f"CAST({name} AS INT)" for name in ["k", *table.columns])
        wanted = [(key, *map(row.get, table.columns)) for key, row in sorted(table.rows.items())]
        assert rows(connection, f"SELECT {listed} FROM t ORDER BY k") == wanted, change
