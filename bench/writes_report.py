"""The figures of the `writes` workload. Engines take turns, and each figure is a median."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import TypeVar

from bench import writes
from bench.report import MIB, Report, print_table, row

COMMIT_TARGETS = {1: 1.5, 16: 5}

Result = TypeVar("Result")


@dataclass
class WritesReport:
    report: Report
    data: Path
    size: float

    def _in_turns(
        self, measure: Callable[..., Result], entrants: dict[str, Sequence[object]]
    ) -> dict[str, list[Result]]:
        """Each entrant is named for its engine, and has its arguments for `measure`."""
        runner = self.report.runner
        chosen = [name for name in entrants if name.split()[0] in self.report.engines]
        results: dict[str, list[Result]] = {name: [] for name in chosen}
        for _ in range(runner.runs):
            for name in chosen:
                place = (name.split()[0], runner.work / "writes", runner.settings)
                results[name].append(writes.in_new_process(measure, *place, *entrants[name]))
        return results

    def _commits(self, client_count: int) -> None:
        entrants: dict[str, Sequence[object]] = {"dory": [client_count], "duckdb": [client_count]}
        results = self._in_turns(writes.commits_per_second, entrants)
        rates = {engine: median(runs) for engine, runs in results.items()}
        title = f"writes: durable single-row commits from {client_count} clients"
        print_table(title, [["", *rates], row("a second", rates.values(), 0)])
        if "duckdb" in rates:
            name = f"commits a second from {client_count}, over DuckDB's"
            self.report.at_least(
                name, rates["dory"] / rates["duckdb"], COMMIT_TARGETS[client_count]
            )

    def _stream(self) -> None:
        runs = self._in_turns(writes.stream_of_commits, {"dory": []})["dory"]
        table = [
            row("first fifth, a second", (run.first_rate for run in runs), 0),
            row("last fifth, a second", (run.last_rate for run in runs), 0),
            row("most files", (run.most_files for run in runs), 0),
        ]
        print_table(f"writes: {writes.STREAM_COMMITS} commits into BUCKETS 32", table)
        pace = median(run.last_rate / run.first_rate for run in runs)
        self.report.at_least("pace of the last commits, over the first", pace, 0.9)
        self.report.at_most("files during those commits", max(run.most_files for run in runs), 99)

    def _upserts(self) -> None:
        files = writes.generate_orders(self.data / "writes", self.size)
        entrants: dict[str, Sequence[object]] = {
            "dory": [files, False],
            "duckdb with a key": [files, False],
            "duckdb by MERGE": [files, True],
            "clickhouse": [files, False],
        }
        results = self._in_turns(writes.upsert, entrants)
        seconds = {name: median(run.seconds for run in runs) for name, runs in results.items()}
        own = results["dory"]
        before = median(geometric_mean(run.scans_before) for run in own)
        after = median(geometric_mean(run.scans_after) for run in own)
        table = [["", *seconds], row("ms", (value * 1000 for value in seconds.values()))]
        print_table("writes: new versions of one row in ten, from CSV", table)
        print(f"Dory's scans take {before * 1000:.1f} ms before, and {after * 1000:.1f} ms after.")
        slowdown = median(
            geometric_mean(run.scans_after) / geometric_mean(run.scans_before) for run in own
        )
        self.report.at_most("scan time after the upserts, over before", slowdown, 1.2)
        if "clickhouse" in seconds:
            ratio = seconds["dory"] / seconds["clickhouse"]
            self.report.at_most("upsert time, over ClickHouse's insert", ratio, 1.5)
        if "duckdb" in self.report.engines:
            faster = min(value for name, value in seconds.items() if name.startswith("duckdb"))
            self.report.at_most("upsert time, over DuckDB's", seconds["dory"] / faster, 0.5)
            if any(run.answers != results["duckdb by MERGE"][0].answers for run in own):
                self.report.faults.append("writes: the answers after the upserts differ")

    def _metadata(self) -> None:
        runs = self._in_turns(writes.metadata_heap_bytes, {"dory": []})["dory"]
        name = f"heap for {writes.WIDE_SEGMENTS} segments of {writes.WIDE_COLUMNS} columns, MiB"
        self.report.at_most(name, max(runs) / MIB, 1)

    def measure(self) -> None:
        if "dory" not in self.report.engines:
            return
        for client_count in COMMIT_TARGETS:
            self._commits(client_count)
        self._stream()
        self._upserts()
        self._metadata()
