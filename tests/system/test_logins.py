"""The ways to log in, TLS, where the server may listen, and `dory sql` as a client."""

import http.client
import itertools
import json
import os
import socket
import ssl
import subprocess

import pytest

from tests.support.credentials import make_certificate, native_hash
from tests.support.process import HOST, PATIENCE_S
from tests.support.server import Server, rows, value, wait_until
from tests.support.wire import NATIVE, SHA2, Refusal, Wire, counted, scramble

PASSWORD = "a password of more than twenty bytes"
ACCEPTED, SEND_PASSWORD = b"\1\3", b"\1\4"


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, **options)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def server(binary, certificate, tmp_path_factory):
    flags = ["--tls-cert", certificate[0], "--tls-key", certificate[1]]
    server = Server(binary, tmp_path_factory.mktemp("server"), flags)
    server.start()
    with server.connect() as root:
        rows(root, f"CREATE USER plain IDENTIFIED BY '{PASSWORD}'")
        rows(root, f"CREATE USER hashed IDENTIFIED BY PASSWORD '{native_hash(PASSWORD)}'")
        rows(root, f"CREATE USER modern IDENTIFIED WITH {SHA2} BY '{PASSWORD}'")
        rows(root, f"CREATE USER locked IDENTIFIED BY '{PASSWORD}' ACCOUNT_LOCK")
    yield server
    server.stop_cleanly()


def assert_is(wire, user):
    assert wire.query("SELECT current_user()") == [counted(f"'{user}'@'%'".encode())]


@pytest.mark.parametrize(
    ("user", "method"), [("plain", NATIVE), ("hashed", NATIVE), ("plain", SHA2), ("modern", SHA2)]
)
def test_a_scrambled_password(server, user, method):
    with Wire(server) as wire:
        answer = wire.log_in(user, PASSWORD, method=method)
        if method == SHA2:
            assert answer == ACCEPTED
            wire.read()
        assert_is(wire, user)
    for name, password in [(user, PASSWORD[:-1]), ("nobody", PASSWORD), ("root", PASSWORD)]:
        with Wire(server) as wire, pytest.raises(Refusal, match=r"^1045 28000.*YES"):
            wire.log_in(name, password, method=method)


@pytest.mark.parametrize(
    ("user", "offered", "asked"),
    [("modern", NATIVE, SHA2), ("plain", "dialog", NATIVE), ("plain", SHA2, SHA2)],
)
@pytest.mark.parametrize("password", [PASSWORD, "", "wrong"])
def test_a_switch_of_method(server, user, offered, asked, password):
    with Wire(server) as wire:
        switch = wire.log_in(user, method=offered)
        assert switch == b"\xfe" + asked.encode() + b"\0" + wire.challenge + b"\0"
        wire.write(scramble(asked, password, wire.challenge))
        if password == PASSWORD:
            assert wire.read()[0] == 0 or wire.read()[0] == 0
            assert_is(wire, user)
        else:
            with pytest.raises(Refusal, match=r"^1045"):
                wire.read()


def seal(wire, password, folder):
    wire.write(b"\2")
    (folder / "key.pem").write_bytes(wire.read()[1:])
    masked = bytes(byte ^ mask for byte, mask in zip(password, itertools.cycle(wire.challenge)))
    command = ["openssl", "pkeyutl", "-encrypt", "-pubin", "-inkey", folder / "key.pem"]
    return subprocess.check_output([*command, "-pkeyopt", "rsa_padding_mode:oaep"], input=masked)


@pytest.mark.parametrize("way", ["tls", "rsa", "bare"])
@pytest.mark.parametrize("password", [PASSWORD, "wrong"])
def test_full_authentication(server, certificate, tmp_path, way, password):
    with Wire(server, certificate[0] if way == "tls" else None) as wire:
        assert wire.log_in("hashed", password, method=SHA2) == SEND_PASSWORD
        sent = password.encode() + b"\0"
        wire.write(seal(wire, sent, tmp_path) if way == "rsa" else sent)
        if password == PASSWORD and way != "bare":
            wire.read()
            assert_is(wire, "hashed")
        else:
            with pytest.raises(Refusal, match=r"^1045"):
                wire.read()


def test_a_change_of_user_starts_anew_or_ends_the_connection(server):
    with Wire(server) as wire:
        wire.log_in(database="information_schema")
        wire.query("SET @a = 1")
        handle = wire.prepare("SELECT 1")
        wire.change_user("plain", PASSWORD)
        assert_is(wire, "plain")
        assert wire.query("SELECT @a, database()") == [b"\xfb\xfb"]
        with pytest.raises(Refusal, match=r"^1243"):
            wire.execute(handle)
        with pytest.raises(Refusal, match=r"^3118"):
            wire.change_user("locked", PASSWORD)
        with pytest.raises(EOFError):
            wire.read()


def test_long_messages_through_tls(server, certificate):
    text = "0123456" * 2_500_000
    with server.connect(ssl_ca=certificate[0], ssl_verify_cert=True) as connection:
        assert value(connection, f"SELECT '{text}' t") == text


