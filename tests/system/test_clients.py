"""The stock mariadb client, PyMySQL and `dory sql`."""

import subprocess
from datetime import date, datetime
from decimal import Decimal

import pymysql
import pytest

from tests.support.process import HOST
from tests.support.server import rows, value


def run(*command, script=""):
    return subprocess.run(command, input=script, capture_output=True, text=True, timeout=60)


def mariadb(server, database, script):
    address = ["--host", HOST, "--port", str(server.mysql_port), "--user", "root"]
    return run("mariadb", "--no-defaults", *address, database, script=script)


def test_mariadb_runs_a_script(server, database):
    script = f"""USE {database};
        CREATE TABLE t (k INT, v STRING);
        INSERT INTO t VALUES (2, NULL), (1, 'one');
        SELECT k, v FROM t ORDER BY k;"""
    result = mariadb(server, database, script)
    assert (result.returncode, result.stdout) == (0, "k\tv\n1\tone\n2\tNULL\n"), result.stderr


def test_mariadb_shows_the_error_number_and_state(server, database):
    result = mariadb(server, database, "SELECT * FROM absent;")
    assert result.returncode == 1
    assert "ERROR 1146 (42S02)" in result.stderr


def test_pymysql_round_trips_each_type(connection):
    columns = {
        "BIGINT": -(2**63),
        "TINYINT": 127,
        "DOUBLE": 0.25,
        "DECIMAL(20, 4)": Decimal("1234567890123456.7891"),
        "DATE": date(2024, 2, 29),
        "DATETIME(6)": datetime(2024, 2, 29, 23, 59, 58, 123456),
        "STRING": 'it\'s "quoted" \\ \n \0 naïve 🐟',
        "INT": None,
    }
    definitions = ", ".join(f"c{index} {name}" for index, name in enumerate(columns))
    row = tuple(columns.values())
    rows(connection, f"CREATE TABLE t ({definitions})")
    insert = f"INSERT INTO t VALUES ({', '.join(['%s'] * len(row))})"
    assert connection.cursor().executemany(insert, [row] * 3) == 3
    assert rows(connection, "SELECT * FROM t") == [row] * 3


def test_pymysql_with_its_default_of_no_autocommit(server, database):
    with server.connect(database, autocommit=False) as connection:
        rows(connection, "CREATE TABLE t (k INT)")
        rows(connection, "INSERT INTO t VALUES (1)")
        connection.commit()
    with server.connect(database) as connection:
        assert value(connection, "SELECT k FROM t") == 1


@pytest.mark.parametrize(
    ("sql", "number", "pattern"),
    [
        ("SELECT 1,\n  2 +\n  FROM t", 1064, r"line 3\b.*\b3\b"),
        ("SELECT 'unclosed", 1064, r"line 1\b"),
        ("SELECT absent FROM t", 1054, "absent"),
        ("SELECT k FROM t a, t b", 1052, r"\bk\b"),
        ("SELECT * FROM absent", 1146, "absent"),
        ("USE absent", 1049, "absent"),
        ("CREATE TABLE t (k INT)", 1050, r"\bt\b"),
    ],
)
def test_errors_have_a_number_and_a_cause(connection, sql, number, pattern):
    rows(connection, "CREATE TABLE t (k INT)")
    with pytest.raises(pymysql.MySQLError, match=pattern) as caught:
        rows(connection, sql)
    assert caught.value.args[0] == number
    assert value(connection, "SELECT 1") == 1


def test_a_wrong_password_is_refused(server):
    with pytest.raises(pymysql.OperationalError) as caught:
        server.connect(password="wrong")
    assert caught.value.args[0] == 1045


def test_order_by_streams_every_row(server, database):
    count = 500_000
    sql = f'SELECT number * 7919 % {count} AS n FROM numbers("number" = "{count}") ORDER BY n DESC'
    assert mariadb(server, database, sql).stdout.split() == ["n", *map(str, range(count)[::-1])]


def test_dory_sql_prints_tab_separated_rows(binary):
    result = run(binary, "sql", "-e", "SELECT 1 + 1 AS two, 'a' AS letter, NULL AS nothing")
    assert (result.returncode, result.stdout) == (0, "two\tletter\tnothing\n2\ta\tNULL\n")


def test_dory_sql_keeps_its_data(binary, tmp_path):
    command = [binary, "sql", "--data", tmp_path / "data"]
    script = "CREATE DATABASE d; USE d; CREATE TABLE t (k INT); INSERT INTO t VALUES (4), (5)"
    assert run(*command, "-e", script).returncode == 0
    result = run(*command, script="SELECT sum(k) AS total\nFROM d.t;\n")
    assert (result.returncode, result.stdout) == (0, "total\n9\n")


def test_dory_sql_stops_at_an_error(binary):
    result = run(binary, "sql", "-e", "SELECT 1 AS a; SELECT absent; SELECT 2 AS b")
    assert (result.returncode, result.stdout) == (1, "a\n1\n")
    assert "absent" in result.stderr


def test_dory_check_finds_a_changed_byte(binary, tmp_path):
    check = [binary, "check", "--data", tmp_path]
    assert "no data directory" in run(*check).stderr
    assert not list(tmp_path.iterdir())
    script = """CREATE DATABASE d; CREATE TABLE d.t (k STRING);
        INSERT INTO d.t SELECT md5(number) FROM numbers("number" = "100000")"""
    assert run(binary, "sql", "--data", tmp_path, "-e", script).returncode == 0
    result = run(*check)
    assert (result.returncode, result.stdout.endswith(": 0 faults\n")) == (0, True)
    segment = max(tmp_path.glob("*/**/*"), key=lambda path: path.stat().st_size)
    content = bytearray(segment.read_bytes())
    content[len(content) // 2] ^= 1
    segment.write_bytes(content)
    result = run(*check)
    assert (result.returncode, result.stdout.endswith(": 1 faults\n")) == (1, True)
