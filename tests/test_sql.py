"""Run each file of tests/sql, then again under settings that must not change an answer."""

from pathlib import Path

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
    if variant != "default":
        records = [record for record in records if record.kind != "plan"]
    connection = server.connect(database, use_unicode=False, conv={})
    with connection, VARIANTS[variant].applied(connection):
        script = slt.Script(server, connection, database)
        faults = []
        for record in records:
            faults += script.faults_of(record, f"tests/sql/{file}")
            if not connection.open:
                break
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
