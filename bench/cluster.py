"""Nodes on PostgreSQL and MinIO: TPC-H, a second node, a start, and what each statement costs."""

import math
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench.drivers import Dory, Settings
from bench.report import Report, mean_ratio, print_table, row
from bench.session import time_query
from bench.workload import Workload
from tests.interop.cluster.cluster import Cluster, Services
from tests.support.process import cpu_seconds

FIRST_QUERY = "SELECT count(*), sum(l_quantity) FROM lineitem WHERE l_orderkey < 1000"
START_COUNT = 5
STATEMENT_COUNT = 4000
CLIENTS_PER_NODE = 8
MILLION = 1e6


@contextmanager
def _node(cluster: Cluster, settings: Settings) -> Iterator[Dory]:
    """A new one, with an empty cache."""
    with TemporaryDirectory(dir=cluster.folder) as folder:
        flags = ("--catalog", cluster.catalog, "--storage", cluster.storage)
        joining = replace(settings, flags=flags, environment=cluster.environment)
        with closing(Dory(Path(folder), joining)) as node:
            yield node


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _compare_queries(report: Report, alone: Dory, node: Dory, queries: dict[int, str]) -> None:
    """The two take turns at each query."""
    seconds: tuple[dict[int, float], dict[int, float]] = ({}, {})
    for number, sql in queries.items():
        for _ in range(2):
            timings = [time_query(driver, sql, report.runner.runs) for driver in (alone, node)]
            for best, timing in zip(seconds, timings, strict=True):
                best[number] = min(best.get(number, math.inf), timing.seconds)
            if timings[0].answers != timings[1].answers:
                report.faults.append(f"tpch {number} differs on a node")
    lines = [row(str(n), (best[n] * 1000 for best in seconds)) for n in queries]
    print_table("cluster: TPC-H, ms", [["query", "alone", "node"], *lines])
    name = "TPC-H on a warm node, over a server alone"
    totals = [sum(best.values()) for best in seconds]
    report.at_most(f"{name}, in total", totals[1] / totals[0], 1.15)
    report.at_most(f"{name}, geometric mean", mean_ratio(seconds[1], seconds[0]), 1.15)


def _rate(clients: Sequence[Dory], statements: Sequence[str]) -> float:
    """Statements a second, while each client runs them all."""

    def run(client: Dory) -> None:
        for sql in statements:
            client.execute(sql)

    with ThreadPoolExecutor(len(clients)) as pool:
        return len(clients) * len(statements) / _seconds(lambda: list(pool.map(run, clients)))


def _compare_rates(report: Report, nodes: Sequence[Dory], queries: Sequence[str]) -> None:
    _rate(nodes, queries)
    rounds = [(_rate(nodes[:1], queries), _rate(nodes, queries)) for _ in range(report.runner.runs)]
    one, two = map(max, zip(*rounds, strict=True))
    print_table("cluster: TPC-H queries a second", [["nodes", "1", "2"], row("", (one, two), 2)])
    report.at_least("queries a second on two nodes of one thread, over one", two / one, 1.6)


def _start_seconds(cluster: Cluster, settings: Settings) -> float:
    started = time.perf_counter()
    with _node(cluster, settings) as node:
        node.execute(FIRST_QUERY)
        return time.perf_counter() - started


def _costs(cluster: Cluster, driver: Dory, bystander: Dory, sql: str) -> list[float]:
    """In microseconds for each: the wait, and the processor time of PostgreSQL and of a node."""
    backends = [pid for (pid,) in cluster.ask_catalog("SELECT pid FROM pg_stat_activity")]
    assert bystander.server_pid is not None

    def spent(pids: Sequence[int]) -> float:
        return sum(cpu_seconds(pid) for pid in pids if Path(f"/proc/{pid}").exists())

    time.sleep(0.2)  # For the backend that listed them to end.
    before = spent(backends), spent([bystander.server_pid])
    wait = 1 / _rate([driver], [sql] * STATEMENT_COUNT)
    after = spent(backends), spent([bystander.server_pid])
    shares = [(end - start) / STATEMENT_COUNT for start, end in zip(before, after, strict=True)]
    return [seconds * MILLION for seconds in (wait, *shares)]


def _print_costs(cluster: Cluster, alone: Dory, nodes: Sequence[Dory]) -> None:
    for driver in (alone, nodes[0]):
        driver.execute("CREATE TABLE events (k INT, v INT) UNIQUE KEY (k)")
    nodes[1].execute("SELECT count(*) FROM events")
    insert = "INSERT INTO {} VALUES (floor(rand() * 1000000), 1)"
    lines = [["", "alone", "on a node", "PostgreSQL's processor", "another node's"]]
    for name, sql in (("SELECT 1", "SELECT 1"), ("INSERT", insert.format("events"))):
        wait_alone = MILLION / _rate([alone], [sql] * STATEMENT_COUNT)
        lines.append(row(name, (wait_alone, *_costs(cluster, nodes[0], nodes[1], sql)), 0))
    print_table("cluster: one statement, microseconds", lines)
    with ExitStack() as stack:
        clients = [
            stack.enter_context(closing(node.another_client()))
            for node in nodes
            for _ in range(CLIENTS_PER_NODE)
        ]
        rate = _rate(clients, [insert.format("events")] * (STATEMENT_COUNT // len(clients)))
    print_table(
        "cluster: commits a second to one table", [row(f"{len(clients)} clients", [rate], 0)]
    )


def measure_cluster(report: Report, tpch: Workload) -> None:
    tpch.generate()
    subprocess.run(["tests/interop/catalogs/install"], check=True)
    settings = report.runner.settings
    queries = tpch.queries("dory")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(dir=report.runner.work)))
        cluster = Cluster(stack.enter_context(closing(Services(folder))), settings.binary, folder)
        alone = stack.enter_context(closing(Dory(folder / "alone", settings)))
        with _node(cluster, settings) as loader:
            for driver in (alone, loader):
                for table in tpch.tables():
                    driver.load(table)
                    driver.execute(f"ADMIN COMPACT TABLE {table.name}")
        with _node(cluster, settings) as node:
            _compare_queries(report, alone, node, queries)
        starts = [_start_seconds(cluster, settings) for _ in range(START_COUNT)]
        report.at_most("seconds from a new node's start to its first answer", median(starts), 1)
        nodes = [
            stack.enter_context(_node(cluster, replace(settings, threads=1))) for _ in range(2)
        ]
        _compare_rates(report, nodes, list(queries.values()))
        _print_costs(cluster, alone, nodes)
