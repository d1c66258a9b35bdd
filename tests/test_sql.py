"""Run each file of tests/sql, then again under settings that must not change an answer."""

import http.client
from pathlib import Path

import pymysql
import pytest

from tests.support import slt
from tests.support.server import rows

FOLDER = Path(__file__).parent / "sql"
FILES = sorted(str(path.relative_to(FOLDER)) for path in FOLDER.rglob("*.slt"))
VARIANTS = {
    "default": None,
    "unoptimized": "SET enable_optimizer = false",
    "spill": "SET force_spill = true",
    "tiny_batches": "SET batch_size = 3",
    "one_thread": "SET parallel_pipeline_task_num = 1",
    "baseline": "SET instruction_set = 'baseline'",
    "avx2": "SET instruction_set = 'avx2'",
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("file", FILES)
def test_sql(server, database, file, variant):
    if variant == "avx2" and "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor has no AVX2")
    records = list(slt.parse(slt.substitute((FOLDER / file).read_bytes().decode(), database)))
    assert records, "the file has no records"
    faults = []
    with server.connect(database, use_unicode=False, conv={}) as connection:
        if setting := VARIANTS[variant]:
            rows(connection, setting)
            records = [record for record in records if record.kind != "plan"]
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
