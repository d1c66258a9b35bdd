"""What connectors ask of a frontend, apart from the loads themselves."""

import json
import signal

import pymysql
import pytest

from tests.support.server import rows, value, wait_until
from tests.support.work import CREATE_TABLE, CSV, unfinished_upload


def data_of(reply):
    assert (reply["code"], reply["msg"]) == (0, "success"), reply
    return reply["data"]


def error_of(reply):
    assert (reply["code"], reply["msg"]) == (1, "Error"), reply
    return reply["data"]


def run(server, database, sql, user="root:", **members):
    body = json.dumps({"stmt": sql} | members)
    return server.request("POST", f"/api/query/default_cluster/{database}", body, user=user)


def state_of(server, database, label):
    reply = server.request("GET", f"/api/{database}/get_load_state?label={label}")
    assert reply["state"] == data_of(reply)
    return reply["state"]


def test_nodes(server):
    for path in ["/", "/api/bootstrap", "/api/health"]:
        data_of(server.request("GET", path, user=None))
    assert "authentication" in error_of(server.request("GET", "/api/backends", user=None))
    for host, ip, port in [("localhost:81", "localhost", 81), ("localhost", "127.0.0.1", None)]:
        reply = server.request("GET", "/api/backends?is_alive=true", headers={"Host": host})
        backend = {"ip": ip, "http_port": port or server.http_port, "is_alive": True}
        assert data_of(reply) == {"backends": [backend]}
    data = data_of(server.request("GET", "/rest/v2/manager/node/frontends"))
    [node] = [dict(zip(data["columnNames"], row, strict=True)) for row in data["rows"]]
    assert (node["Host"], int(node["HttpPort"])) == ("127.0.0.1", server.http_port)
    assert int(node["QueryPort"]) == server.mysql_port


def test_schema(server, database, connection):
    columns = """k DATE NOT NULL COMMENT 'a "day"', d DECIMAL(12, 2) SUM, a ARRAY<INT> REPLACE"""
    rows(connection, f"CREATE TABLE t ({columns}) AGGREGATE KEY (k)")
    rows(connection, "CREATE TABLE u (k INT, v STRING) UNIQUE KEY (k)")
    schema = data_of(server.request("GET", f"/api/{database}/t/_schema"))
    assert (schema["status"], schema["keysType"]) == (200, "AGG_KEYS")
    fields = ["name", "type", "comment", "precision", "scale", "aggregation_type"]
    assert [[column.get(field) for field in fields] for column in schema["properties"]] == [
        ["k", "DATEV2", 'a "day"', None, None, ""],
        ["d", "DECIMAL64", "", "12", "2", "SUM"],
        ["a", "ARRAY", "", None, None, "REPLACE"],
    ]
    schema = data_of(server.request("GET", f"/api/internal/{database}/u/_schema"))
    assert (schema["keysType"], len(schema["properties"])) == ("UNIQUE_KEYS", 2)
    assert "missing" in error_of(server.request("GET", f"/api/{database}/missing/_schema"))

    path = f"/api/enable_light_schema_change/{database}/u"
    for drops, name, code in [(True, "v", 0), (False, "new", 0), (False, "k", 0), (True, "K", 1)]:
        body = json.dumps({"isDropColumn": drops, "columnName": name})
        assert server.request("GET", path, body)["code"] == code


def test_query(server, database):
    assert data_of(run(server, database, CREATE_TABLE))["type"] == "exec_status"
    sql = """INSERT INTO t VALUES (1, NULL, 'é"\\n'); SELECT 1;
        SELECT *, 1.50 AS d, DATE '2024-01-31' AS day, [1, 2] AS a, id = 1 AS b,
        CAST('inf' AS DOUBLE) AS f, unhex('ff') AS raw FROM t"""
    answer = data_of(run(server, database, sql))
    assert answer["meta"][:2] == [
        {"name": "id", "type": "BIGINT"},
        {"name": "amount", "type": "INT"},
    ]
    assert answer["data"] == [
        [1, None, 'é"\n', 1.5, "2024-01-31", "[1, 2]", True, "Infinity", "\ufffd"]
    ]
    numbers = 'SELECT * FROM numbers("number" = "5000")'
    assert len(data_of(run(server, database, numbers))["data"]) == 5000
    assert len(data_of(run(server, database, numbers, limit=3))["data"]) == 3
    assert data_of(run(server, "information_schema", "show frontends"))["data"][0][0] == "dory"

    assert "nothing" in error_of(run(server, database, "SELECT nothing"))
    assert "nowhere" in error_of(run(server, "nowhere", "SELECT 1"))
    assert "limit" in error_of(run(server, database, "SELECT 1", limit="many"))
    assert "rolled back" in error_of(run(server, database, "BEGIN; INSERT INTO t (id) VALUES (2)"))
    assert data_of(run(server, database, "SELECT count(*) FROM t"))["data"] == [[1]]
    path = f"/api/query/internal/{database}"
    for body, complaint in [("", "stmt"), ('{"stmt": 1}', "stmt"), ("[", "not a JSON object")]:
        assert complaint in error_of(server.request("POST", path, body))
    assert "16 MB" in error_of(server.request("POST", path, " " * (17 << 20)))
    for origin, code in [
        ("http://elsewhere.example", 1),
        (f"http://127.0.0.1:{server.http_port}", 0),
    ]:
        assert (
            server.request("POST", path, '{"stmt": "SELECT 1"}', {"Origin": origin})["code"] == code
        )


