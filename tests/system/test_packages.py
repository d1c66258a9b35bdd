"""What `make install` and `make package` make, away from the checkout."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pymysql
import pytest

from tests.support.process import HOST, PATIENCE_S, free_ports
from tests.support.server import Server, value

PROJECT = Path(__file__).parents[2]
PACKAGING = PROJECT / "packaging"
PROGRAM_BYTES_MAX = 15_000_000


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def package(binary, tmp_path_factory):
    """The .deb, and the folder into which it has been unpacked."""
    folder = tmp_path_factory.mktemp("package")
    output_of(PACKAGING / "deb", binary, folder, env=os.environ | {"DEB_COMPRESSION": "none"})
    [deb] = folder.glob("dory_*.deb")
    output_of("dpkg-deb", "--extract", deb, folder / "root")
    return deb, folder / "root"


def assert_loads_and_queries(program, folder, *flags):
    (folder / "sales.csv").write_text("city,amount\nOslo,2\nLima,3\n")
    server = Server(program, folder, flags)
    server.start()
    try:
        port = ["--port", str(server.mysql_port)]
        output_of(program, "load", "sales.csv", "--table", "shop.sales", *port, cwd=folder)
        query = "SELECT sum(amount) AS total FROM shop.sales"
        assert output_of(program, "sql", *port, "-e", query, cwd=folder) == "total\n5\n"
    finally:
        server.stop_cleanly()


def test_an_installed_program_stands_alone(binary, sanitized, tmp_path):
    prefix = tmp_path / "a prefix"
    output_of(PACKAGING / "install", binary, prefix)
    program = prefix / "bin" / "dory"
    assert_loads_and_queries(program, tmp_path)
    assert sanitized or program.stat().st_size < PROGRAM_BYTES_MAX
    page = (prefix / "share/man/man1/dory.1").read_text().replace("\\-", "-")
    for command in ("serve", "sql", "load", "check"):
        flags = re.findall(r"(?m)^  ((?:-\w, )?--[\w-]+)", output_of(program, command, "--help"))
        assert flags
        assert all(f".TP\n.B {flag}" in page for flag in flags)


def test_the_package_serves_with_its_own_config(package, tmp_path):
    _, root = package
    unit = (root / "lib/systemd/system/dory.service").read_text()
    program, verb, flag, config = re.search(r"ExecStart=(.*)", unit)[1].split()
    assert (verb, flag) == ("serve", "--config")
    flags = [flag, f"{root}{config}", "--audit-log-dir", str(tmp_path)]
    assert_loads_and_queries(Path(f"{root}{program}"), tmp_path, *flags)

    every_option = tmp_path / "every.conf"
    every_option.write_text(re.sub(r"(?m)^#(?=\w)", "", Path(f"{root}{config}").read_text()))
    absent = tmp_path / "absent.pem"
    flags = ["--config", every_option, "--check-config", "--bind=127.0.0.1", "--tls-cert", absent]
    check = subprocess.run([f"{root}{program}", "serve", *flags], capture_output=True, text=True)
    # The certificate is tried last, once every line has been read.
    assert f"Cannot open '{absent}'" in check.stderr


def test_the_package_depends_on_libraries_that_are_loaded_late(package):
    deb, _ = package
    names = [item.split()[0] for item in output_of("dpkg-deb", "-f", deb, "Depends").split(",")]
    files = output_of("dpkg-query", "--listfiles", *names)
    sources = "".join(path.read_text() for path in (PROJECT / "src").rglob("*.[ch]"))
    loaded = set(re.findall(r'"(lib\w+\.so[.\d]*)"', sources))
    assert "librdkafka.so.1" in loaded
    assert [name for name in [*loaded, "libsqlite3.so.0", "UTC"] if f"/{name}\n" not in files] == []


def test_the_entry_point_of_the_container_sets_a_password(binary, tmp_path):
    """It also hears, as systemd would, when the server is ready."""
    password = 'it\'s \\ "odd";\n'
    [port] = free_ports(1)
    environment = os.environ | {
        "PATH": f"{binary.parent}:{os.environ['PATH']}",
        "DORY_DATA": str(tmp_path / "data"),
        "DORY_ROOT_PASSWORD": password,
        "NOTIFY_SOCKET": f"@dory-test-{os.getpid()}",
    }
    command = [PACKAGING / "docker-entrypoint", f"--bind={HOST}", "--http-port=0"]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(environment["NOTIFY_SOCKET"].replace("@", "\0"))
        manager.settimeout(PATIENCE_S)
        with subprocess.Popen([*command, f"--mysql-port={port}"], env=environment) as server:
            try:
                assert manager.recv(100) == b"READY=1"
                with pymysql.connect(host=HOST, port=port, user="root", password=password) as root:
                    assert value(root, "SELECT 1") == 1
                with pytest.raises(pymysql.Error, match="Access denied"):
                    pymysql.connect(host=HOST, port=port, user="root")
            finally:
                server.send_signal(signal.SIGTERM)
    assert server.returncode == 0
