"""The console as a user works it."""

import base64

from playwright.sync_api import expect

from tests.support.process import HOST
from tests.support.server import wait_until

DROP_FILE = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(bytes), (c) => c.charCodeAt(0))], name));
    for (const type of ["dragover", "drop"]) {
        document.body.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true }));
    }
}"""


class Console:
    def __init__(self, page, server):
        self.page = page
        self.address = f"http://{HOST}:{server.http_port}/"
        self.alert = page.get_by_role("alert")
        self.status = page.get_by_role("status")
        self.dialog = page.get_by_role("dialog")
        self.grid = page.get_by_role("grid")
        self.cells = page.get_by_role("gridcell")
        self.editor = page.locator(".CodeMirror-code")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def sign_in(self, user="root", password=""):
        self.field("User").fill(user)
        self.field("Password").fill(password)
        self.button("Sign in").click()

    def visit(self, name):
        self.page.get_by_role("link", name=name).click()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def write(self, sql):
        self.page.locator(".CodeMirror").click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(sql)

    def run(self, sql, how="Run"):
        self.write(sql)
        self.button(how).click()
        expect(self.button(how)).to_be_enabled()

    def branch(self, name):
        """A database or a table in the schema tree."""
        return self.page.locator("summary").filter(has=self.page.get_by_text(name, exact=True))

    def row(self, table, text):
        return self.page.get_by_role("table", name=table).get_by_role("row").filter(has_text=text)

    def chart(self, expression):
        """Evaluate an expression about `chart`, once there is one."""
        found = "globalThis.Chart?.getChart(document.querySelector('canvas'))"
        wait_until(lambda: self.page.evaluate(f"Boolean({found})"), "a chart is drawn")
        return self.page.evaluate(f"((chart) => {expression})({found})")

    def drop(self, name, content):
        self.page.evaluate(DROP_FILE, [name, base64.b64encode(content).decode()])
