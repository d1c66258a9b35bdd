"""`dory sql`, at a real terminal and in scripts, with no server and on one."""

import csv
import io
import json
import os
import pty
import re
import select
import signal
import socket
import subprocess
import termios
import time

import pytest

from tests.support.process import HOST, PATIENCE_S
from tests.support.server import rows

UP = "\033[A"
CONTROL_C, CONTROL_D, CONTROL_R = "\x03", "\x04", "\x12"
ENDLESS = "SELECT max(md5(number)) FROM numbers('number' = '1000000000000');"


class Terminal:
    """A program whose controlling terminal is ours, so that Ctrl-C is a key like any other."""

    def __init__(self, command, home):
        self.ours, theirs = pty.openpty()
        self.modes = termios.tcgetattr(self.ours)
        environment = os.environ | {"TERM": "xterm", "HOME": str(home)}
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        self.process = subprocess.Popen(["setsid", "--ctty", *command], env=environment, **streams)
        os.close(theirs)
        self.unread = b""

    def type(self, keys):
        os.write(self.ours, keys.encode())

    def expect(self, pattern):
        """Give all that is shown up to the end of a match."""
        deadline = time.monotonic() + PATIENCE_S
        while not (found := re.search(pattern.encode(), self.unread)):
            left_s = max(deadline - time.monotonic(), 0)
            assert left_s and select.select([self.ours], [], [], left_s)[0], self.unread
            self.unread += os.read(self.ours, 4096).replace(b"\r", b"")
        shown, self.unread = self.unread[: found.end()], self.unread[found.end() :]
        return shown.decode()

    def run(self, keys):
        self.type(keys + "\n")
        return self.expect(r"(?m)^\w+> ")

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)


@pytest.fixture
def open_terminal(binary, tmp_path):
    terminals = []

    def start(*flags, prompt=r"(?m)^\w+> "):
        terminals.append(Terminal([binary, "sql", *flags], tmp_path))
        terminals[-1].expect(prompt)
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.close()


@pytest.fixture(params=["embedded", "remote"])
def place(request, binary, server, database, tmp_path):
    """The flags that lead to an empty database."""
    if request.param == "remote":
        return ["--port", str(server.mysql_port), "-D", database]
    data = ["--data", tmp_path / "data"]
    subprocess.run([binary, "sql", *data, "-e", f"CREATE DATABASE {database}"], check=True)
    return [*data, "--database", database]


def script(binary, *flags):
    command = [binary, "sql", *flags]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def test_tables_are_aligned_and_timed(open_terminal, place):
    shell = open_terminal(*place)
    shown = shell.run(r"SELECT '東京' AS town, 5 AS n UNION ALL SELECT 'a\nb', 100 ORDER BY n;")
    table = """
+------+-----+
| town |   n |
+------+-----+
| 東京 |   5 |
| a    | 100 |
| b    |     |
+------+-----+
"""
    assert re.search(re.escape(table) + r"2 rows \(\d+\.\d+ m?s\)", shown), shown
    assert "| \\x1b[2J |" in shell.run("SELECT concat(unhex('1b'), '[2J') AS a;")
    assert "\n   a: 1\nlong: NULL\n" in shell.run(r"SELECT 1 AS a, NULL AS `long`\G")
    assert "Warning: Variable 'runtime_filter_mode'" in shell.run("SET runtime_filter_mode = 'a';")
    assert "| Warning |" in shell.run("SHOW WARNINGS;")
    assert "Ctrl-C" in shell.run("help")
    shell.run(r"\f csv")
    assert "\na,b\n1,2\n" in shell.run("SELECT 1 AS a, 2 AS b;")
    shell.type(CONTROL_D)
    assert shell.process.wait(PATIENCE_S) == 0
    assert termios.tcgetattr(shell.ours) == shell.modes


def test_completion(open_terminal, place, database):
    shell = open_terminal(*place)
    shell.run("CREATE TABLE voyages (harbour INT, harpoon INT, `odd name` INT);")

    def completes(typed, added):
        shell.type(typed)
        shell.expect(re.escape(typed[-3:]))
        shell.type("\t")
        return shell.expect(added)

    completes("sele", "ct")
    completes(f" count(*) + 41 AS n FROM {database}.voy", "ages")
    assert "harbour" in completes(" v WHERE v.har", "harpoon")
    completes("b", "our")
    completes(" > bitmap_coun", "t")
    completes("(to_bitmap(od", "`")
    assert "| 41 |" in shell.run("));")
    # Nobody waits for a pasted tab to be completed.
    assert "| 2 |" in shell.run("SELECT length('a\t') AS n FROM (SELECT 1) voy\tLIMIT 1;")


def test_history_lasts_but_keeps_no_password(open_terminal, tmp_path):
    first = open_terminal()
    first.run("SELECT 6 * 7 AS answer;")
    first.type("SELECT length('\\\\')\n")
    first.expect("-> ")
    first.run("+ 100 AS n;")
    first.run("CREATE USER ann IDENTIFIED BY 'hunter2';")
    history = tmp_path / ".dory_history"
    assert "hunter2" not in history.read_text()
    assert history.stat().st_mode & 0o077 == 0
    second = open_terminal()
    second.type(UP + "\n")
    second.expect(r"\| 101 \|[^>]*> ")
    second.type(CONTROL_R + "answer\n")
    second.expect(r"\| +42 \|")


def test_progress_and_control_c(open_terminal, place):
    shell = open_terminal(*place)
    shell.type(ENDLESS + "\n")
    shell.expect(r"\d\.\d s, [\d.]+ million rows scanned")
    shell.type(CONTROL_C)
    shell.expect(r"\033\[KERROR 1317[^>]*> ")
    shell.type("SELECT never\n")
    shell.expect("-> ")
    shell.type(CONTROL_C)
    shell.expect(r"(?m)^\w+> ")
    assert "| 42 |" in shell.run("SELECT 42;")


