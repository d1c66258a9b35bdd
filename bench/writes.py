"""Tables that change: small commits, upserts, and the memory that segment metadata takes."""

import multiprocessing
import shutil
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from bench.drivers import DRIVERS, ClickHouse, Dory, Driver, DuckDB, Settings
from bench.workload import SEED
from tests.support.process import HOST, memory_bytes

COMMIT_SECONDS = 2
STREAM_COMMITS = 20_000
BASE_ROWS = 10_000_000
UPSERT_SHARE = 10
SCAN_RUNS = 10
WIDE_COLUMNS = 1000
WIDE_SEGMENTS = 128

COLUMNS = "id BIGINT, shop INT, quantity INT, amount DECIMAL(12, 2), status VARCHAR(12), day DATE"
SCANS = [
    "SELECT count(*), sum(amount), max(quantity) FROM orders",
    "SELECT status, count(*), sum(amount) FROM orders GROUP BY status ORDER BY status",
    "SELECT shop, sum(quantity) FROM orders GROUP BY shop ORDER BY 2 DESC, shop LIMIT 5",
    "SELECT count(*), sum(amount) FROM orders WHERE day >= '2024-10-01' AND quantity < 20",
]

Result = TypeVar("Result")
Execute = Callable[[str], object]


@dataclass
class Upsert:
    seconds: float
    scans_before: list[float]
    scans_after: list[float]
    answers: list[list[tuple[str, ...]]]


@dataclass
class Stream:
    first_rate: float  # Commits a second in the first fifth, and then in the last.
    last_rate: float
    most_files: int


def in_new_process(
    measure: Callable[..., Result], engine: str, folder: Path, settings: Settings, *rest: object
) -> Result:
    """Give `measure` an empty database in a process of its own."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(_with_driver, measure, engine, folder, settings, *rest).result()
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _with_driver(
    measure: Callable[..., Result], engine: str, folder: Path, settings: Settings, *rest: object
) -> Result:
    with closing(DRIVERS[engine](folder, settings)) as driver:
        return measure(driver, *rest)


def _client(driver: Driver) -> Execute:
    if isinstance(driver, DuckDB):
        return cast(Execute, driver.connection.cursor().execute)
    import MySQLdb

    port = cast(Dory, driver).server.mysql_port
    connection = MySQLdb.connect(host=HOST, port=port, user="root", db="bench", autocommit=True)
    return cast(Execute, connection.query)


def _count_rows(driver: Driver) -> int:
    return int(driver.execute("SELECT count(*) FROM events")().rows[0][0])


def _insert_event(execute: Execute, number: int) -> None:
    execute(f"INSERT INTO events VALUES ({number}, {number % 97}, 'event {number}')")


def commits_per_second(driver: Driver, client_count: int) -> float:
    driver.execute("CREATE TABLE events (id BIGINT, kind INT, note VARCHAR(40))")
    clients = [_client(driver) for _ in range(client_count)]
    started = time.perf_counter()

    def insert(execute: Execute) -> int:
        count = 0
        while time.perf_counter() - started < COMMIT_SECONDS:
            _insert_event(execute, count)
            count += 1
        return count

    with ThreadPoolExecutor(client_count) as pool:
        total = sum(pool.map(insert, clients))
    seconds = time.perf_counter() - started
    if _count_rows(driver) != total:
        raise RuntimeError("a commit was lost")
    return total / seconds


def stream_of_commits(driver: Dory) -> Stream:
    driver.execute(
        """CREATE TABLE events (id BIGINT, kind INT, note VARCHAR(40)) UNIQUE KEY (id)
        DISTRIBUTED BY HASH (id) BUCKETS 32"""
    )
    execute = _client(driver)
    step = STREAM_COMMITS // 100
    rates, file_counts = [], []
    for first in range(0, STREAM_COMMITS, step):
        started = time.perf_counter()
        for number in range(first, first + step):
            _insert_event(execute, number * 7919 % STREAM_COMMITS)
        rates.append(step / (time.perf_counter() - started))
        file_counts.append(sum(path.is_file() for path in driver.server.data.rglob("*")))
    if _count_rows(driver) != STREAM_COMMITS:
        raise RuntimeError("a commit was lost")
    return Stream(statistics.median(rates[:20]), statistics.median(rates[-20:]), max(file_counts))


def generate_orders(folder: Path, size: float) -> tuple[Path, Path]:
    """A table in the order of its keys, and new versions of one key in ten, in no order."""
    import duckdb

    row_count = round(BASE_ROWS * size)
    paths = (folder / f"orders-{row_count}.csv", folder / f"upserts-{row_count}.csv")
    folder.mkdir(parents=True, exist_ok=True)
    choices = (
        "ORDER BY id",
        f"ORDER BY hash(id, {SEED}) LIMIT {row_count // UPSERT_SHARE}",
    )
    for version, (path, choice) in enumerate(zip(paths, choices, strict=True)):
        if path.exists():
            continue
        duckdb.execute(
            f"""COPY (SELECT id, hash(id, 1) % 5000, hash(id, 2, {version}) % 100,
                (hash(id, 3, {version}) % 1000000 / 100)::DECIMAL(12, 2),
                ['new', 'paid', 'shipped', 'returned'][1 + (hash(id, 4, {version}) % 4)::INT],
                DATE '2024-01-01' + (hash(id, 5) % 366)::INT
            FROM range({row_count}) AS numbers (id) {choice})
            TO '{path}.part' (FORMAT csv, HEADER false)"""
        )
        Path(f"{path}.part").rename(path)
    return paths


def _upsert_steps(driver: Driver, merges: bool) -> tuple[str, Callable[[Path, bool], object]]:
    """Return the table's definition, and how to write a file to it for the first time or again."""
    if isinstance(driver, Dory):

        def load(path: Path, _again: bool) -> None:
            reply = driver.server.load_file("bench", "orders", path, {"column_separator": ","})
            if reply["Status"] != "Success":
                raise RuntimeError(reply["Message"])

        return f"CREATE TABLE orders ({COLUMNS}) UNIQUE KEY (id)", load
    if isinstance(driver, ClickHouse):
        return (
            """CREATE TABLE orders (id Int64, shop Int32, quantity Int32, amount Decimal(12, 2),
            status String, day Date) ENGINE = ReplacingMergeTree ORDER BY id
            SETTINGS fsync_after_insert = 1""",
            lambda path, _: driver.execute(f"INSERT INTO orders FROM INFILE '{path}' FORMAT CSV"),
        )

    def write(path: Path, again: bool) -> None:
        fields = dict(column.split(" ", 1) for column in COLUMNS.replace(", 2", ",2").split(", "))
        source = f"read_csv('{path}', columns = {fields}, header = false, auto_detect = false)"
        if again and merges:
            driver.execute(
                f"""MERGE INTO orders USING {source} AS changes USING (id)
                WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT"""
            )
        else:
            driver.execute(f"INSERT {'OR REPLACE ' * again}INTO orders FROM {source}")

    return f"CREATE TABLE orders ({COLUMNS}{'' if merges else ', PRIMARY KEY (id)'})", write


