"""Random queries. Each has exactly one right answer, though perhaps not one right order."""

import itertools
import re
from dataclasses import dataclass, replace

from tests.differential.expressions import (
    COMPARISONS,
    Term,
    aggregate,
    expression,
    of_kind,
    predicate,
)
from tests.differential.windows import leading_rank, window_call

PAIRS_MAX = 1_000_000
ROWS_SHOWN_MAX = 20_000
JOINS = ["JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]
SET_OPERATORS = ["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT"]
SET_OPERATORS += ["INTERSECT ALL", "EXCEPT ALL"]


@dataclass
class Relation:
    """Something that may follow FROM, or a whole query, with a bound on its number of rows."""

    sql: str
    terms: list[Term]
    most_rows: int


def for_duckdb(sql):
    sql = re.sub(r"LATERAL VIEW explode(\(\[.*?\]\)) v AS item", r", unnest\1 v(item)", sql)
    return sql.replace("<=>", "IS NOT DISTINCT FROM").replace("LARGEINT", "HUGEINT")


class QueryMaker:
    def __init__(self, random, tables):
        self.random = random
        self.tables = tables
        self.numbers = itertools.count()
        self.common_tables = []

    def chance(self, share):
        return self.random.random() < share

    def some(self, make, least, most):
        return [make() for _ in range(self.random.randint(least, most))]

    def named(self, sql, terms, most_rows):
        alias = f"r{next(self.numbers)}"
        terms = [replace(term, sql=f"{alias}.{term.sql}") for term in terms]
        return Relation(f"{sql} {alias}", terms, most_rows)

    def item(self, depth):
        if self.common_tables and self.chance(0.5):
            return self.named(*self.random.choice(self.common_tables))
        if depth > 0 and self.chance(0.4):
            query = self.query(depth - 1)
            return self.named(f"({query.sql})", query.terms, query.most_rows)
        if depth > 0 and self.chance(0.1):
            query = self.random.choice([self.exploded, self.recursive])(self.table())
            return self.named(f"({query.sql})", query.terms, query.most_rows)
        return self.table()

    def table(self):
        table = self.random.choice(self.tables)
        terms = [Term(c.name, c.kind, c.values, c.name == "id") for c in table.columns]
        return self.named(table.name, terms, table.row_count)

    def exploded(self, table):
        first = self.random.choice(table.terms)
        items = self.some(lambda: of_kind(self.random, table.terms, first.kind).sql, 1, 3)
        rest = f"FROM {table.sql} LATERAL VIEW explode([{', '.join(items)}]) v AS item"
        terms = [replace(term, is_unique=False) for term in self.random.sample(table.terms, 3)]
        return self.output([*terms, Term("item", first.kind)], rest, 3 * table.most_rows)

    def recursive(self, table):
        """Follows links from row to row for a few rounds."""
        link, key = of_kind(self.random, table.terms, "integer").sql, table.terms[0].sql
        start = f"SELECT CAST({link} AS BIGINT), 0 FROM {table.sql}{self.where(table, 0)}"
        step = f"SELECT {link}, hops + 1 FROM walk JOIN {table.sql} ON {key} = place AND hops < 3"
        union = self.random.choice(["UNION", "UNION ALL"])
        sql = f"WITH RECURSIVE walk (place, hops) AS ({start} {union} {step}) SELECT * FROM walk"
        terms = [Term("place", "integer"), Term("hops", "integer")]
        return Relation(sql, terms, 4 * table.most_rows)

    def link(self, left, right):
        """A condition between two relations and a bound on its matches, or None if too many."""
        pair_count = left.most_rows * right.most_rows
        conditions = []
        if pair_count > PAIRS_MAX:
            unique = next((term for term in right.terms if term.is_unique), None)
            other = unique and of_kind(self.random, left.terms, unique.kind)
            if not other:
                return None
            conditions.append(f"{other.sql} = {unique.sql}")
            pair_count = left.most_rows
        for _ in range(self.random.choice([0, 0, 0, 1] if conditions else [1, 1, 1, 2])):
            term = expression(self.random, right.terms)
            if other := of_kind(self.random, left.terms, term.kind):
                operator = self.random.choice(["="] * 9 + ["<=>", "<", ">=", "<>"])
                conditions.append(f"({other.sql} {operator} {term.sql})")
        if not conditions or self.chance(0.25):
            conditions.append(predicate(self.random, left.terms + right.terms))
        return " AND ".join(conditions), pair_count

    def source(self, depth):
        left = self.item(depth)
        for _ in range(self.random.choice([0, 0, 1, 1, 2, 3])):
            right = self.item(depth)
            if link := self.link(left, right):
                left = Relation(
                    f"{left.sql} {self.random.choice(JOINS)} {right.sql} ON {link[0]}",
                    [replace(term, is_unique=False) for term in left.terms + right.terms],
                    link[1] + left.most_rows + right.most_rows,
                )
        return left

    def subquery_test(self, outer, depth):
        inner = self.item(depth)
        link = self.link(outer, inner)
        condition = link[0] if link and self.chance(0.6) else predicate(self.random, inner.terms)
        rest = f"FROM {inner.sql} WHERE {condition}"
        if inner.most_rows * outer.most_rows <= PAIRS_MAX and self.chance(0.3):
            analysed = self.random.choice([self.windowed, self.grouped_by_sets])(inner, rest)
            inner = self.named(f"({analysed.sql})", analysed.terms, analysed.most_rows)
            rest = f"FROM {inner.sql}"
        negation = self.random.choice(["", "NOT "])
        is_scalar = self.chance(0.35)
        result = (aggregate if is_scalar else expression)(self.random, inner.terms)
        tested = of_kind(self.random, outer.terms, result.kind)
        if not tested or self.chance(0.3):
            return f"({negation}EXISTS (SELECT 1 {rest}))"
        operator = self.random.choice(COMPARISONS) if is_scalar else f"{negation}IN"
        return f"({tested.sql} {operator} (SELECT {result.sql} {rest}))"

    def where(self, source, depth):
        conditions = self.some(lambda: predicate(self.random, source.terms), 0, 1)
        if depth > 0 and self.chance(0.3):
            test = self.subquery_test(source, depth - 1)
            if self.chance(0.25):
                test = f"({test} OR {predicate(self.random, source.terms)})"
            conditions.append(test)
        return f" WHERE {' AND '.join(conditions)}" if conditions else ""

    def output(self, terms, rest, most_rows, start="SELECT"):
        names = [f"x{next(self.numbers)}" for _ in terms]
        items = ", ".join(f"{term.sql} AS {name}" for term, name in zip(terms, names, strict=True))
        terms = [replace(term, sql=name) for term, name in zip(terms, names, strict=True)]
        return Relation(f"{start} {items} {rest}", terms, most_rows)

    def grouped(self, source, rest):
        keys = self.some(lambda: expression(self.random, source.terms), 0, 3)
        calls = self.some(lambda: aggregate(self.random, source.terms), int(not keys), 3)
        if keys:
            rest += " GROUP BY " + ", ".join(str(index + 1) for index in range(len(keys)))
        if calls and self.chance(0.2):
            rest += f" HAVING {predicate(self.random, calls)}"
        keys = [replace(key, is_unique=len(keys) == 1) for key in keys]
        return self.output(keys + calls, rest, source.most_rows if keys else 1)

    def grouped_by_sets(self, source, rest):
        keys = self.random.sample(source.terms, min(self.random.randint(1, 3), len(source.terms)))
        names = [key.sql for key in keys]
        subsets = self.some(lambda: [name for name in names if self.chance(0.5)], 1, 3)
        sets = ", ".join(f"({', '.join(subset)})" for subset in [*subsets, *zip(names)])
        clause = self.random.choice(
            [
                f"ROLLUP ({', '.join(names)})",
                f"CUBE ({', '.join(names)})",
                f"GROUPING SETS ({sets})",
                f"{names[0]}, ROLLUP ({names[-1]}), CUBE ({names[len(names) // 2]})",
            ]
        )
        calls = self.some(lambda: aggregate(self.random, source.terms), 0, 3)
        if self.chance(0.5):
            marked = self.random.sample(names, self.random.randint(1, len(names)))
            calls.append(Term(f"grouping_id({', '.join(marked)})", "integer"))
        terms = [replace(key, is_unique=False) for key in keys] + calls
        rest += f" GROUP BY {clause}"
        if self.chance(0.2):
            rest += f" HAVING {predicate(self.random, terms)}"
        return self.output(terms, rest, 8 * (source.most_rows + 1))

    def windowed(self, source, rest):
        calls = self.some(lambda: window_call(self.random, source.terms), 1, 3)
        if self.chance(0.15):
            calls = [leading_rank(self.random, source.terms)]
            rest += f" QUALIFY {calls[0].sql} <= {self.random.choice([1, 2, 5, 100])}"
        elif self.chance(0.2):
            rest += f" QUALIFY {predicate(self.random, [window_call(self.random, source.terms)])}"
        terms = self.some(lambda: self.random.choice(source.terms), 1, 3)
        return self.output(terms + calls, rest, source.most_rows)

    def select(self, depth):
        source = self.source(depth)
        rest = f"FROM {source.sql}{self.where(source, depth)}"
        if self.chance(0.35):
            return self.grouped(source, rest)
        if source.most_rows <= PAIRS_MAX // 4 and self.chance(0.4):
            analyse = self.windowed if self.chance(0.7) else self.grouped_by_sets
            return analyse(source, rest)
        terms = self.some(lambda: expression(self.random, source.terms), 1, 5)
        if depth > 0 and self.chance(0.12):
            test = self.subquery_test(source, depth - 1)
            terms.append(Term(f"CAST({test} AS INT)", "integer"))
        start = "SELECT DISTINCT" if self.chance(0.15) else "SELECT"
        return self.output(terms, rest, source.most_rows, start)

    def combined(self, left, depth):
        source = self.source(depth)
        terms = [of_kind(self.random, source.terms, term.kind) for term in left.terms]
        if not all(terms):
            return left
        right = self.output(terms, f"FROM {source.sql}{self.where(source, 0)}", source.most_rows)
        return Relation(
            f"({left.sql}) {self.random.choice(SET_OPERATORS)} ({right.sql})",
            [replace(term, is_unique=False) for term in left.terms],
            left.most_rows + right.most_rows,
        )

    def ordered(self, query, has_limit):
        keys = [
            f"{term.sql} {self.random.choice(['ASC', 'DESC'])}"
            f" NULLS {self.random.choice(['FIRST', 'LAST'])}"
            for term in self.random.sample(query.terms, len(query.terms))
        ]
        query = replace(query, sql=f"{query.sql} ORDER BY {', '.join(keys)}")
        if not has_limit:
            return query
        limit = self.random.choice([1, 3, 10, 100, 3000])
        offset = self.random.choice([0, 0, 2, 50])
        sql = f"{query.sql} LIMIT {limit} OFFSET {offset}"
        return Relation(sql, query.terms, min(query.most_rows, limit))

    def unordered(self, depth):
        query = self.select(depth)
        return self.combined(query, depth - 1) if depth > 0 and self.chance(0.15) else query

    def query(self, depth):
        query = self.unordered(depth)
        return self.ordered(query, has_limit=True) if self.chance(0.12) else query

    def statement(self):
        """Return a query, and whether the order of its rows is settled."""
        self.common_tables = []
        start = ""
        if self.chance(0.15):
            common = self.query(1)
            self.common_tables.append(("shared", common.terms, common.most_rows))
            start = f"WITH shared AS ({common.sql}) "
        query = self.unordered(2)
        if query.most_rows > ROWS_SHOWN_MAX and self.chance(0.6):
            whole = self.named(f"({query.sql})", query.terms, query.most_rows)
            calls = self.some(lambda: aggregate(self.random, whole.terms), 3, 5)
            query = self.output(calls, f"FROM {whole.sql}", 1)
        is_ordered = query.most_rows > ROWS_SHOWN_MAX or self.chance(0.4)
        if is_ordered:
            query = self.ordered(query, query.most_rows > ROWS_SHOWN_MAX or self.chance(0.5))
        return start + query.sql, is_ordered
