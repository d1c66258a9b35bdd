"""The edges of the MySQL protocol, HTTP and the command line."""

import base64
import http.client
import json
import os
import pty
import select
import signal
import socket
import subprocess

import pymysql
import pytest
from pymysql.constants import CLIENT, COMMAND
from pymysql.protocol import FieldDescriptorPacket

from tests.support.process import HOST, PATIENCE_S
from tests.support.server import rows, value

PACKET_BYTES = 2**24 - 1


# A row's length prefix takes 4 bytes, and the query around the text 13.
@pytest.mark.parametrize("length", [PACKET_BYTES - 4, PACKET_BYTES - 13, 2 * PACKET_BYTES + 5])
def test_messages_that_span_packets(connection, length):
    text = ("0123456" * length)[:length]
    assert value(connection, f"SELECT '{text}' t ") == text
    assert value(connection, "SELECT 1") == 1


def test_several_statements_need_the_clients_consent(server):
    script = "SELECT 1; SET query_timeout = 5; SELECT ';'; SELECT absent; SELECT 3"
    with server.connect() as connection:
        with pytest.raises(pymysql.ProgrammingError, match="one statement"):
            rows(connection, script)
        assert value(connection, "SELECT ';' ; -- done") == ";"
    with server.connect(client_flag=CLIENT.MULTI_STATEMENTS) as connection:
        cursor = connection.cursor()
        cursor.execute(script)
        assert cursor.fetchall() == ((1,),)
        assert cursor.nextset()
        assert cursor.nextset()
        assert cursor.fetchall() == ((";",),)
        with pytest.raises(pymysql.MySQLError, match="absent"):
            cursor.nextset()
        assert value(connection, "SELECT @@query_timeout") == 5


def test_an_error_after_some_rows_keeps_the_connection(connection):
    sql = 'SELECT DATE \'2000-01-01\' + INTERVAL number MONTH FROM numbers("number" = "200000")'
    with pytest.raises(pymysql.MySQLError, match="out of range"):
        rows(connection, sql)
    assert value(connection, "SELECT 1") == 1


def test_commands_other_than_queries(server, database):
    with server.connect() as connection:
        connection.ping(reconnect=False)
        connection.select_db(database)
        assert value(connection, "SELECT database()") == database
        with pytest.raises(pymysql.MySQLError, match="Unknown command"):
            connection._execute_command(COMMAND.COM_BINLOG_DUMP, "")
            connection._read_ok_packet()
        assert value(connection, "SELECT connection_id()") == connection.thread_id()
    with pytest.raises(pymysql.MySQLError) as caught:
        server.connect("absent")
    assert caught.value.args[0] == 1049


def test_the_field_list_that_clients_complete_names_from(connection):
    rows(connection, "CREATE TABLE t (id INT NOT NULL, note STRING)")
    connection._execute_command(COMMAND.COM_FIELD_LIST, b"t\0")
    fields = [connection._read_packet(FieldDescriptorPacket) for _ in range(2)]
    assert [(field.name, field.flags & 1) for field in fields] == [("id", 1), ("note", 0)]
    assert connection._read_packet().is_eof_packet()
    with pytest.raises(pymysql.MySQLError, match="absent"):
        connection._execute_command(COMMAND.COM_FIELD_LIST, b"absent\0")
        connection._read_packet()
    assert value(connection, "SELECT 1") == 1


def test_every_truncated_login_is_refused(server):
    flags = CLIENT.PROTOCOL_41 | CLIENT.SECURE_CONNECTION
    login = flags.to_bytes(4, "little") + bytes(28) + b"root\0\0"
    for length in range(len(login) + 1):
        with socket.create_connection((HOST, server.mysql_port), PATIENCE_S) as client:
            reader = client.makefile("rb")
            reader.read(int.from_bytes(reader.read(4), "little"))
            client.sendall(length.to_bytes(3, "little") + b"\1" + login[:length])
            assert reader.read(5)[4] == (0 if length == len(login) else 0xFF)
            reader.close()


def test_http_refusals_keep_the_connection(server):
    wrong = {"Authorization": "Basic " + base64.b64encode(b"root:wrong").decode()}
    web = http.client.HTTPConnection(HOST, server.http_port, timeout=PATIENCE_S)
    for method, path, headers, status, text in [
        ("GET", "/absent%22", {}, 404, '/absent"'),
        ("POST", "/api/db/t/_stream_load", {}, 405, "PUT"),
        ("PUT", "/api/db/t/_stream_load", {}, 401, "authentication"),
        ("PUT", "/api/db/t/_stream_load", {"Authorization": "Basic !"}, 401, "authentication"),
        ("PUT", "/api/db/t/_stream_load", wrong, 401, "root"),
    ]:
        web.request(method, path, b"1\n" * 1_000_000, headers)
        reply = web.getresponse()
        assert (reply.status, reply.will_close) == (status, False)
        assert text in json.load(reply)["Message"]
    web.close()


def test_a_port_in_use_is_named(server, binary, tmp_path):
    ports = ["--mysql-port", "0", "--http-port", str(server.http_port)]
    command = [binary, "serve", "--data", tmp_path, *ports]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert result.returncode == 1
    assert f"port {server.http_port}" in result.stderr


@pytest.mark.parametrize(
    "words", [["swim"], ["sql", "--fast"], ["sql", "--threads=0"], ["sql", "--data"]]
)
def test_bad_usage_is_named(binary, words):
    result = subprocess.run([binary, *words], capture_output=True, text=True, timeout=PATIENCE_S)
    assert result.returncode == 2
    assert words[-1].partition("=")[0] in result.stderr


def test_the_shell_survives_errors_and_interrupts(binary, tmp_path):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "dumb", "TMPDIR": str(tmp_path)}
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}

    def await_output(*texts):
        seen = b""
        for text in texts:
            while text.encode() not in seen:
                assert select.select([ours], [], [], PATIENCE_S)[0], seen
                seen += os.read(ours, 4096)
            seen = seen.partition(text.encode())[2]

    with subprocess.Popen([binary, "sql"], env=environment, **streams) as shell:
        try:
            await_output("dory> ")
            os.write(ours, b"SELECT absent;\n")
            await_output("ERROR 1054", "dory> ")
            os.write(ours, b"SELECT 1; SELECT sleep(1000);\n")
            await_output("1 row")
            shell.send_signal(signal.SIGINT)
            await_output("ERROR 1317", "dory> ")
            os.write(ours, "SELECT 'é' AS word,\n7 AS number;\n".encode())
            await_output("| word | number |", "| é    |      7 |", "dory> ")
            os.write(ours, b"exit\n")
            assert shell.wait(PATIENCE_S) == 0
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)
    assert not list(tmp_path.iterdir())