def _time_scans(driver: Driver) -> list[float]:
    def once(sql: str) -> float:
        started = time.perf_counter()
        driver.execute(sql)
        return time.perf_counter() - started

    return [min(once(sql) for _ in range(SCAN_RUNS)) for sql in SCANS]


def upsert(driver: Driver, files: Sequence[Path], merges: bool) -> Upsert:
    """With `merges`, DuckDB uses MERGE INTO in place of a primary key."""
    definition, write = _upsert_steps(driver, merges)
    driver.execute(definition)
    write(files[0], False)
    if isinstance(driver, ClickHouse):
        driver.execute("OPTIMIZE TABLE orders FINAL")  # So that no merge runs beside the insert.
    elif isinstance(driver, DuckDB):
        driver.execute("CHECKPOINT")
    before = _time_scans(driver)
    files[1].read_bytes()
    started = time.perf_counter()
    write(files[1], True)
    seconds = time.perf_counter() - started
    after = _time_scans(driver)
    answers = [[tuple(map(str, row)) for row in driver.execute(sql)().rows] for sql in SCANS]
    return Upsert(seconds, before, after, answers)


def metadata_heap_bytes(driver: Dory) -> int:
    """What a new server gains by reading the zone maps of every column of every segment."""
    names = [f"c{number}" for number in range(WIDE_COLUMNS)]
    columns = ", ".join(f"{name} INT" for name in names)
    for table in ("wide", "twin"):
        driver.execute(
            f'CREATE TABLE {table} ({columns}) PROPERTIES ("disable_auto_compaction" = "true")'
        )
    values = ", ".join(f"number * {number + 1} % 1009" for number in range(WIDE_COLUMNS))
    for table in ["twin"] + ["wide"] * WIDE_SEGMENTS:
        driver.execute(f'INSERT INTO {table} SELECT {values} FROM numbers("number" = "200")')
    nothing = " OR ".join(f"{name} < 0" for name in names)
    driver.server.stop()
    driver.server.start()
    execute = _client(driver)

    def heap_after(table: str) -> int:
        execute(f"INSERT INTO twin SELECT * FROM {table} WHERE {nothing}")
        return memory_bytes(driver.server.process.pid, "RssAnon")

    # The twin has one segment, and lets the statement's own memory be taken beforehand.
    before = max(heap_after("twin") for _ in range(3))
    gained_bytes = heap_after("wide") - before
    if len(list((driver.server.data / "sidecars").iterdir())) != WIDE_SEGMENTS + 1:
        raise RuntimeError("not every segment's metadata was read")
    return gained_bytes
