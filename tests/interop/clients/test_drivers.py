"""The drivers that run in programs of their own. Each writes the sample row and a row of NULLs
through a server-side statement, and prints what it sees, one fact on each line."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.interop.clients.samples import COLUMNS, HASHED_USER, TEXTS, USER

HERE = Path(__file__).parent
NULLS = ["2"] + ["NULL"] * (len(TEXTS) - 1)


def observe(run, login, *command):
    environment = {f"DORY_{name.upper()}": str(value) for name, value in login.items()}
    facts = {}
    for line in run(*command, env=environment).stdout.splitlines():
        name, *cells = line.split("\t")
        facts.setdefault(name, []).append(cells)
    assert facts["prepared"] == facts["text"] == [TEXTS, NULLS]
    assert facts["error"] == [["1146", "42S02"]]
    return facts


@pytest.fixture(scope="session")
def java_program(run, installed, tmp_path_factory):
    classes = tmp_path_factory.mktemp("java")
    source = HERE / "java/Check.java"
    run("javac", "-Xlint:all", "-Werror", "-encoding", "UTF-8", "-d", classes, source)
    return "java", "-Dfile.encoding=UTF-8", "-cp", f"{classes}:{installed}/java/*", "Check"


@pytest.mark.parametrize(
    ("user", "options"),
    [
        (USER, "sslMode=DISABLED"),
        (USER, "useServerPrepStmts=true&useInformationSchema=true&sslMode=REQUIRED"),
        (USER, "useCursorFetch=true&defaultFetchSize=1&cachePrepStmts=true"),
        (
            HASHED_USER,
            "useServerPrepStmts=true&rewriteBatchedStatements=true&sslMode=DISABLED"
            "&allowPublicKeyRetrieval=true",
        ),
    ],
)
def test_connector_j(run, java_program, login, user, options):
    facts = observe(run, login | {"user": user}, *java_program, options)
    assert facts["is_on_server"] == [[str(options != "sslMode=DISABLED").lower()]]
    assert [login["database"]] in facts["catalog"]
    assert facts["table"] == [["sample", "TABLE"]]
    columns = {name: rest for name, *rest in facts["column"]}
    assert list(columns) == list(COLUMNS)
    assert columns["k"] == ["INT", "10", "NO"]
    assert columns["money"] == ["DECIMAL", "20", "YES"]
    assert columns["label"] == ["VARCHAR", "20", "YES"]
    origin = [login["database"], "sample", "money", "price"]
    assert facts["result_column"] == [[*origin, "DECIMAL", "20", "4"]]


@pytest.fixture(scope="session")
def go_program(run, installed, tmp_path_factory):
    program = tmp_path_factory.mktemp("go") / "check"
    options = {"cwd": HERE / "go", "env": {"GOMODCACHE": str(installed / "go")}}
    assert run("gofmt", "-l", ".", **options).stdout == ""
    run("go", "vet", ".", **options)
    run("go", "build", "-buildvcs=false", "-o", program, ".", **options)
    return program


@pytest.mark.parametrize("tls", ["false", "skip-verify"])
def test_go_sql_driver(run, go_program, login, tls):
    facts = observe(run, login, go_program, tls)
    assert facts["long"] == [["20000000"]]
    assert facts["results"] == [["1"], ["2"]]


@pytest.fixture(scope="session")
def node_program(run, installed):
    for name in ("check.mjs", "eslint.config.mjs"):
        shutil.copy(HERE / "node" / name, installed / "node")
    run("node_modules/.bin/eslint", "--max-warnings=0", "check.mjs", cwd=installed / "node")
    return "node", installed / "node/check.mjs"


def test_node_mysql2(run, node_program, login):
    facts = observe(run, login, *node_program, HASHED_USER)
    assert facts["user"] == [[f"'{HASHED_USER}'@'%'"]]


def test_mysql_connector_over_the_c_library(run, login):
    facts = observe(run, login, sys.executable, HERE / "c_extension.py", *TEXTS)
    assert facts["echo"] == [["7", "seven"]]