def test_privileges_are_those_of_sql(start_server):
    server = start_server()
    with server.connect("db") as root:
        for sql in ["CREATE TABLE t (k INT)", "CREATE TABLE closed (k INT)", "CREATE USER writer"]:
            rows(root, sql)
        paths = ["/api/db/t/_schema", "/api/enable_light_schema_change/db/t"]
        paths.append("/api/db/get_load_state?label=a")
        for path in paths:
            assert "denied" in error_of(server.request("GET", path, user="writer:"))
        assert "denied" in error_of(run(server, "db", "SELECT 1", user="writer:"))
        rows(root, "GRANT LOAD_PRIV ON db.t TO writer")
        for path in [*paths, "/api/backends"]:
            data_of(server.request("GET", path, user="writer:"))
        assert "denied" in error_of(server.request("GET", "/api/db/closed/_schema", user="writer:"))
        data_of(run(server, "db", "INSERT INTO t VALUES (1)", user="writer:"))
        for sql in ["SELECT * FROM t", "ALTER TABLE t ADD COLUMN v INT", "SHOW TRANSACTION"]:
            assert "denied" in error_of(run(server, "db", sql, user="writer:"))
        rows(root, "GRANT LOAD_PRIV ON db.* TO writer")
        data_of(run(server, "db", "SHOW TRANSACTION", user="writer:"))


def test_labels_are_listed_after_a_restart(start_server):
    server = start_server()
    with server.connect("db") as connection:
        rows(connection, CREATE_TABLE)
        rows(connection, "INSERT INTO t WITH LABEL other (id) VALUES (1)")
    done = server.stream_load("db", "t", b"1,1,a", CSV | {"label": "a_1"})["TxnId"]
    server.stream_load("db", "t", b"2,1,a", CSV | {"label": "a_2", "two_phase_commit": "true"})
    server.stream_load("db", "t", b"bad", CSV | {"label": "a_3"})
    server.stop(signal.SIGKILL)
    server.start()
    with server.connect() as connection, unfinished_upload(server, "db", 10, {"label": "a_4"}):
        wait_until(lambda: state_of(server, "db", "a_4") == "PREPARE", "the load runs")

        def shown(condition):
            listed = rows(connection, f"SHOW TRANSACTION FROM db WHERE {condition}")
            return sorted((row[1], row[3]) for row in listed)

        known = [("a_1", "VISIBLE"), ("a_2", "PRECOMMITTED"), ("a_4", "PREPARE")]
        assert shown("LABEL LIKE 'a_%'") == known
        assert shown("label LIKE '%2'") == known[1:2]
        assert shown("label = 'a_1'") == shown(f"id = {done}") == known[:1]
        assert shown("status = 'visible'") == [known[0], ("other", "VISIBLE")]
        for label, state in [*known, ("a_3", "UNKNOWN"), ("a", "UNKNOWN")]:
            assert state_of(server, "db", label) == state
        with pytest.raises(pymysql.Error, match="No database"):
            rows(connection, "SHOW TRANSACTION")


def test_a_two_phase_load_can_be_aborted_while_it_runs(server, database, connection):
    rows(connection, CREATE_TABLE)
    headers = {"label": "stuck", "two_phase_commit": "true"}
    path = f"/api/{database}/_stream_load_2pc"
    with unfinished_upload(server, database, 50_000, headers):
        wait_until(lambda: state_of(server, database, "stuck") == "PREPARE", "the load runs")
        reply = server.request("PUT", path, b"", {"txn_operation": "commit", "label": "stuck"})
        assert "still loading" in reply["msg"]
        [(number, *_)] = rows(connection, "SHOW TRANSACTION")
        reply = server.request("PUT", path, b"", {"txn_operation": "abort", "txn_id": number})
        assert reply["status"] == "Success"
        assert (
            server.stream_load(database, "t", b"1,1,a", CSV | {"label": "stuck"})["Message"] == "OK"
        )
    assert value(connection, "SELECT count(*) FROM t") == 1


def test_group_commit_and_the_list_of_loads(start_server):
    server = start_server()
    with server.connect("db") as root:
        rows(root, CREATE_TABLE)
        for count, mode in enumerate(["sync_mode", "async_mode"], start=1):
            reply = server.stream_load("db", "t", b"1,1,a", CSV | {"group_commit": mode})
            assert (reply["GroupCommit"], reply["Message"]) == (True, "OK")
            assert reply["Label"] != ""
            assert value(root, "SELECT count(*) FROM t") == count
        assert "off_mode" in server.stream_load("db", "t", b"", {"group_commit": "on"})["Message"]
        reply = server.stream_load("db", "t", b"bad", {"label": "last", "comment": "a try"})
        assert len(rows(root, "SHOW STREAM LOAD WHERE STATUS = 'SUCCESS'")) == 2
        [shown] = rows(root, "SHOW STREAM LOAD FROM db WHERE LABEL LIKE 'la%'")
        assert shown[:7] == ("last", "db", "t", "Fail", reply["Message"], reply["ErrorURL"], 1)
        assert shown[-1] == "a try"
        rows(root, "CREATE USER reader")
        rows(root, "GRANT SELECT_PRIV ON db.t TO reader")
        assert data_of(run(server, "db", "SHOW STREAM LOAD", user="reader:"))["data"] == []
