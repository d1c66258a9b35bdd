"""Run each file of tests/sql, then again under settings that must not change an answer."""

import http.client
from pathlib import Path

import pymysql
import pytest

from tests.support import slt
from tests.support.variants import VARIANTS

FOLDER = Path(__file__).parent / "sql"
FILES = sorted(str(path.relative_to(FOLDER)) for path in FOLDER.rglob("*.slt"))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("file", FILES)
def test_sql(server, database, file, variant):
    records = list(slt.parse(slt.substitute((FOLDER / file).read_bytes().decode(), database)))
    assert records, "the file has no records"
    faults = []
    if variant != "default":
        records = [record for record in records if record.kind != "plan"]
    connection = server.connect(database, use_unicode=False, conv={})
    with connection, VARIANTS[variant].applied(connection):
        script = slt.Script(server, connection, database)
        for record in records:
            try:
                getattr(script, record.kind)(record)
            except (slt.Mismatch, pymysql.MySQLError, http.client.HTTPException, OSError) as why:
                faults.append(f"tests/sql/{file}:{record.line}: {record.sql[:300]}\n    {why}")
                if not connection.open:
                    break
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