def test_a_password_is_asked_for_and_a_lost_connection_renewed(open_terminal, server, database):
    with server.connect() as root:
        rows(root, f"CREATE USER shy_{database} IDENTIFIED BY 'hunter2'")
        flags = ["--port", str(server.mysql_port), "--user", f"shy_{database}"]
        shell = open_terminal(*flags, prompt="Password: ")
        assert "hunter2" not in shell.run("hunter2")
        [identity] = re.findall(r"\| +(\d+) \|", shell.run("SELECT connection_id();"))
        rows(root, f"KILL {identity}")
    assert "Connected again" in shell.run("SELECT 1;")
    assert "| 42 |" in shell.run("SELECT 42;")


def test_formats(binary, place):
    query = r"""SELECT 1 AS i, 1.50 AS d, true AS b, NULL AS z, '' AS e, 'a,"b"\n\\é' AS `t,t`,
        DATE '2026-01-02' AS day, CAST('nan' AS DOUBLE) AS nan, json_parse('{"k": [1]}') AS j,
        [1, 2] AS a, CAST(7 AS LARGEINT) AS big FROM numbers('number' = '2')"""
    text = 'a,"b"\n\\é'
    row = {"i": 1, "d": 1.5, "b": True, "z": None, "e": "", "t,t": text, "day": "2026-01-02"}
    row |= {"nan": "NaN", "j": {"k": [1]}, "a": "[1, 2]", "big": "7"}

    def answer(name, sql=query):
        result = script(binary, *place, "--format", name, "-e", sql)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    assert json.loads(answer("json")) == [row, row]
    assert [json.loads(line) for line in answer("jsonl").splitlines()] == [row, row]
    heading, first, second = csv.reader(io.StringIO(answer("csv")))
    assert (heading, first[:6], second) == (list(row), ["1", "1.50", "1", "", "", text], first)
    assert answer("csv", "SELECT NULL AS z, '' AS e") == 'z,e\n\\N,""\n'
    assert answer("csv", "SELECT NULL AS z, '' AS e, 1 AS n") == 'z,e,n\n,"",1\n'
    assert answer("json", "SET @a = 1; SELECT 1 LIMIT 0") == "[]\n"
    assert answer("table", "SELECT 1 AS a").startswith("+---+\n| a |\n+---+\n| 1 |\n+---+\n1 row")
    timed = script(binary, *place, "--timing", "-e", "SELECT 1 AS a")
    assert (timed.stdout, timed.stderr[:7]) == ("a\n1\n", "1 row (")


def test_exit_statuses(binary, server):
    assert script(binary, "-e", "SELECT absent").returncode == 1
    assert script(binary, "-D", "absent", "-e", "SELECT 1").returncode == 1
    assert script(binary, "--format", "xml").returncode == 2
    assert script(binary, "--port", str(server.mysql_port), "--user", "nobody").returncode == 3
    with socket.socket() as deaf:
        deaf.bind((HOST, 0))
        assert script(binary, "--port", str(deaf.getsockname()[1])).returncode == 3
    command = [binary, "sql", "-e", f"SELECT 1; {ENDLESS}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as shell:
        shell.stdout.readline()
        shell.send_signal(signal.SIGINT)
        assert shell.wait(PATIENCE_S) == 130


@pytest.mark.parametrize("command", ["serve", "sql", "load", "check"])
def test_help_fits_a_terminal_and_its_examples_use_real_flags(binary, command):
    text = subprocess.check_output([binary, command, "--help"], text=True)
    assert max(map(len, text.splitlines())) <= 80
    options, _, examples = text.partition("Options:")[2].partition("Examples:")
    assert set() < set(re.findall(r"--[\w-]+", examples)) <= set(options.split())


@pytest.mark.parametrize("name", ["json", "jsonl"])
def test_json_loses_no_value(binary, place, name):
    def answer(sql):
        return script(binary, *place, "--format", name, "-e", sql)

    assert '{"x":1,"x_2_2":2,"x_2":3,"x_4":4}' in answer("SELECT 1 x, 2 x, 3 x_2, 4 x").stdout
    binary_value = answer("SELECT unhex('ff00') AS b")
    assert (binary_value.returncode, binary_value.stdout) == (1, "")
    assert "Column 'b' of row 1 is not UTF-8" in binary_value.stderr


@pytest.mark.parametrize("columns", ["v", "v, v AS w"])
def test_csv_loads_again_with_its_nulls(binary, server, database, connection, tmp_path, columns):
    rows(connection, "CREATE TABLE t (k INT, v STRING)")
    rows(connection, r"INSERT INTO t VALUES (1, 'a'), (2, NULL), (3, '\\N'), (4, 'b')")
    port = ["--port", str(server.mysql_port)]
    query = f"SELECT {columns} FROM {database}.t ORDER BY 1"
    path = tmp_path / "out.csv"
    path.write_text(script(binary, *port, "--format", "csv", "-e", query).stdout)
    flags = [*port, "--table", f"{database}.copy", "--header-lines", "1"]
    subprocess.run([binary, "load", path, *flags], check=True)
    assert rows(connection, "SELECT * FROM copy ORDER BY 1") == rows(connection, query)


def test_messages_cannot_steer_the_terminal(binary, open_terminal, place):
    statement = "SET time_zone = concat(unhex('1b'), '[2J');"
    for shown in [
        script(binary, *place, "-e", statement).stderr,
        open_terminal(*place).run(statement),
    ]:
        assert "\\x1b[2J" in shown
        assert "\x1b[2J" not in shown
