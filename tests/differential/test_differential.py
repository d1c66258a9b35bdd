"""Random queries over random tables must give DuckDB's answers, under every setting.

`make test ARGS='-k differential --seeds 100:200'` runs other seeds, or more of them.
"""

import random
from collections import Counter

import duckdb
import pymysql
import pytest

from tests.differential.queries import QueryMaker, for_duckdb
from tests.differential.tables import DUCKDB_TYPES, random_tables
from tests.support.server import rows
from tests.support.variants import VARIANTS

QUERIES_PER_SEED = 60
LARGE_TABLE_EVERY = 4


def pytest_generate_tests(metafunc):
    first, end = map(int, metafunc.config.getoption("seeds").split(":"))
    metafunc.parametrize("seed", range(first, end))


def load_dory(draw, server, connection, database, table):
    """Loads in a few pieces, so that a table has several segments."""
    rows(connection, table.definition())
    lines = list(table.lines())
    cuts = sorted(draw.randint(0, len(lines)) for _ in range(draw.randint(0, 2)))
    for first, end in zip([0, *cuts], [*cuts, len(lines)], strict=True):
        if body := "".join(lines[first:end]).encode():
            reply = server.stream_load(database, table.name, body, {"column_separator": "|"})
            assert reply["NumberLoadedRows"] == end - first, reply


def load_duckdb(oracle, path, table):
    oracle.execute(table.definition(DUCKDB_TYPES))
    path.write_text("".join(table.lines()))
    oracle.execute(
        f"COPY {table.name} FROM '{path}' (DELIMITER '|', NULL '\\N', AUTO_DETECT false)"
    )


def plain(row, description):
    """LARGEINT comes over the wire as text, and a FLOAT with only the digits that it needs."""
    return tuple(
        int(cell) if isinstance(cell, str) and str(column[1]) == "HUGEINT" else cell
        for cell, column in zip(row, description, strict=True)
    )


def difference(connection, sql, wanted, description, is_ordered):
    try:
        got = [plain(row, description) for row in rows(connection, sql)]
    except pymysql.MySQLError as error:
        return f"failed: {error}"
    extra, missing = Counter(got) - Counter(wanted), Counter(wanted) - Counter(got)
    if extra or missing:
        return f"{len(got)} rows for {len(wanted)}; extra {[*extra][:3]}, missing {[*missing][:3]}"
    return "the rows are in the wrong order" if is_ordered and got != wanted else None


def test_differential(server, database, tmp_path, seed):
    draw = random.Random(seed)
    tables = random_tables(draw, has_large_table=seed % LARGE_TABLE_EVERY == 0)
    maker = QueryMaker(draw, tables)
    faults = []
    with duckdb.connect() as oracle, server.connect(database) as connection:
        for table in tables:
            load_dory(draw, server, connection, database, table)
            load_duckdb(oracle, tmp_path / "rows.csv", table)
        for _ in range(QUERIES_PER_SEED):
            sql, is_ordered = maker.statement()
            try:
                wanted = oracle.execute(for_duckdb(sql)).fetchall()
            except (duckdb.InternalException, duckdb.ConversionException):
                continue  # DuckDB itself fails on a few queries in ten thousand.
            for name in ("default", draw.choice(list(VARIANTS)[1:])):
                with VARIANTS[name].applied(connection):
                    fault = difference(connection, sql, wanted, oracle.description, is_ordered)
                if fault:
                    faults.append(f"{sql}\n    {name}: {fault}")
                    break
            if not connection.open:
                break
        rows(connection, f"DROP DATABASE {database}")
    if faults:
        pytest.fail("\n".join(sorted(faults, key=len)), pytrace=False)
