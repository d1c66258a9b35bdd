"""Read and check .slt files: records separated by blank lines, run over one connection.

statement ok | statement error [REGEX]    then SQL
query [rowsort] [eventually]              then SQL, ----, and rows of tab-separated cells
plan has REGEX | plan lacks REGEX         then SQL, whose EXPLAIN is searched
refreshed VIEW                            waits for its newest task, which must succeed
load TABLE                                then `header: value` and `expect Field=value` lines,
                                          ----, and the body of a Stream Load

A cell is NULL, (empty), or the text that the server sends. $DB stands for the file's database,
and $TODAY or $TODAY-3 for a date. In a body, <TAB>, <CR>, <LF> and <xNN> stand for bytes and
<BLANK> for an empty line. A line that starts with # between records is a comment.
"""

import http.client
import math
import re
import time
from dataclasses import dataclass
from datetime import date, timedelta

import pymysql
from pymysql.constants import FIELD_TYPE

from tests.support.views import finished_task

PATIENCE_S = 30
TOLERANCE = {FIELD_TYPE.FLOAT: 1e-6, FIELD_TYPE.DOUBLE: 1e-9}
NAMED_BYTES = {b"<TAB>": b"\t", b"<CR>": b"\r", b"<LF>": b"\n", b"<BLANK>": b""}
HEADING = re.compile(
    r"statement (ok|error( .*)?)|query( rowsort| eventually)*|plan (has|lacks) .+"
    r"|(load|refreshed) \S+"
)


class Mismatch(Exception):
    """The server's answer is not the one that the record states."""


@dataclass
class Record:
    line: int
    kind: str
    argument: str
    request: list[str]
    below: list[str]  # The lines under "----".

    @property
    def sql(self):
        return "\n".join(self.request)


def parse(text):
    block = []
    for number, line in enumerate([*text.split("\n"), ""], start=1):
        if line and (block or not line.startswith("#")):
            block.append(line)
        elif not line and block:
            if not HEADING.fullmatch(block[0].rstrip()):
                raise ValueError(f"line {number - len(block)}: unknown record {block[0]!r}")
            kind, _, argument = block[0].partition(" ")
            rule = block.index("----") if "----" in block else len(block)
            yield Record(number - len(block), kind, argument, block[1:rule], block[rule + 1 :])
            block = []


def substitute(text, database):
    today = date.today()
    text = re.sub(r"\$TODAY([+-]\d+)?", lambda m: str(today + timedelta(int(m[1] or 0))), text)
    return text.replace("$DB", database)


def load_body(lines):
    body = "".join(f"{line}\n" for line in lines).encode()
    for name, value in NAMED_BYTES.items():
        body = body.replace(name, value)
    return re.sub(rb"<x([0-9a-fA-F]{2})>", lambda m: bytes([int(m[1], 16)]), body)


def cell_text(cell):
    if cell is None:
        return "NULL"
    return cell.decode(errors="backslashreplace") or "(empty)"


def same_cell(got, wanted, field_type):
    if got == wanted or field_type not in TOLERANCE:
        return got == wanted
    try:
        return math.isclose(float(got), float(wanted), rel_tol=TOLERANCE[field_type])
    except ValueError:
        return False


def same_row(got, wanted, types):
    return len(got) == len(wanted) and all(map(same_cell, got, wanted, types))


def same_rows(got, wanted, types, ordered):
    if len(got) != len(wanted):
        return False
    if ordered:
        return all(same_row(a, b, types) for a, b in zip(got, wanted, strict=True))
    unmatched = list(wanted)
    for row in got:
        twin = next((other for other in unmatched if same_row(row, other, types)), None)
        if twin is None:
            return False
        unmatched.remove(twin)
    return True


class Script:
    """One run of a file. Each public method checks the kind of record that it is named for."""

    def __init__(self, server, connection, database):
        self._server = server
        self._connection = connection
        self._database = database

    def _rows(self, sql):
        with self._connection.cursor() as cursor:
            cursor.execute(sql)
            types = [column[1] for column in cursor.description or ()]
            return [[cell_text(cell) for cell in row] for row in cursor.fetchall()], types

    def faults_of(self, record, path):
        """Checks a record of any kind, and gives what is wrong with it in a list."""
        try:
            getattr(self, record.kind)(record)
        except (Mismatch, pymysql.MySQLError, http.client.HTTPException, OSError) as why:
            return [f"{path}:{record.line}: {record.sql[:300]}\n    {why}"]
        return []

    def statement(self, record):
        outcome, _, pattern = record.argument.partition(" ")
        try:
            self._rows(record.sql)
        except pymysql.MySQLError as error:
            if outcome != "error" or not re.search(pattern, str(error.args[-1]), re.I | re.S):
                raise
            self._connection.ping(reconnect=False)
        else:
            if outcome == "error":
                raise Mismatch("succeeded, but should fail")

    def query(self, record):
        wanted = [line.split("\t") for line in record.below]
        deadline = time.monotonic() + (PATIENCE_S if "eventually" in record.argument else 0)
        while True:
            got, types = self._rows(record.sql)
            if same_rows(got, wanted, types, ordered="rowsort" not in record.argument):
                return
            if time.monotonic() >= deadline:
                raise Mismatch(f"got    {got[:20]}\n    wanted {wanted[:20]}")
            time.sleep(0.02)

    def plan(self, record):
        verb, _, pattern = record.argument.partition(" ")
        plan = "\n".join("\t".join(row) for row in self._rows(f"EXPLAIN {record.sql}")[0])
        if bool(re.search(pattern, plan, re.I)) != (verb == "has"):
            raise Mismatch(f"wanted a plan that {verb} /{pattern}/, got\n{plan}")

    def refreshed(self, record):
        task = finished_task(self._connection, self._database, record.argument)
        if task["Status"] != "SUCCESS":
            raise Mismatch(f"the newest task is {task}")

    def load(self, record):
        headers, wanted = {}, {"Status": "Success"}
        for line in record.request:
            if line.startswith("expect "):
                field, _, value = line.removeprefix("expect ").partition("=")
                wanted[field] = value
            else:
                name, _, value = line.partition(":")
                headers[name] = value.strip()
        body = load_body(record.below)
        reply = self._server.stream_load(self._database, record.argument, body, headers)
        if any(str(reply.get(field)) != value for field, value in wanted.items()):
            raise Mismatch(f"got    {reply}\n    wanted {wanted}")