def test_tls_can_be_required_on_both_ports(binary, certificate, tmp_path):
    config = tmp_path / "dory.conf"
    lines = ["# TLS", f"tls-cert = {certificate[0]}", f"tls-key={certificate[1]}", ""]
    config.write_text("\n".join([*lines, "require-tls = true", "mysql-port = 1"]))
    server = Server(binary, tmp_path, ["--config", str(config)])
    server.start()
    try:
        with Wire(server) as wire, pytest.raises(Refusal, match=r"^3159"):
            wire.log_in()
        with Wire(server, certificate[0]) as wire:
            wire.log_in()
            wire.query("CREATE DATABASE db")
            wire.query("CREATE TABLE db.t (k INT)")
        assert "TLS" in server.stream_load("db", "t", b"1\n", {})["Message"]
        assert "TLS" in server.request("GET", "/", headers={"Accept": "text/html"})["Message"]
        context = ssl.create_default_context(cafile=certificate[0])
        web = http.client.HTTPSConnection(HOST, server.http_port, context=context, timeout=60)
        web.request("GET", "/", headers={"Accept": "text/html"})
        assert b"<title>Dory" in web.getresponse().read()
        for _ in range(2):
            headers = {"Authorization": "Basic cm9vdDo="}
            web.request("PUT", "/api/db/t/_stream_load", b"1234567\n" * 300_000, headers)
            assert json.load(web.getresponse())["NumberLoadedRows"] == 300_000
        web.close()
    finally:
        server.stop_cleanly()


def test_bad_tls_options_are_named(binary, certificate, tmp_path):
    other_key = make_certificate(tmp_path / "other")[1]
    (tmp_path / "bad.conf").write_text("\nswim = 1\n")
    serve = [binary, "serve", "--data", tmp_path / "data", "--mysql-port=0", "--http-port=0"]
    for flags, cause in [
        (["--require-tls"], "needs --tls-cert"),
        (["--tls-cert", certificate[0]], "go together"),
        (["--tls-cert", certificate[0], "--tls-key", other_key], "not the unencrypted key"),
        (["--tls-cert", other_key, "--tls-key", other_key], "no usable certificate"),
        (["--tls-cert", tmp_path / "absent", "--tls-key", other_key], "absent"),
        (["--config", tmp_path / "bad.conf"], "line 2: Unknown option 'swim'"),
    ]:
        result = run(*serve, *flags)
        assert result.returncode != 0
        assert cause in result.stderr


def test_listening_beyond_loopback_needs_a_password_for_root(binary, tmp_path):
    # The port is ours, so the server can never listen on it, whatever it decides.
    with socket.create_server((HOST, 0)) as taken:
        port = str(taken.getsockname()[1])
        serve = [binary, "serve", "--data", tmp_path, "--bind", "0.0.0.0"]
        serve += ["--mysql-port", port, "--http-port", port]
        assert "SET PASSWORD" in run(*serve).stderr
        sql = [binary, "sql", "--data", tmp_path, "-e"]
        assert run(*sql, "SET PASSWORD = PASSWORD('something')").returncode == 0
        assert "in use" in run(*serve).stderr
        assert run(*sql, "SET PASSWORD = PASSWORD('')").returncode == 0
        assert "SET PASSWORD" in run(*serve).stderr


def test_dory_sql_talks_to_a_server(binary, server, certificate, tmp_path):
    client = [binary, "sql", "--host", HOST, "--port", str(server.mysql_port), "--user", "plain"]
    script = "SELECT current_user() AS me, 1.50 AS n, NULL AS z; SET @a = 1; SELECT no; SELECT 2"
    result = run(*client, "--password", PASSWORD, "--tls-ca", certificate[0], "-e", script)
    assert (result.returncode, result.stdout) == (1, "me\tn\tz\n'plain'@'%'\t1.50\tNULL\n")
    assert "ERROR 1054" in result.stderr
    environment = os.environ | {"DORY_PASSWORD": PASSWORD}
    assert run(*client, input="SELECT\n'a\tb' AS t;", env=environment).stdout == "t\na\\tb\n"
    assert "ERROR 1045" in run(*client, "-e", "SELECT 1").stderr
    stranger = make_certificate(tmp_path)[0]
    assert "TLS" in run(*client, "--tls-ca", stranger, "-e", "SELECT 1", env=environment).stderr


def test_dory_sql_cancels_on_the_server(binary, server):
    command = [binary, "sql", "--port", str(server.mysql_port), "-e", "SELECT sleep(1000)"]
    with server.connect() as root, subprocess.Popen(command, stderr=subprocess.PIPE) as client:
        try:
            wait_until(lambda: "sleep(1000)" in str(rows(root, "SHOW PROCESSLIST")), "it runs")
            client.terminate()
            assert b"ERROR 1317" in client.communicate(timeout=PATIENCE_S)[1]
        finally:
            client.kill()
