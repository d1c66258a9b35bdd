"""Running queries, load jobs and views."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.support.mock_kafka import MockKafka
from tests.support.routine_load import await_job, create_job
from tests.support.server import rows, value
from tests.support.work import CREATE_TABLE, CSV


def test_another_clients_query_is_killed(console, connection):
    with ThreadPoolExecutor() as pool:
        sleeper = pool.submit(rows, connection, "SELECT sleep(100)")
        console.visit("Running")
        console.row("Running", "sleep(100)").get_by_role("button", name="Kill").click()
        assert sleeper.exception().args[0] == 1317
    expect(console.page.get_by_text("Nothing is running")).to_be_visible()


def test_a_routine_load_with_lag_and_rejected_rows(console, database, connection):
    rows(connection, CREATE_TABLE)
    with contextlib.closing(MockKafka()) as broker:
        broker.create_topic("orders")
        broker.produce("orders", ["1\t1\ta", "too short", "3\t3\tc"])
        properties = {"max_error_number": 9, "max_batch_interval": 1}
        create_job(connection, broker, "orders", properties=properties)
        console.visit("Loads")
        job = console.row("Routine Load", f"{database}.t")
        expect(job.locator(".number")).to_have_text(["0", "2", "1"])
        job.get_by_title("Show the rejected rows").click()
        expect(console.dialog).to_contain_text("too short")
        console.button("Close").click()

        job.get_by_role("button", name="Pause").click()
        expect(job).to_contain_text("Paused")
        broker.produce("orders", ["4\t4\td"] * 5)
        expect(job.locator(".number")).to_have_text(["5", "2", "1"])
        job.get_by_role("button", name="Resume").click()
        expect(job.locator(".number")).to_have_text(["0", "7", "1"])
        rows(connection, "STOP ROUTINE LOAD FOR job")
        await_job(connection, State="STOPPED")
        expect(job).to_contain_text("Stopped")


def test_stream_loads_with_rejected_rows(console, server, database, connection):
    rows(connection, CREATE_TABLE)
    body = "1,1,a\nbroken\n3,3,c\n"
    server.stream_load(database, "t", body, CSV | {"label": "lenient", "max_filter_ratio": 1})
    console.visit("Loads")
    lenient = console.row("Stream Load", "lenient")
    expect(lenient.locator(".number")).to_have_text(["19 B", "2", "1"])
    server.stream_load(database, "t", body, CSV | {"label": "exacting"})
    exacting = console.row("Stream Load", "exacting")
    expect(exacting).to_contain_text("Failed")
    exacting.get_by_title("Show the rejected rows").click()
    expect(console.dialog).to_contain_text("broken")


def test_a_view_goes_stale_and_is_refreshed(console, database, connection):
    rows(connection, CREATE_TABLE)
    rows(
        connection,
        """CREATE MATERIALIZED VIEW totals BUILD DEFERRED REFRESH COMPLETE ON MANUAL
        AS SELECT id, sum(amount) AS total FROM t GROUP BY id""",
    )
    console.visit("Views")
    view = console.row("Views", database)
    badge = view.locator(".badge")
    expect(badge).to_have_text("Not built")
    view.get_by_role("button", name="Refresh").click()
    expect(badge).to_have_text("Fresh")
    rows(connection, "INSERT INTO t VALUES (1, 5, '')")
    expect(badge).to_have_text("Stale")
    view.get_by_role("button", name="Details").click()
    expect(console.row("Partitions", "Stale").get_by_role("cell").last).to_have_text("t")
    console.button("Close").click()
    view.get_by_role("button", name="Refresh").click()
    expect(badge).to_have_text("Fresh")
    assert value(connection, "SELECT total FROM totals") == 5
