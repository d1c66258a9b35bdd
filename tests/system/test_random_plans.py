"""Random nests of joins, subqueries and set operations, checked against SQLite.

SQLite runs a correlated subquery once for each outer row, so it shares no rewrite with Dory's
optimizer. It errs on about one of these queries in two thousand, so DuckDB settles disputes.
PLAN_SEEDS sets how many rounds are run.
"""

import itertools
import os
import random
import sqlite3
from collections import Counter
from contextlib import closing

import duckdb
import pytest

from tests.support.server import rows

TABLE_ROWS = {"t0": 0, "t1": 1, "t2": 4, "t3": 7, "t4": 12, "t5": 30}
QUERIES_PER_SEED = 100
COMPARISONS = ["=", "=", "=", "<>", "<", "<=", ">", ">="]
JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]


class Generator:
    """Every table and derived table has the integer columns a, b and c."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.numbers = itertools.count()
        self.tables = list(TABLE_ROWS)

    def chance(self, share):
        return self.random.random() < share

    def value(self, own, outer, depth):
        if depth > 0 and self.chance(0.1):
            return f"({self.scalar(own + outer, depth - 1)})"
        column = self.pick(outer if outer and self.chance(0.25) else own)
        if self.chance(0.7):
            return column
        other = self.pick([*own, "1", "2"])
        return self.pick([f"({column} + {other})", f"coalesce({column}, {other})", other])

    def condition(self, own, outer, depth):
        left = self.value(own, outer, depth)
        if depth > 0 and self.chance(0.1):
            names = self.pick(["ab", "abc"])
            row = ", ".join(self.value(own, outer, 0) for _ in names)
            rows_tested = self.query(own + outer, depth - 1, names)
            return f"({row}) {self.pick(['IN', 'NOT IN'])} ({rows_tested})"
        if depth > 0 and self.chance(0.3):
            test = self.pick(["EXISTS", "NOT EXISTS", f"{left} IN", f"{left} NOT IN"])
            return f"{test} ({self.query(own + outer, depth - 1, 'a')})"
        if self.chance(0.3):
            parts = [self.condition(own, outer, depth) for _ in range(2)]
            return "(" + self.pick([" AND ", " OR "]).join(parts) + ")"
        if self.chance(0.2):
            return left + self.pick([" IS NULL", " IS NOT NULL", " IN (1, 3)"])
        right = self.pick([self.pick(outer or own), self.value(own, outer, depth), "2"])
        return f"{left} {self.pick(COMPARISONS)} {right}"

    def table(self, outer, depth):
        name = f"r{next(self.numbers)}"
        source = self.pick(self.tables)
        if depth > 0 and self.chance(0.25):
            source = f"({self.query(outer, depth - 1, 'abc')})"
        return f"{source} {name}", [f"{name}.{column}" for column in "abc"]

    def source(self, outer, depth):
        """Return a FROM clause, perhaps with a WHERE, and its columns."""
        text, own = self.table(outer, depth)
        for _ in range(self.pick([0, 0, 1] if outer else [0, 1, 1, 2, 3])):
            table, columns = self.table(outer, depth)
            join = self.pick(JOINS)
            text += f" {join} {table} ON {self.pick(own)} = {self.pick(columns)}"
            own = own + columns
            if self.chance(0.3):
                text += " AND " + self.condition(own, outer, 0 if "FULL" in join else depth)
        tests = [self.condition(own, outer, depth) for _ in range(self.pick([0, 1, 1, 2]))]
        return f"FROM {text}" + (" WHERE " + " AND ".join(tests) if tests else ""), own

    def aggregate(self, own):
        name = self.pick(["count", "sum", "min", "max"])
        argument = self.pick(["", "", "DISTINCT "]) + self.pick(own) + self.pick(["", "", " + 1"])
        return "count(*)" if self.chance(0.2) else f"{name}({argument})"

    def scalar(self, outer, depth):
        source, own = self.source(outer, depth)
        if self.chance(0.7):
            return f"SELECT {self.aggregate(own)} {source}"
        return f"SELECT {self.pick(own)} {source} ORDER BY 1 DESC LIMIT 1"

    def select(self, outer, depth, names):
        source, own = self.source(outer, depth)
        if self.chance(0.3):
            keys = self.random.sample(own, self.pick([0, 1, 1, 2]))
            values = [self.pick([*keys, self.aggregate(own)]) for _ in names]
            source += f" GROUP BY {', '.join(keys)}" if keys else ""
            source += f" HAVING {self.aggregate(own)} > 1" if keys and self.chance(0.3) else ""
        else:
            values = [self.value(own, outer, depth) for _ in names]
        items = ", ".join(f"{value} AS {name}" for value, name in zip(values, names, strict=True))
        return f"SELECT {'DISTINCT ' * self.chance(0.1)}{items} {source}"

    def query(self, outer, depth, names):
        text = self.select(outer, depth, names)
        if self.chance(0.15):
            operator = self.pick(["UNION", "UNION ALL", "INTERSECT", "EXCEPT"])
            text += f" {operator} {self.select(outer, depth, names)}"
        if self.chance(0.15):
            order = ", ".join(str(place + 1) for place in range(len(names)))
            text += f" ORDER BY {order} LIMIT 3 OFFSET {self.pick([0, 0, 1])}"
        return text

    def statement(self):
        self.tables = list(TABLE_ROWS)
        if self.chance(0.8):
            return self.query([], 2, "abc")
        common = self.query([], 1, "abc")
        if self.chance(0.3):
            self.tables += [f"({common})"] * 4
            return self.query([], 1, "abc")
        self.tables += ["w"] * 4
        return f"WITH w AS ({common}) {self.query([], 1, 'abc')}"

    def setup(self):
        for table, row_count in TABLE_ROWS.items():
            yield f"CREATE TABLE {table} (a INT, b BIGINT, c INT)"
            values = [*"012345", "NULL"]
            cells = [
                f"({self.pick(values[:-1])}, {self.pick(values)}, {self.pick(values)})"
                for _ in range(row_count)
            ]
            if cells:
                yield f"INSERT INTO {table} VALUES {', '.join(cells)}"


def answer(engine, setup, sql):
    """Return None if the engine refuses the query."""
    with closing(engine):
        for statement in setup:
            engine.execute(statement)
        try:
            return Counter(engine.execute(sql).fetchall())
        except (sqlite3.Error, duckdb.Error):
            return None


@pytest.mark.parametrize("seed", range(int(os.environ.get("PLAN_SEEDS", "4"))))
def test_answers_agree_with_other_engines(connection, seed):
    generator = Generator(seed)
    setup = list(generator.setup())
    for sql in setup:
        rows(connection, sql)
    for _ in range(QUERIES_PER_SEED):
        sql = generator.statement()
        wanted = answer(sqlite3.connect(":memory:"), setup, sql)
        for optimizes in ("true", "false"):
            rows(connection, f"SET enable_optimizer = {optimizes}")
            got = Counter(rows(connection, sql))
            if got != wanted:
                order = {"default_null_order": "nulls_first_on_asc_last_on_desc"}
                second = answer(duckdb.connect(config=order), setup, sql)
                assert got == second, f"with enable_optimizer = {optimizes}: {sql}"
