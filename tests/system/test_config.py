"""Flags, the config file, and the statements that show and change them."""

import subprocess

import pymysql
import pytest

from tests.support.process import HOST
from tests.support.server import rows, value


def config_of(server):
    with server.connect() as connection:
        return {row[0]: row[1] for row in rows(connection, "SHOW FRONTEND CONFIG")}


def check(binary, *flags):
    command = [binary, "serve", "--check-config", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_command_line_wins_over_the_file(start_server, tmp_path):
    config = tmp_path / "dory.conf"
    lines = ["  # a = comment", "", "memory_limit = 256M  # and another", "Threads=3"]
    lines += ['http-hosts = "a #b"', "qe_slow_log_ms = 7", "log_roll_size_mb = 8\r"]
    config.write_text("\n".join(lines))
    server = start_server("--threads=1", "--qe-slow-log-ms=9000", "--config", str(config))
    expected = {
        "memory_limit": str(256 << 20),
        "threads": "1",
        "http_hosts": "a #b",
        "qe_slow_log_ms": "9000",
        "log_roll_size_mb": "8",
        "mysql_port": str(server.mysql_port),
        "audit_log_dir": str(server.data / "log"),
    }
    assert config_of(server).items() >= expected.items()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("swim = 1", "Unknown option 'swim'"),
        ("config = other.conf", "Unknown option 'config'"),
        ("threads", "Expected `name = value`"),
        ("threads = 0", "threads: '0' is not a number from 1 to 1024"),
        ("http_port = 65536", "http_port: '65536' is not a number from 0 to 65535"),
        ("memory_limit = lots", "memory_limit: 'lots' is not a size"),
        ("data =", "data: The value is empty"),
        ('data = "open', "data: A quoted value must end"),
        ("require_tls = maybe", "require_tls: 'maybe' is neither true nor false"),
        ("log_roll_size_mb = 0", "log_roll_size_mb: Variable"),
        ("verbose = loud", "verbose_log: Cannot read 'loud'"),
        pytest.param("data = " + "x" * 5000, "A line may have at most", id="long"),
    ],
)
def test_a_bad_line_is_named(binary, tmp_path, line, cause):
    config = tmp_path / "dory.conf"
    config.write_text(f"threads = 2\n\n{line}\n")
    result = check(binary, "--config", config)
    assert result.returncode == 2
    assert f"{config}, line 3: {cause}" in result.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--tls-cert=absent.pem", "--tls-key=absent.pem"], "Cannot open 'absent.pem'"),
        (["--bind=no..name"], "Cannot listen on 'no..name'"),
        (["--http-hosts=b.example,a.example:8030"], "'a.example:8030' can never match"),
        (["--http-hosts=*.example"], "'*.example' can never match"),
    ],
)
def test_what_could_not_serve_is_not_valid(binary, flags, cause):
    result = check(binary, *flags)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr


def test_what_is_shown_can_be_read_back(binary, server, tmp_path):
    config = tmp_path / "dory.conf"
    shown = config_of(server)
    config.write_text("".join(f"{key} = {text}\n" for key, text in shown.items() if text))
    assert check(binary, "--config", config).returncode == 0
    flags = check(binary, "--help").stdout.replace("--verbose", "--verbose-log").split()
    assert {"--" + key.replace("_", "-") for key in shown} <= set(flags)


def test_admin_set_lasts_until_a_restart(start_server):
    server = start_server("--audit-log-roll-num=4")
    with server.connect() as connection:
        rows(connection, "SET GLOBAL log_roll_size_mb = 5, GLOBAL audit_log_roll_num = 6")
        rows(connection, 'ADMIN SET ALL FRONTENDS CONFIG ("enable_audit_log" = "true")')
        rows(connection, "ADMIN SET FRONTEND CONFIG ('qe_slow_log_ms' = '1') ALL")
        assert value(connection, "SELECT @@qe_slow_log_ms") == 1
        with connection.cursor() as cursor:
            cursor.execute("ADMIN SHOW FRONTEND CONFIG LIKE 'ENABLE_AUDIT%'")
            heading = "Key Value Type IsMutable MasterOnly Comment"
            assert [column[0] for column in cursor.description] == heading.split()
            [row] = cursor.fetchall()
        assert row[:5] == ("enable_audit_log", "true", "boolean", "true", "false")
    server.stop_cleanly()
    server.start()
    expected = {"enable_audit_log": "false", "log_roll_size_mb": "5", "audit_log_roll_num": "4"}
    assert config_of(server).items() >= expected.items()


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ("'swim' = '1'", "does not exist"),
        ("'audit_log_dir' = 'elsewhere'", "not mutable"),
        ("'log_roll_size_mb' = '0'", "from 1 to"),
        ("'verbose_log' = 'loud'", "MODULE=LEVEL"),
    ],
)
def test_a_bad_admin_set_changes_nothing(server, connection, item, cause):
    before = config_of(server)
    with pytest.raises(pymysql.Error, match=cause):
        rows(connection, f"ADMIN SET FRONTEND CONFIG ('qe_slow_log_ms' = '1', {item})")
    assert config_of(server) == before


def test_what_only_tunes_doris_draws_a_warning(connection):
    rows(connection, "ADMIN SET FRONTEND CONFIG ('disable_balance' = 'true')")
    [(_, code, message)] = rows(connection, "SHOW WARNINGS")
    assert (code, "disable_balance" in message) == (1618, True)


def test_config_is_for_administrators(server, database, connection):
    user = f"plain_{database}"
    rows(connection, f"CREATE USER {user}")
    statements = ["ADMIN SHOW CONFIG", "ADMIN SET CONFIG ('enable_audit_log' = 'false')"]
    with pymysql.connect(host=HOST, port=server.mysql_port, user=user) as plain:
        for statement in [*statements, "SET enable_audit_log = false"]:
            with pytest.raises(pymysql.Error, match="ADMIN_PRIV"):
                rows(plain, statement)
        rows(connection, f"GRANT ADMIN_PRIV ON *.*.* TO {user}")
        for statement in statements:
            rows(plain, statement)
