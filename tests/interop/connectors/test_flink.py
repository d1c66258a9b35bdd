"""The official Flink connector, in a Flink cluster of one process."""

import signal
import subprocess
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.process import HOST
from tests.support.work import CREATE_TABLE

LIBRARIES = Path("build/interop/connectors/libs").resolve()
HALTED = 77


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    source = Path(__file__).with_name("Jobs.java")
    options = ["-encoding", "UTF-8", "-proc:none", "-cp", f"{LIBRARIES}/*", "-d", folder]
    subprocess.run(["javac", *options, source], check=True)
    return folder


@pytest.fixture
def run_job(server, classes, tmp_path):
    def run(job, settings=None, status=0):
        properties = {
            "address": f"{HOST}:{server.http_port}",
            "database": "db",
            "login": "writer",
            "password": "open-sesame",
            "file.encoding": "UTF-8",
            "java.io.tmpdir": tmp_path,
            "org.slf4j.simpleLogger.defaultLogLevel": "warn",
            "org.slf4j.simpleLogger.log.org.apache.doris": "info",
        }
        command = ["java", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        command += ["--add-opens=java.base/java.nio=ALL-UNNAMED"]  # For Arrow.
        command += [f"-D{name}={text}" for name, text in (properties | (settings or {})).items()]
        command += ["-cp", f"{LIBRARIES}/*:{classes}", "Jobs", job]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        said = [line for line in result.stderr.splitlines() if not line.startswith("\t")]
        assert result.returncode == status, "\n".join(said[-30:])
        return result.stderr

    return run


def test_each_row_arrives_once_through_crashes_of_both_sides(server, ask, run_job, tmp_path):
    ask("CREATE TABLE t (id BIGINT, note STRING) DUPLICATE KEY (id)")
    count = 60_000
    settings = {
        "count": count,
        "step": 3000,
        "execution.checkpointing.dir": (tmp_path / "checkpoints").as_uri(),
        "execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
    }
    logs = ""
    for step in ["prepared", "checkpointed", "committed"]:
        logs += run_job("numbers", settings | {"halt": step}, HALTED)
        [(total, distinct)] = ask("SELECT count(*), count(DISTINCT id) FROM t")
        assert total == distinct < count
        assert step == "committed" or ask("SHOW TRANSACTION WHERE status = 'precommitted'")
        server.stop(signal.SIGKILL)
        server.start()
        newest = max(
            tmp_path.glob("checkpoints/*/*/_metadata"), key=lambda path: path.stat().st_mtime
        )
        settings["execution.state-recovery.path"] = newest.as_uri()
    logs += run_job("numbers", settings)

    assert ask("SELECT * FROM t ORDER BY id") == [(n, f"number {n}") for n in range(count)]
    assert ask("SHOW TRANSACTION WHERE status != 'visible'") == []
    assert "for exist label" in logs
    assert "has already committed successfully" in logs


def test_a_change_log_in_each_mode(ask, run_job):
    tables = ["streamed", "prepared", "batched"]
    columns = (
        "note STRING, price DECIMAL(10, 2), seen DATETIME(3), is_even BOOLEAN, tags ARRAY<INT>"
    )
    for table in tables:
        ask(f"CREATE TABLE {table} (id BIGINT, {columns}) UNIQUE KEY (id)")
    run_job("changes")
    seen = datetime.fromisoformat("2024-01-31 12:00:00.123")
    wanted = [
        (key, "é +U" if key < 50 else "é +I", Decimal(key) / 100, seen, key % 2 == 0, tags)
        for key in range(10, 100)
        for tags in ["[1, 2]" if key % 3 else None]
    ]
    for table in tables:
        assert ask(f"SELECT * FROM {table} ORDER BY id") == wanted, table


def test_schema_changes(ask, run_job):
    ask(CREATE_TABLE)
    ask("INSERT INTO t VALUES (1, 2, 'three')")
    run_job("alter")
    assert [(row[0], row[1], row[5], row[8]) for row in ask("SHOW FULL COLUMNS FROM t")] == [
        ("id", "bigint", None, ""),
        ("remark", "text", None, "renamed"),
        ("added", "bigint", "7", "wide"),
    ]
    assert ask("SELECT * FROM t") == [(1, "three", 7)]


def test_the_source_reads_a_table_in_splits(ask, run_job, tmp_path):
    columns = "big LARGEINT, price DECIMAL(10, 2), day DATE, seen DATETIME(3), tags ARRAY<INT>"
    ask(f"CREATE TABLE t (id BIGINT, note STRING, {columns}) UNIQUE KEY (id)")
    ask(
        "INSERT INTO t SELECT number, if(number % 4 = 0, NULL, 'é'), -number, 1.25, '2024-02-29', "
        "'1969-12-31 23:59:58.125', [1, NULL] FROM numbers('number' = '70000')"
    )
    ask("GRANT SELECT_PRIV ON db.t TO writer")
    run_job("read", {"filter": "id % 7 = 0", "into": tmp_path / "rows"})
    rest = "1.25, 2024-02-29, 1969-12-31T23:59:58.125, [1,null]"
    wanted = [f"[{n}, {'é' if n % 4 else 'null'}, {-n}, {rest}]" for n in range(0, 70000, 7)]
    assert sorted((tmp_path / "rows").read_text().splitlines()) == sorted(wanted)
