"""The manual's examples that read Fluss and Paimon."""

from datetime import date, timedelta

import pytest

from tests.interop.fluss.test_paimon import Lake, Table
from tests.manual.examples import pages_that_need, run_page
from tests.support.files import Files
from tests.support.server import value


def has_rows(table, count):
    def check(server):
        with server.connect() as connection:
            assert value(connection, f"SELECT count(*) FROM {table}") == count

    return check


@pytest.mark.parametrize("page", pages_that_need("fluss"), ids=lambda page: page.name)
def test_examples_of_fluss(page, binary, cluster, tmp_path):
    cluster.create("shop.orders", {"id": "INT", "status": "STRING"}).write([(1, "paid")])
    substitutes = {"fluss-1:9123,fluss-2:9123": cluster.address}
    run_page(page, binary, tmp_path, ["fluss"], substitutes, then=has_rows("live.shop.orders", 1))
    cluster.ask(command="drop_database", database="shop")


@pytest.mark.parametrize("page", pages_that_need("paimon"), ids=lambda page: page.name)
def test_examples_of_paimon(page, binary, server, tmp_path):
    """This suite has no object store, so a folder stands in for the bucket."""
    warehouse = tmp_path / "home" / "warehouse"
    warehouse.mkdir(parents=True)
    files = Files(server, warehouse)
    files.connection.close()
    lake = Lake(files, tmp_path)
    try:
        table = Table(lake, {"id": "INT", "day": "DATE"})
        for number in range(12):
            table.insert([[number, "2026-01-01"]])
    finally:
        lake.java.communicate()
    (warehouse / "db.db" / table.name).rename(warehouse / "db.db" / "orders")
    (warehouse / "db.db").rename(warehouse / "shop.db")
    substitutes = {
        "s3://bucket/warehouse": f"file://{warehouse}",
        "2026-01-01 12:00:00": f"{date.today() + timedelta(days=2)} 12:00:00",
    }
    run_page(page, binary, tmp_path, ["paimon"], substitutes, then=has_rows("lake.shop.orders", 12))
