"""Arithmetic that the optimizer narrows by a column's bounds must give what it gives unnarrowed.

Each column holds a few small values, and perhaps the ends of its type.
"""

import random
from collections import Counter

import pymysql
import pytest

from tests.support.server import rows

INTEGER_BITS = {"TINYINT": 7, "SMALLINT": 15, "INT": 31, "BIGINT": 63, "LARGEINT": 127}
DECIMALS = [(4, 1), (18, 2), (18, 18), (19, 4), (38, 0), (38, 20), (38, 38)]
ENDS = {name: [-(2**bits), 2**bits - 1] for name, bits in INTEGER_BITS.items()} | {
    f"DECIMAL({digits}, {places})": [
        f"{sign}0{'9' * (digits - places)}.{'9' * places}" for sign in "+-"
    ]
    for digits, places in DECIMALS
}
CONSTANTS = [0, 1, -1, 127, 128, 2**31 - 1, -(2**63), 10**18, "0.5", "1e-18", "NULL"]


def expression(draw, columns, depth):
    if depth == 0:
        return draw.choice([*columns, *columns, f"({draw.choice(CONSTANTS)})"])
    left, right = (expression(draw, columns, draw.randrange(depth)) for _ in range(2))
    forms = [f"({left} {operator} {right})" for operator in ["+", "-", "*", "%", "DIV", "<", "<=>"]]
    forms += [f"coalesce({left}, {right})", f"CAST({left} AS {draw.choice(list(ENDS))})"]
    return draw.choice(forms)


def query(draw):
    left, right = ["t.a", "t.b"], ["u.a", "u.b"]
    own, other = expression(draw, left, 2), expression(draw, right, 2)
    source = draw.choice(
        [
            f"SELECT {own} AS x, {other} AS y FROM t FULL JOIN u ON t.k = u.k",
            f"SELECT {own} AS x, b AS y FROM t UNION ALL SELECT {other}, b FROM u",
            f"SELECT {draw.choice(['min', 'sum'])}({own}) AS x, b AS y FROM t GROUP BY b",
        ]
    )
    key, summed = (expression(draw, ["x", "y"], 2) for _ in range(2))
    return f"SELECT {key}, sum({summed}) FROM ({source}) s GROUP BY 1"


def create_table(connection, draw, name):
    types = draw.choices(list(ENDS), k=2)
    pools = [
        [0, 1, "NULL", *draw.sample(ENDS[type_name], draw.randrange(3))] for type_name in types
    ]
    cells = [[draw.randrange(8), *map(draw.choice, pools)] for _ in range(6)]
    values = ", ".join(f"({k}, {a}, {b})" for k, a, b in cells)
    rows(connection, f"CREATE TABLE {name} (k INT, a {types[0]}, b {types[1]})")
    rows(connection, f"INSERT INTO {name} VALUES {values}")


@pytest.mark.parametrize("seed", range(10))
def test_narrowing_changes_no_answer(connection, seed):
    draw = random.Random(seed)
    for name in "tu":
        create_table(connection, draw, name)
    compared = 0
    for _ in range(60):
        sql = query(draw)
        rows(connection, "SET enable_optimizer = false")
        try:
            wanted = Counter(rows(connection, sql))
        except pymysql.MySQLError as error:
            assert "overflow" in str(error) or "Cannot cast" in str(error), sql
            continue
        rows(connection, "SET enable_optimizer = true")
        assert Counter(rows(connection, sql)) == wanted, sql
        compared += 1
    assert compared > 20
