"""Stream Load of Parquet, ORC and Arrow."""

import gzip
import io
import itertools
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

from tests.support.server import rows


def encode(table, form):
    sink = io.BytesIO()
    if form == "parquet":
        pq.write_table(table, sink, row_group_size=30_000, compression="none")
    elif form == "orc":
        pyarrow.orc.write_table(table, sink, stripe_size=65536)
    else:
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table, 5000)
    return sink.getvalue()


@pytest.fixture
def load(server, database):
    def send(given, form="parquet", **headers):
        body = given if isinstance(given, bytes) else encode(pa.table(given), form)
        return server.stream_load(database, "t", body, {"format": form, **headers})

    return send


@pytest.mark.parametrize("form", ["parquet", "orc", "arrow"])
def test_columns_go_by_name_and_are_cast(connection, load, form):
    rows(
        connection,
        "CREATE TABLE t (k INT, price DECIMAL(9, 2), tags ARRAY<INT>, note TEXT DEFAULT 'none')",
    )
    reply = load({"extra": [0, 0], "TAGS": [[1], None], "price": ["1.5", None], "k": [1, 2]}, form)
    assert (reply["Status"], reply["NumberLoadedRows"]) == ("Success", 2), reply
    assert rows(connection, "SELECT * FROM t ORDER BY k") == [
        (1, Decimal("1.5"), "[1]", "none"),
        (2, None, None, "none"),
    ]


@pytest.mark.parametrize("form", ["parquet", "orc", "arrow"])
def test_the_last_row_of_a_key_wins_in_a_long_body(connection, load, form):
    rows(connection, "CREATE TABLE t (k INT, v BIGINT, s TEXT) UNIQUE KEY (k)")
    numbers = range(120_000)
    table = pa.table(
        {"k": [n % 1000 for n in numbers], "v": numbers, "s": [f"{n:020}" for n in numbers]}
    )
    reply = load(gzip.compress(encode(table, form), 1), form, compress_type="gz")
    assert (reply["Status"], reply["NumberTotalRows"]) == ("Success", 120_000), reply
    assert rows(connection, "SELECT count(*), min(v), min(s) FROM t") == [
        (1000, 119_000, f"{119_000:020}")
    ]


def test_a_long_body_may_come_in_pieces_of_any_size(server, database, connection):
    rows(connection, "CREATE TABLE t (k BIGINT, v BIGINT)")
    numbers = range(300_000)
    body = io.BytesIO(encode(pa.table({"k": numbers, "v": [n * 7 for n in numbers]}), "parquet"))
    pieces = map(body.read, itertools.cycle([1, 300_000, 5000, 70_000, 200_000]))
    reply = server.stream_load(
        database, "t", itertools.takewhile(len, pieces), {"format": "parquet"}
    )
    assert reply["Status"] == "Success", reply
    assert rows(connection, "SELECT count(*), sum(k) FROM t WHERE v = k * 7") == [
        (len(numbers), sum(numbers))
    ]


def test_expressions_conditions_and_zones(connection, load):
    rows(connection, "CREATE TABLE t (k INT, twice INT, seen DATETIME)")
    columns = {"k": [1, 2], "raw": [[5], [6]], "seen": pa.array([0, 0], pa.timestamp("ms", "UTC"))}
    reply = load(
        columns, columns="k, raw, seen, twice = raw[1] * 2", where="k > 1", timezone="+02:00"
    )
    assert (reply["NumberLoadedRows"], reply["NumberUnselectedRows"]) == (1, 1), reply
    assert rows(connection, "SELECT * FROM t") == [(2, 12, datetime(1970, 1, 1, 2))]
    assert load(columns, where="false")["NumberUnselectedRows"] == 2


def test_bad_rows_are_named_and_counted(connection, load):
    rows(connection, "CREATE TABLE t (k INT NOT NULL, tiny TINYINT, s VARCHAR(2))")
    columns = {"k": [1, 2, None, 4], "tiny": [1, 300, 3, 4], "s": ["a", "b", "c", "long"]}
    assert "Row 3, column [k]: 'null' is NULL" in load(columns)["Message"]
    reply = load(columns, strict_mode="true")
    assert "Row 2, column [tiny]: '300' is not a valid tinyint" in reply["Message"]
    assert rows(connection, "SELECT * FROM t") == []
    assert load(columns, strict_mode="true", max_filter_ratio="0.8")["NumberFilteredRows"] == 3
    assert load(columns, max_filter_ratio="0.3")["NumberFilteredRows"] == 1
    assert rows(connection, "SELECT * FROM t ORDER BY k") == [
        (1, 1, "a"),
        (1, 1, "a"),
        (2, None, "b"),
        (4, 4, "lo"),
    ]


def test_bodies_that_are_refused(connection, load):
    rows(connection, "CREATE TABLE t (k INT, s STRUCT<a: INT, b: INT>)")
    whole = encode(pa.table({"k": [1]}), "parquet")
    for reply, reason in [
        (load({"other": [1]}), "No column of the body"),
        (load(whole, columns="k, s"), "names [s], which the body lacks"),
        (load({"k": [[1]]}), "Column [k] is array<bigint> in the body"),
        (load({"s": [{"b": 1, "a": 2}]}), "Column [s] is struct<b"),
        (load(whole[:-3]), "not a Parquet file"),
        (load(b""), "too short"),
    ]:
        assert reply["Status"] == "Fail"
        assert reason in reply["Message"]


@pytest.mark.parametrize("form", ["parquet", "orc", "arrow"])
def test_a_name_in_another_case_yields_to_the_exact_one(connection, load, form):
    rows(connection, "CREATE TABLE t (e INT, M INT)")
    assert load({"E": [1], "e": [2], "m": [3], "M": [4]}, form)["Message"] == "OK"
    assert rows(connection, "SELECT * FROM t") == [(2, 4)]
