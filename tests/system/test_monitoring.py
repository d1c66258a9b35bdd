"""/metrics, and the slow-query and audit logs."""

import json
import resource
import socket
from contextlib import suppress

import pymysql
import pytest

from tests.support.metrics import families, scrape
from tests.support.process import HOST
from tests.support.server import rows, value, wait_until


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def settle(connection):
    """A statement is noted after its answer, but before the connection takes another command."""
    connection.ping(reconnect=False)


def test_metrics_agree_with_show_status(server, connection):
    assert "authentication" in server.request("GET", "/metrics", user=None)["Message"]
    before = scrape(server)
    status = {name: int(number) for name, number in rows(connection, "SHOW STATUS")}
    after = scrape(server)
    assert sum(isinstance(key, str) and "duration" not in key for key in after) == len(status)
    assert after["memory_limit_bytes"] == status["Memory_limit_bytes"]
    assert after["questions_total"] == status["Questions"] > before["questions_total"]
    assert after["uptime_seconds"] >= status["Uptime"]
    assert after["fluss_remote_calls_total"] == status["Fluss_remote_calls"]
    for family in families(server):
        assert family.documentation
        assert family.type in {"counter", "gauge", "histogram"}


def test_metrics_count_the_work(start_server):
    server = start_server()
    with server.connect("db") as connection:
        rows(connection, "CREATE TABLE t (k INT NOT NULL) DUPLICATE KEY (k)")
        rows(connection, "SET GLOBAL disable_auto_compaction = true")
        settle(connection)
        before = scrape(server)
        rows(connection, "INSERT INTO t VALUES (1), (2)")
        server.stream_load("db", "t", b"3\n4\n5\nx\n", {"max_filter_ratio": "0.5"})
        server.stream_load("db", "t", b"x\n", {})
        rows(connection, "SELECT k FROM t")
        rows(connection, "SELECT sleep(1)")
        with pytest.raises(pymysql.Error):
            rows(connection, "SELECT nothing")
        settle(connection)
        after = scrape(server)
        gains = {
            "statement_duration_seconds_count": 4,
            "statement_errors_total": 1,
            "rows_written_total": 2,
            "rows_returned_total": 6,
            "stream_load_duration_seconds_count": 2,
            "stream_load_errors_total": 1,
            "stream_load_rows_total": 3,
            "stream_load_filtered_rows_total": 2,
            "stream_load_bytes_total": 10,
            ("stored_rows", "db"): 5,
            ("partition_rowsets_max", "db"): 2,
            ("statement_duration_seconds_bucket", "+Inf"): 4,
        }
        assert {key: after[key] - before[key] for key in gains} == gains
        quick = "statement_duration_seconds_bucket", "0.25"
        assert after[quick] < after["statement_duration_seconds_count"]
        assert after["statement_duration_seconds_sum"] >= 1
        assert after["rows_scanned_total"] >= 5
        assert after["commits_total"] >= before["commits_total"] + 2
        assert after["stored_bytes", "db"] > 0
        assert after["tables", "db"] == 1

        rows(connection, "ADMIN COMPACT TABLE t")
        rows(connection, "CREATE MATERIALIZED VIEW v BUILD IMMEDIATE AS SELECT count(*) n FROM t")
        assert scrape(server)["compactions_total"] == 1
        wait_until(lambda: scrape(server)["view_refreshes_total"] == 1, "the view is refreshed")


def test_metrics_name_only_the_databases_of_their_reader(server, database, connection):
    rows(connection, f"CREATE USER watcher_{database}")
    user = f"watcher_{database}:"
    assert ("tables", database) not in scrape(server, user)
    rows(connection, f"GRANT SELECT_PRIV ON {database}.* TO watcher_{database}")
    assert [key for key in scrape(server, user) if key[0] == "tables"] == [("tables", database)]
    rows(connection, f"CREATE DATABASE other_{database}")
    rows(connection, f"GRANT SHOW_VIEW_PRIV ON *.*.* TO watcher_{database}")
    assert ("tables", f"other_{database}") in scrape(server, user)


