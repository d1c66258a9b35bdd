"""Take measurements, one engine at a time, and keep databases and results between runs."""

import hashlib
import os
import pickle
import random
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar, cast

from bench.answers import COMPOUND_SLACK, Reference
from bench.drivers import Answer, DuckDB, Settings
from bench.session import EngineError, Load, Remote, Session, Threads, Timing, open_session
from bench.workload import FACT_ROWS, SEED, TPCDS, Workload

LOOKUP_COUNT = 400
START_COUNT = 5
SALES_PER_ORDER = 4

Result = TypeVar("Result")


@dataclass
class QueryRun:
    timings: dict[int, Timing] = field(default_factory=dict)
    faults: dict[int, str] = field(default_factory=dict)
    peak_bytes: int = 0

    def seconds(self) -> dict[int, float]:
        return {number: timing.seconds for number, timing in self.timings.items()}


@dataclass
class Runner:
    settings: Settings
    work: Path
    runs: int
    chosen_queries: Sequence[int]
    keep: bool
    reload: bool
    reuse_peers: bool
    reused: set[str] = field(default_factory=set)
    versions: dict[str, str] = field(default_factory=dict)
    _loaded: set[Path] = field(default_factory=set)

    def _store(self, workload: Workload, engine: str) -> Path:
        limited = engine == "dory" and self.settings.memory_limit
        return (
            self.work / "databases" / workload.label / (f"{engine}-limited" if limited else engine)
        )

    def _saved_path(self, workload: Workload, *key: object) -> Path:
        digest = hashlib.sha256(repr((workload.file_bytes(), key)).encode()).hexdigest()
        folder = self.work / "saved" / workload.label
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{digest[:24]}.pickle"

    def _measure(
        self, workload: Workload, engine: str, key: object, measure: Callable[[], Result]
    ) -> Result:
        """Take a measurement and save it, or for a peer return the saved one if so asked."""
        if engine == "dory":
            return measure()
        path = self._saved_path(workload, engine, self.settings.threads, key)
        if self.reuse_peers and path.exists():
            self.reused.add(engine)
            return cast(Result, pickle.loads(path.read_bytes()))
        result = measure()
        path.write_bytes(pickle.dumps(result))
        return result

    def _load(self, workload: Workload, engine: str) -> Load:
        store = self._store(workload, engine)
        receipt = store / "load.pickle"
        use_kept = self.keep and not (self.reload and engine == "dory")
        if receipt.exists() and (use_kept or store in self._loaded):
            if store not in self._loaded:
                self.reused.add(f"{engine}'s loaded database")
            return cast(Load, pickle.loads(receipt.read_bytes()))
        print(f"{workload.label}: loading {engine}", file=sys.stderr)
        shutil.rmtree(store, ignore_errors=True)
        self._loaded.add(store)
        for table in workload.tables():
            with table.path.open("rb") as file:  # Every engine finds the files in the page cache.
                while file.read(1 << 24):
                    pass
        with open_session(engine, store, self.settings) as remote:
            load = remote.call(Session.load, workload.tables())
        receipt.write_bytes(pickle.dumps(load))
        return load

    def _open(self, workload: Workload, engine: str) -> AbstractContextManager[Remote]:
        self._load(workload, engine)
        return open_session(engine, self._store(workload, engine), self.settings)

    def with_settings(self, settings: Settings) -> "Runner":
        return replace(self, settings=settings)

    def clean_up(self) -> None:
        if not self.keep:
            for store in self._loaded:
                shutil.rmtree(store, ignore_errors=True)
            self._loaded.clear()

    def load(self, workload: Workload, engine: str) -> Load:
        return self._measure(workload, engine, "load", partial(self._load, workload, engine))

    def queries(self, workload: Workload, engine: str) -> QueryRun:
        queries = workload.queries(engine)
        if self.chosen_queries:
            queries = {
                number: queries[number] for number in self.chosen_queries if number in queries
            }
        whole = self._saved_path(
            workload, engine, self.settings.threads, ("queries", workload.queries(engine))
        )
        # A saved run of every query serves any choice among them.
        key = workload.queries(engine) if self.reuse_peers and whole.exists() else queries
        measure = partial(self._run_queries, workload, engine, queries)
        run = self._measure(workload, engine, ("queries", key), measure)
        run.timings = {number: run.timings[number] for number in queries if number in run.timings}
        run.faults = {number: run.faults[number] for number in queries if number in run.faults}
        return run

    def _run_queries(self, workload: Workload, engine: str, queries: dict[int, str]) -> QueryRun:
        run = QueryRun()
        with self._open(workload, engine) as remote:
            print(f"{workload.label}: querying {engine}", file=sys.stderr)
            self.versions[engine] = remote.call(Session.version)
            remote.call(Session.settle)
            for number, sql in queries.items():
                try:
                    run.timings[number] = remote.call(Session.time_query, sql, self.runs)
                except EngineError as error:
                    run.faults[number] = f"failed: {error}"
            run.peak_bytes = remote.call(Session.peak_bytes)
        if engine != "duckdb":
            spelled = workload.queries("duckdb")
            for number, timing in run.timings.items():
                if fault := self._fault(workload, spelled[number], timing.answers):
                    run.faults[number] = f"differs: {fault}"
        return run

    def threads(self, workload: Workload) -> dict[int, Threads]:
        queries = {
            number: sql
            for number, sql in workload.queries("dory").items()
            if not self.chosen_queries or number in self.chosen_queries
        }
        self._load(workload, "dory")
        with TemporaryDirectory(dir=self.work) as twin:
            shutil.copytree(self._store(workload, "dory"), twin, dirs_exist_ok=True)
            os.sync()
            with self._open(workload, "dory") as remote:
                return remote.call(Session.time_by_threads, queries, Path(twin), 2 * self.runs)

    def _ask(self, workload: Workload, sql: str, parameters: Sequence[object]) -> Answer:
        self._load(workload, "duckdb")
        with closing(DuckDB(self._store(workload, "duckdb"), self.settings)) as oracle:
            return oracle.execute(sql, parameters)()

    def _fault(self, workload: Workload, sql: str, answers: list[Answer]) -> str | None:
        oracle = partial(self._ask, workload)
        path = self._saved_path(workload, "reference", sql)
        if path.exists() and self.reuse_peers:
            self.reused.add("the reference answers")
            reference: Reference = pickle.loads(path.read_bytes())
        else:
            reference = Reference(sql, oracle, COMPOUND_SLACK if workload.name == TPCDS else 0)
        faults = [fault for answer in answers if (fault := reference.fault(answer, oracle))]
        path.write_bytes(pickle.dumps(reference))
        return faults[0] if faults else None

    def lookups(self, workload: Workload, engine: str) -> Timing:
        """Fetch the lines of random orders; the order is the first column of the table's key."""
        order_count = round(FACT_ROWS * workload.size) // SALES_PER_ORDER
        queries = [
            f"SELECT line, product_id, amount, sold_at FROM sales WHERE order_id = {order}"
            for order in random.Random(SEED).choices(range(order_count), k=LOOKUP_COUNT)
        ]

        def measure() -> Timing:
            with self._open(workload, engine) as remote:
                return remote.call(Session.time_lookups, queries)

        return self._measure(workload, engine, queries, measure)

    def start(self, workload: Workload, engine: str) -> tuple[float, int]:
        """The best time to a first answer from a loaded database, with that run's idle memory."""
        sql = f"SELECT count(*) FROM {workload.tables()[-1].name}"

        def once() -> tuple[float, int]:
            with self._open(workload, engine) as remote:
                return remote.call(Session.first_answer, sql)

        return self._measure(workload, engine, sql, lambda: min(once() for _ in range(START_COUNT)))
