"""Run Dory, DuckDB and ClickHouse side by side on the same files, and check the answers.

Exits with 1 if Dory fails a query or answers it wrongly. A missed target is only reported.
"""

import argparse
import sys
from pathlib import Path

from bench.arrow import measure_arrow
from bench.catalogs import measure_catalogs
from bench.cluster import measure_cluster
from bench.drivers import DRIVERS, Settings
from bench.fluss import measure_fluss
from bench.report import Report
from bench.routine_load import RoutineLoadReport
from bench.runner import Runner
from bench.views import measure_views
from bench.workload import GENERATORS, OWN_WORKLOAD, TPCDS, Workload
from bench.writes_report import WritesReport

WRITES = "writes"  # It has measures of its own.
KAFKA = "kafka"  # Likewise.
ARROW = "arrow"
VIEWS = "views"
CATALOGS = "catalogs"
FLUSS = "fluss"
CLUSTER = "cluster"
MEASURES = [
    "load",
    "json",
    "parquet",
    "files",
    "objects",
    "queries",
    "lookup",
    "start",
    "threads",
    "scaling",
    "memory",
]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, default="build/release/dory")
    add("--folder", type=Path, default="../shared/bench", help="holds tpch/, hits/ and hits.py")
    add("--data", type=Path, default="build/bench/data", help="where generated files are kept")
    add("--work", type=Path, default="build/bench", help="where databases and results are kept")
    add(
        "--workloads",
        nargs="+",
        choices=[*GENERATORS, WRITES, KAFKA, ARROW, VIEWS, CATALOGS, FLUSS, CLUSTER],
        help="by default, all that are found",
    )
    add("--engines", nargs="+", choices=list(DRIVERS), default=list(DRIVERS))
    add("--measures", nargs="+", choices=MEASURES, default=MEASURES)
    add("--queries", nargs="+", type=int, default=[], metavar="N", help="counted from 1")
    add("--size", type=float, default=1, help="a share of the full data, such as 0.1")
    add("--threads", type=int, default=2)
    add("--runs", type=int, default=3, help="timed runs of each query, after one to warm up")
    add("--keep", action="store_true", help="keep loaded databases, and use those already kept")
    add("--reload", action="store_true", help="with --keep, load Dory's databases afresh")
    add("--reuse-peers", action="store_true", help="use the peers' saved timings and answers")
    return parser.parse_args()


def find_workloads(arguments: argparse.Namespace) -> list[Workload]:
    workloads = []
    for name in arguments.workloads or GENERATORS:
        if name not in GENERATORS:
            continue
        folder = (Path(__file__).parent if name == OWN_WORKLOAD else arguments.folder) / name
        if folder.is_dir() or name == TPCDS:
            workloads.append(Workload(name, folder, arguments.data.resolve(), arguments.size))
        elif arguments.workloads:
            sys.exit(f"There is no workload at {folder}")
        else:
            print(f"Leaving out {name}: there is no {folder}. Name its parent with WORKLOADS=DIR.")
    return workloads


def main() -> int:
    arguments = parse_arguments()
    runner = Runner(
        settings=Settings(arguments.binary, arguments.threads),
        work=arguments.work.resolve(),
        runs=arguments.runs,
        chosen_queries=arguments.queries,
        keep=arguments.keep,
        reload=arguments.reload,
        reuse_peers=arguments.reuse_peers,
    )
    report = Report(runner, arguments.engines)
    for workload in find_workloads(arguments):
        workload.generate()
        left_out = {"clickhouse"} if workload.name == TPCDS else set()
        report.engines = [engine for engine in arguments.engines if engine not in left_out]
        try:
            for measure in arguments.measures:
                getattr(report, measure)(workload)
        finally:
            runner.clean_up()
    if WRITES in (arguments.workloads or [WRITES]):
        report.engines = arguments.engines
        WritesReport(report, arguments.data.resolve(), arguments.size).measure()
    if KAFKA in (arguments.workloads or [KAFKA]) and "dory" in arguments.engines:
        RoutineLoadReport(report, arguments.size).measure()
    if ARROW in (arguments.workloads or [ARROW]) and "dory" in arguments.engines:
        measure_arrow(report, arguments.size)
    if CATALOGS in (arguments.workloads or [CATALOGS]) and "dory" in arguments.engines:
        measure_catalogs(report, arguments.size)
    if FLUSS in (arguments.workloads or [FLUSS]) and "dory" in arguments.engines:
        measure_fluss(report, arguments.size)
    tpch = Workload("tpch", arguments.folder / "tpch", arguments.data.resolve(), arguments.size)
    is_found = tpch.folder.is_dir() and "dory" in arguments.engines
    if VIEWS in (arguments.workloads or [VIEWS] * is_found):
        measure_views(report, tpch)
    if CLUSTER in (arguments.workloads or [CLUSTER] * is_found):
        measure_cluster(report, tpch)
    report.finish()
    return 1 if report.faults else 0