def test_the_slow_log_has_only_slow_statements(start_server):
    server = start_server("--qe-slow-log-ms", "1000")
    with server.connect("db") as connection:
        rows(connection, "SELECT 1")
        settle(connection)
        assert not (server.data / "log" / "audit.log").exists()
        rows(connection, "SELECT sleep(1)")
        rows(connection, "ADMIN SET FRONTEND CONFIG ('qe_slow_log_ms' = '-1')")
        rows(connection, "SELECT sleep(1) AS unlogged")
        settle(connection)
    lines = lines_of(server.data / "log" / "slow.log")
    assert all(line["time_ms"] >= 1000 for line in lines)
    assert [line["statement"] for line in lines if "SELECT" in line["statement"]] == [
        "SELECT sleep(1)"
    ]
    assert scrape(server)["slow_queries_total"] == len(lines)


def test_the_audit_log_has_statements_loads_and_refusals(start_server, tmp_path):
    server = start_server("--enable-audit-log", "--audit-log-dir", str(tmp_path / "logs"))
    log = tmp_path / "logs" / "audit.log"
    awkward = "SELECT 'é \"\n\\\\' FROM t"
    with server.connect("db") as connection:
        rows(connection, "CREATE TABLE t (k INT)")
        rows(connection, "INSERT INTO t VALUES (1), (2)")
        rows(connection, awkward)
        rows(connection, "PREPARE s FROM 'SELECT k FROM t'")
        rows(connection, "EXECUTE s")
        with suppress(pymysql.Error):
            rows(connection, "SELEC 1")
        settle(connection)
        identity = connection.thread_id()
    server.stream_load("db", "t", b"3\n4\n5\n", {"label": "first"})
    server.stream_load("db", "t", b"3\n", {"label": "first"})
    server.request("GET", "/metrics", user="nobody:guess")
    with socket.create_connection((HOST, server.http_port)) as upload:
        head = "PUT /api/db/t/_stream_load HTTP/1.1\r\nAuthorization: Basic cm9vdDo=\r\n"
        upload.sendall(f"{head}Host: {HOST}\r\nContent-Length: 9\r\n\r\n1\n".encode())
    wait_until(lambda: "never ended" in log.read_text(), "the load is abandoned")

    lines = lines_of(log)
    assert all(line["client"].startswith(f"{HOST}:") for line in lines)
    assert [
        (line["statement"], line["rows"], line["state"], line.get("error_code"))
        for line in lines
        if line["connection"] == identity and not line["statement"].startswith("SET ")
    ] == [
        ("CREATE TABLE t (k INT)", 0, "ok", None),
        ("INSERT INTO t VALUES (1), (2)", 2, "ok", None),
        (awkward, 2, "ok", None),
        ("SELECT k FROM t", 0, "ok", None),
        ("SELECT k FROM t", 2, "ok", None),
        ("SELEC 1", 0, "error", 1064),
    ]
    loaded, repeated, refused, abandoned = lines[-4:]
    expected = {"kind": "load", "user": "root", "database": "db", "table": "t", "label": "first"}
    assert loaded.items() >= (expected | {"state": "ok", "rows": 3, "bytes": 6}).items()
    assert repeated.items() >= (expected | {"state": "error", "rows": 0}).items()
    assert refused.items() >= {"kind": "login", "user": "nobody", "error_code": 1045}.items()
    assert (abandoned["kind"], abandoned["state"]) == ("load", "error")
    assert "guess" not in log.read_text()
    assert log.stat().st_mode & 0o007 == 0


def test_the_audit_log_has_a_denied_load(start_server):
    server = start_server("--enable-audit-log")
    with server.connect("db") as connection:
        rows(connection, "CREATE USER ann")
        settle(connection)
    server.request("PUT", "/api/db/t/_stream_load", b"1\n", user="ann:")
    [line] = [it for it in lines_of(server.data / "log" / "audit.log") if it["user"] == "ann"]
    assert (line["kind"], line["state"]) == ("request", "error")
    assert "LOAD_PRIV" in line["error"]


def test_no_secret_is_logged(start_server):
    server = start_server("--enable-audit-log", "--qe-slow-log-ms", "0")
    statements = [
        "CREATE USER ann IDENTIFIED BY 'hunter2'",
        "CREATE USER ann IDENTIFIED BYE 'hunter2'",
        "SET PASSWORD FOR ann = PASSWORD('hunter2')",
        "SET PASSWORD FOR ann = 'hunter2'",
        "CREATE CATALOG c PROPERTIES ('type' = 'hunter2')",
        "SELECT * FROM s3('s3.secret_key' = 'hunter2')",
        "PREPARE s FROM 'SET PASSWORD FOR ann = PASSWORD(''hunter2'')'",
        "EXECUTE s",
    ]
    with server.connect() as connection:
        for statement in statements:
            with suppress(pymysql.Error):
                rows(connection, statement)
        settle(connection)
    for name in ("audit.log", "slow.log"):
        text = (server.data / "log" / name).read_text()
        assert "hunter2" not in text
        assert sum("***" in line for line in text.splitlines()) == len(statements)


