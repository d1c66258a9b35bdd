"""Verbose logging, by module and level."""

import pymysql
import pytest

from tests.support.server import rows
from tests.support.work import CREATE_TABLE, CSV, csv_rows


def lines_with(server, text):
    return [line for line in server.log().splitlines() if text in line]


def test_modules_are_turned_on_at_start(start_server):
    server = start_server("--verbose", "exec=steps,load=detail")
    with server.connect("db") as connection:
        rows(connection, CREATE_TABLE)
        server.stream_load("db", "t", csv_rows(0, 10), CSV)
        rows(connection, "SELECT amount, count(*) FROM t GROUP BY amount")
    server.stop_cleanly()
    assert lines_with(server, "exec")
    assert lines_with(server, "load")


def test_modules_are_turned_on_and_off_while_serving(start_server):
    server = start_server()
    with server.connect() as connection:
        rows(connection, "SELECT 'marker_before'")
        rows(connection, "SET GLOBAL verbose_log = 'engine=events'")
        rows(connection, "SELECT 'marker_during'")
        rows(connection, "SET GLOBAL verbose_log = ''")
        rows(connection, "SELECT 'marker_after'")
    server.stop_cleanly()
    logged = lines_with(server, "marker_")
    assert logged
    assert all("engine" in line and "marker_during" in line for line in logged)


@pytest.mark.parametrize("setting", ["nonsense=events", "engine=nonsense"])
def test_an_unknown_module_or_level_is_named(connection, setting):
    with pytest.raises(pymysql.MySQLError, match="nonsense"):
        rows(connection, f"SET GLOBAL verbose_log = '{setting}'")
