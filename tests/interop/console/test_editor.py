"""The editor, its history, and the schema tree."""

from contextlib import closing

from playwright.sync_api import expect

from tests.support.lake import Lake
from tests.support.mock_metastore import MockMetastore
from tests.support.server import rows, value, wait_until
from tests.support.work import CREATE_TABLE, ENDLESS_QUERY


def test_keys_run_everything_or_the_selection(console):
    console.write("SELECT 1;\nSELECT 2 -- and not; 3\n;SELECT ';\\';'")
    console.page.keyboard.press("Control+Enter")
    expect(console.cells).to_have_text([";';"])
    console.field("Statement").select_option(index=1)
    expect(console.cells).to_have_text(["2"])
    console.editor.click()
    for key in ["Control+Home", "Shift+End", "Control+Enter"]:
        console.page.keyboard.press(key)
    expect(console.cells).to_have_text(["1"])


def test_a_script_stops_at_its_first_error(console, connection):
    insert = "INSERT INTO t (id) VALUES (1), (2)"
    console.run(f"{CREATE_TABLE}; {insert}; SELECT absent; DROP TABLE t")
    expect(console.alert).to_contain_text("absent")
    expect(console.page.get_by_text("1 statement after the error did not run")).to_be_visible()
    console.field("Statement").select_option(index=1)
    expect(console.status).to_contain_text("2 rows affected")
    console.run(f"BEGIN; {insert}")
    expect(console.page.get_by_text("was rolled back")).to_be_visible()
    assert value(connection, "SELECT count(*) FROM t") == 2


def test_warnings_are_shown(console):
    console.run('CREATE TABLE t (id INT) PROPERTIES ("replication_num" = "3")')
    expect(console.page.get_by_text("'replication_num' is accepted")).to_be_visible()


def test_use_outlasts_its_run(console):
    console.run("USE information_schema")
    expect(console.field("Use")).to_have_value("information_schema")
    console.run("SET @a = 'b'; SELECT database(), @a")
    expect(console.cells).to_have_text(["information_schema", "b"])


def test_stop_cancels_the_query(console, connection):
    running = "SELECT count(*) FROM information_schema.processlist WHERE Info LIKE 'SELECT sum%'"
    console.write(ENDLESS_QUERY)
    console.button("Run").click()
    wait_until(lambda: value(connection, running) == 1, "it runs")
    console.button("Stop").click()
    expect(console.alert).to_have_text("Stopped")
    wait_until(lambda: value(connection, running) == 0, "it ends")


def test_history_outlasts_a_reload_and_keeps_no_password(console, database):
    for sql in ["SELECT 1", "SELECT 2", f"CREATE USER {database} IDENTIFIED BY 'hush'", "SELECT 3"]:
        console.run(sql)
    console.page.reload()
    expect(console.editor).to_contain_text("SELECT 3")
    console.page.keyboard.press("Alt+ArrowUp")
    expect(console.editor).to_contain_text("SELECT 2")
    console.tab("History")
    entries = console.page.locator(".history code")
    expect(entries).to_have_text(["SELECT 3", "SELECT 2", "SELECT 1"])
    entries.last.click()
    expect(console.editor).to_contain_text("SELECT 1")
    console.button("Clear history").click()
    expect(entries).to_have_count(0)


def test_names_are_completed(console):
    console.run(CREATE_TABLE)
    console.write("SELECT amo")
    console.page.keyboard.press("Control+Space")
    expect(console.editor).to_contain_text("SELECT amount")


def test_the_schema_tree(console, database):
    console.run(f"{CREATE_TABLE}; INSERT INTO t VALUES (7, NULL, 'x')")
    console.branch(database).click()
    console.branch("t").locator(".name").click()
    columns = console.page.locator("button.leaf")
    expect(columns).to_have_text(["idbigint", "amountint", "notetext"])
    console.write("SELECT ")
    columns.nth(1).click()
    expect(console.editor).to_contain_text("SELECT amount")
    console.branch("t").get_by_role("button", name="Rows").click()
    expect(console.cells).to_have_text(["7", "NULL", "x"])

    console.run("CREATE VIEW latest AS SELECT 1; ALTER TABLE t DROP COLUMN note")
    expect(console.branch("latest")).to_contain_text("view")
    expect(columns).to_have_count(2)
    console.page.get_by_placeholder("Filter tables").fill("LATE")
    expect(console.branch("t")).to_be_hidden()
    expect(console.branch("latest")).to_be_visible()


def test_an_external_catalog_is_in_the_tree(console, server, files_root):
    with closing(MockMetastore()) as metastore, server.connect() as connection:
        lake = Lake(connection, metastore, files_root)
        lake.table("a int", "5\n")
        console.button("Reload").click()
        console.branch(lake.catalog).click()
        console.branch("db").click()
        console.branch("t").locator(".name").click()
        expect(console.page.locator("button.leaf")).to_have_text(["aint"])
        console.branch("t").get_by_role("button", name="Rows").click()
        expect(console.cells).to_have_text(["5"])
        console.run(f"USE {lake.catalog}.db")
        console.run("SELECT a + 1 FROM t")
        expect(console.cells).to_have_text(["6"])


def test_the_tree_reloads_what_others_changed(console, database, connection):
    console.branch(database).click()
    expect(console.page.get_by_text("Empty")).to_be_visible()
    rows(connection, CREATE_TABLE)
    console.button("Reload").click()
    expect(console.branch("t")).to_be_visible()