def test_a_statement_cannot_hide_from_the_audit_log(start_server):
    server = start_server("--enable-audit-log")
    padding = "x" * 70_000
    long_query = f"SELECT '{padding}'"
    logged = {
        f"DROP /*{padding}*/ DATABASE p": "DROP DATABASE p",
        f"DROP /*+{padding}*/ -- /*+ no */\n{' ' * 70_000}TABLE p.t": "DROP TABLE p.t",
        f"SELECT /*+ hint */ #{padding}\n'a  b'": "SELECT /*+ hint */ 'a  b'",
        long_query: f"{long_query[: 64 << 10]} /* cut from 70009 bytes */",
        f"SET PASSWORD FOR a/*{padding}*/= 'hunter2'": "SET PASSWORD FOR a = '***'",
        "CREATE USER 'token_m' IDENTIFIED BY 'x'": "CREATE USER 'token_m' IDENTIFIED BY '***'",
        "GRANT a ON *.* TO 'm' IDENTIFIED BY 'token'": "GRANT a ON *.* TO 'm' IDENTIFIED BY '***'",
        "INSERT INTO t (password) VALUES ('a')": "INSERT INTO t (password) VALUES ('***')",
        "SET @access_tokens = 'a'": "SET @access_tokens = '***'",
        "SELECT tokensecret, 'a'": "SELECT tokensecret, '***'",
    }
    for whole in [
        "GRANT admin_priv ON *.*.* TO 'token_mallory'@'%'",
        "GRANT select_priv ON password.secrets TO 'mallory'",
        "DROP USER 'token_mallory'",
        "SELECT tokens FROM t WHERE tokens = 5 AND city = 'Oslo'",
    ]:
        logged[whole] = whole
    with server.connect() as connection:
        for statement in logged:
            with suppress(pymysql.Error):
                rows(connection, statement)
        settle(connection)
    lines = lines_of(server.data / "log" / "audit.log")
    assert [line["statement"] for line in lines[-len(logged) :]] == list(logged.values())


def test_logs_rotate(start_server):
    server = start_server("--enable-audit-log", "--log-roll-size-mb=1", "--audit-log-roll-num=2")
    with server.connect() as connection:
        for number in range(100):
            rows(connection, f"SELECT {number}, length('{'x' * 50_000}')")
        settle(connection)
    paths = sorted((server.data / "log").glob("audit*"), reverse=True)
    assert [path.name for path in paths] == ["audit.log.2", "audit.log.1", "audit.log"]
    assert all(path.stat().st_size <= 1 << 20 for path in paths)
    lines = [line for path in paths for line in lines_of(path)]
    numbers = [int(line["statement"].split()[1].rstrip(",")) for line in lines]
    assert numbers == list(range(100 - len(numbers), 100))
    assert len(numbers) > 40


def test_a_log_with_no_room_fails_no_query(start_server):
    server = start_server("--enable-audit-log")
    log = server.data / "log" / "audit.log"
    with server.connect() as connection:
        settle(connection)
        unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        room = (log.stat().st_size + 1000, unlimited[1])
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, room)
        assert [value(connection, f"SELECT {number}") for number in range(20)] == list(range(20))
        settle(connection)
        kept = sum(line["statement"].startswith("SELECT") for line in lines_of(log))
        assert 0 < kept == 20 - scrape(server)["audit_lines_lost_total"] < 20
        assert server.log().count("are being lost") == 1
        log.unlink()
        rows(connection, "SELECT 'again'")
        settle(connection)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
    assert [line["statement"] for line in lines_of(log)] == ["SELECT 'again'"]


def test_turning_the_audit_log_off_is_logged(start_server):
    server = start_server("--enable-audit-log")
    statement = "ADMIN SET FRONTEND CONFIG ('enable_audit_log' = 'false')"
    with server.connect() as connection:
        rows(connection, statement)
        rows(connection, "SELECT 1")
        settle(connection)
    assert lines_of(server.data / "log" / "audit.log")[-1]["statement"] == statement
