"""Finds the examples of the manual, and runs them. docs/contributing.md says how to write one."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.credentials import make_certificate
from tests.support.process import HOST
from tests.support.server import Server, rows

HERE = Path(__file__).parent
PROJECT = HERE.parent.parent
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
# What an example may need besides Dory, and the interop suite that has it.
SUITES = {
    "cluster": "cluster",
    "fluss": "fluss",
    "hive": "catalogs",
    "iceberg": "catalogs",
    "kafka": "kafka",
    "mysql": "catalogs",
    "paimon": "fluss",
    "s3": "catalogs",
}
FENCED = re.compile(r"^( *)```([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
INDENTED = re.compile(r"\n\n(    \S[^\n]*)")
RUNNABLE = re.compile(
    r"^\s*(\$ |dory |curl |mariadb |make |"
    r"(SELECT|WITH|CREATE|ALTER|DROP|INSERT|SHOW|SET|ADMIN|BACKUP|RESTORE|GRANT)\b)",
    re.MULTILINE,
)
GRAMMAR_MARK = re.compile(r"\[[A-Za-z(]|\{[A-Za-z]|\.\.\.| \| ")
ADDRESS = re.compile(
    r"(?:https?|thrift|mysql|postgresql)://(?:[^/@\s]*@)?([\w.-]+(?::\d+)?)"
    r"|(?<![\w:.-])([a-z\d][\w.-]*:\d{4,5})\b"
)
DURATION = re.compile(r"[\d.]+ m?s\b")
FAILED_REPLY = re.compile(r'"[sS]tatus": *"(Fail|FAIL|Label)|"code": *[1-9]')
EXAMPLE_TIMEOUT_S = 120


@dataclass
class Block:
    place: str
    language: str
    marks: list[str]
    text: str

    @property
    def needs(self):
        return {mark for mark in self.marks if mark in SUITES}

    @property
    def file_name(self):
        return next((mark[5:] for mark in self.marks if mark.startswith("file=")), None)


def blocks_of(page):
    source = page.read_text()
    blocks = []
    for found in FENCED.finditer(source):
        language, *marks = found[2].split() or [""]
        line = source.count("\n", 0, found.start()) + 1
        text = re.sub(f"(?m)^{found[1]}", "", found[3])
        blocks.append(Block(f"{page.name}:{line}", language, marks, text))
    return blocks


def pages_that_need(service):
    return [page for page in PAGES if any(service in block.needs for block in blocks_of(page))]


def fault_of(block):
    """Say why it is neither run nor plainly a sketch, or give None."""
    marks = [mark for mark in block.marks if mark not in SUITES and not mark.startswith("file=")]
    match block.language, marks:
        case ("sql" | "sh" | "ini" | "json", []) | ("text", ["output"]):
            return None
        case "csv", []:
            return None if block.file_name else "no example reads it: give it file=NAME"
        case "sh", ["system"]:
            commands = block.text.replace("\\\n", "").splitlines()
            if all(command.startswith(("sudo ", "docker ")) for command in commands):
                return None
            return "only sudo and docker may go unrun"
        case "text", []:
            if RUNNABLE.search(block.text) and not GRAMMAR_MARK.search(block.text):
                return "it could be run: mark it sql or sh"
            return None
    return f"'{' '.join([block.language, *block.marks])}' is no known kind of block"


def faults_of(page):
    prose = FENCED.sub("", page.read_text())
    faults = [f"{page.name}: fence '{line.strip()}'" for line in INDENTED.findall(prose)]
    faults += [f"{page.name}: a fence is not closed"] * ("\n```" in prose)
    return faults + [f"{it.place}: {fault}" for it in blocks_of(page) if (fault := fault_of(it))]


class Reader:
    """Does what a page says, in a folder and with a server of its own."""

    def __init__(self, server, folder, substitutes):
        self.server = server
        self.folder = folder
        self.output = ""
        self.substitutes = substitutes | {
            "9030": str(server.mysql_port),
            "8030": str(server.http_port),
            "/srv/files": str(folder),
            "/etc/dory": str(PROJECT / "packaging"),
        }
        tools = folder.parent / "tools"
        tools.mkdir()
        (tools / ".curlrc").write_text('fail-with-body\nsilent\nshow-error\nnoproxy = "*"\n')
        stand_in = [sys.executable, HERE / "stand_in.py", server.binary, server.mysql_port]
        make = [shutil.which("make"), "-n", "-C", PROJECT]
        commands = {"dory": stand_in, "make": make}
        for name, command in commands.items():
            (tools / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
            (tools / name).chmod(0o755)
        self.environment = os.environ | server.environment
        self.environment |= {"PATH": f"{tools}:{os.environ['PATH']}", "HOME": str(tools)}

    def localized(self, block):
        """An address that is left over would lead away from the test's own servers."""
        names = sorted(self.substitutes, key=len, reverse=True)
        pattern = "|".join(rf"\b{name}\b" if name.isdigit() else re.escape(name) for name in names)
        for found in ADDRESS.finditer(re.sub(pattern, "0", block.text)):
            address = found[1] or found[2]
            assert address in ("0", f"{HOST}:0"), f"{block.place}: nothing stands in for {address}"
        assert block.needs or not re.search(r"s3://|s3\(", block.text), f"{block.place} needs s3"
        return re.sub(pattern, lambda found: self.substitutes[found[0]], block.text)

    def run(self, place, command, given=""):
        result = subprocess.run(
            command,
            input=given,
            cwd=self.folder,
            env=self.environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=EXAMPLE_TIMEOUT_S,
        )
        self.output = result.stdout
        has_failed = result.returncode != 0 or FAILED_REPLY.search(self.output)
        assert not has_failed, f"{place} failed:\n{self.output}"

    def run_sql(self, place, sql):
        with self.server.connect() as connection:
            has_shop = rows(connection, "SHOW DATABASES LIKE 'shop'")
        command = [self.server.binary, "sql", "--port", str(self.server.mysql_port)]
        self.run(place, [*command, "--format=table", *["--database=shop"] * len(has_shop)], sql)

    def check_output(self, block):
        printed = iter(DURATION.sub("", line).strip() for line in self.output.splitlines())
        for line in block.text.splitlines():
            is_there = DURATION.sub("", line).strip() in printed
            assert is_there, f"{block.place}: '{line}' is not, or not there, in:\n{self.output}"

    def follow(self, block):
        if block.file_name:
            (self.folder / block.file_name).write_text(block.text)
        match block.language:
            case "sql":
                self.run_sql(block.place, self.localized(block))
            case "sh" if "system" in block.marks:
                self.run(block.place, ["bash", "-n", "-c", block.text])
            case "sh":
                script = self.localized(block) + "\nwait"
                self.run(block.place, ["bash", "-euo", "pipefail", "-c", script])
            case "ini":
                check = ["serve", "--check-config", "--config", "/dev/stdin"]
                self.run(block.place, [self.server.binary, *check], block.text)
            case "json":
                for value in re.split(r"(?m)(?<=\})\n(?=\{)", block.text):
                    json.loads(value)
            case "text" if "output" in block.marks:
                self.check_output(block)


