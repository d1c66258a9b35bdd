"""The command-line clients of MariaDB and of MySQL."""

import pytest
from pymysql.converters import escape_item

from tests.interop.clients.samples import HASHED_USER, TEXTS


@pytest.fixture
def shell(run, installed, login):
    def run_shell(program, script, *options, check=True):
        path = installed / "bin/mysql" if program == "mysql" else program
        flags = [f"--{name}={value}" for name, value in login.items()]
        flags += ["--default-character-set=utf8mb4", "--skip-column-names", *options]
        return run(path, "--no-defaults", *flags, input=script, check=check)

    return run_shell


@pytest.mark.parametrize("program", ["mariadb", "mysql"])
def test_writes_and_reads_every_type(shell, program):
    values = ", ".join(escape_item(text, "utf8") for text in TEXTS)
    script = f"INSERT INTO sample VALUES ({values}); INSERT INTO sample (k) VALUES (2);"
    lines = shell(program, script + "SELECT * FROM sample ORDER BY k;").stdout.splitlines()
    assert [line.split("\t") for line in lines] == [TEXTS, ["2"] + ["NULL"] * (len(TEXTS) - 1)]


@pytest.mark.parametrize("program", ["mariadb", "mysql"])
def test_errors(shell, program):
    assert "ERROR 1146 (42S02)" in shell(program, "SELECT * FROM absent;", check=False).stderr
    assert "ERROR 1045 (28000)" in shell(program, "", "--password=wrong", check=False).stderr


@pytest.mark.parametrize("program", ["mariadb", "mysql"])
def test_status(shell, program, login):
    result = shell(program, "status\n", *(["--commands"] if program == "mysql" else []))
    assert login["database"] in result.stdout
    assert "Uptime" in result.stdout
    assert "ERROR" not in result.stderr


@pytest.mark.parametrize(
    ("program", "options"),
    [
        ("mysql", "--ssl-mode=DISABLED"),
        ("mysql", "--ssl-mode=VERIFY_IDENTITY --ssl-ca={}"),
        ("mysql", f"--ssl-mode=REQUIRED --user={HASHED_USER}"),
        ("mysql", f"--ssl-mode=DISABLED --user={HASHED_USER} --get-server-public-key"),
        ("mariadb", "--skip-ssl"),
        ("mariadb", "--ssl-verify-server-cert --ssl-ca={}"),
        ("mariadb", "--skip-ssl --default-auth=caching_sha2_password"),
    ],
)
def test_ways_to_log_in(shell, certificate, program, options):
    assert shell(program, "SELECT 7;", *options.format(certificate[0]).split()).stdout == "7\n"
