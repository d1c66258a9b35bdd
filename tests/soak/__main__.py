"""Many clients at once, for a long time: python -m tests.soak --help.

The clients act in bursts, all at the same moment. Between rounds they rest, and then the tables
and views must hold exactly what was acknowledged, and the server must have let go of what it took.
"""

import argparse
import collections
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tests.soak.clients import DAILY, DEFINITIONS, WEALTH, Client
from tests.support import views
from tests.support.process import cpu_seconds, memory_bytes
from tests.support.server import Server, rows, value, wait_until

MIB = 1 << 20
# The second half of a soak may pass the peak of the first by this much. Caches and the allocator
# account for some memory, and a compaction or a refresh for some descriptors.
GROWTH_SHARE_MAX = 0.2
GROWTH_BYTES_MAX = 24 * MIB
GROWTH_DESCRIPTORS_MAX = 8
# Less time than this is all warming up.
MEMORY_SECONDS_MIN = 120


class Usage(NamedTuple):
    resident_bytes: int
    descriptors: int
    threads: int


def work(client, until, period_s):
    while time.monotonic() < until:
        client.act()
        if period_s > 0:
            now = time.monotonic()
            time.sleep(min(period_s - now % period_s, max(until - now, 0)))


def check_totals(connection, clients):
    done = sum((client.done for client in clients), collections.Counter())
    events = [(client.number, client.event_count, 0) for client in clients if client.event_count]
    wealth = [(c.number, len(c.balances), sum(c.balances.values())) for c in clients if c.balances]
    for view in ("daily", "wealth"):
        views.refresh(connection, "db", view)
    for daily in (f"({DAILY}) d", "daily"):
        sql = f"SELECT client, sum(n), sum(amount) FROM {daily} GROUP BY client ORDER BY client"
        assert rows(connection, sql) == events, daily
    for source in (f"({WEALTH}) w", "wealth"):
        assert rows(connection, f"SELECT * FROM {source} ORDER BY client") == wealth, source
    assert value(connection, "SELECT coalesce(sum(n), 0) FROM tallies") == done["tallied"]
    assert value(connection, "SELECT sum(n) FROM counters") == done["increment"]
    return done


def await_rest(server, connection, session_count):
    def is_at_rest():
        status = {name: int(figure) for name, figure in rows(connection, "SHOW STATUS")}
        return status["Threads_connected"] == session_count and status["Memory_query_bytes"] < MIB

    wait_until(is_at_rest, "dropped connections and their memory have gone")
    folder = Path(f"/proc/{server.process.pid}")
    return Usage(
        memory_bytes(server.process.pid, "RssAnon"),
        len(list((folder / "fd").iterdir())),
        len(list((folder / "task").iterdir())),
    )


def check_growth(usages, checks_memory):
    early = Usage(*map(max, zip(*usages[: len(usages) // 2], strict=True)))
    late = usages[-1]
    assert late.descriptors <= early.descriptors + GROWTH_DESCRIPTORS_MAX, usages
    assert late.threads <= early.threads + GROWTH_DESCRIPTORS_MAX, usages
    allowed_bytes = early.resident_bytes * (1 + GROWTH_SHARE_MAX) + GROWTH_BYTES_MAX
    assert not checks_memory or late.resident_bytes <= allowed_bytes, usages


def connect_checker(server):
    connection = server.connect("db")
    rows(connection, "SET enable_materialized_view_rewrite = false")
    return connection


def soak(server, options):
    with server.connect() as connection:
        for sql in ["CREATE DATABASE db", "USE db", *DEFINITIONS]:
            rows(connection, sql)
    clients = [Client(server, number, options.seed) for number in range(options.clients)]
    period_s = options.clients / options.rate if options.rate > 0 else 0
    usages = []
    with connect_checker(server) as connection, ThreadPoolExecutor(len(clients)) as pool:
        for number in range(1, options.rounds + 1):
            until = time.monotonic() + options.seconds / options.rounds
            for future in [pool.submit(work, client, until, period_s) for client in clients]:
                future.result()
            done = check_totals(connection, clients)
            usages.append(usage := await_rest(server, connection, len(clients) + 1))
            print(
                f"round {number}: {usage.resident_bytes / MIB:.0f} MB, {usage.descriptors} "
                f"descriptors, {usage.threads} threads, {cpu_seconds(server.process.pid):.0f} s of "
                f"CPU, {done['rows written']} rows written",
                flush=True,
            )
    print(", ".join(f"{name} {count}" for name, count in sorted(done.items())))
    is_sanitized = any(mark in server.binary.read_bytes() for mark in (b"__asan_", b"__tsan_"))
    check_growth(usages, options.seconds >= MEMORY_SECONDS_MIN and not is_sanitized)
    server.stop_cleanly()
    server.start()
    with connect_checker(server) as connection:
        check_totals(connection, clients)
    server.stop_cleanly()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("build/release/dory"))
    parser.add_argument("--seconds", type=float, default=1200)
    parser.add_argument("--rounds", type=int, default=10, help="at least 2")
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--rate", type=float, default=100, help="actions a second; 0 for no limit")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        server = Server(options.binary, Path(folder), ["--memory-limit", "1G", "--threads", "4"])
        server.start()
        try:
            soak(server, options)
        except BaseException:
            print(f"The server exited with {server.stop()}:\n{server.log()}", file=sys.stderr)
            raise
    print("The totals add up, also after a restart")


if __name__ == "__main__":
    main()
