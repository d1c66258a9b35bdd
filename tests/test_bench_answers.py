"""The benchmark's checker accepts each answer that a query allows, and no other."""

import duckdb
import pytest

from bench.answers import Reference
from bench.drivers import Answer

TOP = "SELECT k FROM t ORDER BY score DESC LIMIT 2"


def oracle(sql, parameters):
    with duckdb.connect() as connection:
        connection.execute(
            "CREATE TABLE t AS FROM (VALUES ('a', 9), ('b', 5), ('c', 5), ('d', 1)) v(k, score)"
        )
        result = connection.execute(sql, parameters)
        return Answer([field[0] for field in result.description], result.fetchall())


@pytest.mark.parametrize(
    ("sql", "cells", "is_decimal", "right"),
    [
        (TOP, ["a", "b"], False, True),
        (TOP, ["a", "c"], False, True),
        (TOP, ["b", "a"], False, False),
        (TOP, ["b", "c"], False, False),
        (TOP, ["a", "d"], False, False),
        (TOP, ["a", None], False, False),
        (TOP, ["a"], False, False),
        (f"{TOP} OFFSET 1", ["c", "b"], False, True),
        (f"{TOP} OFFSET 1", ["b", "b"], False, False),
        ("SELECT k FROM t LIMIT 2", ["d", "c"], False, True),
        ("SELECT k FROM t LIMIT 2", ["d", "e"], False, False),
        ("SELECT 2 / 3", ["0.6666"], True, True),
        ("SELECT -2 / 3", ["-0.666666"], True, True),
        ("SELECT 2 / 3", ["0.6665"], True, False),
        ("SELECT 2 / 3", ["0.6"], True, False),
        ("SELECT 2 / 3", ["0.6666"], False, False),
        ("SELECT 2 / 3", ["0.666666666667"], False, True),
        ("SELECT 123456789012.34", ["123456789012.35"], True, False),
    ],
)
def test_checker(sql, cells, is_decimal, right):
    answer = Answer(["only"], [(cell,) for cell in cells], frozenset([0] if is_decimal else []))
    assert (Reference(sql, oracle).fault(answer, oracle) is None) == right
