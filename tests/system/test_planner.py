"""What SQL files cannot hold: generated statements, and the names of result columns."""

import random

import pymysql
import pytest

from tests.support.server import rows, value


def subtractions(count):
    return " EXCEPT ".join(f"SELECT {number}" for number in range(count))


def test_the_deepest_plan_runs_and_a_deeper_one_is_refused(connection):
    assert value(connection, subtractions(495)) == 0
    with pytest.raises(pymysql.MySQLError, match="over 500 steps deep"):
        rows(connection, subtractions(505))


def test_long_lists(connection):
    table = 'numbers("number" = "3000")'
    union = " UNION ALL ".join(f"SELECT {number} AS n" for number in range(2000))
    assert value(connection, f"SELECT count(*) FROM ({union}) u WHERE n % 2 = 0") == 1000
    for operator, test, wanted in [(" OR ", "=", 2000), (" AND ", "<>", 1000)]:
        condition = operator.join(f"number {test} {number}" for number in range(2000))
        assert value(connection, f"SELECT count(*) FROM {table} WHERE {condition}") == wanted


def test_more_tables_than_are_ordered_together(connection):
    table = 'numbers("number" = "3")'
    joins = " ".join(f"JOIN {table} t{n} ON t{n}.number = t{n - 1}.number" for n in range(1, 100))
    assert value(connection, f"SELECT sum(t99.number) FROM {table} t0 {joins}") == 3


def test_shuffled_tables_are_joined_without_cross_products(connection):
    order = random.Random(1).sample(range(200), 200)
    tables = ", ".join(f'numbers("number" = "10") t{n}' for n in order)
    links = " AND ".join(f"t{n}.number = 9 - t{n - 1}.number" for n in order if n > 0)
    sql = f"SELECT sum(t199.number) FROM {tables} WHERE {links}"
    assert "Cross join" not in str(rows(connection, f"EXPLAIN {sql}"))
    assert value(connection, sql) == 45


def test_result_columns_are_named_as_they_were_written(connection):
    with connection.cursor() as cursor:
        cursor.execute("SELECT t.*, K, k  + 1, 'text', k AS other FROM (SELECT 1 AS k) t")
        assert [column[0] for column in cursor.description] == [
            "k",
            "K",
            "k  + 1",
            "'text'",
            "other",
        ]
