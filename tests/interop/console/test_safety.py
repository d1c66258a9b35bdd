"""Logins, privileges, markup in stored text, and pages of other sites."""

import http.server
import threading

import pytest
from playwright.sync_api import Error, expect

from tests.support.process import HOST
from tests.support.server import rows, value
from tests.support.work import CREATE_TABLE, CSV

PASSWORD = "pä:ss €"
MARKUP = "<img src=x onerror=alert(1) class=leak>"


def test_a_login_is_checked_and_its_password_is_not_kept(visitor, database, connection):
    rows(connection, f"CREATE USER guest_{database} IDENTIFIED BY '{PASSWORD}'")
    visitor.sign_in(f"guest_{database}", "wrong")
    expect(visitor.alert).to_contain_text("Access denied")
    visitor.sign_in(f"guest_{database}", PASSWORD)
    visitor.run("SELECT current_user()")
    expect(visitor.cells).to_contain_text([f"guest_{database}"])
    assert visitor.page.evaluate("sessionStorage.length") == 0
    assert "pä" not in visitor.page.evaluate("JSON.stringify(localStorage)")
    visitor.page.reload()
    visitor.sign_in()
    visitor.tab("History")
    expect(visitor.page.get_by_text("What you run is kept here")).to_be_visible()
    visitor.button("Sign out").click()
    expect(visitor.field("Password")).to_be_visible()


def test_privileges_hold_on_every_page(visitor, server, database, connection):
    user = f"reader_{database}"
    for sql in [
        CREATE_TABLE,
        "CREATE TABLE salaries (id INT)",
        "CREATE MATERIALIZED VIEW payroll BUILD DEFERRED AS SELECT * FROM salaries",
        f"CREATE USER {user}",
        f"GRANT SELECT_PRIV ON {database}.t TO {user}",
    ]:
        rows(connection, sql)
    server.stream_load(database, "salaries", "1\n", {})
    visitor.sign_in(user)
    visitor.branch(database).click()
    expect(visitor.page.locator(".table .name")).to_have_text(["t"])
    for sql in [f"SELECT * FROM {database}.salaries", f"KILL {connection.thread_id()}"]:
        visitor.run(sql)
        expect(visitor.alert).to_contain_text("_PRIV")
    for page, text in [("Loads", "No loads"), ("Views", "No views")]:
        visitor.visit(page)
        expect(visitor.page.get_by_text(text)).to_be_visible()
        expect(visitor.alert).to_have_count(0)
    visitor.drop("t.csv", b"id\n1\n")
    visitor.button("Load").click()
    expect(visitor.alert).to_contain_text("LOAD_PRIV")
    assert value(connection, "SELECT count(*) FROM t") == 0


def test_stored_text_stays_text(console, server, database, connection):
    def expect_text(locator):
        expect(locator.filter(has_text=MARKUP).first).to_be_visible()
        expect(console.page.locator(".leak")).to_have_count(0)

    name = f"`{MARKUP}`"
    rows(connection, f"CREATE TABLE {name} ({name} STRING, n INT)")
    rows(connection, f"INSERT INTO {name} VALUES ('{MARKUP}', 1)")
    console.branch(database).click()
    console.branch(MARKUP).locator(".name").click()
    expect_text(console.page.locator("button.leaf"))
    console.branch(MARKUP).get_by_role("button", name="Rows").click()
    expect_text(console.cells)
    expect_text(console.page.get_by_role("columnheader"))
    expect_text(console.editor)
    console.cells.first.click()
    expect_text(console.page.locator(".inspector"))
    console.tab("Chart")
    assert console.chart("chart.data.labels") == [MARKUP]
    console.button("Profile").click()
    expect_text(console.page.get_by_role("treeitem"))
    console.run(f"SELECT {name}")
    expect_text(console.alert)
    console.tab("History")
    expect_text(console.page.locator(".history"))
    console.write("")
    console.page.keyboard.press("Control+Space")
    expect_text(console.page.locator(".CodeMirror-hint"))

    rows(connection, CREATE_TABLE)
    server.stream_load(database, "t", MARKUP, CSV)
    console.visit("Loads")
    console.row("Stream Load", f"{database}.t").get_by_title("Show the rejected rows").click()
    expect_text(console.dialog)
    console.button("Close").click()
    console.drop(f"{MARKUP}.json", f'{{"{MARKUP}": "{MARKUP}"}}'.encode())
    expect_text(console.page.locator(".example"))
    expect_text(console.page.locator(".dropzone"))


def test_the_browser_would_refuse_markup(browser, visitor):
    with browser.new_page() as page:
        page.goto(visitor.address)
        with pytest.raises(Error, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b></b>'")


class BlankPage(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


def test_a_page_of_another_site_can_do_nothing(browser, visitor, database, connection):
    post = """([url, sql]) => fetch(url, { method: "POST", mode: "no-cors", credentials: "include",
        body: JSON.stringify({ statements: [sql] }) }).catch(() => {})"""
    address = f"{visitor.address}console/run"
    # This browser has root's login at hand, and sends it unasked.
    login = {"Authorization": "Basic cm9vdDo="}
    with (
        http.server.ThreadingHTTPServer((HOST, 0), BlankPage) as site,
        browser.new_page(extra_http_headers=login) as page,
    ):
        threading.Thread(target=site.serve_forever).start()
        try:
            for table, url in [
                ("own", visitor.address),
                ("other", f"http://{HOST}:{site.server_port}"),
            ]:
                page.goto(url)
                page.evaluate(post, [address, f"CREATE TABLE {database}.{table} (id INT)"])
        finally:
            site.shutdown()
    assert rows(connection, "SHOW TABLES") == [("own",)]