def run_page(page, binary, folder, services=(), substitutes=None, environment=None, then=None):
    """Run the examples that need no more than `services`, on a server whose root is `folder`/home.

    `substitutes` maps what the page says to what is used. `then` is given the server at the end.
    """
    home = folder / "home"
    home.mkdir(parents=True, exist_ok=True)
    blocks = blocks_of(page)
    server = Server(binary, folder / "server", ["--file-root", str(home)])
    server.environment = environment or {}
    server.start()
    try:
        reader = Reader(server, home, substitutes or {})
        if any("chain.pem" in block.text for block in blocks):
            for path, name in zip(make_certificate(folder), ("chain.pem", "key.pem"), strict=True):
                (home / name).symlink_to(path)
        stages = [HERE / "stages" / f"{page.stem}.sql"]
        if not any("CREATE DATABASE shop" in block.text for block in blocks):
            stages.insert(0, HERE / "stages" / "shop.sql")
            (home / "sales.csv").write_text("2026-01-02,Oslo,19.90\n2026-01-03,Lima,5.00\n")
        for stage in filter(Path.exists, stages):
            reader.run_sql(stage.name, stage.read_text().replace("/srv/files", str(home)))
        is_followed = True
        for block in blocks:
            # What an example prints goes with that example.
            is_followed = is_followed if "output" in block.marks else block.needs <= set(services)
            if is_followed:
                reader.follow(block)
        if then:
            then(server)
    finally:
        server.stop_cleanly()
