"""Whom the HTTP port answers, and how much it takes from them."""

import contextlib
import http.client
import json
import re
import resource
import socket

import pytest

from tests.support.clocks import hasten_clocks
from tests.support.process import HOST, PATIENCE_S, memory_bytes
from tests.support.server import Server, rows, value, wait_until
from tests.support.work import CREATE_TABLE, CSV

ROOT = {"Authorization": "Basic cm9vdDo="}
QUERY = ("POST", "/api/query/internal/information_schema", '{"stmt": "SELECT 1"}')
BROWSER = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
HEALTH = b"GET /api/health HTTP/1.1\r\nHost: localhost\r\n\r\n"
CONNECTIONS_MAX = 4096


def ask(server, method, path, body=None, headers=None):
    web = http.client.HTTPConnection(HOST, server.http_port, timeout=PATIENCE_S)
    with contextlib.closing(web):
        web.request(method, path, body, ROOT | (headers or {}))
        reply = web.getresponse()
        return reply.status, reply.read().decode(), reply.headers


def dial(server):
    return socket.create_connection((HOST, server.http_port), PATIENCE_S)


def read_reply(line):
    reply = http.client.HTTPResponse(line)
    reply.begin()
    return reply.status, reply.read().decode()


@pytest.fixture
def hold():
    """Keeps any number of sockets open until the test ends."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with contextlib.ExitStack() as sockets:
        yield sockets.enter_context


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST.:1", "db.localhost", "[::1]:80", HOST])
def test_names_of_loopback_are_answered(server, host):
    assert json.loads(ask(server, *QUERY, {"Host": host})[1])["data"]["data"] == [[1]]


@pytest.mark.parametrize(
    "host", ["site.example", "localhost.example:8030", "127.0.0.1.example", "notlocalhost"]
)
def test_a_name_that_was_pointed_at_loopback_is_refused(server, database, connection, host):
    rows(connection, CREATE_TABLE)
    headers = CSV | BROWSER | {"Host": host, "Origin": f"http://{host}"}
    load = ("PUT", f"/api/{database}/t/_stream_load", "1,2,x")
    for request in [("GET", "/", None), ("GET", "/metrics", None), QUERY, load]:
        status, text, _ = ask(server, *request, headers)
        assert (status, "--http-hosts" in text) == (403, True)
    assert value(connection, "SELECT count(*) FROM t") == 0


def test_further_names_can_be_allowed(start_server):
    server = start_server("--http-hosts", "db.example,proxy.example")
    statuses = {"db.example:443": 200, "PROXY.example": 200, "localhost": 200, "db.exam": 403}
    assert {host: ask(server, *QUERY, {"Host": host})[0] for host in statuses} == statuses


def test_other_origins_are_refused(server):
    own = f"http://{HOST}:{server.http_port}"
    request = ("POST", "/console/run", '{"statements": ["SELECT 1"]}')
    statuses = {own: 200, f"{own}0": 403, "http://site.example": 403, "null": 403}
    assert {it: ask(server, *request, {"Origin": it})[0] for it in statuses} == statuses
    _, _, headers = ask(server, "OPTIONS", "/console/run", None, {"Origin": "http://site.example"})
    assert not [name for name in headers if name.lower().startswith("access-control")]


def test_only_a_browser_gets_the_console(server):
    java = "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2"
    for accepted in ["*/*", "application/json", java]:
        assert json.loads(ask(server, "GET", "/", None, {"Accept": accepted})[1])["code"] == 0
    status, page, headers = ask(server, "GET", "/", None, BROWSER)
    assert (status, headers.get_content_type()) == (200, "text/html")
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    paths = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert {ask(server, "GET", f"/{path}")[0] for path in paths} == {200}
    for path in ["/console/app/absent.js", "/console/../CMakeLists.txt", "/console//"]:
        assert ask(server, "GET", path)[0] == 404


def test_the_console_needs_a_login_and_a_sound_body(server):
    for method, path in [("POST", "/console/run"), ("PUT", "/console/preview")]:
        assert ask(server, method, path, "{}", {"Authorization": ""})[0] == 401
    for body in ["", "{}", '{"statements": "SELECT 1"}', '{"statements": [1]}']:
        assert "list of strings" in ask(server, "POST", "/console/run", body)[1]
    body = '{"statements": ["SELECT 1; SELECT 2", "SELECT 3"]}'
    [outcome] = server.request("POST", "/console/run", body)["data"]["outcomes"]
    assert "was not run" in outcome["error"]
    for body in ["", "PAR1\x15", '{"a": ']:
        assert server.request("PUT", "/console/preview", body)["Status"] == "Fail"


def test_the_size_of_headers(server):
    assert ask(server, *QUERY, {"comment": "x" * (255 << 10)})[0] == 200
    status, text, _ = ask(server, *QUERY, {"comment": "x" * (256 << 10)})
    assert (status, "256 KB" in text) == (431, True)
    assert ask(server, *QUERY, {"comment": "x" * (8 << 20)})[0] == 431
    assert ask(server, "GET", "/" + "x" * (1 << 20))[0] == 414


def test_the_size_of_a_body(server):
    method, path, body = QUERY
    assert ask(server, method, path, body.ljust(16 << 20))[0] == 200
    status, text, _ = ask(server, method, path, iter([b" " * (1 << 20)] * 17))
    assert (status, "16 MB" in text) == (413, True)
    # The refusal does not wait for a body that has been announced.
    status, text, _ = ask(server, method, path, None, {"Content-Length": str(1 << 40)})
    assert (status, "16 MB" in text) == (413, True)


@pytest.mark.parametrize("sent", [b"", HEALTH[:20], HEALTH], ids=["nothing", "part", "request"])
def test_idle_connections_cost_little(start_server, sanitized, hold, sent):
    server = start_server()
    before = memory_bytes(server.process.pid, "VmRSS")
    for _ in range(1000):
        line = hold(dial(server))
        line.sendall(sent)
        assert sent != HEALTH or read_reply(line)[0] == 200
    others = [hold(dial(server)) for _ in range(64)]
    for line in others:
        line.sendall(HEALTH)
    assert {read_reply(line)[0] for line in others} == {200}
    assert sanitized or memory_bytes(server.process.pid, "VmRSS") - before < 64 << 20


@pytest.mark.parametrize("header_bytes", [20, 480_000])
def test_unfinished_headers_keep_to_the_memory_limit(start_server, sanitized, hold, header_bytes):
    server = start_server("--memory-limit", "64M")
    lines = [hold(dial(server)) for _ in range(400)]
    for line in lines:
        line.sendall(HEALTH[:-2] + b"comment: " + b"x" * header_bytes)
    if header_bytes > 8 << 10:
        status, text = read_reply(lines[-1])
        assert (status, "--memory-limit" in text) == (503, True)
    assert server.healthy()
    assert json.loads(ask(server, *QUERY)[1])["data"]["data"] == [[1]]
    assert sanitized or memory_bytes(server.process.pid, "VmHWM") < 64 << 20
    for line in lines:
        line.close()
    long_header = {"comment": "x" * (255 << 10)}
    wait_until(lambda: ask(server, *QUERY, long_header)[0] == 200, "it has room again")


def test_the_number_of_connections(start_server, hold):
    server = start_server()
    lines = [hold(dial(server)) for _ in range(CONNECTIONS_MAX)]
    status, text = read_reply(hold(dial(server)))
    assert (status, f"the limit is {CONNECTIONS_MAX}" in text) == (503, True)
    lines[0].close()
    wait_until(server.healthy, "it has room again")


def test_connections_that_bring_no_request_are_closed(binary, tmp_path, hold):
    server = Server(binary, tmp_path)
    hasten_clocks(server, 100)
    server.start()
    try:
        silent, halfway, answered = (hold(dial(server)) for _ in range(3))
        halfway.sendall(HEALTH[:20])
        answered.sendall(HEALTH)
        assert read_reply(answered)[0] == 200
        assert [line.recv(1) for line in (silent, halfway, answered)] == [b""] * 3
    finally:
        server.stop_cleanly()
