"""Loads that are written as an INSERT from http_stream()."""

import gzip

import pytest

from tests.support.server import rows
from tests.support.work import CREATE_TABLE, csv_rows

COMMAS = 'http_stream("format" = "csv", "column_separator" = ",")'


def load(server, sql, body, user="root:", **headers):
    return server.request("PUT", "/api/_http_stream", body, headers | {"sql": sql}, user)


@pytest.mark.parametrize(
    ("query", "body"),
    [
        (f"SELECT c3, c1 * 2 FROM {COMMAS} WHERE c2 != 'no'", b"5,a,1\n9,no,9\n10,b,2"),
        (f"SELECT c1, sum(c2) FROM {COMMAS} GROUP BY c1", b"1,4\n2,20\n1,6"),
        ('SELECT k, v FROM http_stream("format" = "csv_with_names")', b"v\tk\n10\t1\n20\t2\n"),
        ('SELECT * FROM http_stream("format" = "json")', b'{"k":1,"v":10}\n{"v":20,"k":2}'),
        (
            'SELECT * FROM http_stream("format" = "csv", "compress_type" = "gz")',
            gzip.compress(b"1\t10\n2\t20", mtime=0),
        ),
    ],
    ids=["filter", "groups", "names", "json", "gzip"],
)
def test_rows(server, database, connection, query, body):
    rows(connection, CREATE_TABLE)
    sql = f"INSERT INTO {database}.t WITH LABEL once (id, amount) {query}"
    reply = load(server, sql, body)
    assert (reply["Message"], reply["Label"], reply["NumberLoadedRows"]) == ("OK", "once", 2)
    assert load(server, sql, body)["Status"] == "Label Already Exists"
    assert rows(connection, "SELECT id, amount FROM t ORDER BY id") == [(1, 10), (2, 20)]


def test_a_long_body_in_two_phases(server, database, connection):
    rows(connection, CREATE_TABLE)
    sql = f"INSERT INTO {database}.t SELECT * FROM {COMMAS}"
    assert "no columns" in load(server, sql, b"")["Message"]
    reply = load(server, sql, csv_rows(0, 60_000), two_phase_commit="true")
    assert rows(connection, "SELECT count(*) FROM t") == [(0,)]
    headers = {"txn_operation": "commit", "txn_id": reply["TxnId"]}
    server.request("PUT", f"/api/{database}/_stream_load_2pc", b"", headers)
    assert rows(connection, "SELECT count(DISTINCT note) FROM t") == [(60_000,)]


def test_refusals_and_bad_rows(start_server):
    server = start_server()
    sql = f"INSERT INTO db.t (id, amount) SELECT * FROM {COMMAS}"
    with server.connect("db") as root:
        rows(root, CREATE_TABLE)
        rows(root, "CREATE USER writer")
        assert "denied" in load(server, sql, b"1,1", "writer:")["Message"]
        rows(root, "GRANT LOAD_PRIV ON db.t TO writer")
        for statement, body, headers, complaint in [
            ("DROP TABLE db.t", b"", {}, "must be one INSERT"),
            (sql.replace("db.", ""), b"", {}, "must be one INSERT"),
            (f"{sql}; {sql}", b"", {}, "must be one INSERT"),
            ("INSERT INTO db.t (id) VALUES (1)", b"", {}, "FROM http_stream"),
            ("INSERT INTO db.t SELECT * FROM db.t", b"", {}, "cannot read table [t]"),
            ('INSERT INTO db.t SELECT * FROM local("file_path" = "x")', b"", {}, "local()"),
            (sql, b"1,1", {"where": "id > 1"}, "takes the place of"),
            (sql, b"1,1\n2", {}, "Line 2"),
            (sql, b"1,1\n\\N,1", {}, "Column 'id' cannot be null"),
            (sql, b"1,many", {"strict_mode": "true"}, "many"),
        ]:
            reply = load(server, statement, body, "writer:", **headers)
            assert reply["Status"] == "Fail"
            assert complaint in reply["Message"]
        reply = load(server, sql, b"1,1\n\\N,1", "writer:", max_filter_ratio="0.5")
        assert (reply["NumberLoadedRows"], reply["NumberFilteredRows"]) == (1, 1)
        assert "/api/db/t/_load_error_log/" in reply["ErrorURL"]
        assert rows(root, "SELECT id FROM t") == [(1,)]


@pytest.mark.parametrize("joint", [b"\n", b","], ids=["lines", "array"])
def test_a_late_key_is_not_lost(server, database, connection, joint):
    def body(last):
        records = joint.join([b'{"a":1}'] * 140_000 + [last])
        return b"[%s]" % records if joint == b"," else records

    rows(connection, "CREATE TABLE t (a INT)")
    sql = f"INSERT INTO {database}.t SELECT * FROM http_stream()"
    message = load(server, sql, body(b'{"a":2,"b":5}'))["Message"]
    assert "key 'b' first comes in row 140001" in message
    assert "dory load" in message
    assert rows(connection, "SELECT count(*) FROM t") == [(0,)]
    assert load(server, sql, body(b'{"a":2}'))["NumberLoadedRows"] == 140_001


def test_columns_that_stay_strings(server, database, connection):
    rows(connection, "CREATE TABLE t (a STRING, b STRING)")
    sql = f"INSERT INTO {database}.t SELECT * FROM http_stream('string_columns' = '%s')"
    for numbers in ["0", "3", "1x", "-1"]:
        assert "numbers up to 2" in load(server, sql % numbers, b"+1,+2")["Message"]
    assert load(server, sql % "2", b"a,b\n1e1,1e1\n")["Message"] == "OK"
    assert rows(connection, "SELECT * FROM t") == [("10", "1e1")]
